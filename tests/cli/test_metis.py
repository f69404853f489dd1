"""The drop-in commands, beside METIS's own."""

import re
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial import Delaunay

import graphkit as gk
from graphkit.cli.metis_commands import gpmetis, mpmetis

PROGRAMS = {"gpmetis": gpmetis, "mpmetis": mpmetis}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ours(program, *arguments):
    outcome = CliRunner().invoke(PROGRAMS[program], arguments, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


def theirs(*arguments):
    if not shutil.which(arguments[0]):
        pytest.skip("METIS's programs are not installed")
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def report_in(output):
    """Leave out the banner, the measurements, and which of several equally heavy parts is named.

    METIS's timers subtract rounded clock readings, so a short phase may take -0.000 seconds.
    """
    return re.sub(r"(?s)\*{78}\n.*?\n\n| *\S+ (sec|MB)\b|pid: \d+", "", output)


@pytest.mark.parametrize("seconds", ["  0.004", " -0.000", "123.456"])
def test_reports_are_compared_whatever_the_clock_says(seconds):
    assert report_in(f"  I/O: \t\t {seconds} sec\n - Edgecut: 3.") == "  I/O: \t\t\n - Edgecut: 3."


def save_rows(name, header, rows):
    Path(name).write_text("".join(" ".join(map(str, row)) + "\n" for row in [header, *rows]))


def save_graph(graph, code="0", leading=lambda node: [], constraints=()):
    graph = nx.convert_node_labels_to_integers(graph, 1)
    rows = [[*leading(node), *graph[node]] for node in graph]
    save_rows("g", [len(graph), graph.number_of_edges(), code, *constraints], rows)
    return graph


def labels_in(name):
    return np.loadtxt(name, int)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-ptype=rb", "-ctype=rm", "-iptype=random", "-no2hop"],
        ["-obj", "vol", "-con", "-minc", "--se=7", "-ni=20", "-nc=2", "-uf=10", "-noo", "-d=0"],
        ["-ubvec=1.02", "-seed", "-1"],
    ],
    ids=str,
)
@pytest.mark.parametrize("constraints", [1, 2])
def test_the_report_is_that_of_gpmetis(flags, constraints):
    """The best partition is plain to both programs, so even the figures agree."""
    save_graph(nx.barbell_graph(30, 0), "110", lambda node: [5, *[2] * constraints], [constraints])
    flags = [flag + " 1.1" * (constraints - 1) if "ubvec" in flag else flag for flag in flags]
    assert report_in(ours("gpmetis", *flags, "g", "2")) == report_in(theirs("gpmetis", *flags, "g", "2"))


@pytest.mark.parametrize("flags", [[], ["-gt=nodal"], ["-nco=2", "-objtype=vol"], ["-ptype=rb"]], ids=str)
def test_the_report_is_that_of_mpmetis(flags):
    save_rows("m", [80], [[start + step for step in range(3)] for start in [*range(1, 41), *range(43, 83)]])
    assert report_in(ours("mpmetis", *flags, "m", "2")) == report_in(theirs("mpmetis", *flags, "m", "2"))


def test_sizes_count_in_the_volume():
    graph = save_graph(nx.grid_2d_graph(20, 20), "100", lambda node: [1 + node % 7])
    volumes = []
    for objective in ("cut", "vol"):
        output = ours("gpmetis", f"-objtype={objective}", "g", "5")
        part = dict(zip(graph, labels_in("g.part.5"), strict=True))
        volumes.append(
            sum((1 + node % 7) * len({part[other] for other in graph[node]} - {part[node]}) for node in graph)
        )
        assert f"communication volume: {volumes[-1]}.\n" in output
    assert volumes[1] < volumes[0]


def test_contig_on_a_disconnected_graph_warns_and_writes():
    save_graph(nx.disjoint_union_all([nx.complete_graph(10)] * 4))
    expected = theirs("gpmetis", "-contig", "g", "2").replace("components.Timing", "components.\nTiming")
    Path("g.part.2").unlink()
    assert report_in(ours("gpmetis", "-contig", "g", "2")) == report_in(expected)
    assert np.bincount(labels_in("g.part.2")).tolist() == [20, 20]


def test_a_balance_out_of_reach_warns_and_writes():
    save_graph(nx.path_graph(6), "10", lambda node: [100 if node == 1 else 1])
    assert ours("gpmetis", "g", "2").startswith("***Node 1 weighs 100")
    assert len(labels_in("g.part.2")) == 6


@pytest.mark.parametrize("weights", [[0], [0, 1]], ids=str)
def test_a_constraint_without_weight_binds_nothing(weights):
    save_graph(nx.path_graph(6), "10", lambda node: weights, [len(weights)])
    assert "Edgecut: 1," in ours("gpmetis", "g", "2")
    assert np.bincount(labels_in("g.part.2")).tolist() == [3, 3]


def test_each_constraint_has_its_own_imbalance():
    """The bridge can be cut only where the second constraint may be 50% over."""
    save_graph(nx.barbell_graph(20, 0), "10", lambda node: [1, 1 if node <= 20 else 2], [2])
    assert "Edgecut: 1," in ours("gpmetis", "-ubvec=1.01 1.5", "g", "2")
    assert "Edgecut: 1," not in ours("gpmetis", "-ubvec=1.5 1.01", "g", "2")


def test_more_parts_than_nodes():
    save_graph(nx.path_graph(3))
    assert "#Parts: 5" in ours("gpmetis", "g", "5")
    assert sorted(labels_in("g.part.5")) == [0, 1, 2]


@pytest.mark.parametrize("text", ["0=.1\n1-2=.2\n", "0:0 = 0.4\n1-2 : 0-0 = 0.8\n", "0=.2\n", "0=1\n1-2=2\n"])
def test_target_weights_are_rescaled(text):
    save_graph(nx.grid_2d_graph(20, 25))
    Path("t").write_text(text)
    ours("gpmetis", "-tp=t", "g", "3")
    assert (np.bincount(labels_in("g.part.3")) <= [103, 206, 206]).all()


def save_grid_of_two_constraints():
    save_graph(nx.grid_2d_graph(20, 25), "10", lambda node: [1, 2], [2])


@pytest.mark.parametrize("text", ["0=.6", "0:0-1=.6", "0:0=.6\n1:1=.4", "0:0=.5", "0=.2\n0:0-1=.7"])
def test_target_weights_of_two_constraints_are_those_of_gpmetis(text):
    save_grid_of_two_constraints()
    Path("t").write_text(text + "\n")
    theirs("gpmetis", "-tpwgts=t", "g", "2")
    expected = np.bincount(labels_in("g.part.2"))
    ours("gpmetis", "-tpwgts=t", "g", "2")
    assert np.bincount(labels_in("g.part.2")) == pytest.approx(expected, abs=16)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0:0=.2\n0:1=.6", "part 0 has 0.2 of constraint 0 and 0.6 of constraint 1"),
        ("0:0=.6", "part 0 has 0.6 of constraint 0 and 0.5 of constraint 1"),
        ("0:1=.6", "part 0 has 0.5 of constraint 0 and 0.6 of constraint 1"),
        ("0:2=.6", "line 1 names a constraint that the graph lacks"),
        ("0:0-5=.6", "line 1 names a constraint that the graph lacks"),
        ("0:1-0=.6", "line 1 names a constraint that the graph lacks"),
    ],
)
def test_shares_that_differ_by_constraint_are_refused(text, message):
    save_grid_of_two_constraints()
    Path("t").write_text(text)
    with pytest.raises(gk.InvalidOption, match=message):
        ours("gpmetis", "-tpwgts=t", "g", "2")
    assert not Path("g.part.2").exists()


@pytest.mark.parametrize(("flag", "message"), [("-u=3", "ambiguous"), ("-colour", "No such"), ("-ctype=x", "shem")])
def test_bad_flags(flag, message):
    outcome = CliRunner().invoke(gpmetis, [flag, "g", "2"])
    assert outcome.exit_code == 2
    assert message in outcome.output


@pytest.mark.parametrize("gtype", ["dual", "nodal"])
def test_sparse_point_numbers(gtype):
    cells = 100 * (np.arange(40)[:, None] + [1, 2, 3])
    save_rows("m", [40], cells)
    theirs("mpmetis", f"-gtype={gtype}", "m", "2")
    expected = labels_in("m.npart.2")
    ours("mpmetis", f"-gtype={gtype}", "m", "2")
    points = labels_in("m.npart.2")
    assert np.minimum(points, 0).tolist() == np.minimum(expected, 0).tolist()
    assert np.bincount(points[np.unique(cells) - 1]).tolist() == [21, 21]


@pytest.mark.parametrize("gtype", ["dual", "nodal"])
def test_both_files_are_balanced(gtype):
    corners = Delaunay(np.random.default_rng(0).random((2000, 3))).simplices
    save_rows("m", [len(corners)], corners + 1)
    ours("mpmetis", f"-gtype={gtype}", "-ncommon=3", "-niter=5", "m", "16")
    result = gk.partition(gk.read("m", format="metis-mesh", mesh_graph=gtype), 16, effort="fast")
    for kind in ("epart", "npart"):
        gk.write(result, f"w.{kind}.16")
    for name, ceiling in (("m", 1.035), ("w", 1.05)):
        cells, points = labels_in(f"{name}.epart.16"), labels_in(f"{name}.npart.16")
        for labels in (cells, points):
            assert np.bincount(labels).max() <= ceiling * len(labels) / 16
        agrees = points[corners] == cells[:, None]
        assert agrees.any(axis=1).all() if gtype == "nodal" else len(set(corners[agrees])) == 2000
    assert np.bincount(labels_in("m.npart.16" if gtype == "dual" else "m.epart.16"), minlength=16).min() >= 120
