"""`leiden`, against networkx's modularity, igraph's Leiden and planted groups."""

import pickle
import random
from itertools import pairwise

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import graphkit as gk
from tests.graphs import delaunay, random_graphs, with_weights


def sets_of(result, labels):
    ids = np.array(result.ids)
    return [set(ids[labels == label].tolist()) for label in np.unique(labels)]


@settings(max_examples=40)
@given(random_graphs(), st.sampled_from([0.2, 1.0, 5.0]))
def test_levels_are_nested_and_connected(graph, resolution):
    result = gk.leiden(graph, resolution)
    assert result.levels[-1] is result.labels
    for level in result.levels:
        assert all(nx.is_connected(graph.subgraph(group)) for group in sets_of(result, level))
    for fine, coarse in pairwise(result.levels):
        assert len(set(zip(fine, coarse, strict=True))) == len(set(fine)) > len(set(coarse))
    if graph.number_of_edges():
        assert result.modularity == pytest.approx(nx.community.modularity(graph, sets_of(result, result.labels)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: igraph.Graph.Barabasi(8000, 5),
        lambda: igraph.Graph.GRG(8000, 0.02),
        lambda: igraph.Graph.Watts_Strogatz(1, 8000, 4, 0.2),
    ],
)
def test_a_large_graph_gets_igraphs_modularity_on_any_number_of_threads(make):
    random.seed(0)
    graph = make()
    result = gk.leiden(graph, threads=1)
    assert result.modularity > 0.99 * graph.community_leiden("modularity", n_iterations=2).modularity
    assert result.modularity == pytest.approx(graph.modularity(result.labels.tolist()))
    assert all(graph.subgraph(group).is_connected() for group in sets_of(result, result.labels))
    np.testing.assert_equal(gk.leiden(graph, threads=3).levels, pickle.loads(pickle.dumps(result)).levels)


@pytest.mark.parametrize("family", ["mesh", "network"])
def test_the_labels_are_the_same_on_any_number_of_threads(family):
    """These graphs are large enough that every loop is shared."""
    ends = (np.random.default_rng(0).random((2, 250_000)) ** 2 * 60_000).astype(int)
    graph = gk.read(delaunay(70_000) if family == "mesh" else csr_array((np.ones(250_000), tuple(ends)), (60_000,) * 2))
    alone, *others = (gk.leiden(graph, threads=threads) for threads in (1, 2, 3, 16, 64))
    for result in others:
        assert np.array_equal(result.labels, alone.labels)
        assert result.modularity == alone.modularity


def test_a_large_graph_with_equal_weights_is_clustered_as_without_them():
    graph = gk.read(delaunay(110_000))
    assert np.array_equal(gk.leiden(2 * graph.adjacency).labels, gk.leiden(graph).labels)


@pytest.mark.parametrize(("resolution", "size"), [(1_000, 5), (1e9, 1)])
def test_a_high_resolution_on_a_graph_of_many_chunks(resolution, size):
    graph = gk.read(nx.ring_of_cliques(4_000, 5))
    for previous in (None, np.arange(20_000) // 500):
        labels = gk.leiden(graph, resolution, previous=previous).labels
        assert set(np.unique(labels, return_counts=True)[1]) == {size}


def merging_gains(result, resolution=1.0):
    """Return what the modularity gains if two communities merge, for each pair."""
    matrix = result.source.adjacency
    members = csr_array((np.ones(matrix.shape[0]), (np.arange(matrix.shape[0]), result.labels)))
    between = (members.T @ matrix @ members).toarray() / matrix.sum()
    volumes = between.sum(axis=1)
    return 2 * (between - resolution * np.outer(volumes, volumes)) * (1 - np.eye(len(volumes)))


@pytest.fixture(scope="module")
def heavy_tailed():
    degrees = 1 + 3 * np.random.default_rng(0).pareto(1.5, 10_000)
    return gk.read(nx.expected_degree_graph(degrees, seed=1, selfloops=False)).largest_component()


@pytest.mark.parametrize("seed", range(4))
def test_no_fragment_is_left_that_would_gain_by_merging(heavy_tailed, seed):
    result = gk.leiden(heavy_tailed, seed=seed)
    assert np.bincount(result.labels).min() > 1
    assert merging_gains(result)[np.bincount(result.labels) < 5].max(initial=0) < 1e-12
    graph = heavy_tailed.to_networkx()
    assert all(nx.is_connected(graph.subgraph(group)) for group in sets_of(result, result.labels))


@settings(max_examples=40)
@given(random_graphs(connected=True), st.sampled_from([0.2, 1.0, 5.0]), st.integers(0, 99))
def test_earlier_labels_leave_no_node_alone_that_would_gain(graph, resolution, seed):
    previous = np.random.default_rng(seed).integers(len(graph), size=len(graph))
    result = gk.leiden(graph, resolution, previous=previous)
    assert merging_gains(result, resolution)[np.bincount(result.labels) == 1].max(initial=0) < 1e-12


@pytest.mark.parametrize("weight", [5e-324, 1e-320, 1e-308, 1e-160, 1e160, 1e305])
def test_the_scale_of_the_weights_does_not_matter(weight):
    result = gk.leiden(with_weights(nx.karate_club_graph(), weight))
    assert (result.count, round(result.modularity, 5)) == (4, 0.41979)


def test_light_edges_bind_beside_a_heavy_one():
    assert gk.leiden([(0, 1, 1e300), (2, 3, 1e-200)]).labels.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(("resolution", "count"), [(1e-4, 1), (5, 30), (1e4, 150)])
def test_resolution(resolution, count):
    assert gk.leiden(nx.ring_of_cliques(30, 5), resolution).count == count


def test_weights_decide():
    graph = nx.complete_graph(8)
    nx.set_edge_attributes(graph, {(a, b): 10 if (a - b) % 2 == 0 else 1 for a, b in graph.edges}, "weight")
    assert gk.leiden(graph).labels.tolist() == [0, 1] * 4


def test_arcs_count_as_edges():
    arcs = nx.gnm_random_graph(60, 200, 0, directed=True)
    np.testing.assert_equal(gk.leiden(gk.read(arcs, directed=True)).labels, gk.leiden(arcs).labels)


def test_small_communities_get_no_label():
    graph = nx.disjoint_union_all([nx.complete_graph(size) for size in (2, 5, 1, 3)])
    result = gk.leiden(graph, min_size=3)
    assert result.labels.tolist() == [-1] * 2 + [0] * 5 + [-1] + [1] * 3
    assert result.count == 2
    assert all(np.array_equal(level < 0, result.labels < 0) for level in result.levels)
    assert [level.tolist() for level in gk.leiden(graph, min_size=9).levels] == [[-1] * 11]


def test_labels_last_through_many_changes():
    graph, rng = nx.powerlaw_cluster_graph(2000, 4, 0.6, seed=0), random.Random(0)
    before = gk.leiden(graph)
    for night in range(5):
        graph.remove_edges_from(rng.sample(list(graph.edges), 80))
        graph.add_edges_from(rng.sample(list(graph), 2) for _ in range(80))
        graph.add_edge(2000 + night, rng.choice(list(graph)))
        graph.remove_node(1000 + night)
        after = gk.leiden(graph, previous=before)
        earlier = dict(zip(before.ids, before.labels, strict=True))
        assert np.mean([earlier.get(node) == label for node, label in zip(after.ids, after.labels, strict=True)]) > 0.9
        assert after.modularity >= 0.99 * gk.leiden(graph).modularity
        before = after


@pytest.mark.parametrize("previous", [[7] * 60, [node % 3 for node in range(60)], {0: 4}])
def test_poor_earlier_labels_cost_nothing(previous):
    result = gk.leiden(nx.ring_of_cliques(6, 10), previous=previous)
    assert sorted(map(sorted, sets_of(result, result.labels))) == np.arange(60).reshape(6, 10).tolist()
