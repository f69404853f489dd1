import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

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


@pytest.mark.parametrize(
    ("name", "text", "balance", "lightest"),
    [
        ("path.graph.part.4", "0 0 0 0 3 3 3 3", 2, 0),
        ("path.graph.part.4", "0 0 0 0 1 1 1 1", 2, 0),
        ("path.graph.part.2", "0 0 0 0 0 0 1 1", 1.5, 0.5),
        ("parts.txt", "0 0 0 0 3 3 3 3", 2, 0),
        ("parts.csv", "id,part 0,0 1,0 2,0 3,0 4,3 5,3 6,3 7,3", 2, 0),
        ("communities.csv", "id,community 0,0 1,0 2,0 3,0 4,3 5,3 6,3 7,3", 1, 1),
        ("classes.txt", "1 1 1 1 2 2 2 2", 1, 1),
        ("codes.txt", "0 0 0 0 99 99 99 99", 1, 1),
    ],
)
def test_the_empty_parts_of_a_partition_count_in_its_balance(tmp_path, name, text, balance, lightest):
    (tmp_path / name).write_text(text.replace(" ", "\n") + "\n")
    result = gk.evaluate(nx.path_graph(8), tmp_path / name)
    assert (result.count, result.balance, result.lightest) == (2, balance, lightest)


def test_balance_is_that_of_the_worst_constraint():
    graph = gk.read(nx.path_graph(4), node_weight=np.array([[1, 3], [1, 3], [1, 1], [1, 1]]))
    result = gk.evaluate(graph, [0, 0, 1, 1])
    assert (result.balance, result.lightest) == (1.5, 0.5)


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


@pytest.mark.parametrize(("count", "classes"), [(1, 1), (1, 4), (4, 1), (3, 5), (30, 2), (10**6, 10**6)])
def test_agreement_is_that_of_scikit_learn(count, classes):
    labels, truth = np.random.default_rng(count).integers([[count], [classes]], size=(2, 40))
    result = gk.evaluate(nx.path_graph(40), labels, truth=truth)
    assert result.adjusted_rand == pytest.approx(adjusted_rand_score(truth, labels))
    assert result.normalized_mutual_information == pytest.approx(normalized_mutual_info_score(truth, labels))


def test_a_node_without_a_label_stands_alone():
    graph = nx.path_graph(6)
    result = gk.evaluate(graph, {0: "a", 1: "a", 2: "b", 3: "b", 9: "c"})
    assert (result.count, result.labelled_nodes, result.labels_outside, result.edge_cut) == (2, 4, 1, 3)
    assert result.modularity == pytest.approx(nx.community.modularity(graph, [{0, 1}, {2, 3}, {4}, {5}]))
    assert result.conductances == pytest.approx([nx.conductance(graph, nodes) for nodes in ({0, 1}, {2, 3})])


def test_two_snapshots_are_compared_over_the_nodes_that_they_share():
    before = nx.ring_of_cliques(4, 5)
    after = nx.relabel_nodes(before, {2: "new", 7: "newer"})
    result = gk.evaluate(after, gk.mcl(after), truth=gk.mcl(before))
    assert (result.shared_nodes, result.truth_outside, result.adjusted_rand) == (18, 2, 1)
    with pytest.raises(gk.InvalidOption, match="It names nodes such as 'x'"):
        gk.evaluate(after, {"x": 1})
    with pytest.raises(gk.InvalidOption, match="nothing to compare"):
        gk.evaluate(before, {0: 1}, truth={1: 1})


def test_clusterings_of_networkx_and_igraph():
    graph = nx.les_miserables_graph()
    sets = nx.community.louvain_communities(graph, seed=0)
    assert gk.evaluate(graph, sets).modularity == pytest.approx(nx.community.modularity(graph, sets))
    twin = igraph.Graph.from_networkx(graph)
    dendrogram = twin.community_fastgreedy("weight")
    clustering = dendrogram.as_clustering()
    for store, form in (graph, clustering), (twin, clustering), (twin, dendrogram), (twin, clustering.as_cover()):
        assert gk.evaluate(store, form).modularity == pytest.approx(twin.modularity(clustering, "weight"))
    with pytest.raises(gk.InvalidOption, match="node 1 in two groups"):
        gk.evaluate(nx.path_graph(3), [{0, 1}, {1, 2}])


@given(
    st.lists(st.integers(0, 4), min_size=14, max_size=14),
    st.lists(st.sets(st.integers(0, 16), min_size=6), min_size=1, max_size=5),
)
def test_scores_of_overlapping_sets_follow_their_definitions(labels, truth):
    result = gk.evaluate(nx.path_graph(14), labels, truth=truth)
    sets = [members & set(range(14)) for members in truth]
    found = [set(np.flatnonzero(np.equal(labels, label))) for label in set(labels) if labels.count(label) >= 3]
    shared = np.array([[len(one & other) for other in found] for one in sets])
    scores = shared**2 / np.outer(list(map(len, sets)), list(map(len, found)))
    assert result.sensitivity == pytest.approx(shared.max(axis=1).sum() / sum(map(len, sets)))
    assert result.positive_predictive_value == pytest.approx(shared.max(axis=0).sum() / max(shared.sum(), 1))
    assert result.accuracy**2 == pytest.approx(result.sensitivity * result.positive_predictive_value)
    assert result.maximum_matching_ratio == pytest.approx(scores[linear_sum_assignment(-scores)].sum() / len(sets))
    assert (result.matched_groups, result.matched_sets) == tuple((scores.max(axis) >= 0.25).sum() for axis in (0, 1))
    assert (result.adjusted_rand is None) == (sum(map(len, sets)) > len(set().union(*sets)))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a b c \n\nc d e f z\n", (0, 1)),
        ("a,b,c,,\r\nc,d,e,f,z\r\n", (0, 1)),
        ("Arp 2/3\ta\tb\tc\nTFIID\tc\td\te\tf\tz\n", ("Arp 2/3", "TFIID")),
        ("a;x\nb;x\nc;x\nc;y\nd;y\ne;y\nf;y\nz;y\n", ("x", "y")),
        (
            "ORF\tGene\tComplex\n" + "".join(f"{n}\tG{n}\t{c}\n" for n, c in zip("abccdefz", "xxxyyyyy", strict=True)),
            ("x", "y"),
        ),
    ],
)
def test_files_of_overlapping_sets(tmp_path, text, names):
    (tmp_path / "complexes.txt").write_text(text)
    result = gk.evaluate(nx.path_graph("abcdef"), [4, 4, 4, 9, 9, 9], truth=tmp_path / "complexes.txt")
    assert (result.best_matches, result.matched_sets, result.sensitivity) == (names, 2, pytest.approx(6 / 7))
    table = result.table("groups")
    assert (table["group"].tolist(), table["overlap_score"].tolist()) == ([4, 9], [1, 0.75])


@pytest.mark.parametrize(
    "text", ["My groups,\nid,group\n0,x\n1,x\n2,y\n", "0;x;\n1;x;\n2;y;\n", "Group,ID\nx,0\nx,1\ny,2\n", "0\t1\n2\n"]
)
def test_label_files_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    assert gk.evaluate(nx.path_graph(3), tmp_path / "labels.csv").sizes.tolist() == [2, 1]
