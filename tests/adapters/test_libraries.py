"""networkx and igraph graphs are read as their own methods list them."""

import gc
import random
from collections import UserDict

import igraph as ig
import networkx as nx
import numpy as np
import pytest

import graphkit as gk

NODES = {
    "numbers": list(range(12)),
    "one slot": [number << 20 for number in range(12)],
    "equal hashes": [-1, -2, *range(10)],
    "mixed": ["a", "b", (1, 2), 2.5, frozenset(), b"a", *range(6)],
}


def _random_graph(kind, nodes, seed):
    chance, graph = random.Random(seed), kind()
    graph.add_nodes_from(chance.sample(nodes, len(nodes)))
    for _ in range(40):
        attributes = {"weight": chance.choice([2, 0.5, 3.0]), "tags": [chance.random()], "year": 1999}
        graph.add_edge(
            *chance.choices(nodes, k=2), **dict(chance.sample(list(attributes.items()), chance.randrange(4)))
        )
    return graph


def _assert_read_as_listed(graph):
    read = gk.read(graph, directed=True)
    assert np.array_equal(read.adjacency.toarray(), nx.to_numpy_array(graph))
    network, listed = read.origin.original(), list(graph.edges(data=True))
    ends = [(read.ids[one], read.ids[other]) for one, other in zip(network.sources, network.targets, strict=True)]
    assert ends == [edge[:2] for edge in listed]
    for name in ("weight", "tags", "year"):
        assert network.edge_attributes[name] == [edge[2].get(name) for edge in listed]


@pytest.mark.parametrize("nodes", NODES)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_graphs_and_their_views(kind, nodes):
    graph = _random_graph(kind, NODES[nodes], 0)
    _assert_read_as_listed(graph)
    _assert_read_as_listed(graph.subgraph(NODES[nodes][:9]))
    if graph.is_directed():
        _assert_read_as_listed(graph.reverse(copy=False))


def test_networkx_graphs_of_other_mappings():
    class Custom(nx.Graph):
        adjlist_inner_dict_factory = edge_attr_dict_factory = UserDict

    _assert_read_as_listed(_random_graph(Custom, NODES["numbers"], 1))


@pytest.mark.parametrize("last", [{"year": 1, "tags": [2], "weight": 3}, {"weight": 3, "tags": [], "other": 0}])
def test_networkx_edges_with_as_many_attributes_each(last):
    graph = nx.Graph((node, node + 1, {"weight": node + 0.5, "tags": [node], "year": node}) for node in range(600))
    graph.add_edge(600, 601, **last)
    _assert_read_as_listed(graph)


def test_a_neighbour_that_only_equals_its_node():
    graph = nx.path_graph(3)
    graph.add_edge(np.int64(0), 2.0)
    assert gk.read(graph).adjacency.toarray().tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("weights", [[1, 2], [1.0, 2.5], [1, 2.5], [True, 2], [2**70, 1], [None, 2.0]])
def test_igraph_weights_keep_their_types_for_an_export(weights):
    graph = ig.Graph([(0, 1), (1, 2)], edge_attrs={"weight": weights})
    read = gk.read(graph)
    graph.es["weight"] = 7
    assert read.weights[::2].tolist() == [weight or 1 for weight in weights]
    assert repr(read.origin.original().edge_attributes["weight"]) == repr(weights)


def test_reading_igraph_leaves_the_collector_as_it_was():
    try:
        for switch, is_on in ((gc.disable, False), (gc.enable, True)):
            switch()
            gk.read(ig.Graph.Ring(3))
            assert gc.isenabled() == is_on
    finally:
        gc.enable()
