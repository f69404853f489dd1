"""Balance has two sides, whatever the weights, shares, pins and components."""

import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import block_diag

import graphkit as gk


def grid(rows, columns):
    return nx.to_scipy_sparse_array(nx.grid_2d_graph(rows, columns))


def with_leaves(nodes, seed):
    """A dense core with many leaves, whose cheapest partitions starve a part."""
    graph = nx.gnm_random_graph(nodes // 2, 4 * nodes, seed=seed)
    graph.add_edges_from((node, node - nodes // 2) for node in range(nodes // 2, nodes))
    return nx.to_scipy_sparse_array(graph)


def random_problem(seed):
    random = np.random.default_rng(seed)
    kinds = [lambda: grid(*random.integers(1, 25, 2)), lambda: with_leaves(int(random.integers(30, 300)), seed)]
    matrix = block_diag([grid(12, 12), *(kinds[random.integers(2)]() for _ in range(random.integers(4)))], "csr")
    count = matrix.shape[0]
    parts = int(random.integers(2, count // 12))
    sizes = random.integers(2, 5, parts) if seed % 3 == 0 else np.ones(parts, int)
    pins = np.where(random.random(count) < 0.03 * (seed % 2), random.integers(parts, size=count), -1)
    weights = random.integers(seed % 2, 4, count) if seed % 4 > 1 else np.ones(count, int)
    return (
        gk.read(matrix, node_weight=weights),
        weights,
        [Fraction(int(size), int(sizes.sum())) for size in sizes],
        pins,
    )


@pytest.mark.parametrize("seed", range(48))
@pytest.mark.slow
def test_every_part_lies_between_its_bounds(seed):
    graph, weights, shares, pins = random_problem(seed)
    percent, fill = [3, 10, 0, 30, 3][seed % 5], [None, None, None, None, None, 100, 50][seed % 7]
    options = [{}, {"effort": "fast"}, {"objective": "volume"}, {"method": "spectral"}, {"few_neighbors": True}]
    result = gk.partition(
        graph,
        len(shares),
        imbalance=percent / 100,
        min_fill=fill and fill / 100,
        shares=list(map(float, shares)),
        pinned=pins,
        **options[seed // 5 % 5],
    )
    loads, targets = np.bincount(result.labels, weights), [share * int(weights.sum()) for share in shares]
    for load, target in zip(loads.tolist(), targets, strict=True):
        assert math.floor(target * (fill or 100 - percent) / 100) <= load <= math.ceil(target) * (100 + percent) / 100
    assert (result.labels == pins)[pins >= 0].all()
    assert result.lightest == pytest.approx((loads / np.array(targets, float)).min())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{"contiguous": True}, {"hierarchy": [4, 6]}, {"initial": np.arange(900) // 39}])
def test_other_methods_keep_the_floor(seed, options):
    weights = np.random.default_rng(seed).integers(1, 2 + seed % 3, 900)
    result = gk.partition(gk.read(grid(30, 30), node_weight=weights), 24, imbalance=0.05, seed=seed, **options)
    assert result.part_weights.min() >= weights.sum() * 95 // 2400


def test_lifting_the_floor_starves_a_part_and_lowers_the_cut():
    cliques = nx.ring_of_cliques(7, 12)
    cliques.add_edges_from([(0, 84), (84, 85)])
    lifted, bounded = (gk.partition(cliques, 8, imbalance=0.1, min_fill=fill, effort="strong") for fill in (0, None))
    assert lifted.part_weights.min() <= 2
    assert bounded.part_weights.min() >= 9
    assert lifted.edge_cut < bounded.edge_cut


def test_what_pins_leave_is_shared_evenly():
    result = gk.partition(grid(10, 10), 4, imbalance=1.2, min_fill=0.9, pinned=dict.fromkeys(range(52), 0))
    assert result.part_weights.tolist() == [52, 16, 16, 16]
    assert result.lightest == pytest.approx(16 / 25)


def test_what_a_heavy_node_leaves_is_shared_evenly():
    result = gk.partition(gk.read(grid(1, 61), node_weight=[60] + [1] * 60), 4, imbalance=1, min_fill=1)
    assert sorted(result.part_weights) == [20, 20, 20, 60]


def test_a_small_component_stays_a_light_contiguous_part():
    result = gk.partition(block_diag([grid(10, 10), grid(1, 2)], "csr"), 11, imbalance=0.1, contiguous=True)
    assert (result.piece_count, result.part_weights.min()) == (11, 2)
    assert np.sort(result.part_weights)[1] >= 8


@pytest.mark.parametrize("seed", range(6))
def test_several_constraints_that_vary_by_region_keep_both_bounds(seed):
    random, parts = np.random.default_rng(seed), 4 + 3 * seed
    regions = (np.arange(48)[:, None] // 12 * 4 + np.arange(48) // 12).ravel()
    weights = random.integers(20, size=(16, 2 + seed % 3))[regions]
    result = gk.partition(gk.read(grid(48, 48), node_weight=weights), parts, seed=seed)
    assert (result.part_weights >= weights.sum(axis=0) * 97 // (100 * parts)).all()
    assert result.piece_count <= parts * weights.shape[1]


@pytest.mark.parametrize("parts", [2, 3, 4])
def test_contiguous_parts_stretch_to_a_weight_that_lies_at_one_end(parts):
    grid = nx.grid_2d_graph(72, 24)
    weights = np.array([[1, 5 * (x >= 48)] for x, _ in grid])
    result = gk.partition(gk.read(grid, node_weight=weights), parts, contiguous=True)
    for part in range(parts):
        is_own = result.labels == part
        assert nx.is_connected(grid.subgraph(node for node, own in zip(grid, is_own, strict=True) if own))
        assert (weights[is_own].sum(axis=0) <= 1.03 * weights.sum(axis=0) / parts).all()
    assert result.edge_cut <= 1.5 * 72 * (parts - 1)  # Strips along the grid cut 72 edges each.


def test_each_constraint_has_its_own_imbalance():
    weights = np.column_stack([np.ones(1600), np.arange(1600) // 400 + 1])
    graph = gk.read(grid(40, 40), node_weight=weights)
    uneven, even = (gk.partition(graph, 4, imbalance=[0.01, second]) for second in (0.7, 0.01))
    assert (np.abs(uneven.part_weights / [400, 1000] - 1) <= [0.0101, 0.7]).all()
    assert (np.abs(even.part_weights / [400, 1000] - 1) <= 0.0101).all()
    assert uneven.edge_cut < even.edge_cut


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"imbalance": [0.1, 0.1]}, "lists 2 values"),
        ({"imbalance": []}, "lists 0 values"),
        ({"imbalance": [-0.1]}, "at least 0"),
        ({"imbalance": [[0.1]]}, "a number"),
        ({"min_fill": 1.1}, "at most 1"),
    ],
)
def test_bad_bounds_are_refused(options, message):
    with pytest.raises(gk.InvalidOption, match=message):
        gk.partition(grid(4, 4), 2, **options)


def test_evaluate_describes_any_partition():
    graph = nx.gnm_random_graph(60, 90, seed=1)
    labels = dict(zip(range(55), np.random.default_rng(0).integers(12, size=55).tolist(), strict=False))
    groups = [{node for node in labels if labels[node] == label} for label in set(labels.values())]
    halos, result = [nx.node_boundary(graph, group) for group in groups], gk.evaluate(graph, labels)
    assert result.lightest == pytest.approx(min(map(len, groups)) * len(groups) / 55)
    assert result.max_halo == max(map(len, halos))
    assert result.max_neighbors == max(len({labels[node] for node in halo if node in labels}) for halo in halos)
    assert result.piece_count == sum(nx.number_connected_components(graph.subgraph(group)) for group in groups)
    ours = gk.partition(graph, 5)
    for name in ("lightest", "max_halo", "max_neighbors", "piece_count"):
        assert ours.figures()[name] == pytest.approx(gk.evaluate(graph, ours).figures()[name])


@pytest.mark.parametrize("seed", range(40))
def test_bodies_that_are_too_few_for_the_parts_are_split(seed):
    random = np.random.default_rng(seed)
    graph = gk.read(block_diag([grid(1, 2)] * 4, "csr"), node_weight=random.integers(2, 5, 8))
    result = gk.partition(graph, 5 + seed % 4, imbalance=1)
    assert len(set(result.labels)) == result.parts
