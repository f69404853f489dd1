import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from tests.commands import graphkit
from tests.graphs import random_graphs


@given(random_graphs(), st.integers(0, 99))
def test_measures_follow_their_definitions(graph, seed):
    labels = np.random.default_rng(seed).choice([-1, 0, 5, 70], len(graph))
    result, groups = gk.roles(graph, labels), sorted(set(labels) - {-1})
    assert result.degree.tolist() == [degree for _, degree in graph.degree]
    assert dict(enumerate(result.core)) == nx.core_number(graph)
    by_group = nx.to_numpy_array(graph) @ (labels[:, None] == np.array(groups))
    assert result.participation == pytest.approx([1 - ((k / k.sum()) ** 2).sum() if k.any() else 0 for k in by_group])
    for place, group in enumerate(groups):
        own = by_group[labels == group, place]
        expected = (own - own.mean()) / own.std() if own.std() > 1e-12 * own.mean() else 0 * own
        assert result.within_degree[labels == group] == pytest.approx(expected, abs=1e-6)
    assert not result.within_degree[labels < 0].any()
    assert result.table("groups")["group"].tolist() == groups


def test_the_broker_comes_before_a_hub_and_a_node_with_few_edges():
    graph = nx.disjoint_union_all([nx.wheel_graph(30)] * 3)
    graph.add_edges_from(("broker", node) for node in (1, 2, 3, 4, 31, 32, 33, 61, 62, 63))
    graph.add_edges_from([("passer", 10), ("passer", 40), ("passer", 70), (0, 45)])
    result = gk.roles(graph, [node // 30 for node in range(90)] + [0, 0])
    assert result.brokers[:2] == ("broker", "passer")
    assert set(result.hubs) == {0, 30, 60}
    assert result.summary()["brokers"][0].items() >= {"id": "broker", "degree": 10, "groups_reached": 3}.items()
    assert "broker" in result.table("groups")["broker"]


def test_the_command_names_the_brokers():
    assert "brokers" in graphkit("roles", "example:karate", "--labels", "club").stdout


def test_the_groups_are_leidens_by_default():
    graph = nx.les_miserables_graph()
    result = gk.roles(graph)
    assert result.labels.tolist() == gk.leiden(graph).labels.tolist()
    assert result.brokers[0] == "Valjean"
    assert "<td>Valjean</td>" in result._repr_html_()
