"""Periodic boxes, against the graphs of a torus."""

from itertools import product

import meshio
import numpy as np
import pytest

import graphkit as gk
from graphkit_adapters.files.openfoam.boundary import periodic_links
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh, Geometry
from graphkit_adapters.meshes.periodic import masters_of
from tests.adapters.files.meshes.test_formats import SAMPLES

HEXAHEDRON = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]


def box(shape, axes, lists_rims=True):
    """Without `lists_rims`, a surface links only its inner points, and curves link each other point once."""
    numbers = np.arange(np.prod(np.add(shape, 1))).reshape(np.add(shape, 1))
    cells = [[numbers[tuple(np.add(cell, corner))] for corner in HEXAHEDRON] for cell in np.ndindex(shape)]
    links, seen = [], []
    for axis in axes:
        pairs = np.column_stack([numbers.take(-1, axis).ravel(), numbers.take(0, axis).ravel()])
        if lists_rims:
            links.append([2, (axis, axis), None, pairs])
            continue
        is_inner = np.isin(pairs[:, 0], numbers.take(-1, axis)[1:-1, 1:-1])
        links += [[2, (0, 0), None, pairs[is_inner]], [1, (0, 0), None, pairs[~is_inner & ~np.isin(pairs[:, 0], seen)]]]
        seen += pairs[:, 0].tolist()
    return meshio.Mesh(np.array(list(np.ndindex(numbers.shape)), float), [("hexahedron", cells)], gmsh_periodic=links)


def torus(shape, axes, steps):
    counts = np.zeros((np.prod(shape),) * 2)
    for cell, step in product(np.ndindex(shape), steps):
        other = [
            (x + d) % size if k in axes else x + d for k, (x, d, size) in enumerate(zip(cell, step, shape, strict=True))
        ]
        if all(0 <= x < size for x, size in zip(other, shape, strict=True)):
            counts[np.ravel_multi_index(cell, shape), np.ravel_multi_index(other, shape)] += 1
    np.fill_diagonal(counts, 0)
    return counts


AROUND = list(product((-1, 0, 1), repeat=3))
ACROSS_FACES = [step for step in AROUND if np.abs(step).sum() == 1]


@pytest.mark.parametrize("shape", [(4, 3, 5), (2, 2, 2), (3, 2, 1), (1, 1, 4)])
@pytest.mark.parametrize("axes", [(0,), (1, 2), (0, 1, 2)])
def test_a_box_becomes_a_torus(shape, axes):
    graph = gk.read(mesh := box(shape, axes))
    np.testing.assert_equal(graph.adjacency.toarray(), torus(shape, axes, ACROSS_FACES))
    pairs = sum(np.prod(shape) // shape[axis] for axis in axes)
    assert graph.origin.notes["periodic_face_pairs_joined"] == pairs
    np.testing.assert_equal(gk.read(mesh, common_points=1).adjacency.toarray(), torus(shape, axes, AROUND) > 0)
    graph = gk.read(mesh, periodic=False)
    np.testing.assert_equal(graph.adjacency.toarray(), torus(shape, (), ACROSS_FACES))
    assert graph.origin.notes["coupled_face_pairs_not_joined"] == pairs


def test_links_chain_at_edges_and_corners():
    mesh = box(shape := (4, 3, 5), axes := (0, 1, 2), lists_rims=False)
    np.testing.assert_equal(gk.read(mesh).adjacency.toarray(), torus(shape, axes, ACROSS_FACES))
    gaps = np.abs(mesh.points[:, None] - mesh.points)
    is_near = (np.minimum(gaps, shape - gaps) <= 1).all(axis=2) & gaps.any(axis=2)
    np.testing.assert_equal(gk.read(mesh, mesh_graph="nodal").adjacency.toarray(), is_near)


@pytest.mark.parametrize("name", ["periodic_v41.msh.gz", "periodic_v22.msh.gz"])
def test_gmshs_triply_periodic_cube_has_no_boundary(name):
    graph = gk.read(SAMPLES / "periodic" / name)
    assert set(graph.adjacency.sum(axis=1)) == {4}
    mesh = graph.origin.evidence.mesh
    centres, arcs = mesh.points[mesh.cells.main[0].points[:, :4]].mean(axis=1), graph.adjacency.tocoo()
    gaps = np.abs(centres[arcs.row] - centres[arcs.col])
    assert np.minimum(gaps, 1 - gaps).max() < 0.3


@pytest.mark.parametrize(("name", "order"), [("v22", 1), ("v40", 1), ("v41", 1), ("v41_order2_partitioned", 2)])
def test_transfinite_surfaces_have_only_an_affine_map(name, order):
    graph = gk.read(SAMPLES / f"periodic/transfinite_{name}.msh.gz")
    mesh = graph.origin.evidence.mesh
    centres = mesh.points[mesh.cells.rows().values].reshape(graph.node_count, -1, 3).mean(axis=1)
    rows = np.lexsort(np.floor(centres * (shape := (3, 4, 1))).T[::-1])
    np.testing.assert_equal(graph.adjacency.toarray()[rows][:, rows], torus(shape, (0, 1, 2), ACROSS_FACES))
    masters = masters_of(mesh)
    assert len(set(masters)) == 12 * order**3
    np.testing.assert_allclose(gaps := mesh.points - mesh.points[masters], gaps.round(), atol=1e-9)


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("angle", [0, 0.5, np.pi / 2, 2.5])
def test_fluents_faces_may_start_at_any_corner(shift, angle):
    square = np.array([[1, 0, 0], [2, 0, 0], [2, 0, 1], [1, 0, 1]])
    turn = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    points, corners = np.vstack([square, square @ turn + [0, 3, 0]]), np.append(range(4), np.roll([7, 6, 5, 4], shift))
    geometry = Geometry(points, np.array([4, 4]), corners)
    mesh = FaceMesh(3, 2, np.array([0, 1]), np.array([-1, -1]), [], np.array([[0, 1]]), geometry, {}, False)
    assert periodic_links(mesh, geometry)[0].pairs.tolist() == [[k, k + 4] for k in range(4)]
