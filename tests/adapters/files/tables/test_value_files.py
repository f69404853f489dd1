"""Files as the value of an option such as `labels`."""

import networkx as nx
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import graphkit as gk
from graphkit.adapter import NodeTable
from graphkit.arguments.node_values import by_node, distribution, part_numbers
from graphkit_adapters import files

TABLES = ["csv", "tsv", "json", "xlsx", "parquet"]
AWKWARD = ["id", "007", "7.0", "=1", "'=1", "''=1", "'a", "a", " a", "# b", "#", "a,b", "a\tb", "a\nb", '"', "NA"]
TEXTS = st.sampled_from(AWKWARD) | st.text("'=+-@#%,;\" \t\n01.aé서", min_size=1, max_size=4)
IDS = st.lists(TEXTS | st.integers() | st.tuples(st.integers(), TEXTS), min_size=2, max_size=8, unique_by=str)


@pytest.mark.parametrize("suffix", TABLES)
@settings(max_examples=25)
@given(ids=IDS)
@example(ids=AWKWARD)
def test_a_node_table_reads_back(tmp_path, suffix, ids):
    graph, path, numbers = gk.read(nx.path_graph(ids)), tmp_path / f"nodes.{suffix}", list(range(len(ids)))
    columns = {"community": numbers[::-1], "part": numbers, "visit_probability": numbers, "at": [[0.5, 1]] * len(ids)}
    files.write(path, NodeTable(columns, overwrite=True, source=graph))
    assert list(map(int, by_node(graph, path, "labels"))) == numbers[::-1]
    assert part_numbers(graph, path, "initial", len(ids), may_lack=False).tolist() == numbers
    assert distribution(graph, path, "start") * sum(numbers) == pytest.approx(numbers)


def test_only_json_tells_a_number_from_its_text(tmp_path):
    graph = gk.read(nx.path_graph([1, "1"]))
    files.write(tmp_path / "nodes.json", NodeTable({"part": [0, 1]}, overwrite=False, source=graph))
    assert by_node(graph, tmp_path / "nodes.json", "labels") == [0, 1]
    (tmp_path / "nodes.csv").write_text("id,part\n1,0\n")
    with pytest.raises(gk.InvalidOption, match="two nodes"):
        by_node(graph, tmp_path / "nodes.csv", "truth")


@pytest.fixture
def values(tmp_path):
    def values(text, name="labels.txt", function=by_node):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return list(function(gk.read(nx.path_graph("abcd")), tmp_path / name, "truth"))

    return values


@pytest.mark.parametrize(
    "text",
    [
        "Groups, as of May\n\nID;Community;Score\na;0;0,5\nb;0;1\n;;\nc;1;2\nd;1;3\n",
        "Gene,cluster,score\na,0,1\nb,0,1\nc,1,1\nd,1,1\n",
        ",id,x\n0,a,0\n1,b,0\n2,c,1\n3,d,1\n",
        '"","x"\n"a",0\n"b",0\n"c",1\n"d",1\n',
        "# by hand\nWho What\nd 1\nc  1\nb 0\na 0\n",
        "id , x\na , 0\nb , 0\nid , x\nc , 1\nd , 1\n",
        "part\n0\n0\n1\n1\n",
        "a\tb\nc\td\n",
    ],
)
def test_files_as_people_save_them(values, text):
    assert values(text) == list("0011")


@pytest.mark.parametrize("text", ["id,x\na,0\nb,\nc,NA\nd,1\n", "a,0\nb,\nd,1\n"])
def test_an_empty_cell_is_no_value(values, text):
    assert values(text) == ["0", None, None, "1"]


def test_two_unicode_forms_are_one_label(values):
    assert values("a,\u00e9\nb,e\u0301\n") == ["é", "é", None, None]


def test_weights_may_have_decimal_commas(values):
    assert values("id;w\na;0,25\nd;7,5e-1\n", function=distribution) == [0.25, 0, 0, 0.75]
    with pytest.raises(gk.InvalidOption, match="node 'a' has '1,250'"):
        values("id;w\na;1,250\nd;1\n", function=distribution)


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("z,0\nb,0\nc,1\n", "x.csv", "does not have: 'z'"),
        ("z,red\nb,red\nc,blue\n", "x.csv", "does not have: 'z'"),
        ("z,green\nb,red\nc,blue\n", "x.csv", "If the first row is a header"),
        ("z\ta\tb\nc\n", "x.txt", "does not have: 'z'"),
        ("id,part,side\na,0,1\n", "x.csv", "columns 'part', 'side'"),
        ("id,x,x\na,0,1\n", "x.csv", "same name"),
        ("id,x\na,0\na ,1\n", "x.csv", "two values"),
        ("id,x\na,0\nb,1,2\n", "x.csv", "line 3"),
        ('id,x\na,0\n"b,1\n', "x.csv", "line 3: a quote"),
        ("id,x\n", "x.csv", "no values"),
        ("0,\n1,\n2,\n3,\n", "x.csv", "beside the ids is empty"),
        ("id,x\n,0\n,1\n", "x.csv", "the id is empty"),
        ("", "x.csv", "no values"),
        ('[{"id": "a", "embedding": [1, 2]}]', "x.json", "has none"),
        ('[{"part": 1}]', "x.json", "column id"),
        ('[{"id": ', "x.json", "as JSON"),
    ],
)
def test_doubtful_files_are_refused(values, text, name, message):
    with pytest.raises(gk.GraphkitError, match=message):
        values(text, name)


def test_a_series_may_not_give_a_node_two_values():
    with pytest.raises(gk.InvalidOption, match="node 0 two values"):
        gk.evaluate(nx.path_graph(2), pd.Series([0, 1, 1], index=[0, 0, 1]))
