"""Each format gives the mesh that its writer meant. Gmsh wrote the samples and counted their cells and faces."""

import gzip
import sys
from pathlib import Path

import meshio
import numpy as np
import pytest
from scipy.spatial import Delaunay

import graphkit as gk
from tests.mutations import assert_survives_damage
from tests.stores import both_ways, edges_of

CELLS, INNER_FACES = 34, 55
SAMPLES, CASES = Path(__file__).with_name("samples"), Path(__file__).parents[1] / "cases"
NAMES = sorted(path.name for path in SAMPLES.glob("*.*") if path.suffix != ".py")
STRIP = np.array([[x, y, 0.0] for x in range(5) for y in (0, 1)])
QUADS = np.array([[0, 2, 3, 1]]) + 2 * np.arange(4)[:, None]
PATH = both_ways({(0, 1): 1, (1, 2): 1, (2, 3): 1})


def counts(graph):
    return graph.node_count, graph.edge_count


def mesh_in(path):
    return gk.read(path).origin.evidence.mesh


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def content(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("name", NAMES)
def test_gmshs_own_files_are_read_and_saved(name, tmp_path):
    graph = gk.read(SAMPLES / name)
    assert counts(graph) == (CELLS, INNER_FACES)
    result = gk.partition(graph, 2)
    for out in (tmp_path / "parts.vtu", tmp_path / "parts.vtk"):
        gk.write(result, out)
        again = gk.read(out, node_attributes=["part"])
        assert edges_of(again) == edges_of(graph)
        assert list(again.node_attributes["part"]) == result.labels.tolist()


@pytest.mark.parametrize("suffix", ["vtu", "vtk"])
@pytest.mark.parametrize("name", ["linear.med", "linear.su2.gz", "v41_all.msh.gz"])
def test_saved_solids_are_right_handed(name, suffix, tmp_path):
    gk.write(gk.partition(SAMPLES / name, 2), path := tmp_path / f"parts.{suffix}")
    mesh = meshio.read(path)
    # The edges from the first corner that are VTK's axes. meshio mirrors each wedge that it reads.
    for shape, ends in {"tetra": [1, 2, 3], "wedge": [2, 1, 3], "hexahedron": [1, 3, 4]}.items():
        corners = mesh.points[mesh.get_cells_type(shape)]
        assert np.linalg.det(corners[:, ends] - corners[:, :1]).min() > 0


def test_second_order_points_are_in_vtks_order():
    mesh = mesh_in(SAMPLES / "v41_order2_binary.msh.gz")
    edges = {
        "tetra": "01 12 20 03 13 23",
        "wedge": "01 12 20 34 45 53 03 14 25 0143 1254 2035",
        "hexahedron": "01 12 23 30 45 56 67 74 04 15 26 37 0374 1265 0154 3267 0123 4567 01234567",
    }
    assert {block.shape for block in mesh.cells.main} == edges.keys()
    for block in mesh.cells.main:
        places = mesh.points[block.points]
        middles = np.stack(
            [places[:, list(map(int, each))].mean(axis=1) for each in edges[block.shape].split()], axis=1
        )
        np.testing.assert_allclose(places[:, -middles.shape[1] :], middles, atol=1e-9)


@pytest.mark.parametrize("name", ["v22.msh.gz", "v22_order2.msh.gz", "v41_all.msh.gz", "v41_order2_binary.msh.gz"])
def test_periodic_links_and_boundary_groups_are_kept(name):
    mesh = mesh_in(SAMPLES / name)
    points, masters = mesh.points[np.concatenate([link.pairs for link in mesh.periodic]).T]
    np.testing.assert_allclose(points - masters, [[2, 0, 0]] * len(points), atol=1e-9)
    (floor,) = (group for group in mesh.physical_groups if group.name == "floor")
    assert (floor.dimension, set(mesh.cell_data["gmsh:physical"][floor.cells])) == (2, {3})


def test_label_files_and_weights_keep_the_files_order(tmp_path):
    result = gk.partition(CASES / "mixed.su2", 2)
    for name in ("m.epart.2", "m.part.2"):
        gk.write(result, tmp_path / name)
        assert (tmp_path / name).read_text().split() in (list("0011"), list("1100"))
    gk.write(gk.read(CASES / "mixed.su2"), tmp_path / "m.mesh")
    assert [len(line.split()) for line in (tmp_path / "m.mesh").read_text().splitlines()] == [1, 4, 3, 3, 4]
    assert gk.read(CASES / "polyhedra.vtu", node_weight="w").node_weights.ravel().tolist() == [10, 20]


@pytest.mark.parametrize("suffix", ["vtu", "vtk"])
def test_polyhedra_are_saved_in_order(tmp_path, suffix):
    gk.write(gk.partition(CASES / "polyhedra.vtu", 2), tmp_path / f"p.{suffix}")
    graph = gk.read(tmp_path / f"p.{suffix}", node_weight="w")
    assert (counts(graph), graph.node_weights.ravel().tolist()) == ((2, 1), [10, 20])


def test_a_repeated_cell_is_one_node_and_both_copies_get_its_part():
    mesh = meshio.Mesh(STRIP, [("quad", QUADS[:3]), ("quad", QUADS[[1, 3], ::-1])])
    graph = gk.read(mesh)
    assert (edges_of(graph), graph.origin.notes["repeated_cells_merged"]) == (PATH, 1)
    gk.write(result := gk.partition(graph, 2), mesh)
    assert mesh.cell_data["part"][1].tolist() == result.labels[[1, 3]].tolist()


def test_pieces_are_joined_where_they_meet(tmp_path):
    for k in (0, 1):
        meshio.write(tmp_path / f"{k}.vtu", meshio.Mesh(STRIP[4 * k : 4 * k + 6], [("quad", QUADS[:2])]))
    pieces = '<PUnstructuredGrid><Piece Source="0.vtu"/><Piece Source="1.vtu"/></PUnstructuredGrid>'
    path = saved(tmp_path / "all.pvtu", f'<VTKFile type="PUnstructuredGrid">{pieces}</VTKFile>')
    assert edges_of(gk.read(path)) == PATH


WRITTEN = [
    *[("vtu", {"compression": each}) for each in ("zlib", "lzma", None)],
    *[(suffix, {"binary": each}) for suffix in ("vtk", "ply", "stl") for each in (True, False)],
    *[(suffix, {}) for suffix in ("mesh", "meshb", "exo", "med", "obj", "off", "nas", "inp", "dat")],
]


@pytest.mark.parametrize(("suffix", "options"), WRITTEN)
def test_meshios_files_give_qhulls_neighbours(tmp_path, suffix, options):
    hull = Delaunay(np.random.default_rng(0).random((20, 2)).round(3))
    mesh = meshio.Mesh(np.pad(hull.points, [(0, 0), (0, 1)]), [("triangle", hull.simplices)])
    meshio.write(tmp_path / f"m.{suffix}", mesh, **options)
    expected = {(cell, other): 1 for cell, others in enumerate(hull.neighbors) for other in others if other >= 0}
    assert edges_of(gk.read(tmp_path / f"m.{suffix}")) == expected


def test_legacy_vtk_grids_and_polygons(tmp_path):
    head = "# vtk DataFile Version 3.0\n\nASCII\nDATASET "
    grid = "STRUCTURED_POINTS\nDIMENSIONS 3 2 3\nCELL_DATA 4\nSCALARS w int\nLOOKUP_TABLE default\n1 2 3 4\n"
    graph = gk.read(saved(tmp_path / "g.vtk", head + grid), node_weight="w")
    assert (counts(graph), graph.node_weights.ravel().tolist()) == ((4, 4), [1, 2, 3, 4])
    polygons = f"POLYDATA\nPOINTS 5 float\n{'0 0 0 ' * 5}\nPOLYGONS 2 9\n4 0 1 2 3\n3 2 1 4\n"
    assert counts(gk.read(saved(tmp_path / "p.vtk", head + polygons))) == (2, 1)


NODES = "".join(f"{k + 1}, {x}, {y}\n" for k, (x, y, _) in enumerate(STRIP))
DECK = """*Heading
*PART, NAME=Strip
*Node, input=sub/nodes.inp, nset=All
** A comment
*INCLUDE, INPUT="sub/cells.inp"
*Elset, elset=Odd, generate
1, 3, 2
*End Part
*Part, name=Unused
*End Part
*Assembly
*Instance, name=A, part=strip
*End Instance
*Instance, name=B, part=Strip
0., 5., 0.
0., 0., 0., 0., 0., 1., 90.
*End Instance
*Element, type=SPRINGA
1, A.1, B.1
*End Assembly
"""


@pytest.mark.parametrize("kind", ["CPE4RH", "DC2D4", "COH2D4", "S4R5", "U7"])
def test_abaqus_instances_includes_and_types(tmp_path, kind):
    saved(tmp_path / "sub/nodes.inp", NODES)
    cells = "1, 1, 3,\n4, 2\n2, 3, 5, 6, 4\n3, 5, 7, 8, 6\n4, 7, 9, 10, 8\n"
    saved(tmp_path / "sub/cells.inp", f"*Element,\n type={kind}\n{cells}")
    mesh = mesh_in(path := saved(tmp_path / "job.inp", DECK))
    assert counts(gk.read(path)) == (8, 6)
    assert (mesh.cell_sets["B.Odd"].tolist(), mesh.notes) == ([4, 6], {"unused_parts_set_apart": 1})
    np.testing.assert_allclose(mesh.points[mesh.point_sets["B.All"][0]], [-5, 0, 0], atol=1e-12)


def test_nastran_fields_of_every_width(tmp_path):
    saved(tmp_path / "grids.blk", "".join(f"grid,{k},,{k}.,1.5-3,0.\n" for k in range(2, 12)))
    deck = """$ A title
SOL 101
CEND
BEGIN BULK
INCLUDE 'grids.blk'
GRID*                  1                           1.D+0           2.5+1*A
*A                   -3.
CQUAD4\t1\t7\t1\t3\t4\t2
CTRIA3,2,7,3,5,4
CQUAD8         3       8       5       7       6       4      11        +
+
RBE2,9,1,123,2
ENDDATA
"""
    path = saved(tmp_path / "job.dat", deck)
    assert edges_of(gk.read(path)) == both_ways({(0, 1): 1, (1, 2): 1})
    assert mesh_in(path).points[-2:].tolist() == [[11, 0.0015, 0], [1, 25, -3]]


def cgns_node(parent, name, label, data=None):
    node = parent.create_group(name)
    node.attrs["label"] = np.bytes_(label)
    if data is not None:
        node[" data"] = np.frombuffer(data.encode(), np.int8) if isinstance(data, str) else data
    return node


def test_structured_cgns_zones_are_joined_by_their_links(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "m.cgns", "w") as file:
        base = cgns_node(file, "Base", "CGNSBase_t", [2, 2])
        for name, sizes in {"A": [3, 2], "B": [2, 3]}.items():
            zone = cgns_node(base, name, "Zone_t", [sizes, np.subtract(sizes, 1), [0, 0]])
            cgns_node(zone, "ZoneType", "ZoneType_t", "Structured")
            grid = cgns_node(zone, "GridCoordinates", "GridCoordinates_t")
            for axis in "XY":
                cgns_node(grid, f"Coordinate{axis}", "DataArray_t", np.zeros(sizes[::-1]))
        link = cgns_node(cgns_node(base["A"], "Links", "ZoneGridConnectivity_t"), "AB", "GridConnectivity1to1_t", "B")
        cgns_node(link, "PointRange", "IndexRange_t", [[3, 1], [3, 2]])
        cgns_node(link, "PointRangeDonor", "IndexRange_t", [[2, 1], [1, 1]])
        cgns_node(link, "Transform", "DataArray_t", [2, -1])
    assert edges_of(gk.read(tmp_path / "m.cgns")) == PATH


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(gk.StoreError, match=r"graphkit-analytics\[meshes\]"):
        gk.read(SAMPLES / "linear.med")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("mixed.su2", "NELEM= 4", "NELEM= 3", "states 3 elements, but holds 4"),
        ("mixed.su2", "NPOIN= 8", "NPOIN= 9", "states 9 points, but holds 8"),
        ("two_pieces.vtu", 'Cells="2"', 'Cells="3"', "states 3 cells, but holds 2"),
        ("two_pieces.vtu", ">9 9<", ">9 41<", "type 41"),
        ("two_groups_v2.msh", "$Elements\n6", "$Elements\n5", "states 5 elements, but holds 6"),
        ("save_all_v4.msh", "$EndElements", "", "cut short"),
        ("two_parts.inp", "2, 3, 5, 6, 4", "2, 3, 5, 6, 44", "node 44,"),
        ("two_parts.inp", "2, 3, 5, 6, 4", "2, 3, 5", "CPS4 has 2 nodes"),
        ("two_parts.inp", "*Heading", "*Include, input=two_parts.inp", "includes itself"),
        ("two_parts.inp", "*Heading", "*Include, input=gone.inp", "'gone.inp', which is missing"),
        ("reference_point.inp", "*Heading", "*ELGEN", "ELGEN"),
        ("unmarked.bdf", "CHEXA          4", "CIHEX1         4", "CIHEX1"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(tmp_path, name, old, new, cause):
    with pytest.raises(gk.InvalidInput, match=cause):
        gk.read(saved(tmp_path / name, (CASES / name).read_text().replace(old, new)))


FUZZED = [*SAMPLES.glob("*.gz"), *CASES.glob("*.vtu"), *CASES.glob("*.inp")]


@pytest.mark.parametrize("path", sorted(FUZZED), ids=lambda path: path.name)
def test_damage_gives_a_graph_or_graphkits_error(read, path):
    assert_survives_damage(lambda damaged: read(damaged, path.name.removesuffix(".gz")), content(path), 40)


@pytest.mark.parametrize("name", ["mixed.su2", "reference_point.inp", "unmarked.bdf"])
@pytest.mark.parametrize("end", [b"\r", b"\r\n"])
def test_decks_with_any_line_end(tmp_path, name, end):
    (tmp_path / name).write_bytes((CASES / name).read_bytes().replace(b"\n", end))
    assert edges_of(gk.read(tmp_path / name)) == PATH


@pytest.mark.parametrize(
    ("name", "nodes", "node", "elements", "element"),
    [
        ("a.inp", "*Node\n", "{},{},{},{}\n", "*Element, type=CPS4\n", "{},{},{},{},{}\n"),
        ("a.bdf", "", "GRID,{},,{},{},{}\n", "", "CQUAD4,{},1,{},{},{},{}\n"),
    ],
)
def test_a_deck_that_stops_among_its_elements_is_refused(tmp_path, name, nodes, node, elements, element):
    head = nodes + "".join(node.format(number, *point) for number, point in enumerate(STRIP, 1)) + elements
    lines = [element.format(number, *quad + 1) for number, quad in enumerate(QUADS, 1)]
    whole, half = head + "".join(lines), head + "".join(lines[:2])
    assert counts(gk.read(saved(tmp_path / name, whole.rstrip()))) == (4, 3)
    assert counts(gk.read(saved(tmp_path / name, half))) == (2, 1)
    with pytest.raises(gk.InvalidInput, match=r"no element uses 4 of its points\. Is the file cut short"):
        gk.read(saved(tmp_path / name, half.rstrip()))


def test_nastran_from_gmsh_needs_its_end(tmp_path):
    text = "$ Created by Gmsh\nGRID,1,,0.,0.,0.\nGRID,2,,1.,0.,0.\nGRID,3,,0.,1.,0.\nCTRIA3,1,1,1,2,3\n"
    assert counts(gk.read(saved(tmp_path / "a.bdf", text + "ENDDATA\n"))) == (1, 0)
    with pytest.raises(gk.InvalidInput, match="no ENDDATA"):
        gk.read(saved(tmp_path / "a.bdf", text))
