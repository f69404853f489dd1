"""A file of each kind that 0.2.0 wrote still opens whole, and programs that read those kinds find what they expect."""

import shutil
from pathlib import Path

import meshio
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from tests.manual import ROOT, run_on_three_ranks
from tests.released.samples import COMMUNITIES, IDS, PARTS, RANKS, TABLES, barbell, beam, pinned_partition

RELEASE = Path(__file__).with_name("0.2.0")
FILES = RELEASE / "files"
READERS = {".csv": pd.read_csv, ".tsv": pd.read_table, ".json": pd.read_json, ".xlsx": pd.read_excel}


def assert_has_the_released_columns(path):
    read = READERS.get(path.suffix, pd.read_parquet)
    released = read(FILES / path.name)
    pd.testing.assert_frame_equal(read(path)[released.columns], released)


@pytest.mark.parametrize("suffix", TABLES)
def test_node_tables(suffix):
    result = gk.leiden(barbell(), previous=FILES / f"nodes.{suffix}")
    assert result.labels.tolist() == COMMUNITIES
    assert result.summary()["history"]["unchanged_nodes"] == len(IDS)


@pytest.mark.parametrize("suffix", ["graphml", "gexf"])
def test_exports(suffix):
    graph = gk.read(FILES / f"export.{suffix}", node_attributes=["community", "team"])
    assert list(graph.ids) == IDS
    assert np.array_equal(graph.adjacency.toarray(), nx.to_numpy_array(barbell()))
    assert list(graph.node_attributes["community"]) == COMMUNITIES
    assert list(graph.node_attributes["team"]) == PARTS


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_an_edge_table_is_the_graph_of_its_edges(suffix):
    def ends(*nodes):
        """Text tables put an apostrophe before an id that looks like a formula."""
        return frozenset(node.removeprefix("'") for node in nodes)

    part = dict(zip(IDS, PARTS, strict=True))
    cut = {ends(u, v): weight for u, v, weight in barbell().edges(data="weight") if part[u] != part[v]}
    stored = gk.read(FILES / f"edges.{suffix}").to_networkx()
    assert {ends(u, v): weight for u, v, weight in stored.edges(data="weight")} == cut


@pytest.mark.parametrize("suffix", TABLES)
def test_edge_and_group_tables_keep_their_columns(suffix, tmp_path):
    graph = barbell()
    gk.write(pinned_partition(graph), tmp_path / f"edges.{suffix}", table="edges")
    gk.write(gk.leiden(graph), tmp_path / f"groups.{suffix}", table="groups", by=PARTS)
    assert_has_the_released_columns(tmp_path / f"edges.{suffix}")
    assert_has_the_released_columns(tmp_path / f"groups.{suffix}")


def test_a_rank_folder_is_replaced_by_the_same_text_files(tmp_path):
    folder = shutil.copytree(FILES / "ranks", tmp_path / "ranks")
    (folder / "rank_0.txt").write_text("")
    gk.decompose(beam(), RANKS, output=folder, overwrite=True)
    for rank in range(3):
        assert (folder / f"rank_{rank}.txt").read_bytes() == (FILES / f"ranks/rank_{rank}.txt").read_bytes()
        released, today = (meshio.read(each / f"rank_{rank}.vtu") for each in (FILES / "ranks", folder))
        assert released.cell_data.keys() <= today.cell_data.keys()
        assert released.point_data.keys() <= today.point_data.keys()


@pytest.mark.parametrize(("rank", "cells"), [(0, [0, 1, 2]), (1, [2, 3, 1, 4]), (2, [4, 5, 3])])
def test_the_piece_of_a_rank_is_a_mesh(rank, cells):
    piece = gk.read(FILES / f"ranks/rank_{rank}.vtu", node_attributes=["GlobalCellIds", "rank"])
    assert list(piece.node_attributes["GlobalCellIds"]) == cells
    assert list(piece.node_attributes["rank"]) == [RANKS[cell] for cell in cells]
    assert np.array_equal(piece.adjacency.toarray(), abs(np.subtract.outer(cells, cells)) == 1)


def test_todays_solver_runs_on_a_released_rank_folder():
    output = run_on_three_ranks(ROOT / "examples/mpi_heat.py", FILES / "ranks")
    step = np.eye(6) - 0.05 * nx.laplacian_matrix(nx.path_graph(6)).toarray()
    heat = np.linalg.matrix_power(step, 200)[:, 0]
    assert float(output.split()[-1]) == pytest.approx(np.linalg.norm(heat), rel=1e-12)
