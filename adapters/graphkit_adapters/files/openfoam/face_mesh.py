"""A mesh as finite-volume solvers keep it: a list of faces, each with the cell on either side."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.edges import check_size
from graphkit.model.errors import InvalidInput
from graphkit_adapters.meshes.ragged import Integers


class Patch(NamedTuple):
    """A named range of faces: a patch of OpenFOAM's boundary, or any face zone of Fluent."""

    name: str
    kind: str
    """The solver's own word, such as wall or cyclic."""
    faces: range
    partner: str | None = None
    """The name of the other side of an OpenFOAM cyclic patch, conformal or not."""
    is_intersection: bool = False
    """Whether the faces lie on others, at a non-conformal interface. They join cells, but do not outline them."""


class Geometry(NamedTuple):
    points: NDArray[np.float64]
    sizes: Integers
    """Each face's number of corners."""
    corners: Integers
    """The corners of all faces. Their order makes a face's normal point out of its owner."""
    is_reversed: NDArray[np.bool_] | None = None
    """Marks the faces whose normal points the other way."""


@dataclass(frozen=True)
class FaceMesh:
    dimension: int
    cell_count: int
    owners: Integers
    """Each face's cell, or -1 for a face that is not in use."""
    neighbours: Integers
    """The cell on each face's other side, or -1."""
    patches: list[Patch]
    coupled_faces: Integers
    """A row for each pair of boundary faces that the solver treats as one, such as those of cyclic patches."""
    geometry: Geometry | None
    notes: Mapping[str, int] = field(default_factory=dict)
    has_aligned_corners: bool = True
    """Whether coupled faces start at corners that are each other's images."""

    @property
    def periodic_faces(self) -> Integers:
        """Return the coupled pairs that are in use on the boundary."""
        is_open = (self.owners[self.coupled_faces] >= 0) & (self.neighbours[self.coupled_faces] < 0)
        return self.coupled_faces[is_open.all(axis=1)]

    @cached_property
    def face_counts(self) -> Integers:
        counts = (np.bincount(cells + 1, minlength=self.cell_count + 1)[1:] for cells in (self.owners, self.neighbours))
        return np.add(*counts)

    @cached_property
    def is_outline(self) -> NDArray[np.bool_]:
        """Mark the faces that give cells their shapes."""
        is_outline = self.owners >= 0
        for patch in self.patches:
            if patch.is_intersection:
                is_outline[patch.faces.start : patch.faces.stop] = False
        return is_outline

    def check(self) -> None:
        """Raise unless the faces can enclose the cells."""
        check_size(self.cell_count, 0)
        if not 0 < self.cell_count <= len(self.owners):
            raise InvalidInput(f"{len(self.owners):,} faces cannot enclose {self.cell_count:,} cells.")
        if open_count := np.count_nonzero(self.face_counts <= self.dimension):
            raise InvalidInput(f"{open_count:,} of the {self.cell_count:,} cells have too few faces to be closed.")
        if self.geometry is None:
            return
        points, sizes, corners, _ = self.geometry
        if len(sizes) != len(self.owners):
            raise InvalidInput(f"{len(self.owners):,} faces have an owner, but {len(sizes):,} have corners.")
        is_odd = (sizes != 2 if self.dimension == 2 else sizes < 3) & (self.is_outline | (sizes < 0))
        if is_odd.any():
            raise InvalidInput(
                f"a face has {sizes[is_odd.argmax()]} corners, in a mesh of {self.dimension} dimensions."
            )
        if corners.min(initial=0) < 0 or corners.max(initial=0) >= len(points):
            raise InvalidInput(f"a face names a point that is not among the mesh's {len(points):,}.")
