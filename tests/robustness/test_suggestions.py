"""New edges: chosen together, from candidates, and between components."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from tests.commands import graphkit
from tests.robustness.brute_force import value_after

PAIRS = [(0, 2), (7, 1), (3, 5), (0, 1)]


@pytest.mark.parametrize("is_limited", [False, True])
def test_each_edge_is_the_best_given_the_earlier_ones(is_limited):
    graph = nx.connected_watts_strogatz_graph(16, 3, 0.4, seed=1)
    allowed = list(nx.non_edges(graph))[:: 5 if is_limited else 1]
    result = gk.suggest_edges(graph, 3, candidates=allowed if is_limited else None)
    for edge, value in zip(result.edges, result.values, strict=True):
        assert edge in allowed
        best = max(value_after(graph, added=[each]) for each in allowed if not graph.has_edge(*each))
        graph.add_edge(*edge)
        assert value == pytest.approx(best, rel=1e-5) == value_after(graph)


def test_a_repeated_value_rises_with_the_second_edge():
    result = gk.suggest_edges(nx.cycle_graph(40), 2)
    assert result.value_with_all == pytest.approx(value_after(nx.cycle_graph(40), added=[(0, 20), (10, 30)]))


def test_candidates_come_in_many_forms(tmp_path):
    graph, frame = nx.path_graph(8), pd.DataFrame(PAIRS, columns=["source", "target"])
    frame.to_csv(path := tmp_path / "new.csv", index=False)
    nx.set_node_attributes(graph, {0: [2, 1], 7: 1, 3: "5"}, "near")
    forms = [PAIRS, np.array(PAIRS), iter(PAIRS), frame, frame.to_dict("records"), path, str(path), "near"]
    for given in [*forms, nx.Graph(PAIRS)]:
        assert gk.suggest_edges(graph, candidates=given).edges == [(1, 7), (0, 2), (3, 5)]


def test_the_command_takes_a_file_of_candidates(tmp_path):
    (tmp_path / "lines.txt").write_text("a b\nb c\nc d\nd e\n")
    (tmp_path / "new.csv").write_text("from;to\na;c\nd;a\n")
    done = graphkit(
        "suggest-edges", tmp_path / "lines.txt", "--candidates", tmp_path / "new.csv", "--count", 1, "--json"
    )
    assert [(row["source"], row["target"]) for row in json.loads(done.stdout)["edges"]] == [("a", "d")]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([(0, 9)], "names 9, which is not a node"),
        ([0, 2], "0 is no such pair"),
        ([(0, 2, 1.5)], "no such pair"),
        (7, "must be pairs of node ids"),
        ([], "holds no pair"),
        ([(0, 1), (2, 2)], "No candidate is a new edge"),
    ],
)
def test_bad_candidates_are_named(given, message):
    with pytest.raises(gk.InvalidOption, match=message):
        gk.suggest_edges(nx.path_graph(4), candidates=given)


def test_components_are_joined_at_their_centres_and_largest_first():
    graph = nx.disjoint_union_all([nx.empty_graph(1), nx.path_graph(9), nx.star_graph(4)])
    result = gk.suggest_edges(graph, 3)
    assert (result.edges[0], result.joined.tolist()) == ((5, 10), [5, 1, 0])
    assert result.value_with_all == pytest.approx(value_after(graph, added=result.edges)) == result.values[-1]
    assert gk.suggest_edges(graph, 3, together=False).joined.tolist() == [5, 1, 0]


def test_candidates_join_the_components_that_they_can():
    graph = nx.disjoint_union_all([nx.path_graph(9), nx.path_graph(5), nx.path_graph(3)])
    result = gk.suggest_edges(graph, candidates=[(0, 8), (9, 14), (11, 15)])
    assert (result.edges, result.joined.tolist()) == ([(11, 15), (0, 8), (9, 14)], [3, 0, 0])
