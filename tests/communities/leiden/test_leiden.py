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

import graphkit as gk
from tests.graphs import random_graphs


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
