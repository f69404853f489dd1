import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.model.graph import Origin
from graphkit.viz.reporting import page_of
from graphkit.viz.reporting.null_model import rewired
from graphkit.viz.reporting.reading import reading_of
from graphkit.viz.reporting.structure import modularity_of, structure_of
from tests.manual import ROOT


def test_rewiring_keeps_degrees_and_weights_and_little_else():
    graph = gk.read(nx.powerlaw_cluster_graph(500, 4, 0.8, seed=1))
    other = rewired(graph, 0).adjacency
    np.testing.assert_array_equal(other.indptr, graph.indptr)
    assert set(other.data) == {1}
    assert not other.diagonal().any()
    assert (other != other.T).nnz == 0
    assert other.multiply(graph.adjacency).nnz < 0.15 * other.nnz


@pytest.mark.parametrize("degree", [1.5, 2.7, 6, 20, 100])
def test_a_random_graph_has_no_structure(degree):
    assert structure_of(gk.leiden(nx.gnm_random_graph(600, int(300 * degree), seed=2))).is_absent


@pytest.mark.parametrize("method", [gk.leiden, gk.mcl, gk.spectral_clustering])
def test_each_method_tells_real_structure_from_hubs_alone(method):
    assert structure_of(method(nx.barabasi_albert_graph(150, 3, seed=1))).is_absent
    assert not structure_of(method(nx.karate_club_graph())).is_absent


def test_counts_are_worded():
    notes = {"comment_lines_skipped": 1, "unused_faces_set_apart": 1200, "lone_nodes_added": 2, "ports_ignored": 0}
    assert reading_of(Origin(1, 1, notes)) == [
        "1 comment line skipped.",
        "1,200 unused faces set apart.",
        "2 nodes of the node table added without edges.",
    ]


def test_rewiring_leaves_hubs_their_heavy_edges():
    network = nx.barabasi_albert_graph(300, 4, seed=0)
    nx.set_edge_attributes(network, {(u, v): network.degree(u) * network.degree(v) for u, v in network.edges}, "weight")
    graph = gk.read(network)
    assert rewired(graph, 0).adjacency.sum(axis=1) == pytest.approx(graph.adjacency.sum(axis=1), rel=0.25)


def test_the_manual_quotes_the_karate_clubs_page():
    lines = (ROOT / "docs/reports.md").read_text("utf-8").splitlines()
    quotations = [line.removeprefix("> ") for line in lines if line.startswith("> ")]
    page = page_of(gk.leiden(nx.karate_club_graph())).decode()
    assert len(quotations) == 2
    assert [line for line in quotations if line not in page] == []


@pytest.mark.parametrize("method", [gk.leiden, gk.mcl, gk.spectral_clustering])
def test_the_reported_modularity_counts_self_loops(method):
    graph = nx.barbell_graph(6, 0)
    graph.add_weighted_edges_from([(0, 0, 5), (11, 11, 2)])
    result = method(graph)
    groups = [np.flatnonzero(result.labels == label).tolist() for label in np.unique(result.labels)]
    assert modularity_of(result) == pytest.approx(nx.community.modularity(graph, groups))
