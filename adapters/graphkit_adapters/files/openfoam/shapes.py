"""The cells of a face mesh by their corners, as pictures and VTK need them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphkit.adapter import Surface
from graphkit.model.errors import StoreError
from graphkit_adapters.files.openfoam.boundary import periodic_links
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh, Geometry
from graphkit_adapters.meshes.cells import CellBlock, Placed, placed_cells, polyhedra
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.ragged import Integers, Ragged, groups

# Each solid's triangles and quadrilaterals, the corners of its base, and its corners above the base.
_SOLIDS = {"tetra": (4, 0, 3, 1), "pyramid": (4, 1, 4, 1), "wedge": (2, 3, 3, 3), "hexahedron": (0, 6, 4, 4)}
_POLYGONS = {3: "triangle", 4: "quad"}


class _Sides(NamedTuple):
    """Each cell's faces, cell after cell, with their normals pointing outward."""

    cells: Integers
    faces: Ragged


def surface(mesh: FaceMesh, geometry: Geometry) -> Surface:
    if mesh.dimension == 2:
        return Surface(
            geometry.points, _polygons(_sides(mesh, geometry))[0].astype(np.int64), np.arange(mesh.cell_count)
        )
    faces = np.flatnonzero(mesh.is_outline & (mesh.neighbours < 0))
    sizes = geometry.sizes[faces, None]
    starts = np.cumsum(geometry.sizes)[faces, None] - sizes
    polygons = geometry.corners[starts + np.minimum(np.arange(sizes.max(initial=1)), sizes - 1)]
    return Surface(geometry.points, polygons.astype(np.int64), mesh.owners[faces].astype(np.int64))


def as_mesh(mesh: FaceMesh, geometry: Geometry) -> Mesh:
    sides = _sides(mesh, geometry)
    if mesh.dimension == 3:
        placed = _solids(sides)
    else:
        polygons, sizes = _polygons(sides)
        by_size = groups(sizes).items()
        placed = [(CellBlock(_POLYGONS.get(size, "polygon"), polygons[own, :size]), own) for size, own in by_size]
    cells = placed_cells(placed, len(geometry.points))
    if cells.count != mesh.cell_count:
        raise StoreError("Two cells have the same corners, so only their faces tell them apart.")
    return Mesh(geometry.points, cells, periodic=periodic_links(mesh, geometry))


def _sides(mesh: FaceMesh, geometry: Geometry) -> _Sides:
    cells = np.where(mesh.is_outline, [mesh.owners, mesh.neighbours], -1)
    order = np.argsort(cells, axis=None, kind="stable")[np.count_nonzero(cells < 0) :]
    is_inward, faces = np.divmod(order, len(mesh.owners))
    if geometry.is_reversed is not None:
        is_inward ^= geometry.is_reversed[faces]
    listed = Ragged.of(geometry.corners, geometry.sizes).take(faces)
    if (np.bincount(cells.ravel()[order], minlength=mesh.cell_count) <= mesh.dimension).any():
        raise StoreError("The faces of a cell do not close, so its shape is unknown.")
    return _Sides(cells.ravel()[order], listed.reversed(is_inward))


def _polygons(sides: _Sides) -> tuple[Integers, Integers]:
    """Return each flat cell's corners, with the last repeated to fill the row, and their number.

    Writers disagree on the direction of a side, so the walk round a cell goes by the ends that meet.
    """
    keys = np.repeat(sides.cells, 2).astype(np.int64) * (int(sides.faces.values.max()) + 1) + sides.faces.values
    one, other = np.argsort(keys).reshape(-1, 2).T
    if (keys[one] != keys[other]).any():
        raise StoreError("The sides of a cell do not close, so its shape is unknown.")
    meeting = np.empty_like(keys)
    meeting[one], meeting[other] = other, one
    sizes = np.bincount(sides.cells)
    ends, columns = 2 * (np.cumsum(sizes) - sizes), []
    for place in range(1, sizes.max() + 1):
        columns.append(sides.faces.values[ends])
        ends = np.where(place < sizes, meeting[ends ^ 1], ends)
    return np.column_stack(columns), sizes


def _solids(sides: _Sides) -> list[Placed]:
    """A cell has a standard shape if it has that shape's faces. Any other is a polyhedron."""
    totals, sizes, placed = np.bincount(sides.cells), sides.faces.widths, list[Placed]()
    triangles, quads = (np.bincount(sides.cells[sizes == size], minlength=len(totals)) for size in (3, 4))
    is_polyhedron = np.ones(len(totals), bool)
    for shape, (triangle_count, quad_count, base, top) in _SOLIDS.items():
        is_shape = (triangles == triangle_count) & (quads == quad_count) & (totals == triangle_count + quad_count)
        faces = np.flatnonzero(is_shape[sides.cells]).reshape(-1, triangle_count + quad_count)
        faces = np.take_along_axis(faces, np.argsort(sizes[faces] != base, axis=1, kind="stable"), axis=1)
        bottom = sides.faces.values[sides.faces.offsets[faces[:, :1]] + np.arange(base)]
        if shape != "wedge":  # In VTK, only a wedge's base faces outward.
            bottom = bottom[:, ::-1]
        rows = np.hstack([bottom, _corners_above(bottom, top, faces[:, 1:], sides.faces)])
        cells = np.flatnonzero(is_shape)[is_found := (rows >= 0).all(axis=1)]
        placed.append((CellBlock(shape, rows[is_found]), cells))
        is_polyhedron[cells] = False
    if len(others := np.flatnonzero(is_polyhedron)):
        listed = sides.faces.take(np.flatnonzero(is_polyhedron[sides.cells]))
        placed += [(block, others[own]) for block, own in polyhedra(listed, totals[others])]
    return placed


def _corners_above(bottom: Integers, count: int, faces: Integers, every_face: Ragged) -> Integers:
    """Return the far end of the edge that leaves each of the base's first `count` corners, or -1."""
    above, sizes = np.full((len(bottom), count), -1), every_face.widths
    for face in faces.T[:, :, None]:
        corners = every_face.values[every_face.offsets[face] + np.arange(5) % sizes[face]]
        is_above = (corners[:, :, None] != bottom[:, None]).all(axis=2)
        for near, far in (*pairwise(range(5)), *pairwise(range(4, -1, -1))):
            is_edge = (bottom[:, :count] == corners[:, near, None]) & is_above[:, far, None]
            np.copyto(above, corners[:, far, None], where=is_edge)
    return above
