"""OpenFOAM makes the meshes, and judges the decompositions."""

import gzip
import os
import pickle
import re
import shutil
import subprocess
from functools import partial
from itertools import pairwise
from pathlib import Path

import meshio
import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from tests.mutations import assert_survives_damage

HEADER = "FoamFile { version 2.0; format ascii; class dictionary; object any; }\n"
CONTROL = "startFrom startTime; startTime 0; stopAt endTime; endTime 1; deltaT 1; writeInterval 1; writeFormat {};"
SCHEMES = "ddtSchemes {} gradSchemes {} divSchemes {} laplacianSchemes {} interpolationSchemes {} snGradSchemes {}"
BLOCK = """
vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));
blocks (hex (0 1 2 3 4 5 6 7) (4 3 2) simpleGrading (1 1 1));
boundary (left { type cyclic; neighbourPatch right; faces ((0 4 7 3)); }
          right { type cyclic; neighbourPatch left; faces ((1 2 6 5)); });
"""
GRID = nx.to_numpy_array(grid := nx.grid_graph((4, 3, 2), periodic=[True, False, False]), sorted(grid))

# A square, a triangle and a pentagon in a row. The zones are out of order, and two sides run backward.
FLAT = b"""(0 "a (flat mesh in C:\\")
(2 2) (10 (0 1 8 0)) (12 (0 1 3 0)) (13 (0 1 A 0))
(37 ((name ")") (mark #\\()))
(10 (1 1 8 1 2)(0 0  1 0  1 1  0 1  2 0  3 0  3 1  2 2))
(13(a 3 A 3 0)(2 1 2 1 0  2 4 3 1 0  2 4 1 0 1  2 2 5 2 0
2 5 6 3 0  2 6 7 3 0  2 7 8 3 0  2 8 3 3 0))
(13 (2 1 2 2 2)(2 3 1 2  5 3 2 3))
(12 (4 1 3 1 0)(3 1 7))
(18 (1 1 a a)(5 8))
(45 (10 wall rim)())
"""


def foam(case, *arguments):
    if not (program := shutil.which(arguments[0])):
        pytest.skip("OpenFOAM is not installed")
    environment = {"WM_PROJECT_DIR": str(Path(program).parents[1] / "share/openfoam"), **os.environ, "PWD": str(case)}
    return subprocess.run(arguments, cwd=case, env=environment, capture_output=True, text=True, check=True).stdout


def write_system(case, form, **dictionaries):
    manual = 'numberOfSubdomains 3; method manual; manualCoeffs { dataFile "cellDecomposition"; }'
    texts = {"controlDict": CONTROL.format(form), "fvSchemes": SCHEMES, "fvSolution": "", "decomposeParDict": manual}
    (case / "system").mkdir(exist_ok=True)
    for name, text in (texts | dictionaries).items():
        (case / "system" / name).write_text(HEADER + text)


def make_case(case, form, block=BLOCK):
    write_system(case, form, blockMeshDict=block)
    foam(case, "blockMesh")
    return case


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    forms = {"ascii": "ascii", "binary": "binary", "packed": "ascii; writeCompression on"}
    made = {name: make_case(tmp_path_factory.mktemp(name), form) for name, form in forms.items()}
    made["dual"] = make_case(tmp_path_factory.mktemp("dual"), "binary", BLOCK.replace("cyclic", "wall"))
    foam(made["dual"], "polyDualMesh", "-overwrite", "30")
    for name in ("ascii", "dual"):
        foam(made[name], "foamMeshToFluent")
    return made


def copy_of_mesh(case, folder):
    return shutil.copytree(case / "constant/polyMesh", folder / "polyMesh")


def volumes(mesh):
    """By the divergence theorem, so they are right only if all normals point outward."""
    for block in mesh.cells.blocks:
        own = np.zeros(len(block.points))
        for rows, corners in block.faces():
            for one, other in pairwise(corners[1:]):
                np.add.at(own, rows, np.linalg.det(mesh.points[np.column_stack([corners[0], one, other])]) / 6)
        if block.shape == "hexahedron":  # These are boxes, with their corners in VTK's order.
            own = np.linalg.det(mesh.points[block.points[:, [1, 3, 4]]] - mesh.points[block.points[:, :1]])
        yield from own


def corners_of(mesh):
    rows = mesh.cells.rows()
    return [row.tolist() for row in np.split(rows.values, rows.offsets[1:-1])]


@pytest.mark.parametrize("form", ["ascii", "binary", "packed"])
def test_a_case_is_read_by_any_of_its_paths(cases, form):
    case = cases[form]
    (case / "case.foam").touch()
    for path in (case, case / "case.foam", case / "constant", case / "constant/polyMesh", *case.glob("*/*/owner*")):
        np.testing.assert_equal((graph := gk.read(path)).adjacency.toarray(), GRID)
    mesh = graph.origin.evidence.faces
    assert [patch[:2] for patch in mesh.patches] == [("left", "cyclic"), ("right", "cyclic"), ("defaultFaces", "empty")]
    assert sorted(mesh.owners[mesh.coupled_faces].tolist()) == [[cell, cell + 3] for cell in range(0, 24, 4)]
    assert graph.origin.notes["boundary_faces_set_apart"] == 40


@pytest.mark.parametrize(("order", "arch"), [("<", b"LSB;label=64;scalar=64"), (">", b"MSB;label=64"), ("<", b"")])
def test_wide_labels(cases, tmp_path, order, arch):
    """Debian builds OpenFOAM with 32-bit labels only, so its files are widened here."""
    for path in copy_of_mesh(cases["binary"], tmp_path).iterdir():
        content, position = path.read_bytes().replace(b"LSB;label=32;scalar=64", arch), 0
        kind, width = ("f", 24) if path.name == "points" else ("i", 4)
        while path.name != "boundary" and (start := re.compile(rb"\n(\d+)\n\(").search(content, position)):
            end = start.end() + width * int(start[1])
            wide = np.frombuffer(content[start.end() : end], f"<{kind}{min(width, 8)}").astype(f"{order}{kind}8")
            content, position = content[: start.end()] + wide.tobytes() + content[end:], start.end() + wide.nbytes
        path.with_suffix(".gz").write_bytes(gzip.compress(content))
        path.unlink()
    graph = gk.read(tmp_path)
    np.testing.assert_equal(graph.adjacency.toarray(), GRID)
    assert graph.origin.evidence.surface().points.max() == pytest.approx(1)


@pytest.mark.parametrize("form", ["binary", "dual"])
def test_decomposepar_finds_our_cut_and_exports_keep_the_cells(cases, tmp_path, form):
    case = shutil.copytree(cases[form], tmp_path / "case")
    result = gk.partition(graph := gk.read(case), 3)
    for name in ("constant/cellDecomposition", "parts.vtu", "parts.npart.3"):
        gk.write(result, case / name)
    arcs = graph.adjacency.tocoo()
    cut = arcs.data[result.labels[arcs.row] != result.labels[arcs.col]].sum() / 2
    between = re.findall(r"Number of faces shared with processor \d+ = (\d+)", foam(case, "decomposePar"))
    assert sum(map(int, between)) == 2 * cut
    plain = gk.read(case, periodic=False)
    sizes = [gk.read(case / f"processor{part}").node_count for part in range(3)]
    assert sizes == np.bincount(result.labels).tolist()
    np.testing.assert_equal(gk.read(case / "parts.vtu").adjacency.toarray(), plain.adjacency.toarray())
    assert len(graph.origin.evidence.surface().nodes) == plain.origin.notes["boundary_faces_set_apart"]
    with pytest.raises(gk.GraphkitError, match="pickle"):
        gk.write(pickle.loads(pickle.dumps(result)), case / "again.vtu")


@pytest.mark.parametrize("form", ["ascii", "dual"])
def test_cells_are_the_right_way_out(cases, form):
    for path in (cases[form], *cases[form].glob("*/*.msh")):
        found = list(volumes(gk.read(path).origin.evidence.mesh))
        assert (min(found) > 0, sum(found)) == (True, pytest.approx(1, rel=1e-4))


def test_every_standard_shape_is_found(tmp_path):
    points = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]
    points += [[0.5, 0.5, 2], [2, 0, 0], [2, 0, 1], [0.5, -1, 2]]
    cells = [
        ("tetra", [4, 5, 8, 11]),
        ("hexahedron", range(8)),
        ("wedge", [1, 9, 2, 5, 10, 6]),
        ("pyramid", range(4, 9)),
    ]
    given = meshio.Mesh(np.array(points), [(shape, [list(corners)]) for shape, corners in cells])
    meshio.write(tmp_path / "a.msh", given, "gmsh22", binary=False)
    foam(make_case(tmp_path, "ascii"), "gmshToFoam", "a.msh")
    found = gk.read(tmp_path).origin.evidence.mesh
    assert [block.shape for block in found.cells.blocks] == [shape for shape, _ in cells]
    assert list(map(set, corners_of(found))) == [set(corners) for _, corners in cells]
    gk.write(gk.partition(tmp_path, 2), tmp_path / "a.vtu")
    assert (gk.read(tmp_path / "a.vtu").adjacency != gk.read(given).adjacency).nnz == 0
    assert gk.read(tmp_path, mesh_graph="nodal").edge_count == gk.read(given, mesh_graph="nodal").edge_count


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("owner", b"98\n(\n0\n", b"98\n(\n", "owner: it promises 98 entries, but holds 97"),
        ("owner", b"nCells:24", b"nCells:25", "promises nCells 25, but there are 24"),
        ("owner", b"\n)", b"", "owner: a list is never closed"),
        ("neighbour", b"46\n(\n1\n", b"46\n(\n1.5\n", "neighbour: a list of whole numbers"),
        ("faces", b"4(1 6 26 21)", b"4(1 6 26)", "faces: it promises 98 faces"),
        ("faces", b"4(1 6 26 21)", b"4(1 6 26 60)", "names a point"),
        ("boundary", b"40;", b"39;", "the patches end at face 97"),
    ],
)
def test_counts_are_checked(cases, tmp_path, name, old, new, message):
    path = copy_of_mesh(cases["ascii"], tmp_path) / name
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(gk.InvalidInput, match=message):
        gk.read(tmp_path)


def test_a_case_with_no_mesh_or_several(cases, tmp_path):
    (tmp_path / "a.foam").touch()
    with pytest.raises(gk.InvalidInput, match="blockMesh"):
        gk.read(tmp_path / "a.foam")
    copy_of_mesh(cases["ascii"], tmp_path / "constant")
    copy_of_mesh(cases["dual"], tmp_path / "1")
    with pytest.raises(gk.InvalidInput, match=r"several meshes: .*1/polyMesh"):
        gk.read(tmp_path)


def as_binary(text):
    def section(match):
        if match[1] == b"10":
            index, numbers = 3010, np.array(match[3].split(), "<f8")
        else:
            index, numbers = 2000 + int(match[1]), np.array([int(word, 16) for word in match[3].split()], "<i4")
        return b"(%d (%b)\n(%b)\nEnd of Binary Section   %d)" % (index, match[2], numbers.tobytes(), index)

    return re.sub(rb"\((1[0238]) ?\(([^()]*)\)\s*\(([^()]*)\)(?:\(\))?\)", section, text)


@pytest.mark.parametrize("form", ["ascii", "dual"])
@pytest.mark.parametrize("encode", [bytes, as_binary])
def test_fluent_files_give_the_graph_of_their_case(cases, read, form, encode):
    graph = read(encode(next(cases[form].glob("*/*.msh")).read_bytes()), "a.msh")
    np.testing.assert_equal(graph.adjacency.toarray(), gk.read(cases[form], periodic=False).adjacency.toarray())


@pytest.mark.parametrize(
    "content", [FLAT, as_binary(FLAT), FLAT.replace(b"\n", b"\r\n")], ids=["text", "binary", "crlf"]
)
def test_a_flat_fluent_mesh(read, content):
    graph = read(content, "a.cas")
    source = graph.origin.evidence
    assert graph.adjacency.toarray().tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert corners_of(source.mesh) == [[1, 2, 3, 0], [4, 2, 1], [4, 5, 6, 7, 2]]
    assert source.faces.patches[1][:3] == ("rim", "wall", range(2, 10))
    assert source.faces.coupled_faces.tolist() == [[4, 7]]


def test_refined_faces_and_cells_are_set_apart(read):
    text = FLAT.replace(b"(0 1 3 0)", b"(0 1 4 0)").replace(b"(0 1 A 0)", b"(0 1 B 0)")
    graph = read(text + b"(12 (5 4 4 20 3)) (13 (6 b b 1f 2)(1 5 4 1)) (58 (4 4 5 4)(2 2 3))", "a.cas")
    notes = graph.origin.notes
    assert (graph.node_count, graph.edge_count) == (3, 3)
    assert (notes["parent_cells_set_apart"], notes["unused_faces_set_apart"]) == (1, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"(0 1 3 0)", b"(0 1 4 0)", "promises 4 cells, but its zones hold 3"),
        (b"(13 (2 1 2 2 2)(2 3 1 2  5 3 2 3))", b"", "line 5: .*faces start at 3"),
        (b"5 3 2 3", b"", "line 7: .*promises 2 faces, but holds 1"),
        (b"5 3 2 3", b"5 3 2 4", "names cell 4"),
        (b"(3 1 7)", b"(3 3 7)", "cell 2 has 3 faces, but its shape has 4"),
        (b"rim)())", b"rim", "line 10: .*cut short"),
        (b"(18", b"18", "line 9: .*starts no section"),
    ],
)
def test_fluent_counts_are_checked(read, old, new, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(FLAT.replace(old, new), "a.msh")


def test_published_meshes(data):
    graphs = [gk.read(data / "meshes" / name) for name in ("airfoil_polymesh", "elbow_fluent.msh")]
    assert [(graph.node_count, graph.edge_count) for graph in graphs] == [(10720, 21254), (918, 1300)]


def test_damaged_files_raise_only_our_errors(cases, tmp_path):
    folders = [copy_of_mesh(cases[form], tmp_path / form) for form in ("ascii", "binary")]
    paths = [folder / name for folder in folders for name in ("owner", "neighbour", "faces", "points", "boundary")]
    for name, content in {"text.cas": FLAT, "binary.cas": as_binary(FLAT)}.items():
        paths.append(tmp_path / name)
        paths[-1].write_bytes(content)
    for path in paths:
        assert_survives_damage(partial(read_faces, path), path.read_bytes(), 150 if path.suffix else 40)


def read_faces(path, content):
    path.write_bytes(content)
    graph = gk.read(path)
    source = graph.origin.evidence
    assert source.cells.count == source.faces.cell_count
    assert len(source.surface().nodes)
    return graph
