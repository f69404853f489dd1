"""Contiguous parts are found where they are easy to find, and the search ends soon where there are none."""

import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

import graphkit as gk
from graphkit.partitioning.kernels import branches
from graphkit.partitioning.refiners import contiguity, packing
from graphkit.sparse.pieces import pieces_of
from tests.graphs import delaunay, giant, with_loads


def roads(nodes, seed):
    """A minimum spanning tree of points in the plane, and a few more of the edges between neighbours."""
    random = np.random.default_rng(seed)
    points = random.random((nodes, 2))
    edges = triu(gk.read(delaunay(nodes, seed)).adjacency).tocoo()
    lengths = np.linalg.norm(points[edges.row] - points[edges.col], axis=1)
    tree = minimum_spanning_tree(coo_array((lengths, edges.coords), shape=edges.shape))
    is_extra = random.random(len(lengths)) < 0.01
    return gk.read(tree + coo_array((1.0 * is_extra, edges.coords), shape=edges.shape), transform="pattern")


def pores(shape, share, seed):
    """The largest connected set of cells where smoothed noise is low, as in a coastline or a porous rock."""
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    is_open = (noise < np.quantile(noise, share)).ravel()
    grid = nx.to_scipy_sparse_array(nx.grid_graph(shape[::-1]))
    return giant(gk.read(grid[is_open][:, is_open]))


def fewest_subtrees(tree, limit):
    """Return how few connected parts of at most `limit` nodes cover a tree (Kundu and Misra 1977)."""
    count, sizes = 1, {}
    for node in nx.dfs_postorder_nodes(tree, 0):
        children = sorted(sizes[other] for other in tree[node] if other in sizes)
        while 1 + sum(children) > limit:
            children.pop()
            count += 1
        sizes[node] = 1 + sum(children)
    return count


def assert_contiguous_and_balanced(result, imbalance=0.03):
    edges, labels = result.source.adjacency.tocoo(), result.labels
    inside = labels[edges.row] == labels[edges.col]
    inner = coo_array((edges.data[inside], (edges.row[inside], edges.col[inside])), shape=edges.shape)
    assert connected_components(inner)[0] == len(np.unique(labels)) == result.parts
    assert np.bincount(labels).max() <= (1 + imbalance) * math.ceil(len(labels) / result.parts)


@pytest.fixture
def visits(monkeypatch):
    """Return a function that counts the arcs that branch moves have visited so far."""
    counters = {}
    shed_branches = branches.shed_branches

    def watched(level, parts, sweep, search, seed):
        counters[id(search.arc_visits)] = search.arc_visits
        return shed_branches(level, parts, sweep, search, seed)

    monkeypatch.setattr(branches, "shed_branches", watched)
    return lambda: sum(int(counter[0]) for counter in counters.values())


DOMAINS = {
    "roads": lambda: roads(20_000, 1),
    "coastline": lambda: pores((120, 120), 0.55, 0),
    "rock": lambda: pores((28, 28, 28), 0.22, 1),
}


@pytest.mark.parametrize("make", DOMAINS.values(), ids=DOMAINS)
def test_branching_domains_are_split_with_any_seed_in_bounded_work(make, visits):
    graph = make()
    for parts in (8, 32):
        for seed in range(4):
            before = visits()
            assert_contiguous_and_balanced(gk.partition(graph, parts, contiguous=True, seed=seed))
            assert visits() - before < 500 * len(graph.indices)


@pytest.mark.slow
def test_a_real_road_network(data, visits):
    graph = gk.read(data / "partition/dimacs10/luxembourg.osm.graph")
    for parts in (8, 64, 1024):
        assert_contiguous_and_balanced(gk.partition(graph, parts, contiguous=True))
    assert visits() < 200 * len(graph.indices)


@settings(max_examples=25)
@given(st.integers(8, 300), st.integers(2, 8), st.sampled_from([0.03, 0.2, 0.5]), st.integers(0, 999))
def test_a_tree_fails_only_where_no_split_exists(nodes, parts, imbalance, seed):
    tree = nx.from_prufer_sequence(np.random.default_rng(seed).integers(nodes, size=nodes - 2).tolist())
    if fewest_subtrees(tree, (1 + imbalance) * math.ceil(nodes / parts)) <= parts:
        assert_contiguous_and_balanced(gk.partition(tree, parts, contiguous=True, imbalance=imbalance), imbalance)
    else:
        with pytest.raises(gk.NotConverged, match="contiguous, balanced parts"):
            gk.partition(tree, parts, contiguous=True, imbalance=imbalance)


def test_a_request_that_cannot_be_met_fails_after_little_work(visits):
    """Three lakes meet at one cell. The part without that cell lies within one lake, so it has a third at most."""
    lakes = nx.disjoint_union_all([nx.grid_2d_graph(40, 42)] * 3)
    lakes.add_edges_from(("junction", first) for first in (0, 1680, 3360))
    lakes.add_edges_from((800, other) for other in range(790, 800))  # This hides the junction from the quick proof.
    with pytest.raises(gk.NotConverged, match="No split into 2 contiguous") as caught:
        gk.partition(lakes, 2, contiguous=True)
    assert sorted(np.bincount(caught.value.best.labels)) == [1680, 3361]
    assert visits() < 40_000_000


def test_bin_packing_does_not_search_stuck_parts_again_after_every_swap(monkeypatch):
    """Real weights leave no way to meet an imbalance of 0, but always some swap that gains a little."""
    searches, search = [], packing._best_swap
    monkeypatch.setattr(packing, "_best_swap", lambda *arguments: searches.append(1) or search(*arguments))
    graph = gk.read(nx.grid_2d_graph(20, 20), node_weight=np.random.default_rng(0).uniform(1, 2, 400))
    with pytest.raises(gk.NotConverged, match="No way was found to pack") as caught:
        gk.partition(graph, 50, imbalance=0)
    assert caught.value.best.imbalance < 0.001
    assert 0 < len(searches) < 3_000


def test_a_scattered_start_is_made_contiguous_in_few_passes(monkeypatch):
    """Every node of the path is a fragment at first, and only those next to a kept piece can join it."""
    passes = []
    monkeypatch.setattr(contiguity, "pieces_of", lambda *arguments: passes.append(1) or pieces_of(*arguments))
    result = gk.partition(nx.path_graph(8_000), 8, initial=np.arange(8_000) % 8, contiguous=True)
    assert_contiguous_and_balanced(result)
    assert len(passes) < 500


@pytest.mark.parametrize("seed", range(3))
def test_pins_hold_on_roads(seed):
    graph = roads(5_000, seed)
    free = gk.partition(graph, 16, contiguous=True).labels
    pinned = {int(np.flatnonzero(free == part)[0]): part for part in range(0, 16, 4)}
    result = gk.partition(graph, 16, contiguous=True, pinned=pinned, imbalance=0.1, seed=1)
    assert_contiguous_and_balanced(result, 0.1)
    assert {node: result.labels[node] for node in pinned} == pinned


@pytest.mark.parametrize(
    "options",
    [{}, {"contiguous": True}, {"effort": "strong"}, {"few_neighbors": True}, {"objective": "volume"}],
    ids=str,
)
def test_weights_that_span_sixty_orders_of_magnitude(options):
    random = np.random.default_rng(0)
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30))
    nx.set_edge_attributes(grid, {edge: 10 ** random.uniform(-60, 0) for edge in grid.edges}, "weight")
    loads = np.where(random.random(900) < 0.5, 1, 10 ** random.uniform(-60, 0, 900))
    result = gk.partition(gk.read(with_loads(grid, loads), node_weight="load"), 6, **options)
    assert np.bincount(result.labels, loads).max() <= 1.03 * loads.sum() / 6 * (1 + 1e-9)
    crossing = [weight for a, b, weight in grid.edges(data="weight") if result.labels[a] != result.labels[b]]
    assert result.edge_cut == pytest.approx(sum(crossing), rel=1e-9, abs=0)


def test_components_that_just_fit_are_parts_whatever_the_rounding():
    graph = nx.disjoint_union(nx.path_graph(10_300), nx.path_graph(9_700))
    found = gk.partition(gk.read(graph, node_weight=np.full(20_000, 0.1)), 2, imbalance=0.03, contiguous=True)
    assert found.edge_cut == 0


def test_rounding_is_no_proof_that_a_request_is_impossible():
    graph = gk.read(nx.path_graph(3000), node_weight=np.random.default_rng(0).random(3000))
    with pytest.raises(gk.NotConverged, match="though one may exist"):
        gk.partition(graph, 4, imbalance=0, contiguous=True)
