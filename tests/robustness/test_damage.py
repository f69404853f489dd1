"""Weak points by the nodes that they cut off, against brute force."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.robustness.config import ShortlistConfig
from tests.robustness.brute_force import component_of, cut_classes, cut_off, value_after, worst_losses


def sparse_graph(seed):
    graph = nx.gnm_random_graph(18, 14 + seed % 12, seed)
    if seed % 3 == 0:
        graph = nx.disjoint_union(graph, nx.cycle_graph(6))
    weights = np.random.default_rng(seed).uniform(0.5, 2, graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.tolist(), strict=True)), "weight")
    return graph


@pytest.mark.parametrize("seed", range(16))
def test_bridges_and_nodes_come_with_what_they_cut_off(seed):
    graph = sparse_graph(seed)
    result, worst = gk.connectivity(graph), gk.critical_nodes(graph, 3)
    table = pd.DataFrame(result.table("edges"))
    assert list(zip(table.source, table.target, strict=True)) == result.bridges
    assert table.cut_off.tolist() == [cut_off(graph, edges=[edge]) for edge in result.bridges]
    assert table.cut_off.tolist() == sorted((cut_off(graph, edges=[edge]) for edge in nx.bridges(graph)), reverse=True)
    truth = [cut_off(graph, nodes=[node]) for node in graph]
    assert result.node_cut_off.tolist() == worst.node_cut_off.tolist() == truth
    assert worst.cut_off.tolist() == [truth[node] for node in worst.nodes] == sorted(filter(None, truth))[::-1][:3]


@pytest.mark.parametrize("seed", range(16))
def test_the_worst_edges_that_are_no_bridge(seed):
    graph = sparse_graph(seed)
    rows, pairs = gk.critical_edges(graph, 2).summary()["non_bridges"], cut_classes(graph)
    for row in rows:
        edge = row["source"], row["target"]
        assert row["value"] == pytest.approx(value_after(component_of(graph, edge[0]), [edge]))
        assert row["at_risk"] == max((size for *_, size in pairs.edges(edge, "cut_off")), default=0)
        if row["at_risk"]:
            assert cut_off(graph, edges=[edge, (row["partner_source"], row["partner_target"])]) == row["at_risk"]
        else:
            assert row["partner_source"] is None
    lowest = worst_losses(graph.subgraph(max(nx.connected_components(graph), key=len)))[:2]
    assert [row["value"] for row in rows[: len(lowest)]] == pytest.approx(lowest)
    risks = [
        max((size for *_, size in pairs.edges(each, "cut_off")), default=0) for each in nx.connected_components(pairs)
    ]
    assert set(sorted(risks)[-2:]) - {0} <= {row["at_risk"] for row in rows}


def test_a_chain_of_bridges_is_one_finding():
    graph = nx.complete_graph(30)
    nx.add_path(graph, [0, *range(30, 40)])
    nx.add_path(graph, [1, 40, 41, 42])
    graph.add_edge(32, 43)
    table = pd.DataFrame(gk.critical_edges(graph).table("edges")).query("cut_off > 0")
    found = table[["source", "target", "cut_off", "chain_length"]].to_numpy().tolist()
    assert found == [[0, 30, 11, 10], [1, 40, 3, 3], [32, 43, 1, 1]]


def test_a_chain_runs_through_the_middle():
    assert gk.critical_edges(nx.path_graph(10)).edges == [(4, 5)]
    assert gk.critical_edges(nx.barbell_graph(6, 3), 2).cut_off.tolist() == [7, 0]
    assert gk.critical_edges(nx.star_graph(3)).cut_off.tolist() == [1, 1, 1]


def test_a_bridge_of_a_smaller_component_can_be_the_worst():
    graph = nx.disjoint_union(nx.lollipop_graph(12, 1), nx.barbell_graph(4, 0))
    assert gk.critical_edges(graph, 2).edges == [(16, 17), (11, 12)]


def test_no_node_of_a_ring_is_critical():
    assert gk.critical_nodes(nx.cycle_graph(5)).nodes == ()


def test_a_large_graph_is_spared_the_solves_for_pairs(monkeypatch):
    graph = nx.disjoint_union(nx.petersen_graph(), nx.cycle_graph(6))
    expected = gk.critical_edges(graph, 1).summary()
    config = ShortlistConfig(max_edges_for_pair_values=0)
    monkeypatch.setattr("graphkit.robustness.critical_edges.CONFIG", config)
    found = gk.critical_edges(graph, 1).summary()
    assert found["non_bridges"][0]["value"] == pytest.approx(expected["non_bridges"][0]["value"])
    assert found["non_bridges"][1] == expected["non_bridges"][1] | {"value": None}
    assert json.loads(json.dumps(found, allow_nan=False))["edges"] == expected["edges"]
