"""Tarjan's search against networkx, and the secular equation against LAPACK."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.robustness.edge_screening import WholeSpectrum
from graphkit.robustness.weak_links import weak_links
from tests.graphs import groups


@pytest.mark.parametrize("seed", range(12))
def test_components(seed):
    graph = nx.gnm_random_graph(60, 10 * seed, seed)
    result = gk.components(graph)
    assert groups(result, "component") == set(map(frozenset, nx.connected_components(graph)))
    assert np.bincount(result.labels).tolist() == sorted(map(len, nx.connected_components(graph)), reverse=True)


@pytest.mark.parametrize("seed", range(5))
def test_bridges_articulation_points_and_blocks(seed):
    graph = nx.gnm_random_graph(16, 18, seed)
    links = weak_links(rows_of(gk.read(graph)))
    assert set(links.articulation_points) == set(nx.articulation_points(graph))
    assert set(map(frozenset, links.bridges.ends)) == set(map(frozenset, nx.bridges(graph)))
    blocks = {frozenset(links.block_nodes[first:end]) for first, end in pairwise(links.block_starts)}
    assert blocks == set(map(frozenset, nx.biconnected_components(graph)))


@pytest.mark.parametrize("graph", [nx.cycle_graph(6), nx.star_graph(4), nx.gnm_random_graph(8, 16, 1)])
def test_values_after_a_change_agree_with_lapack(graph):
    whole = WholeSpectrum(rows_of(gk.read(graph)))
    for ends, amount in ((whole.missing_edges(), 2.5), (np.array(graph.edges), -0.75)):
        laplacian, steps = nx.laplacian_matrix(graph).toarray(), np.subtract(*np.eye(len(graph))[ends.T])
        expected = [np.linalg.eigvalsh(laplacian + amount * np.outer(step, step))[1] for step in steps]
        assert whole.values_after(ends, np.full(len(ends), amount)) == pytest.approx(expected, rel=1e-10)


def test_public_functions():
    assert gk.connectivity(nx.barbell_graph(3, 0)).bridges == [(2, 3)]
    assert gk.critical_edges(nx.barbell_graph(3, 0), 2).edges[0] == (2, 3)
    assert gk.suggest_edges(nx.path_graph(4), 1).edges == [(0, 3)]
    assert gk.strong_components(nx.DiGraph([(0, 1), (1, 2), (2, 1)])).count == 2
