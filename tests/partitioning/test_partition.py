import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import block_diag, triu

import graphkit as gk
from tests.graphs import barbell, delaunay, random_graphs, with_loads, with_weights
from tests.reference.metis import metis_cut


def sizes(result):
    return sorted(np.bincount(result.labels, minlength=result.parts).tolist(), reverse=True)


def loaded(graph, loads):
    return gk.read(with_loads(graph, loads), node_weight="load")


def test_no_part_is_empty():
    assert sizes(gk.partition(nx.path_graph(3), 2)) == [2, 1]


@pytest.mark.parametrize("seed", range(3))
def test_parts_of_two_nodes_are_a_perfect_matching(seed):
    result = gk.partition(nx.grid_2d_graph(15, 20), 150, seed=seed)
    assert (sizes(result), result.edge_cut) == ([2] * 150, 415)


def test_a_node_too_heavy_is_named():
    with pytest.raises(gk.NotConverged, match=r"Node \(1, 1\) weighs 1000") as caught:
        gk.partition(loaded(nx.grid_2d_graph(6, 6), [1] * 7 + [1000] + [1] * 28), 4)
    assert sorted(caught.value.best.part_weights) == [11, 12, 12, 1000]


def test_float_edge_weights():
    result = gk.partition(barbell(0.5), 2)
    assert (sizes(result), result.edge_cut) == ([5, 5], 0.5)


def test_huge_edge_weights():
    assert gk.partition(with_weights(nx.grid_2d_graph(10, 10), 1e9), 2).edge_cut == 1e10


def test_an_upper_triangle_is_the_symmetric_matrix():
    matrix = gk.read(delaunay(500)).adjacency
    assert gk.partition(triu(matrix), 4).labels.tolist() == gk.partition(matrix, 4).labels.tolist()


def test_more_parts_than_nodes():
    with pytest.raises(gk.InvalidInput, match="at least 4 nodes; the graph has 3"):
        gk.partition(nx.path_graph(3), 4)


@given(random_graphs(max_nodes=300), st.data(), st.sampled_from([0, 0.03, 0.5, 100]))
def test_exactly_k_parts_within_the_bound(graph, data, imbalance):
    parts = data.draw(st.integers(1, len(graph)))
    result = gk.partition(graph, parts, imbalance=imbalance)
    assert len(sizes(result)) == parts
    assert sizes(result)[-1] >= 1
    assert sizes(result)[0] <= (1 + imbalance) * math.ceil(len(graph) / parts)
    crossing = [
        weight for a, b, weight in graph.edges(data="weight", default=1) if result.labels[a] != result.labels[b]
    ]
    assert result.edge_cut == pytest.approx(sum(crossing))


@given(st.lists(st.integers(0, 20), min_size=3, max_size=8).filter(any), st.integers(2, 3))
def test_it_fails_only_where_no_packing_exists(loads, parts):
    limit = 1.03 * math.ceil(sum(loads) / parts)
    labellings = itertools.product(range(parts), repeat=len(loads))
    is_possible = any(np.bincount(labels, loads).max() <= limit for labels in labellings)
    graph = loaded(nx.cycle_graph(len(loads)), loads)
    if is_possible:
        result = gk.partition(graph, parts)
    else:
        cause = f"weighs {max(loads)}, but a part" if max(loads) > limit else "No way was found to pack the node"
        with pytest.raises(gk.NotConverged, match=cause) as caught:
            gk.partition(graph, parts)
        result = caught.value.best
    assert (result.part_weights.max() <= limit) == is_possible
    assert sizes(result)[-1] >= 1


@pytest.mark.parametrize("parts", [2, 7, 60])
def test_float_node_weights_are_not_rounded_up(parts):
    loads = np.random.default_rng(parts).lognormal(size=900) / 1000
    result = gk.partition(loaded(nx.grid_2d_graph(30, 30), loads), parts, imbalance=0.01)
    assert np.bincount(result.labels, loads).max() <= 1.01 * loads.sum() / parts * (1 + 1e-9)


@pytest.mark.parametrize(
    ("make", "effort", "ceiling"),
    [
        (lambda: delaunay(8_000), "default", 0.97),
        (lambda: nx.grid_graph((18, 20, 22)), "default", 0.965),
        (lambda: nx.powerlaw_cluster_graph(4_000, 3, 0.5, seed=1), "default", 0.98),
        (lambda: delaunay(20_000), "fast", 0.98),
    ],
    ids=["triangles", "hexahedra", "power law", "fast"],
)
def test_cuts_beside_metis(make, effort, ceiling, tmp_path):
    graph = gk.read(make(), weight=None)
    peers = {parts: metis_cut(graph, parts, tmp_path) for parts in (8, 32)}
    ratios = [
        gk.partition(graph, parts, effort=effort, seed=seed).edge_cut / cut
        for parts, cut in peers.items()
        for seed in range(3)
    ]
    assert math.prod(ratios) ** (1 / len(ratios)) <= ceiling


@pytest.mark.parametrize("parts", [3, 40])
def test_an_irregular_graph_keeps_its_bounds_and_pins_on_any_number_of_threads(parts):
    loads = np.random.default_rng(0).integers(1, 5, 2_000)
    graph, pins = loaded(nx.barabasi_albert_graph(2_000, 3, seed=1), loads), {0: 0, 1: 1, 2: 2}
    one, two = (gk.partition(graph, parts, pinned=pins, threads=threads) for threads in (1, 2))
    weights, share = np.bincount(one.labels, loads), loads.sum() / parts
    assert math.floor(0.97 * share) <= weights.min() <= weights.max() <= 1.03 * math.ceil(share)
    assert one.labels[:3].tolist() == [0, 1, 2]
    assert (one.labels == two.labels).all()


def test_light_nodes_of_a_tiny_graph_fill_parts_that_they_do_not_touch():
    graph = gk.read(nx.les_miserables_graph())  # Moves between neighbouring parts alone end at about 155.
    assert np.mean([gk.partition(graph, 4, min_fill=0, seed=seed).edge_cut for seed in range(8)]) <= 140


def test_many_parts_keep_pins_and_shares_on_any_number_of_threads():
    graph, pins = gk.read(nx.grid_graph((27, 27, 27))), {(0, 0, 0): 500, (0, 0, 1): 3, (26, 26, 26): 250}
    shares = np.linspace(1, 2, 501) / 751.5
    one, two = (gk.partition(graph, 501, effort="fast", pinned=pins, shares=shares.tolist(), threads=n) for n in (1, 2))
    assert {node: one.labels[list(graph.ids).index(node)] for node in pins} == pins
    assert (np.bincount(one.labels) <= 1.03 * np.ceil(shares * 27**3)).all()
    assert (one.labels == two.labels).all()
    assert one.edge_cut <= 1.25 * 3 * 27**2 * (501 ** (1 / 3) - 1)  # Cubes would cut this much, without the factor.


def test_a_few_heavy_nodes_do_not_spoil_the_cut(tmp_path):
    loads = np.ceil(np.random.default_rng(0).lognormal(1, 1, 10_000)).astype(int)
    graph = loaded(nx.grid_2d_graph(100, 100), loads)
    cuts = [gk.partition(graph, 128, seed=seed).edge_cut for seed in range(4)]
    assert np.mean(cuts) <= 1.01 * metis_cut(graph, 128, tmp_path)


def test_planted_parts_are_found_through_dense_coarse_levels():
    random, nodes = np.random.default_rng(0), np.arange(40_000).repeat(12)
    near = nodes // 5_000 * 5_000 + random.integers(5_000, size=len(nodes))
    others = np.where(random.random(len(nodes)) < 0.1, random.integers(40_000, size=len(nodes)), near)
    graph = gk.read(pd.DataFrame({"source": nodes, "target": others}))
    planted = gk.evaluate(graph, np.array(graph.ids) // 5_000).edge_cut
    assert gk.partition(graph, 8).edge_cut <= 1.02 * planted


@pytest.mark.parametrize(
    ("sides", "parts", "least"), [([30, 30, 30], 8, 2_700), ([48, 24, 24], 2, 576), ([24, 24, 48], 2, 576)]
)
def test_a_structured_mesh_is_cut_near_planes_however_it_is_numbered(sides, parts, least):
    graph = gk.read(nx.grid_graph(sides))
    assert np.mean([gk.partition(graph, parts, seed=seed).edge_cut for seed in range(10)]) <= 1.07 * least


def test_separate_bodies_are_packed_whole():
    sides = np.random.default_rng(0).integers(5, 40, (60, 2)).tolist()
    graph = gk.read(block_diag([nx.to_scipy_sparse_array(nx.grid_2d_graph(*each)) for each in sides], "csr"))
    for seed in range(3):
        result = gk.partition(graph, 8, seed=seed)
        assert result.edge_cut == 0
        assert result.part_weights.min() >= graph.node_count * 97 // 800
