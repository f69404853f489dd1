"""`read(edges, nodes=table)`: the table's nodes and attributes, from any format to every output."""

import pickle
import unicodedata
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import graphkit as gk
from graphkit.cli import build
from graphkit.viz.pictures.subject import name_of
from tests.mutations import assert_survives_damage

PEOPLE = pd.DataFrame({"id": [4, 1, 3, 2], "name": ["Di", "Al", "Cy", "Bo"], "load": [4, 1, 3, 2]})
NAMES = ("Al", "Bo", "Cy", "Di")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\n1,2\n2,4\n")
    PEOPLE.to_csv("nodes.csv", index=False)


def saved(text, name="table.txt"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def edges(*pairs):
    return pd.DataFrame(pairs, columns=["source", "target"])


def command(*arguments):
    return CliRunner().invoke(build(), arguments)


def assert_people(graph):
    assert graph.ids == (1, 2, 3, 4)
    assert tuple(name_of(graph, node) for node in range(4)) == NAMES
    assert np.transpose(graph.adjacency.nonzero()).tolist() == [[0, 1], [1, 0], [1, 3], [3, 1]]
    assert graph.origin.notes["lone_nodes_added"] == 1


@pytest.mark.parametrize(
    "table",
    [PEOPLE, PEOPLE.set_index("id"), PEOPLE.set_index("id").rename_axis(None)[["name"]]]
    + [PEOPLE.astype({"id": kind}) for kind in (str, float, "Int64", "category")],
)
def test_a_frame(table):
    assert_people(gk.read("edges.csv", nodes=table))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("n.csv", lambda path: PEOPLE.to_csv(path)),
        ("n.csv.gz", lambda path: PEOPLE.to_csv(path, sep=";", encoding="utf-8-sig")),
        ("n.xlsx", lambda path: PEOPLE.to_excel(path, startrow=2, startcol=1, index=False)),
        ("n.parquet", lambda path: PEOPLE.set_index("id").to_parquet(path)),
        ("n.json", lambda path: PEOPLE.to_json(path, orient="records")),
        ("n.json", lambda path: PEOPLE.set_index("id").to_json(path, orient="index")),
    ],
)
def test_every_format(name, save):
    save(name)
    graph = gk.read("edges.csv", nodes=name, node_weight="load")
    assert_people(graph)
    assert graph.node_weights.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "Id,Label\n1,Al\n2,Bo\n3,Cy\n4,Di\n",
        "Nodes\n\nName;Node ID\nAl;1.0\nBo;2.0\n;\nCy;3.0\nDi; 4.0\n",
        "#string_protein_id\tpreferred_name\n1\tAl\n2\tBo\n3\tCy\n4\tDi\n",
        "# id name\n1 Al\n2 Bo\n3 Cy\n4 Di\n",
        "node label\n1 Al\n2 Bo\n3 Cy\n4 Di\n",
        '"id" "name"\n"1" 4 "Di"\n"2" 3 "Cy"\n"3" 2 "Bo"\n"4" 1 "Al"\n',
        "personId:ID(Person),name,:LABEL\n1,Al,P\n2,Bo,P\n3,Cy,P\n4,Di,P\n",
        "person,name,kind\n1,Al,node\n2,Bo,node\n3,Cy,node\n4,Di,node\n",
        "id,name\n1,Al\n2,Bo\nid,name\n3,Cy\n4,Di\n2,Bo\n",
    ],
)
def test_text_as_people_save_it(text):
    assert_people(gk.read("edges.csv", nodes=saved(text)))


def test_a_table_without_a_header_or_attributes():
    graph = gk.read("edges.csv", nodes=saved("3 7\n1 7\n2 8\n4 8\n"), node_weight="column_2")
    assert graph.node_weights.tolist() == [7, 8, 7, 8]
    for text in ("name\nAl B\nCy D\nEd\n", "Al B,x\nCy D,x\nEd,y\n"):
        assert gk.read(edges(("Al B", "Ed")), nodes=saved(text)).ids == ("Al B", "Cy D", "Ed")


def test_the_column_that_names_the_nodes_holds_the_ids():
    cytoscape = pd.DataFrame({"SUID": [71, 72], "id": [1, 2], "name": ["a", "b"]})
    assert gk.read(edges(("a", "b")), nodes=cytoscape).origin.notes["node_id"] == "name"
    by_position = pd.DataFrame({"name": ["a", "b"], "group": [1, 0]})
    assert gk.read(edges((0, 1)), nodes=by_position).node_attributes["name"] == ("a", "b")
    # The row numbers name more nodes, but by accident.
    assert gk.read(edges((0, 1)), nodes=pd.DataFrame({"id": [1, 5]})).ids == (0, 1, 5)
    couples = pd.DataFrame({"person": ["a", "b"], "spouse": ["b", "a"]})
    with pytest.raises(gk.InvalidInput, match="node_id"):
        gk.read(edges(("a", "b")), nodes=couples)
    assert gk.read(edges(("a", "b")), nodes=couples, node_id="Person").node_attributes == {"spouse": ("b", "a")}


def test_ids_match_across_spellings_but_stay_apart_where_the_graph_has_both():
    decomposed = unicodedata.normalize("NFD", "é")
    graph = gk.read(edges(("é", "1.10"), ("@x", "1.1")), nodes=saved(f"id,v\n{decomposed},1\n1.10,2\n1.1,3\n'@x,4\n"))
    assert dict(zip(graph.ids, graph.node_attributes["v"], strict=True)) == {"é": 1, "1.10": 2, "1.1": 3, "@x": 4}
    both = gk.read(nx.Graph([(7, "7")]), nodes=pd.DataFrame({"id": ["7", 7], "v": [1, 2]}))
    assert both.node_attributes["v"] == (2, 1)


def test_repeats_and_gaps_are_counted():
    graph = gk.read("edges.csv", nodes=saved("id,w,c\n1,5,\n1.0,,red\n2,NA,blue\n"), node_weight="w")
    assert (graph.node_weights.tolist(), graph.node_attributes["c"]) == ([5, 1, 1], ("red", "blue", None))
    counts = ["duplicate_node_rows_merged", "nodes_not_in_table", "missing_node_weights_filled"]
    assert [graph.origin.notes[name] for name in counts] == [1, 1, 2]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,c\n1,x\n1,y\n", {}, "line 3 gives the node 1 a second value for 'c'"),
        ("id,c\n1,x\n,y\n", {}, "line 3 has no id"),
        ("id,c\na,x\n", {}, "names none of the graph's nodes"),
        ("id,c\n1,x\n2,y,z\n", {}, "line 3.*more cells"),
        ("id,c\n1,x\n", {"node_weight": "w"}, "No node has the attribute 'w'. Present: 'c'"),
        ("id,c\n1,x\n", {"node_id": "key"}, "no column 'key'"),
        ("id\n2\n1\n4\n", {"node_weight": [1, 2, 3]}, "order"),
        ("", {}, "no nodes"),
        ("id,c\n", {}, "no rows"),
        ("id,w\n1,1\n2,2\nTotal,3\n", {}, "line 4.*is no node"),
        ("id,w\n1,1.5\n2,heavy\n", {"node_weight": "w"}, "node 2 has weight 'heavy'"),
    ],
)
def test_a_fault_is_named(text, options, message):
    with pytest.raises(gk.GraphkitError, match=message):
        gk.read("edges.csv", nodes=saved(text), **options)


@pytest.mark.parametrize(
    ("name", "sample"),
    [("t.csv", '# note\nid,name,w\n1,"A, l",0.5\n2,Bo,NA\n3,Cy,2\n'), ("t.json", '[{"id":1,"a":[2]},{"id":3}]')],
)
def test_damaged_tables_raise_only_our_errors(name, sample):
    def read(content):
        Path(name).write_bytes(content)
        return gk.read(edges((1, 2)), nodes=name)

    assert_survives_damage(read, sample, 150)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json", "graphml", "gexf"])
def test_attributes_reach_files_which_serve_as_labels_and_tables(suffix):
    graph = gk.read("edges.csv", nodes=PEOPLE.assign(seen=pd.Timestamp(2020, 1, 2), odd=[1, "=2", None, [3]]))
    result = gk.mcl(graph)
    gk.write(result, out := Path(f"out.{suffix}"))
    again = gk.read("edges.csv", nodes=out)
    assert_people(again)
    assert again.node_attributes["community"] == tuple(result.labels)
    assert gk.evaluate(graph, out).modularity == gk.evaluate(graph, result.labels).modularity


def test_attributes_reach_frames_options_and_reports():
    result = pickle.loads(pickle.dumps(gk.mcl(gk.read("edges.csv", nodes=PEOPLE.assign(community=7)))))
    frame = result.to_pandas()
    assert list(frame)[:5] == ["id", "name", "load", "input_community", "community"]
    assert tuple(frame["name"]) == NAMES
    by_name, by_value = (gk.evaluate(result.source, labels).summary() for labels in ("load", [1, 2, 3, 4]))
    assert by_name == by_value
    done = command("mcl", "edges.csv", "--nodes", "nodes.csv", "--report", "r.html")
    assert done.exit_code == 0, done.output
    assert all(text in Path("r.html").read_text(encoding="utf-8") for text in ("Bo", "--nodes=nodes.csv"))


def test_an_output_never_replaces_the_table():
    before = Path("nodes.csv").read_bytes()
    for flag in ("--nodes", "--node-weight"):
        done = command("mcl", "edges.csv", flag, "nodes.csv", "-o", "nodes.csv", "--overwrite")
        assert f"would replace the file of {flag}" in done.output + str(done.exception)
    with pytest.raises(gk.StoreError, match="node table"):
        gk.write(gk.mcl(gk.read("edges.csv", nodes="nodes.csv")), "nodes.csv", overwrite=True)
    assert Path("nodes.csv").read_bytes() == before


def test_node_weights_from_outside_the_store():
    given = [[5, 6, 7], np.array([5.0, 6, 7]), {4: 7, 1: 5, 2: 6}, pd.Series([7, 6, 5], [4, 2, 1])]
    files = [saved("5\n6\n7\n", "w.txt"), Path(saved("id,x,weight\n4,0,7\n2,0,6\n1,0,5\n", "w.csv"))]
    for weights in [*given, *files]:
        assert gk.read("edges.csv", node_weight=weights).node_weights.tolist() == [5, 6, 7]
    rows = np.arange(6.0).reshape(3, 2)
    assert gk.read(nx.path_graph(3), node_weight=rows).node_weights.tolist() == rows.tolist()
    assert rows.flags.writeable
    assert command("mcl", "edges.csv", "--node-weight", "w.txt").exit_code == 0
    for weights in ([1, -1, 1], [1, np.nan, 1], saved("id,weight\n1,1\n2,heavy\n4,1\n")):
        with pytest.raises(gk.InvalidInput, match="node 2 has weight"):
            gk.read("edges.csv", node_weight=weights)


@pytest.mark.parametrize("name", ["labels.json", "labels.parquet"])
def test_labels_keep_their_type(name):
    frame = pd.DataFrame({"id": [1, 2, 4], "group": [0, 0, 10]})
    frame.to_parquet(name) if name.endswith("parquet") else frame.to_json(name, orient="records")
    assert gk.evaluate("edges.csv", Path(name)).summary() == gk.evaluate("edges.csv", [0, 0, 10]).summary()
