"""The files of `decompose`, read as docs/decompose.md describes them."""

import json
import shlex
import shutil
from collections import Counter
from pathlib import Path

import meshio
import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

import graphkit as gk
from graphkit.cli import build
from tests.adapters.files.meshes.test_formats import SAMPLES
from tests.adapters.files.meshes.test_periodic import box
from tests.adapters.files.openfoam.test_face_meshes import BLOCK, FLAT, foam, make_case

SECTIONS = [
    *("cell_tags", "face_tags", "points", "cells", "polyhedra", "boundary_faces", "periodic_faces", "inner_faces"),
    *("edges", "send_cells", "receive_cells", "send_points", "receive_points"),
]
# For VTK's types: the ends of the edges from the first corner, and the corners around each further point.
SOLIDS = {
    10: ([1, 2, 3], ""),
    12: ([1, 3, 4], ""),
    13: ([1, 2, 3], ""),
    24: ([1, 2, 3], "01 12 20 03 13 23"),
    29: ([1, 3, 4], "01 12 23 30 45 56 67 74 04 15 26 37 0374 1265 0154 3267 0123 4567 01234567"),
    32: ([1, 2, 3], "01 12 20 34 45 53 03 14 25 0143 1254 2035"),
}
CUBE = SAMPLES / "periodic/periodic_v41.msh.gz"


def read_rank(path):
    lines = iter(path.read_text().splitlines())
    rank = {words[0]: list(map(int, words[1:])) for words in (next(lines).split() for _ in range(4))}
    for name in SECTIONS:
        heading, count = next(lines).split()
        assert heading == name
        rows = [next(lines) for _ in range(int(count))]
        if name.endswith("tags"):
            rank[name] = {int(tag): text for tag, text in map(shlex.split, rows)}
        else:
            rank[name] = [json.loads(f"[{row.replace(' ', ',')}]") for row in rows]
    assert next(lines, None) is None
    return rank


def checked_ranks(folder, graph):
    """Check what holds for any decomposition."""
    ranks = [read_rank(folder / f"rank_{k}.txt") for k in range(len(list(folder.glob("*.txt"))))]
    mesh, edges = graph.origin.evidence.mesh, {}
    incidence = mesh.cells.incidence()
    for column, kind in enumerate(["points", "cells"]):
        owned = [row[0] for rank in ranks for row in rank[kind][: rank["owned"][column]]]
        assert sorted(owned) == sorted({row[0] for rank in ranks for row in rank[kind]})
        for k, rank in enumerate(ranks):
            assert {row[1] for row in rank[kind][: rank["owned"][column]]} <= {k}
            received = sorted(place for row in rank[f"receive_{kind}"] for place in row[2:])
            assert received == list(range(rank["owned"][column], len(rank[kind])))
            for other, count, *places in rank[f"receive_{kind}"]:
                [sent] = [row[1:] for row in ranks[other][f"send_{kind}"] if row[0] == k]
                assert sent[0] == count == len(places)
                assert [ranks[other][kind][at][:2] for at in sent[1:]] == [rank[kind][at][:2] for at in places]
        assert sum(len(rank[f"send_{kind}"]) - len(rank[f"receive_{kind}"]) for rank in ranks) == 0
    for rank in ranks:
        points = np.array(rank["points"])
        np.testing.assert_equal(points[:, 3 : 3 + mesh.points.shape[1]], mesh.points[points[:, 0].astype(int)])
        for cell, *_, corners in ((*row[:6], row[6:]) for row in rank["cells"]):
            assert set(points[corners, 0]) <= set(
                incidence.indices[incidence.indptr[cell] : incidence.indptr[cell + 1]]
            )
        edges |= {tuple(sorted(rank["cells"][end][0] for end in ends)): weight for *ends, weight in rank["edges"]}
    assert edges == {ends: weight for ends, weight in graph.adjacency.todok().items() if ends[0] < ends[1]}
    assert gk.read(folder / "mesh.pvtu").node_count == graph.node_count == len(owned)
    return ranks


def owned_faces(ranks, section):
    """Return each face's tag and coordinates."""
    skip = 2 if section == "periodic_faces" else 1
    return [
        (row[skip], np.array([rank["points"][point][3:] for point in row[skip + 2 :]]))
        for rank in ranks
        for row in rank[section]
        if row[0] < rank["owned"][1]
    ]


def enclosed_volume(faces):
    return sum(np.linalg.det(corners[[0, k, k + 1]]) / 6 for _, corners in faces for k in range(1, len(corners) - 1))


def decomposed(source, folder, parts=3, depth=1, **options):
    graph = gk.read(source, **options)
    gk.decompose(graph, gk.partition(graph, parts), depth=depth, output=folder)
    return checked_ranks(folder, graph)


@pytest.mark.parametrize("name", ["v22.msh.gz", "v41_order2_binary.msh.gz", "v41_order3.msh.gz", "linear.su2.gz"])
def test_mixed_cells_are_enclosed_by_their_boundary_faces(name, tmp_path):
    ranks = decomposed(SAMPLES / name, tmp_path / "ranks", depth=2)
    faces = owned_faces(ranks, "boundary_faces")
    assert enclosed_volume(faces) == pytest.approx(3)
    [floor] = [tag for tag, text in ranks[0]["face_tags"].items() if text == "floor"]
    on_floor = [(corners[:, 2] == 0).all() and (corners[:, 0] >= 1).all() for _, corners in faces]
    assert [tag == floor for tag, _ in faces] == on_floor
    assert {row[2] for rank in ranks for row in rank["cells"]} == {0, 1, 2}


@pytest.mark.parametrize("name", ["linear.med", "linear.su2.gz", "v41_order2_binary.msh.gz"])
@pytest.mark.parametrize("sign", [1, -1])
def test_solids_are_right_handed(name, sign, tmp_path):
    graph = gk.read(SAMPLES / name)
    graph.origin.evidence.mesh.points[:, 0] *= sign
    gk.decompose(graph, [0] * graph.node_count, output=tmp_path)
    rank = read_rank(tmp_path / "rank_0.txt")
    for row in rank["cells"]:
        places = np.array([rank["points"][point][3:] for point in row[6:]])
        axes, middles = SOLIDS[row[4]]
        assert np.linalg.det(places[axes] - places[0]) > 0
        for place, corners in zip(places[::-1], middles.split()[::-1], strict=False):
            np.testing.assert_allclose(place, places[list(map(int, corners))].mean(axis=0), atol=1e-9)


def test_a_periodic_cube_has_only_periodic_faces(tmp_path):
    ranks = decomposed(CUBE, tmp_path / "ranks")
    assert not owned_faces(ranks, "boundary_faces")
    assert enclosed_volume(owned_faces(ranks, "periodic_faces")) == pytest.approx(1)
    for rank in ranks:
        assert (rank["cell_tags"], rank["face_tags"]) == ({7: "fluid"}, {3: "lids"})
        assert {row[3] for row in rank["cells"]} == {7}
        masters = [{rank["points"][point][2] for point in row[6:]} for row in rank["cells"]]
        for cell, other, _, _, *corners in rank["periodic_faces"]:
            if cell < rank["owned"][1]:
                assert other >= 0
                assert {rank["points"][point][2] for point in corners} <= masters[other]
    ranks = decomposed(CUBE, tmp_path / "open", periodic=False)
    assert enclosed_volume(owned_faces(ranks, "boundary_faces")) == pytest.approx(1)


def test_ghost_cells_are_marked_for_vtk(tmp_path):
    mesh = box((4, 3, 5), (0,))
    mesh.cell_data["heat"] = [np.arange(60) / 2]
    for k, rank in enumerate(decomposed(mesh, tmp_path / "ranks")):
        fields = {name: own for name, [own] in meshio.read(tmp_path / f"ranks/rank_{k}.vtu").cell_data.items()}
        assert fields["vtkGhostType"].dtype == np.uint8
        assert fields["vtkGhostType"].tolist() == [row[1] != k for row in rank["cells"]]
        assert fields["GlobalCellIds"].tolist() == (2 * fields["heat"]).tolist() == [row[0] for row in rank["cells"]]


def test_a_tagged_face_between_cells_and_a_face_with_two_tags(tmp_path):
    cells = [("quad", [[0, 2, 3, 1], [2, 4, 5, 3]]), ("line", [[2, 3], [0, 1]])]
    sets = {"baffle": [[], [0]], 'in "let"': [[], [1]], "wall": [[], [1]]}
    mesh = meshio.Mesh([[x, y] for x in range(3) for y in (0.0, 1.0)], cells, cell_sets=sets)
    ranks = decomposed(mesh, tmp_path / "ranks", parts=2)
    assert ranks[0]["face_tags"] == {1: "baffle", 2: "in 'let'", 3: "wall"}
    assert [tag for tag, _ in owned_faces(ranks, "inner_faces")] == [1, 1]
    assert Counter(tag for tag, _ in owned_faces(ranks, "boundary_faces")) == {0: 5, 2: 1, 3: 1}


def test_a_flat_periodic_fluent_mesh(tmp_path):
    (tmp_path / "flat.cas").write_bytes(FLAT)
    ranks = decomposed(tmp_path / "flat.cas", tmp_path / "ranks")
    assert [len(owned_faces(ranks, name)) for name in ("boundary_faces", "periodic_faces")] == [6, 2]


def test_polyhedra_keep_their_faces(tmp_path):
    foam(make_case(tmp_path, "binary", BLOCK.replace("cyclic", "wall")), "polyDualMesh", "-overwrite", "30")
    ranks = decomposed(tmp_path, tmp_path / "ranks")
    assert enclosed_volume(owned_faces(ranks, "boundary_faces")) == pytest.approx(1, rel=1e-4)
    for rank in ranks:
        assert [row[0] for row in rank["polyhedra"]] == [k for k, row in enumerate(rank["cells"]) if row[4] == 42]
        for cell, _, face_count, *stream in rank["polyhedra"]:
            points = set()
            for _ in range(face_count):
                points, stream = points | set(stream[1 : stream[0] + 1]), stream[stream[0] + 1 :]
            assert (points, stream) == (set(rank["cells"][cell][6:]), [])


def test_a_doubly_cyclic_case_has_the_processor_faces_of_decomposepar(tmp_path):
    sides = """low { type cyclic; neighbourPatch high; faces ((0 1 5 4)); }
    high { type cyclic; neighbourPatch low; faces ((3 7 6 2)); } left {"""
    case = make_case(tmp_path, "binary", BLOCK.replace("left {", sides).replace("(4 3 2)", "(9 8 2)"))
    graph = gk.read(case)
    result = gk.partition(graph, 3, pinned={0: 0, 8: 1})  # These cells meet in a cyclic face.
    gk.write(result, case / "constant/cellDecomposition")
    foam(case, "decomposePar")
    gk.decompose(graph, result, output=case / "ranks")
    ranks, cyclic_count = checked_ranks(case / "ranks", graph), 0
    for k, rank in enumerate(ranks):
        theirs, ours = Counter(), Counter()
        for patch in gk.read(case / f"processor{k}").origin.evidence.faces.patches:
            if patch.kind.startswith("processor"):
                theirs[int(patch.name.removeprefix(f"procBoundary{k}to")[0])] += len(patch.faces)
                cyclic_count += len(patch.faces) * (patch.kind == "processorCyclic")
        for one, other, weight in rank["edges"]:
            if one < rank["owned"][1] <= other:
                ours[rank["cells"][other][1]] += weight
        assert ours == theirs
    assert cyclic_count > 0
    assert list(ranks[0]["face_tags"].values()) == ["low", "high", "left", "right", "defaultFaces"]
    assert Counter(tag for tag, _ in owned_faces(ranks, "periodic_faces")) == {1: 18, 2: 18, 3: 16, 4: 16}
    assert set(gk.read(case, common_points=1).adjacency.sum(axis=1)) == {17}
    places = {
        (row[2], round(row[3], 4) % 1, round(row[4], 4) % 1, round(row[5], 4))
        for rank in ranks
        for row in rank["points"]
    }
    assert len(places) == len({place[0] for place in places}) == 9 * 8 * 3


def command(line):
    return CliRunner().invoke(build(), ["decompose", *line.split()], catch_exceptions=False).output


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CUBE, "cube.msh.gz")
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_command_partitions_or_takes_labels(workplace):
    figures = json.loads(command("cube.msh.gz --parts 5 --seed 2 --no-periodic -o ranks --json"))
    assert figures["ranks"]["count"] == len(checked_ranks(Path("ranks"), gk.read(CUBE, periodic=False))) == 5
    gk.write(result := gk.partition(CUBE, 2), "cube.epart.2")
    assert "Saved 2 ranks" in command("cube.msh.gz --labels cube.epart.2 --depth 2 -o ranks --overwrite")
    for k, rank in enumerate(checked_ranks(workplace / "ranks", gk.read(CUBE))):
        assert [row[0] for row in rank["cells"] if not row[2]] == np.flatnonzero(result.labels == k).tolist()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cube.msh.gz -o new", "Give --parts"),
        ("cube.msh.gz -o new --parts 2 --labels part", "--parts goes with"),
        ("cube.msh.gz -o new --parts 2 --mesh-graph nodal", "dual graph"),
        ("example:karate -o new --parts 2", "whole mesh"),
        ("cube.msh.gz -o ranks --parts 2", "already exists"),
        ("cube.msh.gz -o cube.msh.gz --parts 2 --overwrite", "not a folder"),
        ("cube.msh.gz -o . --parts 2 --overwrite", "working folder"),
        ("cube.msh.gz -o results --parts 2 --overwrite", "holds notes.txt"),
        ("ranks/mesh.pvtu -o ranks --parts 2 --overwrite", "the mesh itself"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(workplace, line, cause):
    gk.decompose(box((2, 1, 1), ()), [0, 1], output="ranks")
    (Path(shutil.copytree("ranks", "results")) / "notes.txt").write_text("mine")
    before = contents(workplace)
    with pytest.raises(gk.GraphkitError, match=cause):
        command(line)
    assert contents(workplace) == before


def test_a_failure_leaves_the_earlier_folder(workplace, monkeypatch):
    gk.decompose(mesh := box((3, 1, 1), ()), [0, 1, 2], output="ranks")
    before = contents(workplace)
    with pytest.raises(gk.InvalidOption, match="Rank 0 would own no cell"):
        gk.decompose(mesh, [1, 1, 2], output="ranks", overwrite=True)
    with pytest.raises(gk.InvalidInput, match="whole mesh"):
        gk.decompose(nx.path_graph(2), [0, 1], output="ranks", overwrite=True)
    rename = Path.rename

    def interrupted(path, target):
        if path.name == "new":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        gk.decompose(mesh, [0, 0, 1], output="ranks", overwrite=True)
    assert contents(workplace) == before
