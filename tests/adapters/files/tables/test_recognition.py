"""A table is an edge list, an adjacency matrix or a KONECT network, or is refused with the way out."""

import csv
import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from tests.mutations import assert_survives_damage
from tests.stores import both_ways, edges_of

REFUSED = {
    "METIS": ("5 5\n2 3\n1 3\n1 2 4 \n3 5\n4\n", "metis"),
    "METIS cycle": ("4 4\n2 3\n1 4\n1 4\n2 3\n", "format metis"),
    "METIS with a format code": ("4 6 0\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", "format metis"),
    "counts above the edges": ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", "count the nodes"),
    "Matrix Market without its banner": ("3 3 4\n1 2 1\n2 3 1\n3 1 1\n1 3 2\n", "count the nodes"),
    "neighbours": ("1 2 3 4\n2 3\n3 4 5\n4 5\n", "adjacency-list"),
    "named neighbours": ("a b c d\nb c\nc d e\n", "adjacency-list"),
    "few neighbours": ("1 2 3\n2 3\n3 4 5\n4 5\n", "adjacency-list"),
    "neighbours after a colon": ("1: 2 3\n2: 1 3\n3: 1 2\n4: 1 2\n", "option ends"),
    "all neighbours": ("1 2 3 4\n2 1 3 4\n3 1 2 4\n4 1 2 3\n", "adjacency-list"),
    "wide": ("1,2,3,4,5\n6,7,8,9,1\n2,4,6,8,1\n", "read_points"),
    "points": ("0.1,0.2\n0.3,0.7\n1.5,2.5\n", "read_points"),
    "named points": ("x,y\n0.1,0.2\n0.3,0.7\n1.5,2.5\n", "read_points"),
    "milliseconds": ("a,b,1217567877000\nb,c,1217567878000\n", "weight=None"),
    "prose": ("This is a note on the data.\nIt was made in May and has no edges.\nThank you\n", "not an edge list"),
    "prose with commas": ("When it rains a lot, we stay at home\nIf the sun is out, we go for a walk\n", "prose"),
    "tuples": ("(1, 2)\n(2, 3)\n", "Python"),
    "arrows": ("1 -> 2\n2 -> 3\n3 -> 1\n", "not an edge list"),
    "kinds": ("a,b,friend\nb,c,foe\n", "weight=None"),
    "nodes": ("Id,Label\n1,Ann\n2,Bo\n", "table of nodes"),
    "a missing end": ("from,to\n1,2\n2,3\n3,NA\n", "line 4: .*lacks a node"),
    "row numbers or weights": ("from to\n1 2 5\n2 3 1\n3 1 2\n", "lacks a name"),
    "one column": ("a\nb\nc\n", "two nodes"),
    "three rows": ("0 1 5\n1 0 7\n2 1 0\n", "adjacency-matrix"),
    "other labels": (",a,b,c,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,1\nx,0,0,1,0\n", "same labels"),
    "hashtag or comment": ("#py ann\nann bo\nbo cy\n", "option comment"),
    "pandas' names or an edge": ("0,1\n11,12\n12,13\n", "option header"),
    "empty weight": ("from,to,weight\na,b,1\nb,c,\nc,a,1\n", "line 3: .*missing_weight"),
    "KONECT cut short": ("% sym unweighted\n% 3 3 3\n1 2\n2 3\n", "states 3 edges"),
    "KONECT dynamic": ("% sym dynamic\n1 2 +1 5\n1 2 -1 6\n", "dynamic"),
    "SNAP cut short": ("# Nodes: 3 Edges: 3\n1\t2\n2\t3\n", "states 3 edges"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_no_edge_list_is_refused(read, text, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "options", "edge_count"),
    [
        ("METIS cycle", {"format": "edges"}, 2),
        ("wide", {"ends": ["1", "2"]}, 3),
        ("milliseconds", {"weight": None}, 2),
        ("milliseconds", {"weight": "3"}, 2),
        ("three rows", {"format": "adjacency-matrix"}, 3),
        ("three rows", {"ends": ["1", "2"]}, 1),
        ("hashtag or comment", {"comment": ""}, 3),
        ("hashtag or comment", {"comment": "#"}, 2),
        ("pandas' names or an edge", {"header": True}, 2),
        ("empty weight", {"missing_weight": 0}, 2),
        ("KONECT cut short", {"format": "edges"}, 2),
        ("SNAP cut short", {"format": "edges"}, 2),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(read, name, options, edge_count):
    assert read(REFUSED[name][0], **options).edge_count == edge_count


def test_lines_that_are_no_edges_are_counted(read):
    text = "Friends\n# a note\nfrom,to,weight\na,b,NA\n% another\nfrom,to,weight\nb,c,\n"
    graph = read(text, missing_weight=3)
    assert edges_of(graph) == both_ways({("a", "b"): 3, ("b", "c"): 3})
    counts = {"title_lines_skipped": 1, "comment_lines_skipped": 2, "repeated_headers_skipped": 1}
    assert graph.origin.notes.items() >= (counts | {"missing_weights_filled": 2}).items()
    assert read("// a b\n#a,b\n", comment="/").ids == ("#a", "b")


def test_what_is_not_named_like_a_strength_is_no_weight(read):
    for text in ("from,to,p_value\na,b,3\n", "from,to,score,count\na,b,3,4\n", "# src dst time\na b 3\n"):
        assert read(text).weights.tolist() == [1, 1]


def test_konect(read):
    assert edges_of(read("% bip positive\n% 3 2 1\n1 1 2 900\n2 1 1 901\n")) == both_ways(
        {("left:1", "right:1"): 2, ("left:2", "right:1"): 1}
    )
    assert edges_of(read("% sym unweighted\n1 2 1 5\n", directed=True)) == both_ways({(1, 2): 1})


def as_r_saves(frame, path):
    frame.rename(index=str, columns=str).to_csv(path, sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)


SAVERS = {
    "labelled.csv": lambda frame, path: frame.to_csv(path),
    "corner.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index_label="id"),
    "commas.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "blank zeros.csv": lambda frame, path: frame.replace(0, np.nan).to_csv(path),
    "r.txt": as_r_saves,
    "book.xlsx": lambda frame, path: frame.to_excel(path),
}


def arcs(size, label):
    graph = nx.cycle_graph(map(label, range(size)), nx.DiGraph)
    nx.set_edge_attributes(graph, {arc: 1.5 + place for place, arc in enumerate(graph.edges)}, "weight")
    return nx.to_pandas_adjacency(graph), nx.get_edge_attributes(graph, "weight")


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize(("size", "label"), [(2, "n {}".format), (3, (10).__add__), (4, int), (30, (1).__add__)])
def test_labelled_matrices(tmp_path, name, size, label):
    frame, expected = arcs(size, label)
    SAVERS[name](frame, tmp_path / name)
    assert edges_of(gk.read(tmp_path / name, directed=True)) == expected


@pytest.mark.parametrize("size", [4, 450])
def test_matrices_with_labels_on_one_side_or_none(read, size):
    frame, expected = arcs(size, "n{}".format)
    assert edges_of(read(frame.to_csv(index=False), directed=True)) == expected
    assert edges_of(read(frame.to_csv(header=False), directed=True)) == expected
    bare = frame.to_csv(header=False, index=False, sep=" ")
    assert edges_of(read(bare, directed=True)) == arcs(size, int)[1]
    with pytest.raises(gk.InvalidInput, match="square"):
        read(bare[: bare.rindex("\n", 0, -1)])


@pytest.mark.parametrize("size", [2, 3, 6])
def test_matrices_in_data_frames(size):
    frame, expected = arcs(size, "n{}".format)
    for variant in (frame, frame.iloc[:, ::-1], frame.reset_index(), frame.replace(0, np.nan)):
        assert edges_of(gk.read(variant, directed=True)) == expected
    frame, expected = arcs(size, int)
    assert edges_of(gk.read(frame, directed=True)) == expected


def test_three_edges_with_weights_are_no_matrix(read):
    rows, expected = [[1, 2, 3], [2, 3, 1], [3, 1, 2]], both_ways({(1, 2): 3, (2, 3): 1, (3, 1): 2})
    for frame in (pd.DataFrame(rows), pd.DataFrame(rows, columns=["source", "target", "weight"])):
        assert edges_of(gk.read(frame)) == edges_of(read(frame.to_csv())) == expected
        assert edges_of(read(frame.to_csv(header=False, index=False))) == expected


ids = st.builds(str.__add__, st.sampled_from(["", "#", "%", "##", "%#"]), st.sampled_from(["a", "b", "c1", "é", "7x"]))


@given(st.dictionaries(st.tuples(ids, ids), st.integers(1, 9), min_size=1), st.sampled_from(",;\t "), st.booleans())
def test_ids_that_start_with_a_comment_mark(read, weights, separator, has_header):
    text = io.StringIO()
    rows = [("source", "target", "weight")] * has_header + [(*arc, weight) for arc, weight in weights.items()]
    csv.writer(text, delimiter=separator).writerows(rows)
    assert edges_of(read(text.getvalue(), directed=True, comment="")) == weights
    is_marked = [source.startswith(("#", "%")) for source, _ in weights]
    if separator == " " and all(is_marked):
        with pytest.raises(gk.InvalidInput, match="option comment"):
            read(text.getvalue(), directed=True)
        return
    if has_header or separator in ",;":
        assert edges_of(read(text.getvalue(), directed=True)) == weights
        return
    try:
        graph = read(text.getvalue(), directed=True)
    except gk.InvalidInput:
        # Between blanks, such a line may as well be an edge that was commented out.
        assert any(is_marked)
    else:
        assert graph.edge_count + graph.origin.notes.get("comment_lines_skipped", 0) == len(weights)


SAMPLES = [
    ",a,b,c\na,0,1,\nb,1,0,2\nc,NA,2,0\n",
    "0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 0\n",
    '"from" "to"\n"1" 1 2.0\n"2" 2 3\n',
    "% bip positive\n% 2 2 1\n1 1 1 5\n2 1 1 6\n",
    "#from\tto\n#a\tb\nb\tc\n",
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_table_is_a_graph_or_a_message(read, sample):
    assert_survives_damage(read, sample, 60)
