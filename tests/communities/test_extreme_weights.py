"""Scores of groups at any scale and spread of the weights, against exact fractions."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphkit as gk
from tests.graphs import groups, random_graphs, with_weights


def test_a_heavy_inner_edge_does_not_hide_the_rest():
    graph = nx.barbell_graph(5, 0)
    graph.edges[0, 1]["weight"] = 1e18
    assert gk.evaluate(graph, [0] * 5 + [1] * 5).conductances == pytest.approx([1 / 21, 1 / 21])


@settings(max_examples=30)
@given(random_graphs(connected=True), st.integers(0, 99))
def test_weights_that_span_sixty_orders(graph, seed):
    rng = np.random.default_rng(seed)
    with_weights(graph, {edge: 10 ** rng.uniform(-30, 30) for edge in graph.edges})
    exact = with_weights(graph.copy(), {(a, b): Fraction(weight) for a, b, weight in graph.edges(data="weight")})
    labels = np.arange(len(graph)) % 2
    sides = [set(np.flatnonzero(labels == side).tolist()) for side in (0, 1)]

    scores = gk.evaluate(graph, labels)
    assert scores.conductances == pytest.approx([float(nx.conductance(exact, *sides, "weight"))] * 2, rel=1e-9, abs=0)
    assert scores.normalized_cut == pytest.approx(
        float(nx.normalized_cut_size(exact, *sides, "weight")), rel=1e-9, abs=0
    )

    found = gk.leiden(graph)
    assert found.modularity == pytest.approx(nx.community.modularity(graph, groups(found, "community")), abs=1e-12)

    shares = [nx.cut_size(exact, [node], sides[0] - {node}, "weight") / exact.degree(node, "weight") for node in graph]
    participation = [float(2 * share * (1 - share)) for share in shares]
    assert gk.roles(graph, labels).participation == pytest.approx(participation, rel=1e-9, abs=0)


@pytest.mark.parametrize("weight", [1e-320, 1e-170, 1e170, 1e305])
def test_scores_do_not_depend_on_the_scale(weight):
    plain, scaled = (with_weights(nx.karate_club_graph(), each) for each in (1, weight))
    labels = gk.leiden(plain).labels
    for name in ("modularity", "normalized_cut", "conductances"):
        assert getattr(gk.evaluate(scaled, labels), name) == pytest.approx(getattr(gk.evaluate(plain, labels), name))
    for name in ("participation", "within_degree"):
        assert getattr(gk.roles(scaled, labels), name) == pytest.approx(getattr(gk.roles(plain, labels), name))
    assert gk.mcl(scaled).modularity == pytest.approx(gk.mcl(plain).modularity)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weight", [1e-310, 1e300])
def test_spectral_clusters_do_not_depend_on_the_scale(weight):
    plain, scaled = (with_weights(nx.karate_club_graph(), each) for each in (1, weight))
    assert gk.spectral_clustering(scaled, 2).labels.tolist() == gk.spectral_clustering(plain, 2).labels.tolist()
