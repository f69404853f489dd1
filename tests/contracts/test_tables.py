"""What holds for every algorithm's tables of edges and groups."""

import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.catalog import CATALOG
from tests.contracts.test_algorithms import run

TABLES = [
    pytest.param(algorithm, table, id=f"{name}-{table}")
    for name, algorithm in CATALOG.items()
    for table in algorithm.tables
    if table != "nodes"
]
READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "xlsx": pd.read_excel,
    "parquet": pd.read_parquet,
}

pytestmark = pytest.mark.parametrize(("algorithm", "name"), TABLES)


def club():
    return nx.relabel_nodes(nx.karate_club_graph(), {0: (1, 2), 1: "007", 2: 2.5, 11: "=1+1"})


def test_has_the_declared_columns_and_types(algorithm, name):
    result = run(algorithm, graph := club())
    table, declared = result.table(name), algorithm.tables[name]
    assert list(table) == [column for column in declared if column in table]
    assert list(table)[:2] == (["source", "target"] if name == "edges" else ["group", "size"])
    assert len({len(values) for values in table.values()}) == 1
    for column, values in table.items():
        if declared[column] is object:
            assert all(node in graph or (node is None and column not in ("source", "target")) for node in values)
        else:
            assert set(map(type, values.tolist())) <= {declared[column], type(None)}, column
    frame = result.to_pandas(name)
    assert list(frame) == list(table)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).to_pandas(name), frame)


def test_agrees_with_networkx(algorithm, name):
    result = run(algorithm, graph := club())
    frame = result.to_pandas(name)
    if name == "edges":
        pairs = list(zip(frame["source"], frame["target"], strict=True))
        assert len(set(map(frozenset, pairs))) == len(pairs)
        assert all(graph.has_edge(*pair) is (algorithm.name != "suggest_edges") for pair in pairs)
        return
    labels = result.group_labels()
    assert frame["group"].tolist() == sorted(set(labels[labels >= 0]))
    for row in frame.itertuples():
        members = [node for node, label in zip(result.ids, labels, strict=True) if label == row.group]
        assert row.size == len(members)
        assert set(row.leading_members.split("; ")) <= set(map(str, members))
        if not algorithm.needs_points:
            laplacian = nx.laplacian_matrix(graph.subgraph(members)).toarray()
            second = np.linalg.eigvalsh(laplacian)[1] if len(members) > 1 else 0
            assert row.algebraic_connectivity == pytest.approx(second, abs=1e-6)
            conductance = nx.conductance(graph, members, weight="weight") if len(members) < len(graph) else 0
            assert row.conductance == pytest.approx(conductance)


def test_reaches_every_table_format_whole(algorithm, name, tmp_path):
    result = run(algorithm, club())
    frame = result.to_pandas(name)
    for suffix, read in READERS.items():
        gk.write(result, tmp_path / f"table.{suffix}", table=name)
        saved = read(tmp_path / f"table.{suffix}")
        assert (list(saved), len(saved)) == (list(frame), len(frame))
        for column in frame:
            if algorithm.tables[name][column] in (int, float):
                np.testing.assert_allclose(saved[column].astype(float), frame[column].astype(float))
    gk.write(result, tmp_path / "table.json", table=name)
    rows = json.loads((tmp_path / "table.json").read_text(), parse_constant=pytest.fail)
    assert [list(row) for row in rows] == [list(frame)] * len(frame)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_graphs_have_tables_too(algorithm, name, count, tmp_path):
    for number, graph in enumerate([nx.empty_graph(count), nx.path_graph(count)]):
        try:
            result = run(algorithm, graph)
        except gk.InvalidInput:
            assert not graph.edges
            continue
        gk.write(result, tmp_path / f"{number}.parquet", table=name)
        assert len(pd.read_parquet(tmp_path / f"{number}.parquet")) == len(result.to_pandas(name)) <= count
