"""The shared columns of group tables, and tables in files and in the command."""

import csv
import json
from dataclasses import replace

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import graphkit as gk
from graphkit.cli import build


def labelled(graph, labels):
    """A result with any labels that the test likes."""
    graph = gk.read(graph)
    return replace(gk.sync_clustering(np.eye(3)), source=graph, labels=np.array(labels, np.int32))


def command(*words):
    outcome = CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def test_labels_may_have_gaps_and_leave_nodes_out():
    frame = labelled(nx.path_graph(8), [10**9, 10**9, 10**9, -1, -1, 4, 7, 4]).to_pandas("groups")
    assert frame["group"].tolist() == [4, 7, 10**9]
    assert frame["size"].tolist() == [2, 1, 3]
    assert frame["conductance"].tolist() == pytest.approx([1, 1, 1 / 5])
    assert frame["algebraic_connectivity"].tolist() == pytest.approx([0, 0, 1])
    assert frame["leading_members"].tolist() == ["5; 7", "6", "1; 0; 2"]
    assert labelled(nx.path_graph(2), [-1, -1]).to_pandas("groups", by=["a", "b"]).shape == (0, 8)


def test_members_and_ends_go_by_their_names():
    nodes = pd.DataFrame({"id": [0, 1, 2, 3], "Name": ["Ann", "Bo", None, "Di"]})
    result = gk.partition(gk.read(nx.path_graph(4), nodes=nodes), 2)
    assert sorted(result.table("groups")["leading_members"]) == ["2; Di", "Ann; Bo"]
    [edge] = result.to_pandas("edges").to_dict("records")
    assert {edge["source"]: edge["source_name"], edge["target"]: edge["target_name"]} == {1: "Bo", 2: "2"}


def test_make_up_agrees_with_pandas():
    random = np.random.default_rng(0)
    labels, kinds = random.integers(-1, 30, 600) * 3, random.choice(list("abcdefgh"), 600)
    frame = labelled(nx.path_graph(600), labels).to_pandas("groups", by=kinds)
    shares = pd.crosstab(labels, kinds, normalize="index").iloc[1:]
    assert frame["commonest"].tolist() == shares.idxmax(axis=1).tolist()
    assert frame["commonest_share"].tolist() == pytest.approx(shares.max(axis=1).tolist())


@pytest.mark.parametrize(
    ("values", "make_up", "commonest"),
    [
        (["a", "b", "b", None], "b 50%; a 25%; (no value) 25%", "b"),
        ([None, np.nan, "", 2.0], "2 25%; (no value) 75%", "2"),
        ([None] * 4, "(no value) 100%", None),
        ([0.5, 1, 2, None], "median 1, from 0.5 to 2", "0.5"),
        ({0: ["x"], 1: ["x"], 9: "elsewhere"}, "['x'] 50%; (no value) 50%", "['x']"),
    ],
)
def test_make_up_in_words(values, make_up, commonest):
    table = labelled(nx.path_graph(4), [0] * 4).table("groups", by=values)
    assert (table["make_up"][0], table["commonest"][0]) == (make_up, commonest)


def test_by_finds_the_stores_attribute_or_says_why_not():
    result = gk.partition(club := nx.karate_club_graph(), 2)
    assert set(result.table("groups", by="club")["commonest"]) == {"Mr. Hi", "Officer"}
    assert result.table("groups", by=result)["commonest_share"].tolist() == [1, 1]
    for call, message in [
        (lambda: result.to_pandas("groups", by="clup"), "Did you mean 'club'"),
        (lambda: result.to_pandas("groups", by="part"), "no attribute 'part'"),
        (lambda: result.to_pandas(by="club"), "does not go with the table 'nodes'"),
        (lambda: gk.fiedler(club).to_pandas("groups"), "no table 'groups'"),
        (lambda: gk.write(result, club, table="edges"), "node properties only"),
        (lambda: gk.write(result, "edges.gexf", table="edges"), "can be saved in the formats"),
    ]:
        with pytest.raises(gk.InvalidOption, match=message):
            call()


def test_points_are_led_by_those_nearest_to_their_mean():
    points = gk.read_points([[0.0, 1], [1.0, 1], [2.1, 1], [9.0, 1]])
    table = replace(gk.sync_clustering(points), labels=np.array([0, 0, 0, -1], np.int32)).table("groups")
    assert table["leading_members"].tolist() == ["1; 0; 2"]
    assert np.isnan(table["conductance"]).all()


def test_a_cluster_gives_sizes_and_make_up(client, tmp_path):
    nx.to_pandas_edgelist(nx.barbell_graph(5, 0)).to_csv(tmp_path / "edges.csv", index=False)
    result = gk.mcl(gk.read(tmp_path / "edges.csv", client=client))
    frame = result.to_pandas("groups", by={node: node // 5 for node in range(10)})
    assert frame["size"].tolist() == [5, 5]
    assert frame["commonest_share"].tolist() == [1, 1]
    assert frame["conductance"].isna().all()
    with pytest.raises(gk.InvalidOption, match="no subgraphs"):
        gk.read(tmp_path / "edges.csv", client=client, core=2)


def test_text_stays_text_in_spreadsheets(tmp_path):
    result = gk.partition(nx.path_graph(["=a", "=b", "@c", "@d"]), 2)
    for table, by in [("edges", None), ("groups", ["=x"] * 4)]:
        for suffix in ("csv", "xlsx"):
            gk.write(result, tmp_path / f"{table}.{suffix}", table=table, by=by)
        cells = [cell for row in csv.reader((tmp_path / f"{table}.csv").read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
        assert [cell for cell in cells if cell.startswith("'=")]
        sheet = openpyxl.load_workbook(tmp_path / f"{table}.xlsx")[table]
        assert {cell.data_type for row in sheet.rows for cell in row} == {"s", "n"}


def test_properties_pick_and_rename_columns(tmp_path):
    gk.write(gk.partition(nx.path_graph(4), 2), tmp_path / "g.csv", table="groups", properties={"size": "n"})
    assert (tmp_path / "g.csv").read_text().split() == ["group,n", "0,2", "1,2"]


def test_the_command_shows_the_head_and_saves_it_all(tmp_path):
    nx.write_graphml(nx.karate_club_graph(), source := tmp_path / "club.graphml")
    shown = command("partition", source, "--parts=12", "--by=club", "-o", tmp_path / "parts.csv")
    assert "make up" in shown
    assert "12 rows in all" in shown
    saved = pd.read_csv(tmp_path / "parts.csv")
    assert len(saved) == 12
    assert saved["commonest"].isin(["Mr. Hi", "Officer"]).all()
    summary = json.loads(command("partition", source, "--parts=2", "--table=edges", "--json"))
    assert sum(row["weight"] for row in summary["table"]) == summary["edge_cut"]
