"""The cells of a face mesh by their corners, as pictures and VTK need them."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphkit.adapter import Surface
from graphkit.model.errors import StoreError
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh, Geometry
from graphkit_adapters.files.openfoam.numbers import Indices, spans

if TYPE_CHECKING:
    import meshio

# Each solid's triangles and quadrilaterals, the corners of its base, and its corners above the base.
_SOLIDS = {"tetra": (4, 0, 3, 1), "pyramid": (4, 1, 4, 1), "wedge": (2, 3, 3, 3), "hexahedron": (0, 6, 4, 4)}
_POLYGONS = {3: "triangle", 4: "quad"}


class _Sides(NamedTuple):
    """Each cell's faces, cell after cell, with their normals pointing outward."""

    cells: Indices
    sizes: Indices
    corners: Indices

    @property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes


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


def as_meshio(mesh: FaceMesh, geometry: Geometry) -> "meshio.Mesh":
    """Each run of cells of one shape is a block, so the cells keep their order."""
    import meshio

    sides = _sides(mesh, geometry)
    if mesh.dimension == 3:
        return meshio.Mesh(geometry.points, _solids(sides) or [("polyhedron", _polyhedra(sides))])
    polygons, sizes = _polygons(sides)
    blocks = [(_POLYGONS.get(sizes[run][0], "polygon"), polygons[run, : sizes[run][0]]) for run in _runs(sizes)]
    return meshio.Mesh(np.pad(geometry.points, ((0, 0), (0, 1))), blocks)


def _runs(values: Indices) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)])]


def _sides(mesh: FaceMesh, geometry: Geometry) -> _Sides:
    cells = np.where(mesh.is_outline, [mesh.owners, mesh.neighbours], -1)
    order = np.argsort(cells, axis=None, kind="stable")[np.count_nonzero(cells < 0) :]
    is_inward, faces = np.divmod(order, len(mesh.owners))
    if geometry.is_reversed is not None:
        is_inward ^= geometry.is_reversed[faces]
    sizes, stops = geometry.sizes[faces], np.cumsum(geometry.sizes)[faces]
    places = spans(stops - sizes, sizes)
    places = np.where(np.repeat(is_inward, sizes), np.repeat(2 * stops - sizes - 1, sizes) - places, places)
    if (np.bincount(cells.ravel()[order], minlength=mesh.cell_count) <= mesh.dimension).any():
        raise StoreError("The faces of a cell do not close, so its shape is unknown.")
    return _Sides(cells.ravel()[order], sizes, geometry.corners[places])


def _polygons(sides: _Sides) -> tuple[Indices, Indices]:
    """Return each flat cell's corners, with the last repeated to fill the row, and their number.

    Writers disagree on the direction of a side, so the walk round a cell goes by the ends that meet.
    """
    keys = np.repeat(sides.cells, 2).astype(np.int64) * (int(sides.corners.max()) + 1) + sides.corners
    one, other = np.argsort(keys).reshape(-1, 2).T
    if (keys[one] != keys[other]).any():
        raise StoreError("The sides of a cell do not close, so its shape is unknown.")
    meeting = np.empty_like(keys)
    meeting[one], meeting[other] = other, one
    sizes = np.bincount(sides.cells)
    ends, columns = 2 * (np.cumsum(sizes) - sizes), []
    for place in range(1, sizes.max() + 1):
        columns.append(sides.corners[ends])
        ends = np.where(place < sizes, meeting[ends ^ 1], ends)
    return np.column_stack(columns), sizes


def _solids(sides: _Sides) -> list[tuple[str, Indices]] | None:
    """Return the blocks if every cell has a standard shape. meshio cannot mix those with polyhedra."""
    totals, starts = np.bincount(sides.cells), sides.starts
    triangles, quads = (np.bincount(sides.cells[sides.sizes == size], minlength=len(totals)) for size in (3, 4))
    shapes, rows = np.full(len(totals), -1), np.zeros((len(totals), 8), np.int64)
    for shape, (triangle_count, quad_count, base, top) in enumerate(_SOLIDS.values()):
        is_shape = (triangles == triangle_count) & (quads == quad_count) & (totals == triangle_count + quad_count)
        faces = np.flatnonzero(is_shape[sides.cells]).reshape(-1, triangle_count + quad_count)
        faces = np.take_along_axis(faces, np.argsort(sides.sizes[faces] != base, axis=1, kind="stable"), axis=1)
        bottom = sides.corners[starts[faces[:, :1]] + np.arange(base)[::-1]]
        above = np.full((len(faces), top), -1)
        # A corner above the base is the far end of an edge that leaves the base.
        for face in faces.T[1:, :, None]:
            corners = sides.corners[starts[face] + np.arange(5) % sides.sizes[face]]
            is_above = (corners[:, :, None] != bottom[:, None]).all(axis=2)
            for near, far in (pair for place in range(4) for pair in ((place, place + 1), (place + 1, place))):
                is_edge = (bottom[:, :top] == corners[:, near, None]) & is_above[:, far, None]
                np.copyto(above, corners[:, far, None], where=is_edge)
        if (above < 0).any():
            return None
        shapes[is_shape], rows[is_shape, : base + top] = shape, np.hstack([bottom, above])
    if (shapes < 0).any():
        return None
    names = [(list(_SOLIDS)[shapes[run.start]], run) for run in _runs(shapes)]
    return [(name, rows[run, : sum(_SOLIDS[name][2:])]) for name, run in names]


def _polyhedra(sides: _Sides) -> list[Any]:
    faces = [sides.corners[start:stop] for start, stop in pairwise([0, *np.cumsum(sides.sizes).tolist()])]
    return [faces[run] for run in _runs(sides.cells)]
