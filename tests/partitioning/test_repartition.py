import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphkit as gk
from benchmarks.repartition import mesh, moving_front

ADJACENCY, CENTRES = mesh(3000, 2, seed=1)
FRONT = gk.read(ADJACENCY, node_weight=np.where(CENTRES[:, 0] < 0.1, 8, 1))


@pytest.fixture(scope="module")
def before():
    return gk.partition(ADJACENCY, 16, contiguous=True).labels


@pytest.mark.parametrize(("front", "contiguous"), [("plane", False), ("spot", True)])
def test_a_moving_front_keeps_parts_whole(front, contiguous):
    steps = list(moving_front(ADJACENCY, CENTRES, front, 24, steps=4, contiguous=contiguous))
    for result, fresh, _ in steps:
        assert result.edge_cut <= 1.15 * fresh.edge_cut
        assert result.piece_count <= fresh.piece_count
    assert sum(result.moved for result, _, _ in steps) < sum(result.moved_afresh for result, _, _ in steps) / 2


@pytest.mark.parametrize("contiguous", [False, True])
def test_rows_of_a_grid_double_in_weight(contiguous):
    grid = nx.to_scipy_sparse_array(nx.grid_2d_graph(200, 200))
    old = np.arange(40_000) // 5000 * 8 + np.arange(40_000) % 200 // 25
    graph = gk.read(grid, node_weight=np.where(np.arange(40_000) < 4000, 2, 1))
    result = gk.partition(graph, 64, initial=old, contiguous=contiguous)
    assert result.piece_count == 64
    assert result.moved < 0.6 * result.moved_afresh  # The share is a half on average, and varies with the seed.


def test_migration_cost_trades_cut_for_moves(before):
    free, dear = (gk.partition(FRONT, 16, initial=before, migration_cost=cost) for cost in (0, 10))
    assert free.edge_cut <= gk.partition(FRONT, 16).edge_cut < dear.edge_cut
    assert dear.moved < free.moved


@pytest.mark.parametrize("parts", [1, 8, 15, 17, 20, 40])
def test_the_number_of_parts_changes(before, parts):
    result = gk.partition(ADJACENCY, parts, initial=before, contiguous=True)
    assert result.part_pieces.tolist() == [1] * parts
    assert result.edge_cut <= 1.15 * gk.partition(ADJACENCY, parts, contiguous=True).edge_cut
    assert result.moved <= result.moved_afresh


def test_a_good_partition_stays_and_a_scattered_one_does_not(before):
    assert gk.partition(ADJACENCY, 16, initial=before, seed=5).moved == 0
    result = gk.partition(ADJACENCY, 16, initial=np.arange(len(before)) % 16)
    assert result.edge_cut <= 1.15 * gk.partition(ADJACENCY, 16).edge_cut


def test_pins_shares_and_constraints_hold(before):
    weights, shares = np.column_stack([np.ones(len(before)), 1 + (CENTRES[:, 0] < 0.5)]), np.array([0.4, 0.3, 0.2, 0.1])
    graph = gk.read(ADJACENCY, node_weight=weights)
    result = gk.partition(graph, 4, initial=before, shares=shares.tolist(), pinned={0: 3, 1000: 0})
    assert result.labels[[0, 1000]].tolist() == [3, 0]
    assert (result.part_weights <= 1.03 * np.ceil(np.outer(shares, weights.sum(axis=0)))).all()


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_any_initial_partition_of_any_graph(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 60))
    graph, parts = nx.gnm_random_graph(count, int(random.integers(3 * count)), seed), int(random.integers(1, count + 1))
    result = gk.partition(graph, parts, initial=random.integers(random.integers(1, count + 1), size=count))
    fresh = gk.partition(graph, parts)
    assert result.part_weights.min() >= 1
    assert result.edge_cut <= 1.12 * fresh.edge_cut
    assert result.piece_count <= fresh.piece_count


@pytest.mark.parametrize("parts", [2, 8, 64])
def test_a_wheel_has_contiguous_parts_of_even_weight(parts):
    result = gk.partition(nx.wheel_graph(10_000), parts, contiguous=True)
    assert result.piece_count == parts
    assert result.part_weights.min() >= int(0.97 * 10_000 / parts)


def test_a_ring_with_interleaved_hubs_has_contiguous_parts():
    graph = nx.cycle_graph(3000)
    graph.add_edges_from((node, 3000 + node % 10) for node in range(3000))
    result = gk.partition(graph, 8, contiguous=True)
    assert all(nx.is_connected(graph.subgraph(np.flatnonzero(result.labels == part).tolist())) for part in range(8))
    assert result.part_weights.min() >= int(0.97 * 3010 / 8)


@pytest.mark.parametrize("options", [{"migration_cost": 1}, {"migration_cost": -1, "initial": [0, 0, 1, 1]}])
def test_bad_migration_costs(options):
    with pytest.raises(gk.InvalidOption, match="migration_cost"):
        gk.partition(nx.path_graph(4), 2, **options)


@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_new_shares_move_little_more_than_they_must(seed, is_pinned):
    """No two shares are equal, so a fresh partition cannot be renumbered."""
    old = gk.partition(ADJACENCY, 4, seed=seed).labels
    shares = np.random.default_rng(seed).permutation([0.15, 0.2, 0.3, 0.35])
    options = {"shares": shares.tolist(), "pinned": {int(np.argmax(old == 1)): 1} if is_pinned else None}
    result = gk.partition(ADJACENCY, 4, initial=old, **options)
    assert result.moved_afresh == np.count_nonzero(gk.partition(ADJACENCY, 4, **options).labels != old)
    assert result.moved <= min(result.moved_afresh, 2 * 0.15 * len(old))
