import re
import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from tests.commands import graphkit
from tests.graphs import random_graphs, triangle_mesh, with_loads, with_weights


def metis(*arguments):
    if not shutil.which(arguments[0]):
        pytest.skip("METIS's programs are not installed")
    return subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=True).stdout


def cut_in(output):
    return int(re.search(r"Edgecut: (\d+)", output)[1])


@pytest.fixture
def grid(tmp_path):
    gk.write(gk.read(nx.grid_2d_graph(30, 40)), tmp_path / "graph.info", output_format="metis")
    return tmp_path / "graph.info"


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "constraints"),
    [
        ("metis_comments", 7, 11, 0),
        ("metis_edge_weights", 7, 11, 0),
        ("metis_vertex_edge_weights", 7, 11, 1),
        ("metis_multiconstraint", 7, 11, 3),
        ("lesmis", 77, 254, 0),
        ("polblogs", 1490, 16715, 0),
    ],
)
def test_published_files(data, name, nodes, edges, constraints):
    graph = gk.read(data / "formats" / f"{name}.graph")
    assert (graph.node_count, graph.edge_count) == (nodes, edges)
    assert (0 if graph.node_weights is None else graph.node_weights.size) == nodes * constraints


@given(random_graphs(), st.booleans())
def test_round_trip(tmp_path, graph, has_loads):
    with_loads(with_weights(graph, {edge: 1 + sum(edge) % 3 for edge in graph.edges}), range(len(graph)))
    before = gk.read(graph, node_weight=["load", "load"] if has_loads else None)
    gk.write(before, tmp_path / "a.graph", overwrite=True)
    after = gk.read(tmp_path / "a.graph")
    np.testing.assert_equal(after.adjacency.toarray(), before.adjacency.toarray())
    np.testing.assert_equal(after.node_weights, before.node_weights)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.graph", "3 2\n2 3\n1\n\n", "line 2: node 1 lists 3, but 3 does not list 1"),
        ("a.graph", "2 1 1\n2 5\n1 4\n", "line 2: .*same weight"),
        ("a.graph", "2 5\n2\n1\n", "promises 5 edges, but the lines list 1"),
        ("a.graph", "3 1\n2\n1", "promises 3 nodes, but only 2 lines"),
        ("a.graph", "2 1\n2\n1\n1\n", "line 4: the header promises only 2"),
        ("a.graph", "2 1\n\n2\n1\n", "line 4: .* A blank line, such as line 2, counts as one"),
        ("a.graph", "% c\n2 1\n2\n0\n", "line 4: there is no node 0"),
        ("a.graph", "2 1 1\n2\n1 1\n", "line 2: each neighbour must have an edge weight"),
        ("a.graph", "2 1\n2\nx\n", "line 3: 'x' is not a number"),
        ("a.graph", f"{10**12} 1\n2\n1\n", "past the limit"),
        ("a.mesh", "2\n1 2 3\n0 2 3\n", "line 3: there is no point 0"),
        ("a.mesh", "3\n1 2 3\n2 3 4\n", "promises 3 cells"),
    ],
)
def test_bad_files_name_the_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(gk.InvalidInput, match=message):
        gk.read(tmp_path / name)


def test_a_mesh_header_holds_an_element_type_or_a_number_of_weights(read):
    old = read("% METIS 4\n2 1\n1 2 3\n2 3 4\n", "old.mesh")
    assert (old.edge_count, old.node_weights, old.origin.notes["comment_lines_skipped"]) == (1, None, 1)
    assert read("2 1\n7 1 2\n9 2 3\n", "bars.mesh").node_weights.tolist() == [7, 9]
    with pytest.raises(gk.InvalidInput, match="two readings"):
        read("2 1\n3 1 2\n2 3 4\n", "either.mesh")


@pytest.mark.parametrize("comment", [" % 3 4", "%3", "\t% café % 5\r", " %"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.graph", "4 2 1\n2 5\n% c\n1 5 4 7\n\n2 7\n"), ("a.mesh", "3\n1 2 3\n2 3 4\n3 4 5\n")]
)
def test_a_comment_may_follow_the_numbers(read, name, text, comment):
    plain, commented = read(text, name), read(re.sub(r"(?m)(?<=\d)$", comment, text), name)
    assert (commented.edge_count, commented.origin.notes) == (2, plain.origin.notes)
    np.testing.assert_equal(commented.adjacency.toarray(), plain.adjacency.toarray())


def test_partition_files_are_written_and_read_back(grid, tmp_path):
    result = gk.partition(grid, 4)
    for name in ("old.part.4", "cellDecomposition", "old.csv"):
        gk.write(result, tmp_path / name)
    assert np.loadtxt(tmp_path / "old.part.4").tolist() == result.labels.tolist()
    header, count, labels = re.fullmatch(
        r"(.*})\s*(\d+)\s*\((.*)\)\s*", (tmp_path / "cellDecomposition").read_text(), re.S
    ).groups()
    assert "class labelList;" in header
    assert (int(count), list(map(int, labels.split()))) == (1200, result.labels.tolist())
    for name in ("old.part.4", "old.csv"):
        assert '"moved": 0' in graphkit("partition", grid, "--parts", 4, "--initial", tmp_path / name, "--json").stdout


@pytest.mark.parametrize(
    "flags", [[], ["-minconn", "-contig", "-niter=200"], ["-ufactor=10", "-seed=3", "-ncuts", "2"]], ids=str
)
def test_gpmetis(grid, flags):
    theirs = cut_in(metis("gpmetis", *flags, grid, 6))
    ours = cut_in(graphkit(*flags, grid, 6, program="graphkit-gpmetis").stdout)
    labels, edges = np.loadtxt(f"{grid}.part.6", int), gk.read(grid).adjacency.tocoo()
    assert ours == np.count_nonzero(labels[edges.row] != labels[edges.col]) / 2 <= 1.05 * theirs
    assert np.bincount(labels).max() <= (202 if "-ufactor=10" in flags else 206)


def test_gpmetis_takes_target_weights(grid, tmp_path):
    (tmp_path / "shares").write_text("0 = .5\n1-2 = 0.1\n")
    graphkit(f"-tpwgts={tmp_path / 'shares'}", "-ubvec=1.01", grid, 4, program="graphkit-gpmetis")
    assert (np.bincount(np.loadtxt(f"{grid}.part.4", int)) <= 1.01 * np.array([600, 120, 120, 360])).all()


@pytest.mark.parametrize("flag", ["-objtype=node", "-unknown"])
def test_other_flags_are_refused(grid, tmp_path, flag):
    (tmp_path / "graph.info.part.2").write_text("precious")
    assert graphkit(flag, grid, 2, program="graphkit-gpmetis").returncode != 0
    assert (tmp_path / "graph.info.part.2").read_text() == "precious"


@pytest.mark.parametrize("flags", [[], ["-ncommon=2"], ["-gtype=nodal"]], ids=str)
def test_mpmetis(tmp_path, flags):
    mesh, path = triangle_mesh(800), tmp_path / "domain.mesh"
    gk.write(gk.read(mesh), path)
    theirs = cut_in(metis("mpmetis", *flags, path, 5))
    assert cut_in(graphkit(*flags, path, 5, program="graphkit-mpmetis").stdout) <= 1.12 * theirs  # Seeds scatter.
    cells, points = (np.loadtxt(f"{path}.{kind}.5", int) for kind in ("epart", "npart"))
    corners = mesh.cells[0].data
    assert (len(cells), len(points)) == (len(corners), 800)
    agrees = points[corners] == cells[:, None]
    assert agrees.any(axis=1).all() if "-gtype=nodal" in flags else set(corners[agrees]) == set(range(800))


def test_the_dual_graph_is_that_of_m2gmetis(tmp_path):
    gk.write(gk.read(triangle_mesh(300)), tmp_path / "a.mesh")
    for common in (1, 2):
        metis("m2gmetis", f"-ncommon={common}", tmp_path / "a.mesh", tmp_path / "a.graph")
        ours, theirs = gk.read(tmp_path / "a.mesh", common_points=common), gk.read(tmp_path / "a.graph")
        assert (ours.adjacency != theirs.adjacency).nnz == 0
    assert gk.read(tmp_path / "a.mesh").edge_count == theirs.edge_count
