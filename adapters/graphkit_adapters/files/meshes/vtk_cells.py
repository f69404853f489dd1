"""Cells as both of VTK's formats hold them: a list of types, and a list of each cell's points."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import check_count, counted_rows
from graphkit_adapters.meshes.cells import CellBlock, Cells, Placed, polyhedra
from graphkit_adapters.meshes.ragged import Integers, Ragged
from graphkit_adapters.meshes.shapes import VTK_POLYHEDRON, VTK_TYPES, VTK_WEDGE, vtk_type_of

_MIRRORED_WEDGE = [0, 2, 1, 3, 5, 4]  # VTK's linear wedge turns the other way from that of other formats.


class Polyhedra(NamedTuple):
    faces: Ragged
    face_counts: Integers

    @classmethod
    def of_streams(cls, streams: Ragged) -> "Polyhedra":
        """A cell's stream is its number of faces, and then each face's size and points."""
        return cls(counted_rows(streams.without_first(1).values), streams.column(0))


def vtk_blocks(types: Integers, rows: Ragged, solids: Polyhedra | None = None) -> Iterator[Placed]:
    check_count("cells", len(types), len(rows))
    for positions, points in rows.by_width(types):
        if (kind := int(types[positions[0]])) not in VTK_TYPES:
            raise InvalidInput(f"it has cells of VTK's type {kind}, whose faces graphkit does not know.")
        shape, width = VTK_TYPES[kind]
        if width is not None and points.shape[1] < width:  # Gmsh lists further points where VTK has no such type.
            check_count(f"points for cell {positions[0]}, by its type", width, points.shape[1])
        if kind == VTK_WEDGE:
            points = points[:, [*_MIRRORED_WEDGE, *range(6, points.shape[1])]]
        if kind != VTK_POLYHEDRON:
            yield CellBlock(shape, points, vtk_type=kind), positions
    if len(positions := np.flatnonzero(types == VTK_POLYHEDRON)):
        if solids is None or len(solids.face_counts) != len(positions):
            raise InvalidInput("it does not list the faces of all its polyhedra.")
        yield from ((block, positions[own]) for block, own in polyhedra(*solids))


def vtk_lists(cells: Cells) -> tuple[Integers, Ragged, Ragged]:
    """Return the types, the points and the face streams, by position. Only a polyhedron's stream is not empty."""
    types, tables, streams, stream_widths = [], [], [np.empty(0, np.int64)], []
    for block in cells.blocks:
        count, width = block.points.shape
        kind = vtk_type_of(block.shape, width) if block.vtk_type is None else block.vtk_type
        types.append(np.full(count, kind, np.uint8))
        tables.append(block.points[:, _MIRRORED_WEDGE] if kind == VTK_WEDGE else block.points[:, : VTK_TYPES[kind][1]])
        if (faces := block.listed_faces) is None:
            stream_widths.append(np.zeros(count, np.int64))
            continue
        sized = with_sizes(faces.points)
        face_counts = np.bincount(faces.rows, minlength=count)
        offsets = sized.offsets[np.append(0, np.cumsum(face_counts))]
        streams.append(np.insert(sized.values, offsets[:-1], face_counts))
        stream_widths.append(np.diff(offsets) + 1)
    rows, stream = Ragged.stacked(tables), Ragged.of(np.concatenate(streams), np.concatenate(stream_widths))
    if cells.order is None:
        return np.concatenate(types), rows, stream
    order = np.argsort(cells.order)
    return np.concatenate(types)[order], rows.take(order), stream.take(order)


def with_sizes(rows: Ragged) -> Ragged:
    return Ragged.of(np.insert(rows.values, rows.offsets[:-1], rows.widths), rows.widths + 1)
