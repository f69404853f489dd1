"""Edges and adjacency lists in Python's own containers."""

from collections import Counter

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphkit as gk
from graphkit.arguments.points import holds_points
from tests.stores import both_ways, edges_of


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.sampled_from([int, str, lambda node: (node, 0)]))
def test_what_networkx_gives_is_read_as_its_graph(seed, name):
    graph = nx.relabel_nodes(nx.gnm_random_graph(8, 9, seed), name)
    plain = edges_of(gk.read(graph))
    for source in list(graph.edges), set(graph.edges), (edge for edge in graph.edges), nx.to_dict_of_lists(graph):
        assert edges_of(gk.read(source)) == plain
    weights = {edge: place + 1 for place, edge in enumerate(graph.edges)}
    nx.set_edge_attributes(graph, weights, "weight")
    for source in list(graph.edges(data=True)), list(graph.edges(data="weight")), Counter(weights):
        assert edges_of(gk.read(source)) == both_ways(weights)
    read = gk.read(nx.to_dict_of_dicts(graph))
    assert (read.ids, edges_of(read)) == (tuple(graph), both_ways(weights))


@pytest.mark.parametrize(
    ("rows", "edges"),
    [
        ([["a", "b", 2], ["b", "c", 3]], {("a", "b"): 2, ("b", "c"): 3}),
        ([[10, 20], [20, 30], [30, 40]], {(10, 20): 1, (20, 30): 1, (30, 40): 1}),
        ([[1, 2], [0], [0], []], {(0, 1): 1, (0, 2): 1}),
        ([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]], {(0, 1): 1, (2, 3): 1}),
        ({"a": {"b": 2.5}}, {("a", "b"): 2.5}),
    ],
)
def test_the_one_reading_that_fits(rows, edges):
    assert edges_of(gk.read(rows)) == both_ways(edges)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([[1, 2], [0, 2], [0, 1]], r"edges or an adjacency list.*dict\(enumerate"),
        ([[0, 1, 1], [1, 0, 1], [1, 1, 0]], "edges or an adjacency matrix"),
        ([[2, 3], [1], [1]], "neighbours of the nodes 0 to 2"),
        ({"source": [1, 2], "target": [2, 3]}, "table's columns"),
        ({"a": ["b", ("c", 2)]}, "id, or a neighbour with its weight"),
        ({"a": "bc"}, "list or dict of neighbours"),
        (nx.to_dict_of_dicts(nx.MultiGraph([(0, 1)])), "multigraph"),
        ([(0.5, 1.5), (2.5, 1)], "read_points"),
        ([(0, 1), (1, 2, 3, 4)], "Item 1"),
        (["ab", "bc"], "Item 0"),
        ([{"source": 0, "target": 1}], "data frame"),
        ([(0, None)], "lacks one"),
        ([([0], 1)], "hashable"),
        ([], "no edges"),
    ],
)
def test_what_is_ambiguous_or_no_graph_is_refused(source, message):
    with pytest.raises(gk.InvalidInput, match=message):
        gk.read(source)


def test_a_method_that_takes_points_too_does_not_guess():
    assert holds_points([(0.5, 1), (2, 3)])
    assert holds_points([[0, 1], [2, 3]])
    assert not holds_points([("a", "b", 0.5)])
    assert not holds_points([[1, 2], [0], [0]])
    with pytest.raises(gk.InvalidInput, match=r"graphkit\.read or graphkit\.read_points"):
        gk.spectral_clustering([(0, 1), (1, 2), (2, 3)], 2)
