import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import graphkit as gk
from graphkit.communities.matching import earlier_labels, matched

methods = pytest.mark.parametrize(
    "method", [gk.mcl, gk.spectral_clustering, gk.analyze], ids=lambda each: each.__name__
)


def match(labels, previous):
    return matched(np.array(labels, np.int32), earlier_labels(gk.read(nx.empty_graph(len(labels))), previous))


def test_each_kind_of_event():
    now = [0] * 5 + [1] * 4 + [2] * 3 + [3] * 6 + [4] * 3
    before = [7] * 5 + [3] * 7 + [9] * 4 + [1] * 2
    labels, history = match(now, dict(enumerate(before)) | {"gone": 20})
    assert labels.tolist() == [7] * 5 + [3] * 4 + [21] * 3 + [9] * 6 + [22] * 3
    assert history.events == ("split", "kept", "merged", "split", "new")
    assert history.parents == (("3",), ("7",), ("9", "1"), ("3",), ())
    assert history.jaccard == pytest.approx([4 / 7, 1, 4 / 6, 3 / 7, 0])
    assert (history.ended, history.shared_nodes, history.unchanged_nodes) == (("1", "20"), 18, 13)


def test_a_splinter_leaves_a_large_group_kept():
    assert match([0] * 30 + [1, 1], [5] * 32)[1].events == ("kept", "split")
    assert match([0] * 30 + [1], [5] * 31)[1].events == ("kept", "alone")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 8)), min_size=1, max_size=40))
def test_only_the_numbers_change(pairs):
    now, before = np.array(pairs).T
    now = np.unique(now, return_inverse=True)[1]
    labels, history = match(now, before)
    assert len(set(zip(now, labels, strict=True))) == len(set(now)) == len(set(labels)) == len(history.events)
    for label in set(labels):
        assert label > before.max() or label in before[labels == label]
    assert history.unchanged_nodes == np.count_nonzero(labels == before)
    assert match(now, labels)[0].tolist() == labels.tolist()


@methods
def test_previous_comes_in_any_form(method, tmp_path):
    graph = nx.ring_of_cliques(3, 5)
    known = {node: (40, 2_000_000_000, 6)[node // 5] for node in graph if node % 5}
    nx.set_node_attributes(graph, known, "old")
    (tmp_path / "old.csv").write_text("id,community\ngone,1\n" + "".join(f"{n},{c}\n" for n, c in known.items()))
    with_gaps = pd.Series(known).reindex(range(20))
    for previous in known, "old", with_gaps, tmp_path / "old.csv", method(graph, previous=known):
        result = method(graph, previous=previous)
        assert result.labels.tolist() == [40] * 5 + [2_000_000_000] * 5 + [6] * 5
    assert result.table("groups")["previous"].tolist() == ["6", "40", "2000000000"]
    assert gk.evaluate(graph, result).count == gk.roles(graph, result).count == 3


def test_the_number_of_an_ended_group_never_returns():
    first = gk.mcl(nx.caveman_graph(3, 4))
    second = gk.mcl(nx.caveman_graph(2, 4), previous=first)
    third = gk.mcl(nx.caveman_graph(3, 4), previous=second)
    assert set(third.labels) == {0, 1, 3}
    assert third.labels[third.attractors[3]] == 3


def test_predictions_carry_the_kept_numbers():
    points = np.random.default_rng(0).normal(size=(80, 2)) + np.repeat([[0], [30]], 40, axis=0)
    result = gk.spectral_clustering(points, 2, previous={0: 8, 79: 3})
    assert result.predict([[0, 0], [30, 30]]).tolist() == [8, 3]


@pytest.mark.parametrize(
    ("previous", "message"), [({"x": 1}, "shares no node"), ([0], "each of the 3"), ({0: 2**63 - 2}, "no room")]
)
def test_unusable_labels_are_refused(previous, message):
    with pytest.raises(gk.InvalidOption, match=message):
        gk.mcl(nx.path_graph(3), previous=previous)


@methods
def test_pictures_and_reports_take_labels_with_gaps(method, tmp_path):
    graph = nx.ring_of_cliques(3, 5)
    result = method(graph, previous={node: (40, 7_000_000, 6)[node // 5] for node in graph})
    gk.report(result, tmp_path / "report.html")
    assert "7000000" in (tmp_path / "report.html").read_text("utf-8").replace(",", "")
    if method is gk.mcl:
        ax = Figure().add_subplot()
        gk.plot(result, "flow", ax=ax)
        assert "3 communities" in ax.get_title("left")


def test_nodes_without_edges_do_not_change_the_history():
    before, after = nx.ring_of_cliques(3, 8), nx.ring_of_cliques(3, 8)
    before.remove_nodes_from([2, 3, 4])
    after.remove_nodes_from([10, 11, 12])
    for graph in before, after:
        graph.add_nodes_from(range(26))
    history = gk.leiden(after, previous=gk.leiden(before)).history
    assert sorted(history.events) == ["alone"] * 5 + ["kept"] * 3
    assert history.ended == ()
    assert history.unchanged_nodes == history.shared_nodes == 20
