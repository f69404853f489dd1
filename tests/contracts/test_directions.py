"""`directed` and `reciprocal` hold, whichever method the graph goes to."""

import json

import networkx as nx
import pytest

import graphkit as gk
from graphkit.model.edges import undirected
from tests.commands import graphkit


@pytest.mark.parametrize(("reciprocal", "weight"), [("sum", 5), ("max", 3)])
def test_arcs_merge_by_the_rule_that_they_were_read_with(reciprocal, weight):
    arcs = nx.DiGraph([(0, 1, {"weight": 2}), (1, 0, {"weight": 3})])
    assert undirected(gk.read(arcs, directed=True, reciprocal=reciprocal)).weights.tolist() == [weight, weight]


def test_an_edge_with_no_direction_is_not_doubled():
    assert undirected(gk.read(nx.path_graph(2), directed=True, reciprocal="sum")).weights.tolist() == [1, 1]


@pytest.mark.parametrize("first", [lambda arcs: arcs, gk.read, lambda arcs: gk.read(arcs, directed=True)])
def test_directed_false_is_honoured(first):
    graph = gk.read(first(nx.path_graph(3, nx.DiGraph)), directed=False)
    assert gk.strong_components(graph).count == 1
    assert gk.random_walk(graph).stationary == pytest.approx([0.25, 0.5, 0.25])


def test_arcs_are_never_lost_unasked():
    with pytest.raises(gk.InvalidInput, match="directed=True"):
        gk.strong_components(gk.read(nx.path_graph(3, nx.DiGraph)))


@pytest.mark.parametrize(("flags", "count"), [([], 3), (["--undirected"], 1), (["--no-directed"], 1)])
def test_the_command_follows_arcs_unless_told(tmp_path, flags, count):
    (path := tmp_path / "arcs.csv").write_text("a,b\nb,c\n")
    assert json.loads(graphkit("strong-components", path, "--json", "--no-header", *flags).stdout)["count"] == count
