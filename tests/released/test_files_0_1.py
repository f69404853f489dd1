"""A file of each kind that 0.1.0 wrote still opens whole.

Most are about two cliques of five nodes joined by one light edge. The meshes are a strip of eight triangles.
"""

import json
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.node_values import by_node, part_numbers
from graphkit_adapters.neo4j import sandbox
from graphkit_adapters.neo4j.plugin import install, jar
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, MissingPrerequisite, Release
from tests.released import samples
from tests.released.samples import COMMUNITIES, IDS, PARTS, TABLES

FILES = Path(__file__).parent / "0.1.0/files"
CELL_PARTS = [1] * 4 + [0] * 4
STORED = json.loads((FILES / "properties.json").read_bytes())


@pytest.fixture
def barbell():
    return samples.barbell()


def labels_in(name, graph):
    return [int(label) for label in by_node(gk.read(graph), FILES / name, "labels")]


def assert_same_graph(graph, expected, ids):
    assert sorted(graph.ids) == sorted(ids)
    order = [graph.ids.index(node) for node in ids]
    assert np.array_equal(graph.adjacency.toarray()[np.ix_(order, order)], nx.to_numpy_array(expected))


@pytest.mark.parametrize("suffix", TABLES)
def test_node_tables(barbell, suffix):
    path = FILES / f"analysis.{suffix}"
    assert labels_in(path.name, barbell) == COMMUNITIES
    assert part_numbers(gk.read(barbell), path, "initial", 3, may_lack=False).tolist() == PARTS
    assert gk.evaluate(barbell, path, truth=path).edge_cut == 1
    for column in STORED["7"].keys() - {"embedding"}:  # An option takes the column of its own name.
        values = list(map(float, by_node(gk.read(barbell), path, column)))
        assert values == pytest.approx([STORED[node][column] for node in IDS], rel=1e-14)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_tables_of_vectors_are_points(suffix):
    points = gk.read_points(FILES / f"spectrum.{suffix}", features=["embedding"] if suffix == "parquet" else None)
    assert [node.removeprefix("'") for node in points.ids] == [node.removeprefix("'") for node in IDS]
    assert points.features == pytest.approx(np.array([STORED[node]["embedding"] for node in IDS]))


def test_vectors_are_not_taken_for_labels(barbell):
    for suffix in TABLES:
        with pytest.raises(gk.InvalidOption, match=r"embedding_1|has none"):
            gk.evaluate(barbell, FILES / f"spectrum.{suffix}")


@pytest.mark.parametrize("suffix", ["graphml", "gexf"])
def test_exports(barbell, suffix):
    columns = sorted(STORED["7"].keys() - {"embedding"})
    graph = gk.read(FILES / f"analysis.{suffix}", node_attributes=columns)
    assert_same_graph(graph, barbell, IDS)
    for column in columns:
        assert list(graph.node_attributes[column]) == [STORED[node][column] for node in graph.ids]


@pytest.mark.parametrize(
    ("name", "options", "ids"),
    [
        ("barbell.graph", {}, range(1, 11)),
        ("barbell.abc", {}, IDS),
        ("barbell.mci", {}, range(10)),
        ("barbell.mci", {"tab": str(FILES / "barbell.tab")}, IDS),
    ],
)
def test_graphs(barbell, name, options, ids):
    assert_same_graph(gk.read(FILES / name, **options), barbell, ids)


def test_partitions_and_clusters(barbell):
    assert labels_in("analysis.part.3", barbell) == PARTS
    assert labels_in("analysis.clusters", barbell) == COMMUNITIES
    assert labels_in("clusters.mci", FILES / "barbell.mci") == COMMUNITIES


@pytest.mark.parametrize("name", ["strip.vtu", "strip.vtk", "strip.mesh"])
def test_meshes_and_their_partitions(name):
    cells = gk.read(FILES / name, common_points=2)
    assert_same_graph(cells, nx.path_graph(8), cells.ids)
    assert labels_in("strip.epart.2", cells) == labels_in("cellDecomposition", cells) == CELL_PARTS
    assert labels_in("strip.npart.2", gk.read(FILES / name, mesh_graph="nodal")) == [1] * 5 + [0] * 5


@pytest.mark.parametrize("name", ["strip.vtu", "strip.vtk"])
def test_cell_fields(name):
    assert list(gk.read(FILES / name, node_attributes=["part"]).node_attributes["part"]) == CELL_PARTS


def test_a_picture_of_labels():
    halves = gk.bisect(FILES / "labels.png").labels.reshape(4, 6)
    assert (halves != halves[0, 0]).tolist() == [[False] * 3 + [True] * 3] * 4


def test_node_properties(barbell):
    nx.set_node_attributes(barbell, STORED)
    assert gk.evaluate(barbell, "community").edge_cut == 1
    assert gk.evaluate(barbell, "part").sizes.tolist() == [4, 4, 2]
    points = gk.read_points(barbell, features=["embedding"])
    assert points.features == pytest.approx(np.array([STORED[node]["embedding"] for node in IDS]))


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(FILES / "sandbox", tmp_path / "sandbox")


def test_a_sandbox_keeps_its_password_and_the_plugin_its_settings(home):
    assert sandbox._prepare(home, sandbox.configuration(Release(DEFAULT_VERSION), 7687, {})) == "0123456789abcdef" * 2
    install.place(home / "plugins", b"")
    for name in ("conf/neo4j.conf", "plugins/graphkit.properties"):
        released, today = ((each / name).read_text("utf-8").splitlines() for each in (FILES / "sandbox", home))
        assert {line for line in released if not line.startswith(("python=", "server.memory"))} <= set(today)


def test_the_plugin_reads_its_settings(home):
    try:
        compiler = Path(jar.find_compiler())
    except MissingPrerequisite as missing:
        pytest.skip(str(missing))
    # Settings looks beside the folder or JAR that its class came from.
    classes, sources = home / "plugins/classes", Path(jar.__file__).with_name("java")
    main = Path(__file__).with_name("ShowSettings.java")
    subprocess.run([compiler, "-d", classes, sources / "Settings.java", sources / "Refusal.java", main], check=True)
    shown = subprocess.check_output([compiler.with_name("java"), "-cp", classes, "graphkit.ShowSettings"], text=True)
    assert shown.split() == ["/opt/graphkit/bin/python", "2", "10000000", "100000000"]
