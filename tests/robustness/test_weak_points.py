import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphkit as gk
from tests.graphs import groups, random_graphs, with_weights
from tests.robustness.brute_force import value_after


@given(random_graphs())
def test_blocks_agree_with_networkx(graph):
    assert sorted(map(sorted, gk.connectivity(graph).blocks)) == sorted(map(sorted, nx.biconnected_components(graph)))


@given(st.integers(1, 40), st.integers(0, 80), st.integers(0, 99))
def test_strong_components_agree_with_networkx(nodes, arcs, seed):
    graph = nx.gnm_random_graph(nodes, arcs, seed, directed=True)
    assert groups(gk.strong_components(graph), "strong_component") == set(
        map(frozenset, nx.strongly_connected_components(graph))
    )


@given(random_graphs(max_nodes=9, connected=True))
def test_the_bottleneck_lies_within_cheegers_bounds(graph):
    result = gk.bottleneck(graph, exact=True)
    subsets = (subset for size in range(1, len(graph) // 2 + 1) for subset in itertools.combinations(graph, size))
    least = min(nx.conductance(graph, subset, weight="weight") for subset in subsets)
    assert result.cheeger_lower - 1e-9 <= least <= result.conductance + 1e-9 <= result.cheeger_upper + 2e-9
    side = np.flatnonzero(result.labels).tolist()
    assert set(map(frozenset, result.edges)) == set(map(frozenset, nx.edge_boundary(graph, side)))
    assert result.minimum_cut == pytest.approx(nx.stoer_wagner(graph)[0])
    assert not nx.is_connected(nx.restricted_view(graph, [], list(result.minimum_cut_edges)))


def test_weak_points_are_those_of_the_largest_component():
    graph = nx.union(nx.path_graph("xy"), nx.barbell_graph(4, 0))
    assert gk.bottleneck(graph).labels.tolist() == [-1, -1, 0, 0, 0, 0, 1, 1, 1, 1]
    assert gk.critical_edges(graph, 1).summary()["edges"] == [{"source": 3, "target": 4, "value": 0, "cut_off": 4}]


def test_a_bridge_outranks_steeper_edges():
    assert gk.critical_edges(with_weights(nx.karate_club_graph(), 1), 1).edges == [(0, 11)]


@settings(max_examples=25)
@given(random_graphs(min_nodes=3, max_nodes=16, connected=True))
def test_rankings_equal_trying_every_edge(graph):
    losses, gains = gk.critical_edges(graph, 3), gk.suggest_edges(graph, 3, together=False)
    assert losses.values == pytest.approx([value_after(graph, [edge]) for edge in losses.edges], abs=1e-9)
    assert gains.values == pytest.approx(
        sorted((value_after(graph, added=[edge]) for edge in nx.non_edges(graph)), reverse=True)[:3]
    )
    assert gains.value_with_all == pytest.approx(value_after(graph, added=gains.edges))


@pytest.mark.parametrize(
    "make", [nx.les_miserables_graph, lambda: nx.connected_watts_strogatz_graph(70, 4, 0.1, seed=1)]
)
@pytest.mark.slow
def test_the_shortlist_holds_the_best_addition(make):
    graph = make()
    best = max(value_after(graph, added=[edge]) for edge in nx.non_edges(graph))
    assert gk.suggest_edges(graph, 1).values[0] == pytest.approx(best)


def test_edges_chosen_together_do_more():
    apart, together = (gk.suggest_edges(nx.path_graph(30), 3, together=flag) for flag in (False, True))
    assert together.values[-1] == pytest.approx(together.value_with_all)
    assert together.value_with_all > apart.value_with_all
