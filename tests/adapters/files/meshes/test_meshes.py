import itertools

import meshio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

import graphkit as gk
from tests.commands import graphkit
from tests.stores import both_ways, edges_of

PUBLISHED = {
    "gridap_demo_tet_v41.msh": (10257, 40144),
    "inc_cylinder_mixed_order2_v22.msh": (7345, 3427),
    "triangular_aerofoil_hex_v41.msh": (63700, 56745),
    "sphere_tet10_v41.msh": (1310, 722),
    "ex28_tri_v41_binary.msh": (642, 1178),
    "compact_tension.inp": (1098, 1046),
    "elbow_tet.mesh": (1823, 8161),
    "rocker-arm.obj": (10044, 20088),
}


def mesh_of(*blocks, points=30, **data):
    return meshio.Mesh(np.zeros((points, 3)), list(blocks), **data)


def quads(first=0):
    corners = (first + np.arange(25).reshape(5, 5))[:4, :4].ravel()
    return np.column_stack([corners, corners + 1, corners + 6, corners + 5])


@pytest.mark.parametrize(("first", "points"), [(0, 25), (1, 25), (1, 26)])
def test_quads_with_points_numbered_from_zero_or_one(first, points):
    result = gk.partition(mesh_of(("quad", quads(first)), points=points), 2)
    assert (np.bincount(result.labels).tolist(), result.edge_cut) == ([8, 8], 4)


@given(st.integers(2, 3), st.integers(6, 60), st.integers(0, 99))
def test_the_dual_graph_is_qhulls_neighbours(dimension, count, seed):
    hull = Delaunay(np.random.default_rng(seed).random((count, dimension)))
    mesh = meshio.Mesh(hull.points, [("triangle" if dimension == 2 else "tetra", hull.simplices)])
    expected = {(cell, other): 1 for cell, others in enumerate(hull.neighbors) for other in others if other >= 0}
    assert edges_of(gk.read(mesh)) == edges_of(gk.read(mesh, common_points=dimension)) == expected
    nodal = {pair: 1 for cell in hull.simplices for pair in itertools.permutations(cell, 2)}
    assert edges_of(gk.read(mesh, mesh_graph="nodal")) == nodal


def test_mixed_higher_order_and_collapsed_cells():
    mesh = mesh_of(
        ("hexahedron", [[0, 1, 2, 3, 4, 5, 6, 7]]),
        ("quad", [[0, 1, 2, 3]]),
        ("pyramid", [[4, 5, 6, 7, 8]]),
        ("tetra10", [[4, 5, 8, 9, 20, 21, 22, 23, 24, 25]]),
        ("wedge", [[1, 2, 10, 5, 6, 11]]),
        ("hexahedron", [[1, 2, 10, 10, 12, 13, 14, 14]]),
    )
    assert edges_of(gk.read(mesh)) == both_ways({(0, 1): 1, (1, 2): 1, (0, 3): 1, (3, 4): 1})


def test_three_cells_in_one_face_polygons_and_polyhedra():
    fins = mesh_of(("triangle", [[0, 1, 2], [1, 0, 3]]), ("polygon", [[4, 0, 1, 5, 6]]))
    assert edges_of(gk.read(fins)) == both_ways({(0, 1): 1, (0, 2): 1, (1, 2): 1})
    solids = [[list(face) for face in itertools.combinations(corners, 3)] for corners in ([0, 1, 2, 3], [1, 2, 3, 4])]
    assert gk.read(mesh_of(("polyhedron4", solids))).edge_count == 1


def test_a_cell_naming_no_point():
    with pytest.raises(gk.InvalidInput, match="triangle cell 1 names point 77"):
        gk.read(mesh_of(("triangle", [[0, 1, 2], [1, 2, 77]])))


def test_weights_come_from_a_field_and_boundary_cells_follow_their_cell():
    cost = [np.zeros(3), np.array([3.0] * 4 + [1] * 12)]
    mesh = mesh_of(("line", [[0, 1], [23, 24], [28, 29]]), ("quad", quads()), cell_data={"cost": cost})
    gk.write(gk.partition(gk.read(mesh, node_weight="cost"), 2), mesh)
    lines, cells = mesh.cell_data["part"]
    assert np.bincount(cells, cost[1]).tolist() == [12, 12]
    assert lines.tolist() == [cells[0], cells[15], -1]


def test_a_result_goes_only_onto_its_own_mesh():
    with pytest.raises(gk.StoreError, match="not those that the result"):
        gk.write(gk.partition(mesh_of(("quad", quads())), 2), mesh_of(("quad", quads()[::-1])))


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_meshes_become_vtu_files_with_their_own_data(data, tmp_path, name):
    path, (points, cells) = data / "meshes" / name, PUBLISHED[name]
    assert gk.read(path, mesh_graph="nodal").node_count == points
    result = gk.partition(path, 16, contiguous=True)
    assert len(result.ids) == cells
    gk.write(result, tmp_path / "parts.vtu")
    before, after = meshio.read(path), meshio.read(tmp_path / "parts.vtu")
    np.testing.assert_equal(after.points[:, :2], before.points[:, :2])
    for field, values in before.cell_data.items():
        np.testing.assert_equal(np.concatenate(after.cell_data[field]), np.concatenate(values))
    assert after.point_data.keys() >= before.point_data.keys()
    assert set(np.concatenate(after.cell_data["part"])) == set(range(16))


def test_a_broken_mesh_is_one_message_and_no_output(tmp_path):
    (tmp_path / "wing.msh").write_text("$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Nodes\n1 ")
    outcome = graphkit("partition", "wing.msh", "--parts", 2, "--output", "parts.vtu", cwd=tmp_path)
    assert (outcome.returncode, outcome.stdout, len(outcome.stderr.splitlines())) == (1, "", 1)
    assert not (tmp_path / "parts.vtu").exists()
