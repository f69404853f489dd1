"""Each kernel of the partitioner is compared with a plain twin on tiny graphs."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.partitioning.annealing import annealed
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.config import FmConfig, MultiplierConfig, PartitionConfig
from graphkit.partitioning.kernels import boundary, branches, cyclic_exchange, ejection_chains, fm, swaps
from graphkit.partitioning.kernels.moves import GainCache, heap_for
from graphkit.partitioning.label_propagation import propagated
from graphkit.partitioning.multipliers import traded
from graphkit.partitioning.refinement import PartitionedGraph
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


def partitioned(labels, limit):
    return PartitionedGraph(LEVEL, labels.astype(np.int32), np.full((labels.max() + 1, 1), float(limit)))


def cut_of(labels):
    return sum(weight for u, v, weight in GRID.edges(data="weight") if labels[u] != labels[v])


def assert_consistent(state, gain):
    assert state.cut - gain == cut_of(state.labels)
    assert state.parts.loads[:, 0].tolist() == np.bincount(state.labels).tolist()
    assert not state.excess


def test_measure(scattered):
    state = partitioned(scattered, 8)
    assert_consistent(state, 0)
    assert state.maybe_boundary.tolist() == [any(scattered[v] != scattered[u] for v in GRID[u]) for u in GRID]


def test_borders_other_group():
    groups, answers = np.array([0, 0, 1], np.int32), np.empty(24, bool)
    fm.borders_other_group(GRAPH, partitioned(UNEVEN_STRIPS, 8).parts._replace(groups=groups), NODES, answers)
    assert answers.nonzero()[0].tolist() == list(range(16, 24))


def test_fm_and_its_gain_cache(scattered):
    state, cache, search = partitioned(scattered, 10), GainCache.of(LEVEL), fm.FmWorkspace.of(LEVEL, NODES)
    gain, done, queued = fm.improve(LEVEL, state.parts, cache, search, FmConfig(), 0, 24, state.maybe_boundary, 1)
    assert gain > 0
    assert done == queued
    assert_consistent(state, gain)
    connections = MATRIX @ np.eye(3)[state.labels]
    for node in cache.start.nonzero()[0]:
        entries = slice(cache.start[node], cache.start[node] + cache.length[node])
        assert np.bincount(cache.parts[entries], cache.weights[entries], 3).tolist() == connections[node].tolist()


def test_balancer():
    state = partitioned(UNEVEN_STRIPS, 8)
    touched = state.unload(NODES)
    assert_consistent(state, 0)
    assert touched[state.labels != UNEVEN_STRIPS].all()


@pytest.mark.parametrize(("limit", "floor"), [(8, 0), (24, 8)])
def test_balancer_hands_load_on_through_the_part_between(limit, floor):
    state = partitioned(UNEVEN_STRIPS, 24).copy(np.full((3, 1), float(limit)), np.full((3, 1), float(floor)))
    state.rebalance()
    assert_consistent(state, 0)
    assert state.labels.tolist() == (NODES // 8).tolist()


def test_swaps_fill_a_part_that_no_single_node_fits():
    level = LEVEL._replace(loads=np.where(NODES < 12, 11.0, 10.0)[:, None])
    bound = np.full((2, 1), 126.0)
    state = PartitionedGraph(level, (NODES // 12).astype(np.int32), bound + 6, floors=bound)
    assert (
        swaps.fill_by_swaps(level, state.parts, cyclic_exchange.Members(*members_by_group(state.labels, 2)), 999) == 6
    )
    assert np.bincount(state.labels, level.loads[:, 0]).tolist() == [126, 126]


def test_multipliers_share_out_two_kinds_of_load_that_lie_apart():
    level = LEVEL._replace(loads=np.column_stack([NODES < 12, NODES >= 12]).astype(float))
    bound = np.full((2, 2), 6.0)
    start = PartitionedGraph(level, (NODES // 12).astype(np.int32), bound, floors=bound)
    state = traded(start, BalanceConstraint(bound, bound, bound), MultiplierConfig(flips=True, settling_sweeps=100), 0)
    assert (np.eye(2)[state.labels].T @ level.loads == 6).all()
    assert state.cut == cut_of(state.labels)


def test_label_propagation(scattered):
    start = partitioned(scattered, 9)
    cut = start.cut
    state = propagated(start, PartitionConfig(propagation_rounds=4), 1)
    assert_consistent(state, 0)
    assert state.cut < cut


def test_annealing_keeps_both_bounds(scattered):
    start = partitioned(scattered, 9).copy(np.full((3, 1), 9.0), np.full((3, 1), 8.0))
    state = annealed(start, np.linspace(0.3, 0.05, 60), 1)
    assert_consistent(state, 0)
    assert np.bincount(state.labels).tolist() == [8, 8, 8]
    assert state.cut < start.cut


def test_cyclic_exchange():
    state = partitioned(NODES % 12, 2)
    members = cyclic_exchange.Members(*members_by_group(state.labels, 12))
    search = cyclic_exchange.CycleSearch.of(state.parts)
    gain = cyclic_exchange.exchange_cycles(LEVEL, state.parts, members, search, 1000)
    assert gain > 0
    assert_consistent(state, gain)


def test_ejection_chain_and_greedy_moves_keep_parts_connected():
    state, search = partitioned(np.repeat([0, 1, 2], [9, 8, 7]), 8), ejection_chains.Bfs.of(24, 50)
    starts = np.array([0, 9, 17, 24])
    assert ejection_chains.shift_chain(LEVEL, state.parts, search, ejection_chains.Chains.of(3), starts, NODES, 0, 1)
    assert np.bincount(state.labels).tolist() == [8, 8, 8]
    loose = partitioned(state.labels, 12)
    ejection_chains.refine_greedily(LEVEL, loose.parts, search, NODES)
    assert cut_of(loose.labels) <= loose.cut
    for labels in (state.labels, loose.labels):
        assert all(nx.is_connected(GRID.subgraph(NODES[labels == part])) for part in range(3))


@pytest.mark.parametrize(("pin", "expected"), [(None, [0] * 4 + [1] * 4), (4, [0] * 7 + [1])])
def test_a_node_moves_with_its_branch_unless_that_holds_a_pin(pin, expected):
    """The border node 6 is an articulation point, on which 4 and 5 hang."""
    tree = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 6), (6, 5), (5, 4), (6, 7)])
    matrix = nx.to_scipy_sparse_array(tree, range(8), dtype=float)
    graph = as_csr(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)
    pins = np.where(np.isin(np.arange(8), [0, pin]), 0, FREE).astype(np.int32)
    level = Level(graph, np.ones((8, 1)), pins)
    state = PartitionedGraph(level, np.array([0] * 7 + [1], np.int32), np.full((2, 1), 4.0))
    search = branches.BranchSearch.of(level, state.parts)
    branches.shed_branches(level, state.parts, branches.Sweep.of(level), search, 0)
    assert state.labels.tolist() == expected
    assert state.parts.loads[:, 0].tolist() == np.bincount(expected).tolist()
    assert (search.prices[0] > 1) == (pin is not None)


def test_halos(scattered):
    pairs, cut = boundary.halo_pairs(GRAPH, scattered.astype(np.int32), NODES, 3)
    expected = [3 * scattered[u] + part for u in GRID for part in set(scattered[list(GRID[u])]) - {scattered[u]}]
    assert (sorted(pairs), cut) == (sorted(expected), cut_of(scattered))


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
