"""A GEXF export opens laid out."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk


def saved_positions(result, path):
    gk.write(result, path)
    looks = nx.get_node_attributes(nx.read_gexf(path, node_type=int), "viz")
    return {node: [look["position"]["x"], look["position"]["y"]] for node, look in looks.items()}


@pytest.mark.parametrize(
    "attributes",
    [
        lambda x, y: {"pos": np.array([x, y]), "x": 0, "y": 0},
        lambda x, y: {"pos": f"{x},{y}!"},
        lambda x, y: {"pos": "noun", "X": x, "Y": y},
        lambda x, y: {"lat": y, "lon": x},
        lambda x, y: {"viz": {"position": {"x": x, "y": y, "z": 0}}, "pos": (0, 0)},
    ],
)
def test_the_users_positions_come_first(attributes, tmp_path):
    graph, expected = nx.path_graph(4), {node: [node / 2, -node] for node in range(3)}
    nx.set_node_attributes(graph, {node: attributes(*place) for node, place in expected.items()})
    assert saved_positions(gk.fiedler(graph), tmp_path / "path.gexf") == expected


def test_the_layout_keeps_communities_together(tmp_path):
    result = gk.mcl(nx.ring_of_cliques(4, 6))
    positions = saved_positions(result, tmp_path / "ring.gexf")
    places = np.array([positions[node] for node in result.ids])
    distances = np.linalg.norm(places[:, None] - places, axis=2) + np.diag(np.full(24, np.inf))
    assert distances.min() > 0
    assert (result.labels[distances.argmin(axis=1)] == result.labels).all()


def test_the_layout_covers_the_nodes_outside_a_subgraph(tmp_path):
    result = gk.mcl(gk.read(nx.karate_club_graph()).core(4))
    assert len(saved_positions(result, tmp_path / "club.gexf")) == 34
