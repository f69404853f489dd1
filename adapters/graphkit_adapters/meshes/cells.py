"""A mesh's cells, and their faces."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model.errors import InvalidInput
from graphkit_adapters.meshes.ragged import Integers, Ragged
from graphkit_adapters.meshes.shapes import ANY_ORDER_SHAPES, SHAPES, VTK_BEZIER, VTK_LAGRANGE

if TYPE_CHECKING:
    import meshio

Points = Integers


class ListedFaces(NamedTuple):
    """The faces of a block of polyhedra, cell by cell."""

    rows: Integers
    """The row of each face's cell."""
    points: Ragged


class CellBlock(NamedTuple):
    """Cells of one shape."""

    shape: str
    points: Points
    """A row for each cell. A row may name a point twice."""
    listed_faces: ListedFaces | None = None
    vtk_type: int | None = None
    """The type to save them as, where the shape and the number of points do not tell."""

    @property
    def dimension(self) -> int:
        return SHAPES[self.shape].dimension

    def faces(self) -> Iterator[tuple[Integers, list[Points]]]:
        """Return groups of faces: the rows of their cells, and a column for each corner."""
        if self.listed_faces is not None:
            for faces, corners in self.listed_faces.points.by_width():
                yield self.listed_faces.rows[faces], list(corners.T)
            return
        count, width = self.points.shape
        columns = np.ascontiguousarray(self.points.T)
        for face in SHAPES[self.shape].faces or [(corner, (corner + 1) % width) for corner in range(width)]:
            yield np.arange(count), [columns[corner] for corner in face]

    def where(self, keep: NDArray[np.bool_]) -> "CellBlock":
        if keep.all():
            return self
        if (faces := self.listed_faces) is not None:
            kept = np.flatnonzero(keep[faces.rows])
            faces = ListedFaces((np.cumsum(keep) - 1)[faces.rows[kept]], faces.points.take(kept))
        return self._replace(points=self.points[keep], listed_faces=faces)

    def renumbered(self, numbers: Integers) -> "CellBlock":
        if (faces := self.listed_faces) is not None:
            faces = faces._replace(points=Ragged(numbers[faces.points.values], faces.points.offsets))
        return self._replace(points=numbers[self.points], listed_faces=faces)


Placed = tuple[CellBlock, Integers]
"""A block, and the positions of its cells."""


@dataclass(frozen=True)
class Cells:
    """All cells of a mesh. A cell's position is its place in the file, among cells of any dimension.

    The dual graph's nodes are the cells of the highest dimension, by position, without repeats.
    """

    blocks: list[CellBlock]
    point_count: int
    has_shapes: bool = True
    order: Integers | None = None
    """The positions of the blocks' rows, where the file does not list them block by block."""

    @staticmethod
    def of(mesh: "meshio.Mesh") -> "Cells":
        placed, first, count = list[Placed](), 0, len(mesh.points)
        for given in filter(len, mesh.cells):
            placed += [(block, first + rows) for block, rows in _meshio_blocks(given.type, given.data)]
            first += len(given)
        used = [block.points for block, _ in placed]
        if used and min(points.min() for points in used) == 1 and max(points.max() for points in used) == count:
            placed = [(block.renumbered(np.arange(-1, count)), own) for block, own in placed]  # numbered from 1
        cells = placed_cells(placed, count)
        cells.check()
        return cells

    def check(self) -> None:
        if not any(block.points.size for block in self.blocks):
            raise InvalidInput("The mesh has no cells.")
        for block in self.blocks:
            points, corners = block.points, SHAPES[block.shape].corner_count
            if block.dimension and points.shape[1] < max(corners, block.dimension + 1):
                raise InvalidInput(f"A {block.shape} cell cannot have only {points.shape[1]} points.")
            if points.size and not 0 <= points.min() <= points.max() < self.point_count:
                row, corner = np.argwhere((points < 0) | (points >= self.point_count))[0]
                raise InvalidInput(
                    f"{block.shape} cell {row} names point {points[row, corner]}, "
                    f"but the mesh has {self.point_count:,} points."
                )

    @property
    def listed_count(self) -> int:
        return sum(len(block.points) for block in self.blocks)

    @property
    def boundary_count(self) -> int:
        return sum(len(block.points) for block in self.blocks if block.dimension != self.dimension)

    @property
    def count(self) -> int:
        return len(self.node_positions)

    @cached_property
    def dimension(self) -> int:
        return max(block.dimension for block in self.blocks if len(block.points))

    def placed(self) -> Iterator[Placed]:
        """Return each block with the positions of its cells."""
        order, first = np.arange(self.listed_count) if self.order is None else self.order, 0
        for block in self.blocks:
            yield block, order[first : (first := first + len(block.points))]

    @cached_property
    def originals(self) -> Integers:
        """Return, for each position, that of the first cell with the same points; -1 for a lower dimension."""
        placed = [each for each in self.placed() if each[0].dimension == self.dimension]
        positions, originals = np.concatenate([own for _, own in placed]), np.full(self.listed_count, -1)
        originals[positions] = positions
        if not self.has_shapes:
            return originals
        # A sum of random words is the same for any order of the points. A second sum confirms each match.
        words = np.random.default_rng(0).integers(2**64, size=(2, self.point_count), dtype=np.uint64)
        sums = (np.concatenate([np.einsum("ij->i", row[block.points]) for block, _ in placed]) for row in words)
        if np.diff(np.sort(first := next(sums))).all():
            return originals
        order = np.lexsort((positions, second := next(sums), first))
        is_new = np.append(True, (np.diff(first[order]) != 0) | (np.diff(second[order]) != 0))
        originals[positions[order]] = positions[order][is_new][np.cumsum(is_new) - 1]
        return originals

    @cached_property
    def node_positions(self) -> Integers:
        return np.flatnonzero(self.originals == np.arange(len(self.originals)))

    def nodes(self) -> Integers:
        """Return the node at each position; -1 for a cell of a lower dimension."""
        nodes = np.full(len(self.originals) + 1, -1)
        nodes[self.node_positions] = np.arange(self.count)
        return nodes[self.originals]

    @cached_property
    def node_blocks(self) -> list[CellBlock]:
        """Return the blocks of the nodes; the other cells are boundaries, markers and repeats."""
        blocks = (block.where(self.originals[positions] == positions) for block, positions in self.placed())
        return [block for block in blocks if len(block.points)]

    @property
    def main(self) -> list[CellBlock]:
        """Return the nodes' shapes and points in their order, with a block for each run of like cells."""
        blocks, runs = self.node_blocks, list[tuple[int, CellBlock]]()
        for block, end in zip(blocks, np.cumsum([len(block.points) for block in blocks]), strict=True):
            nodes = self.nodes_of(np.arange(end - len(block.points), end))
            starts = np.flatnonzero(np.diff(nodes, prepend=-2) != 1)
            runs += zip(
                nodes[starts], (CellBlock(block.shape, run) for run in np.split(block.points, starts[1:])), strict=True
            )
        return [block for _, block in sorted(runs, key=lambda run: run[0])]

    def nodes_of(self, rows: Integers) -> Integers:
        """Return the nodes of rows that are counted through the `node_blocks`."""
        if self.order is None:
            return rows
        nodes: Integers = self.nodes()[self.order[self.originals[self.order] == self.order]]
        return nodes[rows]

    def rows(self) -> Ragged:
        """Return each node's points."""
        rows = Ragged.stacked([block.points for block in self.node_blocks])
        return rows if self.order is None else rows.take(np.argsort(self.nodes_of(np.arange(self.count))))

    def incidence(self, blocks: list[CellBlock] | None = None) -> "csr_array[np.int32]":
        """Return a row for each node, or for each cell of `blocks`, with a 1 for each of its points."""
        rows = self.rows() if blocks is None else Ragged.stacked([block.points for block in blocks])
        arrays: Any = np.ones(len(rows.values), np.int32), rows.values, rows.offsets
        matrix = csr_array(arrays, shape=(len(rows), self.point_count))
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return matrix


def placed_cells(placed: Sequence[Placed], point_count: int) -> Cells:
    placed = sorted((each for each in placed if len(each[1])), key=lambda each: each[1][0])
    order = np.concatenate([np.empty(0, np.int64), *(positions for _, positions in placed)])
    is_plain = np.array_equal(order, np.arange(len(order)))
    return Cells([block for block, _ in placed], point_count, order=None if is_plain else order)


def polyhedra(faces: Ragged, face_counts: Integers) -> list[Placed]:
    """Return a block for each number of points, with the indices of its cells. The faces come cell by cell."""
    if face_counts.min(initial=1) < 1 or face_counts.sum() != len(faces) or faces.widths.min(initial=1) < 1:
        raise InvalidInput("a polyhedron has no faces, or not as many as it states.")
    if not 0 <= faces.values.min(initial=0) <= faces.values.max(initial=0) < 2**31:
        raise InvalidInput("a polyhedron names a point that the mesh does not have.")
    faces_of = Ragged.of(np.arange(len(faces)), face_counts)
    matrix = csr_array((np.ones(len(faces.values), bool), faces.values, faces.offsets[faces_of.offsets]), copy=True)
    matrix.sum_duplicates()
    placed = []
    for cells, points in Ragged(matrix.indices, matrix.indptr).by_width():
        own = ListedFaces(np.repeat(np.arange(len(cells)), face_counts[cells]), faces.take(faces_of.take(cells).values))
        placed.append((CellBlock("polyhedron", points, own), cells))
    return placed


def _meshio_blocks(kind: str, data: Any) -> list[Placed]:
    shape = re.sub(r"^vtk_(lagrange|bezier)_|\d+$|(?<=tetra)hedron|(?<=quad)rilateral", "", kind.lower())
    shape = shape.replace("curve", "line")
    if shape not in SHAPES:
        raise InvalidInput(f"The mesh has cells of type {kind!r}, whose faces graphkit does not know.")
    if shape == "polyhedron":
        faces = [face for cell in data for face in cell]
        points = Ragged.of(np.concatenate(faces).astype(np.int64), np.array([len(face) for face in faces]))
        return polyhedra(points, np.array([len(cell) for cell in data]))
    rows, corners = np.array(data), SHAPES[shape].corner_count
    if rows.ndim != 2 or rows.shape[1] < corners or rows.dtype.kind not in "iu":
        raise InvalidInput(f"Each {kind} cell must be a row of at least {corners} point numbers.")
    family = VTK_LAGRANGE if "LAGRANGE" in kind else VTK_BEZIER if "BEZIER" in kind else None
    vtk_type = family and family + ANY_ORDER_SHAPES.index(shape)
    return [(CellBlock(shape, rows.astype(np.int64, copy=False), vtk_type=vtk_type), np.arange(len(rows)))]
