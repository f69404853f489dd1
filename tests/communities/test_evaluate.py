import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from tests.commands import graphkit
from tests.graphs import random_graphs
from tests.reference.spectra import connectivity_by_node


@given(random_graphs(connected=True), st.integers(0, 99))
def test_scores_agree_with_networkx(graph, seed):
    labels = np.random.default_rng(seed).integers(-1, 3, len(graph))
    result = gk.evaluate(graph, labels)
    members = [np.flatnonzero(labels == label).tolist() for label in result.groups]
    cuts = np.array([nx.cut_size(graph, nodes, weight="weight") for nodes in members])
    assert result.sizes.tolist() == sorted(map(len, members), reverse=True)
    assert result.edge_cut == pytest.approx(cuts.sum() / 2)
    assert result.ratio_cut == pytest.approx((cuts / result.sizes).sum())
    assert result.normalized_cut == pytest.approx(
        (cuts / [nx.volume(graph, nodes, "weight") for nodes in members]).sum()
    )
    assert result.balance == pytest.approx(result.sizes[0] * len(members) / len(graph))
    assert result.modularity == pytest.approx(nx.community.modularity(graph, members), abs=1e-12)
    assert dict(enumerate(result.node_values)) == pytest.approx(connectivity_by_node(graph, members))
    if len(members) > 1:
        assert result.conductances == pytest.approx(
            [nx.conductance(graph, nodes, weight="weight") for nodes in members]
        )


def test_labels_come_in_any_form(tmp_path):
    club = nx.karate_club_graph()
    names = dict(club.nodes(data="club"))
    (tmp_path / "clubs.csv").write_text(
        "Member;Faction\n" + "".join(f"{node};{name}\n" for node, name in names.items())
    )
    forms = "club", names, list(names.values()), pd.Series(names)[::-1], tmp_path / "clubs.csv"
    assert {(gk.evaluate(club, form).edge_cut, gk.evaluate(club, form).groups) for form in forms} == {
        (25, ("Mr. Hi", "Officer"))
    }
    assert "Officer" in graphkit("evaluate", "example:karate", "--labels", "club").stdout


def test_agreement_with_the_truth():
    result = gk.evaluate(nx.path_graph(7), [0, 0, 0, 1, 1, 2, 2], truth=[*"aabbbb", None])
    assert result.adjusted_rand == pytest.approx((2 - 28 / 15) / (5.5 - 28 / 15))
    assert (result.macro_precision, result.macro_recall) == pytest.approx(((2 / 3 + 1) / 2, (1 + 2 / 4) / 2))
    assert gk.evaluate(nx.path_graph(3), [5, 5, 9], truth=list("xxy")).normalized_mutual_information == pytest.approx(1)


def test_a_node_without_a_label_is_named():
    with pytest.raises(gk.InvalidOption, match="no value for node 2"):
        gk.evaluate(nx.path_graph(3), {0: "a", 1: "b"})


@pytest.mark.parametrize(
    "text", ["My groups,\nid,group\n0,x\n1,x\n2,y\n", "0;x;\n1;x;\n2;y;\n", "Group,ID\nx,0\nx,1\ny,2\n", "0\t1\n2\n"]
)
def test_label_files_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    assert gk.evaluate(nx.path_graph(3), tmp_path / "labels.csv").sizes.tolist() == [2, 1]
