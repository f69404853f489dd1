"""Spectral clustering respects what is plain to see."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.communities.spectral import planted_partition

variants = st.sampled_from(["ng_jordan_weiss", "shi_malik", "unnormalized"])
regularizations = st.sampled_from([None, 0, 0.5, 5])


def cliques(*sizes):
    return nx.disjoint_union_all(map(nx.complete_graph, sizes))


def blocks(*sizes):
    return np.repeat(range(len(sizes)), sizes).tolist()


def conductances(graph, labels):
    matrix = graph.adjacency
    return [matrix[labels == own][:, labels != own].sum() / matrix[labels == own].sum() for own in set(labels) - {-1}]


@pytest.mark.parametrize(
    "sizes", [[10] * 20, [10] * 15, [10] * 14, [3] * 3_000, [200, 15], [200, 9], [150] + [6] * 30, [30], [1, 1, 1]]
)
def test_separate_cliques_are_the_clusters(sizes):
    result = gk.spectral_clustering(cliques(*sizes))
    assert (result.labels.tolist(), result.count, result.set_aside) == (blocks(*sizes), len(sizes), 0)


@pytest.mark.parametrize("clusters", [None, 20])
def test_lone_nodes_do_not_crowd_out_clusters(clusters):
    result = gk.spectral_clustering(cliques(*[10] * 20, *[1] * 3_000), clusters)
    assert result.labels.tolist() == blocks(*[10] * 20) + [-1] * 3_000


@given(
    st.lists(st.sampled_from([1, 2, 3, 8, 15, 60, 120]), min_size=1, max_size=8), st.data(), variants, regularizations
)
def test_no_clique_is_cut_while_a_component_is_left_over(sizes, data, variant, tau):
    sizes, count = sorted(sizes, reverse=True), data.draw(st.integers(1, len(sizes)))
    labels = gk.spectral_clustering(cliques(*sizes), count, variant=variant, regularization=tau).labels
    assert labels.tolist() == blocks(*sizes[:count]) + [-1] * sum(sizes[count:])


@given(st.lists(st.sampled_from([8, 15, 40, 120]), min_size=2, max_size=5), st.sampled_from([1, 1e-6]), st.booleans())
def test_weakly_joined_cliques_stay_whole(sizes, weight, with_a_pair):
    sizes = sorted(sizes, reverse=True)
    graph = cliques(*sizes, *[2] * with_a_pair)
    graph.add_edges_from(((end - 1, end) for end in np.cumsum(sizes)[:-1].tolist()), weight=weight)
    labels = gk.spectral_clustering(graph, len(sizes) + with_a_pair).labels
    assert labels.tolist() == blocks(*sizes, *[2] * with_a_pair)


@pytest.mark.parametrize(
    "large", [nx.complete_graph(200), nx.gnp_random_graph(400, 0.05, seed=0), nx.grid_2d_graph(20, 20)]
)
def test_a_small_component_beats_an_arbitrary_cut(large):
    labels = gk.spectral_clustering(nx.disjoint_union(large, nx.complete_graph(15)), 2).labels
    assert labels.tolist() == blocks(len(large), 15)


@pytest.mark.parametrize(("sizes", "clusters"), [([400, 15], 2), ([30] * 20, None), ([300, 40, 14], 3)])
def test_separate_blobs_are_the_clusters(sizes, clusters):
    centres = 100.0 * np.arange(len(sizes))[:, None] * [1, 1]
    points = centres[blocks(*sizes)] + np.random.default_rng(0).normal(size=(sum(sizes), 2))
    result = gk.spectral_clustering(points, clusters)
    assert result.labels.tolist() == blocks(*sizes)
    assert result.predict(centres).tolist() == list(range(len(sizes)))


def test_an_email_network_splits_into_two_communities(data):
    graph = gk.read(data / "networks/email-Eu-core.txt")
    result = gk.spectral_clustering(graph, 2)
    assert result.set_aside == 19
    assert max(conductances(graph, result.labels)) < 0.3


def test_hubs_do_not_rush_into_a_small_cluster():
    graph = nx.disjoint_union(nx.barabasi_albert_graph(8_000, 4, seed=0), nx.complete_graph(8))
    graph.add_edge(7_999, 8_000)
    truth = np.array(blocks(8_000, 8), np.int32)
    assert planted_partition.refined(rows_of(gk.read(graph)), truth, 2).tolist() == truth.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_communities_with_dense_cores_are_not_split_into_core_and_periphery(seed):
    random, truth = np.random.default_rng(seed), np.array(blocks(700, 300))
    expected = 1 + random.pareto(1.5, 1_000).clip(max=40)
    chances = np.outer(expected, expected) * np.where(truth[:, None] == truth, 2e-3, 1e-4)
    upper = np.triu(random.random(chances.shape) < chances, 1)
    graph = gk.read(1.0 * (upper | upper.T))
    labels = gk.spectral_clustering(graph, 2).labels
    assert max(conductances(graph, labels)) < 0.25
    assert adjusted_rand_score(truth[labels >= 0], labels[labels >= 0]) > 0.75


@pytest.mark.parametrize("regularization", [1e3, 1e5, 9e5])
def test_a_regularization_far_above_the_degrees_still_finds_cliques(regularization):
    result = gk.spectral_clustering(nx.ring_of_cliques(10, 100), 10, regularization=regularization)
    assert adjusted_rand_score(blocks(*[100] * 10), result.labels) == 1


def test_a_regularization_that_drowns_the_edges_is_refused():
    with pytest.raises(gk.InvalidOption, match="drowns the edges"):
        gk.spectral_clustering(nx.ring_of_cliques(3, 5), 3, regularization=1e12)


def kernel_of(*places):
    line = np.concatenate(places)
    return np.exp(-((line[:, None] - line) ** 2) / 2)


@pytest.mark.parametrize("clusters", [2, None])
def test_a_pair_of_far_outliers_takes_no_cluster(clusters):
    blob = np.linspace(0, 1, 100)
    labels = gk.spectral_clustering(kernel_of(blob, blob + 8, [30, 30.5], [-15]), clusters).labels
    assert labels.tolist() == [*blocks(100, 100), -1, -1, 0]


def test_far_blobs_that_outnumber_the_clusters_are_merged_with_the_nearest():
    blob = np.linspace(0, 1, 40)
    assert gk.spectral_clustering(kernel_of(blob, blob + 13, blob + 33), 2).labels.tolist() == blocks(80, 40)


def test_a_heavy_edge_is_not_set_aside_from_its_clique():
    graph = cliques(40, 30)
    graph.add_edge(0, 40, weight=1e-30)
    graph.edges[50, 51]["weight"] = 1e20
    assert gk.spectral_clustering(graph, 2, regularization=0).labels.tolist() == blocks(40, 30)
