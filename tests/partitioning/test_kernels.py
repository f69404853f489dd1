"""Each kernel of the partitioner is compared with a plain twin on tiny graphs."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.initial import BlockSplit, bisect
from graphkit.partitioning.kernels import boundary, branches, swaps
from graphkit.partitioning.kernels.cyclic_exchange import Members
from graphkit.partitioning.kernels.moves import heap_for
from graphkit.partitioning.kernels.regions import MOST_REGIONS, regions_of
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners import fm
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.partitioning.refiners.cyclic_exchange import CyclicExchange
from graphkit.partitioning.refiners.flows import Flows
from graphkit.partitioning.refiners.fm import Fm
from graphkit.partitioning.refiners.label_propagation import LabelPropagation
from graphkit.partitioning.refiners.multipliers import Multipliers
from graphkit.runtime.parallel import Chunks
from graphkit.sparse.csr import FREE, Level, as_csr
from graphkit.sparse.groups import members_by_group
from graphkit.sparse.kernels import binary_heap

GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 4))
nx.set_edge_attributes(GRID, {(u, v): 1 + (u + 2 * v) % 3 for u, v in GRID.edges}, "weight")
MATRIX = nx.to_scipy_sparse_array(GRID, dtype=float)
GRAPH = as_csr(MATRIX.indptr.astype(np.int32), MATRIX.indices.astype(np.int32), MATRIX.data)
LEVEL = Level(GRAPH, np.ones((24, 1)), np.full(24, FREE, np.int32))
NODES = np.arange(24)
UNEVEN_STRIPS = np.repeat([0, 1, 2], [12, 8, 4])


@pytest.fixture(params=range(3))
def scattered(request):
    return np.random.default_rng(request.param).permutation(24) % 3


def bounds(parts, limit, floor=0, constraints=1):
    shape = parts, constraints
    return BalanceConstraint(
        np.full(shape, (limit + floor) / 2), np.full(shape, limit * 1.0), np.full(shape, floor * 1.0)
    )


def partitioned(labels, limit, floor=0, level=LEVEL):
    return PartitionedGraph(
        level, labels.astype(np.int32), bounds(labels.max() + 1, limit, floor, level.loads.shape[1])
    )


def cut_of(labels):
    return sum(weight for u, v, weight in GRID.edges(data="weight") if labels[u] != labels[v])


def assert_consistent(state):
    assert state.cut == cut_of(state.labels)
    assert state.parts.loads[:, 0].tolist() == np.bincount(state.labels).tolist()
    assert not state.excess


def test_measure(scattered):
    state = partitioned(scattered, 8)
    assert_consistent(state)
    assert state.maybe_boundary.tolist() == [any(scattered[v] != scattered[u] for v in GRID[u]) for u in GRID]


def test_each_interface_becomes_a_region_with_the_nodes_next_to_it():
    labels = (NODES // 8).astype(np.int32)
    regions = regions_of(GRAPH, labels, NODES[4:20], Chunks.between(np.array([0, 8, 16]), 0), 3, is_mirrored=False)
    assert (regions.claims % MOST_REGIONS).tolist() == [0] * 12 + [1] * 12


def test_regions_searched_side_by_side_keep_the_cut_and_the_bounds(scattered, monkeypatch):
    monkeypatch.setattr(fm, "_REGION_ARCS", 20)
    state = fm.Fm().refine(partitioned(scattered, 9, 7), 0)
    assert_consistent(state)
    assert state.cut < cut_of(scattered)


@pytest.mark.parametrize(
    "refiner",
    [
        Fm(),
        Fm(overload=0.2),
        LabelPropagation(sweeps=4, temperature=0.3),
        LabelPropagation(sweeps=4, temperature=0.3, overload=0.5),
        Multipliers(sweeps=20, visits_interior=True, settling_sweeps=50),
    ],
    ids=str,
)
def test_a_refiner_lowers_the_cut_within_both_bounds(scattered, refiner):
    state = refiner.refine(partitioned(scattered, 9, 7), 1)
    assert_consistent(state)
    assert not state.shortfall
    assert state.cut < cut_of(scattered)


@pytest.mark.parametrize("refiner", [Fm(keeps_connected=True), Balancer(keeps_connected=True)], ids=str)
def test_a_refiner_keeps_parts_connected(refiner):
    state = refiner.refine(partitioned(UNEVEN_STRIPS, 8 if isinstance(refiner, Balancer) else 14), 1)
    assert_consistent(state)
    assert state.labels.tolist() != UNEVEN_STRIPS.tolist()
    assert all(nx.is_connected(GRID.subgraph(NODES[state.labels == part])) for part in range(3))


@pytest.mark.parametrize(("limit", "floor"), [(8, 0), (24, 8)])
def test_balancer_hands_load_on_through_the_part_between(limit, floor):
    state = Balancer().refine(partitioned(UNEVEN_STRIPS, limit, floor), 0)
    assert_consistent(state)
    assert np.bincount(state.labels).tolist() == [8, 8, 8]
    assert state.piece_count() == 3


def test_bisection_finds_the_least_cut_of_each_block():
    """Each block is three rows of the grid, and all its even splits are compared."""
    halves = bisect(LEVEL, (NODES // 12).astype(np.int32), BlockSplit.of(np.array([0, 2, 4])), bounds(4, 6, 6), 8, 0)
    for block in range(2):
        subgraph = GRID.subgraph(NODES[block == NODES // 12].tolist())
        least = min(nx.cut_size(subgraph, side, weight="weight") for side in combinations(subgraph, 6))
        assert nx.cut_size(subgraph, NODES[halves == 2 * block].tolist(), weight="weight") == least
    assert np.bincount(halves).tolist() == [6] * 4


def test_flows_find_the_minimum_cut_between_pins():
    pins = np.select([NODES < 4, NODES >= 20], [0, 1], FREE).astype(np.int32)
    start = partitioned(np.where(pins == FREE, NODES % 2, pins), 24, level=LEVEL._replace(pins=pins))
    tied = nx.Graph(GRID)
    tied.add_edges_from((node, "st"[pin]) for node, pin in enumerate(pins) if pin != FREE)
    assert Flows((1.0,), ()).refine(start, 0).cut == nx.minimum_cut_value(tied, "s", "t", capacity="weight")


def test_swaps_fill_a_part_that_no_single_node_fits():
    level = LEVEL._replace(loads=np.where(NODES < 12, 11.0, 10.0)[:, None])
    state = partitioned(NODES // 12, 132, 126, level)
    assert swaps.fill_by_swaps(level, state.parts, Members(*members_by_group(state.labels, 2)), 999) == 6
    assert np.bincount(state.labels, level.loads[:, 0]).tolist() == [126, 126]


def test_multipliers_share_out_two_kinds_of_load_that_lie_apart():
    level = LEVEL._replace(loads=np.column_stack([NODES < 12, NODES >= 12]).astype(float))
    state = Multipliers(visits_interior=True, settling_sweeps=100).refine(partitioned(NODES // 12, 6, 6, level), 0)
    assert (np.eye(2)[state.labels].T @ level.loads == 6).all()
    assert state.cut == cut_of(state.labels)


def test_cyclic_exchange():
    state = CyclicExchange(2).refine(partitioned(NODES % 12, 2), 0)
    assert_consistent(state)
    assert state.cut < cut_of(NODES % 12)


@pytest.mark.parametrize(("pin", "expected"), [(None, [0] * 4 + [1] * 4), (4, [0] * 7 + [1])])
def test_a_node_moves_with_its_branch_unless_that_holds_a_pin(pin, expected):
    """The border node 6 is an articulation point, on which 4 and 5 hang."""
    tree = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 6), (6, 5), (5, 4), (6, 7)])
    matrix = nx.to_scipy_sparse_array(tree, range(8), dtype=float)
    graph = as_csr(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)
    pins = np.where(np.isin(np.arange(8), [0, pin]), 0, FREE).astype(np.int32)
    level = Level(graph, np.ones((8, 1)), pins)
    state = partitioned(np.array([0] * 7 + [1]), 4, level=level)
    search = branches.BranchSearch.of(level, state.parts)
    branches.shed_branches(level, state.parts, branches.Sweep.of(level), search, 0)
    assert state.labels.tolist() == expected
    assert state.parts.loads[:, 0].tolist() == np.bincount(expected).tolist()
    assert (search.prices[0] > 1) == (pin is not None)


def test_halos(scattered):
    halos = boundary.halos_of(GRAPH, scattered.astype(np.int32), NODES, 3)
    pairs = {3 * scattered[u] + part for u in GRID for part in set(scattered[list(GRID[u])]) - {scattered[u]}}
    assert (halos.pairs.tolist(), halos.cut) == (sorted(pairs), cut_of(scattered))
    assert halos.sizes.tolist() == [len(nx.node_boundary(GRID, NODES[scattered == part].tolist())) for part in range(3)]


def test_heap_sorts():
    heap, keys = heap_for(LEVEL), np.random.default_rng(0).random(20)
    for node, key in enumerate(keys):
        assert binary_heap.push.__wrapped__(heap, node, key, node) == node + 1
    for place, node in enumerate(np.argsort(-keys)):
        assert heap.nodes[0] == node
        binary_heap.drop_top.__wrapped__(heap, 20 - place)


def test_validation_finds_a_wrong_cut_or_load():
    state = partitioned(UNEVEN_STRIPS, 12)
    state.parts.loads[0] += 1
    with pytest.raises(AssertionError, match="loads add up"):
        state.validate()
    state.cut += 1
    with pytest.raises(AssertionError, match="recomputed cut"):
        state.validate()


@pytest.mark.parametrize(
    "options",
    [{}, {"contiguous": True}, {"method": "spectral"}, {"few_neighbors": True}, {"initial": UNEVEN_STRIPS}],
)
def test_public_functions(options):
    result = gk.partition(GRID, 3, **options)
    assert result.edge_cut == cut_of(result.labels)
    assert [each.owned_count for each in gk.decompose(GRID, result.labels)] == [8, 8, 8]
