import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk


def without(graph, *edges):
    rest = graph.copy()
    rest.remove_edges_from(edges)
    return rest


def cut_off(graph):
    return len(graph) - max(map(len, nx.connected_components(graph)))


@pytest.mark.parametrize("seed", range(8))
def test_parallel_edges_are_lost_one_at_a_time(seed):
    random = np.random.default_rng(seed)
    edges = [(int(random.integers(node)), node) for node in range(1, 14)] + [(2, 13), (5, 11)]
    graph = nx.MultiGraph(edges + [edges[row] for row in random.integers(len(edges), size=6)])
    bridges = set(map(frozenset, nx.bridges(graph)))
    assert set(map(frozenset, gk.connectivity(graph).bridges)) == bridges
    result = gk.critical_edges(graph, 20)
    assert result.bridge_count == len(bridges)
    others = [edge for edge in graph.edges() if frozenset(edge) not in bridges]
    for row in result.to_pandas("edges").query("cut_off == 0").itertuples():
        rest = without(graph, (row.source, row.target))
        assert row.value == pytest.approx(nx.laplacian_spectrum(rest)[1])
        assert row.at_risk == max(cut_off(without(rest, edge)) for edge in others)
        if row.at_risk:
            assert row.at_risk == cut_off(without(rest, (row.partner_source, row.partner_target)))


def test_records_are_separate_edges_where_their_weights_add_up():
    lines = pd.DataFrame(["xy", "ab", "ab", "bc", "cb"], columns=["ends"]).ends.str.extract(
        "(?P<source>.)(?P<target>.)"
    )

    def bridges(**options):
        graph = gk.read(lines, **options).largest_component()
        return sorted("".join(sorted(edge)) for edge in gk.connectivity(graph).bridges)

    assert bridges() == bridges(directed=True) == ["bc"]
    assert bridges(parallel="max") == ["ab", "bc"]
    assert bridges(reciprocal="sum") == []
