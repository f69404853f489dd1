"""A mesh's cells, and their faces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model.errors import InvalidInput

if TYPE_CHECKING:
    import meshio

# Each shape's dimension, and its faces by corner. Higher-order cells list their corners first.
_SHAPES: dict[str, tuple[int, list[tuple[int, ...]]]] = {
    "vertex": (0, []),
    "line": (1, [(0,), (1,)]),
    "curve": (1, [(0,), (1,)]),
    "triangle": (2, [(0, 1), (1, 2), (2, 0)]),
    "quad": (2, [(0, 1), (1, 2), (2, 3), (3, 0)]),
    "pixel": (2, [(0, 1), (1, 3), (3, 2), (2, 0)]),
    "polygon": (2, []),
    "tetra": (3, [(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3)]),
    "pyramid": (3, [(0, 1, 2, 3), (0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)]),
    "wedge": (3, [(0, 1, 2), (3, 4, 5), (0, 1, 4, 3), (1, 2, 5, 4), (2, 0, 3, 5)]),
    "hexahedron": (3, [(0, 1, 2, 3), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)]),
    "polyhedron": (3, []),
}

Points = NDArray[np.integer[Any]]


class CellBlock(NamedTuple):
    """Cells of one shape."""

    shape: str
    points: Points
    """A row for each cell. A row may name a point twice."""
    listed_faces: Any = None
    """For polyhedra: each cell's faces."""

    @property
    def dimension(self) -> int:
        return _SHAPES[self.shape][0]

    def faces(self) -> Iterator[tuple[NDArray[np.int64], list[Points]]]:
        """Return groups of faces: the rows of their cells, and a column for each corner."""
        if self.listed_faces is not None:
            every = [(row, face) for row, faces in enumerate(self.listed_faces) for face in faces]
            for size in {len(face) for _, face in every}:
                rows, faces = zip(*(entry for entry in every if len(entry[1]) == size), strict=True)
                yield np.array(rows), list(np.array(faces).T)
            return
        count, width = self.points.shape
        columns = np.ascontiguousarray(self.points.T)
        for corners in _SHAPES[self.shape][1] or [(corner, (corner + 1) % width) for corner in range(width)]:
            yield np.arange(count), [columns[corner] for corner in corners]


@dataclass(frozen=True)
class Cells:
    blocks: list[CellBlock]
    """All of the mesh's blocks, in its order."""
    point_count: int
    has_shapes: bool = True

    @classmethod
    def of(cls, mesh: "meshio.Mesh") -> "Cells":
        blocks, count = [_block(each.type, each.data) for each in mesh.cells], len(mesh.points)
        used = [block.points for block in blocks if block.points.size]
        if not used:
            raise InvalidInput("The mesh has no cells.")
        if min(points.min() for points in used) == 1 and max(points.max() for points in used) == count:
            blocks = [block._replace(points=block.points - 1) for block in blocks]  # numbered from 1
        for block, given in zip(blocks, mesh.cells, strict=True):
            if block.points.size and not 0 <= block.points.min() <= block.points.max() < count:
                row, corner = np.argwhere((block.points < 0) | (block.points >= count))[0]
                raise InvalidInput(
                    f"{given.type} cell {row} names point {block.points[row, corner]}, "
                    f"but the mesh has {count:,} points."
                )
        return cls(blocks, count)

    @cached_property
    def dimension(self) -> int:
        return max(block.dimension for block in self.blocks if len(block.points))

    @cached_property
    def main(self) -> list[CellBlock]:
        """Return the blocks of the highest dimension; the others are boundaries and markers."""
        return [block for block in self.blocks if block.dimension == self.dimension]

    @property
    def count(self) -> int:
        return sum(len(block.points) for block in self.main)

    def incidence(self, blocks: list[CellBlock] | None = None) -> "csr_array[np.int32]":
        """Return a row for each cell, with a 1 for each of its points."""
        blocks = self.main if blocks is None else blocks
        widths = np.concatenate([np.full(len(block.points), block.points.shape[1]) for block in blocks])
        points = np.concatenate([block.points.ravel() for block in blocks]).astype(np.int64)
        arrays = np.ones(len(points), np.int32), points, np.concatenate([[0], np.cumsum(widths)])
        matrix = csr_array(arrays, shape=(len(widths), self.point_count))
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return matrix


def padded(rows: list[Any]) -> Points:
    """Return rows of any lengths as one array, each filled up with its own first point."""
    width = max(map(len, rows), default=1)
    return np.array([[*row, *[row[0]] * (width - len(row))] for row in rows], np.int64).reshape(-1, width)


def _block(kind: str, data: Any) -> CellBlock:
    shape = re.sub(r"^vtk_(lagrange|bezier)_|\d+$|(?<=tetra)hedron|(?<=quad)rilateral", "", kind.lower())
    if shape not in _SHAPES:
        raise InvalidInput(f"The mesh has cells of type {kind!r}, whose faces graphkit does not know.")
    if shape == "polyhedron":
        return CellBlock(shape, padded([np.unique(np.concatenate(faces)) for faces in data]), data)
    points = np.asarray(data)
    corners = 1 + max((max(face) for face in _SHAPES[shape][1]), default=0)
    if not len(points):
        return CellBlock(shape, np.empty((0, corners), np.int64))
    if points.ndim != 2 or points.shape[1] < corners or points.dtype.kind not in "iu":
        raise InvalidInput(f"Each {kind} cell must be a row of at least {corners} point numbers.")
    return CellBlock(shape, points)
