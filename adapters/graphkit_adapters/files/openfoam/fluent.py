"""Fluent's mesh and case files. They number nodes, faces and cells from 1, in zones that come in any order."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.openfoam import fluent_sections as kinds
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh, Geometry, Patch
from graphkit_adapters.files.openfoam.fluent_sections import Section, line_of, sections
from graphkit_adapters.files.openfoam.foam_file import MAX_BYTES
from graphkit_adapters.files.openfoam.numbers import row_starts
from graphkit_adapters.files.unpacking import check_claim, whole_file
from graphkit_adapters.meshes.ragged import Integers, Ragged

# meshio writes the same sections with cells in place of faces. Fluent cannot read that, but meshio does.
SIGNATURE = rb'(?!\(1 "meshio)\(\s*(?:[01](?:\s*"|\s+[A-Za-z])|2\s+[23]\s*\)|(?:4|1[023])\s*\([\da-fA-F]+\s)'

_MIXED, _POLYGONAL = 0, 5
_PARENT_FACES = 31
_INTERSECTION = 1000
"""This is added to the type of faces that lie on others, where the sides of a non-conformal interface meet."""
_FACES_OF_SHAPE = np.array([0, 3, 4, 4, 6, 5, 5, 0])  # mixed, triangle, tetra, quad, hexahedron, pyramid, wedge, any


class _Zone(NamedTuple):
    number: int
    members: range
    """Positions, from 0."""
    kind: int
    section: Section


class _Faces(NamedTuple):
    sizes: Integers
    corners: Integers
    cells: Integers
    """The cell on either side, or -1."""


def has_hdf5_name(path: Path) -> bool:
    return path.name.lower().endswith((".cas.h5", ".msh.h5"))


def load_fluent(path: Path) -> FaceMesh:
    if has_hdf5_name(path):
        raise InvalidInput("graphkit does not read Fluent's HDF5 files. Write the legacy format, .cas or .msh.")
    file = _FluentFile(whole_file(path, MAX_BYTES).removeprefix(BOM_UTF8))
    cell_zones, cell_count = file.zones(kinds.CELLS, "cells")
    face_zones, face_count = file.zones(kinds.FACES, "faces")
    if not cell_count or not face_count:
        raise InvalidInput(
            "this Fluent file has no cells, or no faces. It may hold a boundary mesh or a solution; "
            "write the volume mesh or the case."
        )
    points = file.points()
    sizes, corners, cells = map(np.concatenate, zip(*map(file.faces, face_zones), strict=True))
    if not -1 <= cells.min() <= cells.max() < cell_count:
        face, side = np.argwhere((cells < -1) | (cells >= cell_count))[0]
        raise InvalidInput(f"face {face + 1:,} names cell {cells[face, side] + 1:,}, but there are {cell_count:,}.")

    # A face or cell that was refined stays in the file, as the parent of those that replace it.
    is_parent_face, is_parent_cell = (
        file.parents(kinds.FACE_TREE, face_count),
        file.parents(kinds.CELL_TREE, cell_count),
    )
    for zone in face_zones:
        is_parent_face[zone.members.start : zone.members.stop] |= zone.kind == _PARENT_FACES
    cells[is_parent_face] = -1
    if is_parent_cell.any():
        if np.append(is_parent_cell, False)[cells].any():
            raise InvalidInput("a face that is in use names a cell that was refined. Convert the mesh to polyhedra.")
        cells = np.append(np.cumsum(~is_parent_cell) - 1, -1)[cells]

    # The normal points from the first cell to the second, as in OpenFOAM, once the sides are swapped in 3-D.
    inside, outside = (cells[:, 1], cells[:, 0]) if points.shape[1] == 3 else (cells[:, 0], cells[:, 1])
    is_reversed = inside < 0
    owners, neighbours = np.where(is_reversed, outside, inside), np.where(is_reversed, -1, outside)
    mesh = FaceMesh(
        dimension=points.shape[1],
        cell_count=cell_count - int(is_parent_cell.sum()),
        owners=owners,
        neighbours=neighbours,
        patches=file.patches(face_zones),
        coupled_faces=file.periodic_faces(face_count),
        geometry=Geometry(points, sizes, corners, is_reversed),
        notes={"parent_cells_set_apart": int(is_parent_cell.sum())} if is_parent_cell.any() else {},
        has_aligned_corners=False,
    )
    mesh.check()
    file.check_shapes(cell_zones, mesh.face_counts, is_parent_cell)
    return mesh


class _FluentFile:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._sections: dict[int, list[Section]] = defaultdict(list)
        for section in sections(content):
            self._sections[section.kind].append(section)

    def zones(self, index: int, what: str) -> tuple[list[_Zone], int]:
        """Return the zones in the order of their members, and how many those are. Zone 0 only states the total."""
        zones, totals = [], set()
        for section in self._sections[index]:
            with self._reading(section):
                number, first, last = section.fields(3)
                check_claim(last, len(self._content))
                if not number:
                    totals.add(last)
                elif last >= max(first, 1):
                    zones.append(_Zone(number, range(first - 1, last), section.fields(4)[3], section))
        zones.sort(key=lambda zone: zone.members.start)
        count = 0
        for zone in zones:
            if zone.members.start != count:
                with self._reading(zone.section):
                    raise InvalidInput(f"its {what} start at {zone.members.start + 1:,}, where {count + 1:,} is due.")
            count = zone.members.stop
        if index == kinds.CELLS and not zones:  # Cells have no data of their own, so some writers give only the total.
            count = max(totals, default=0)
        if wrong := totals - {count}:
            raise InvalidInput(f"the file promises {max(wrong):,} {what}, but its zones hold {count:,}.")
        return zones, count

    def points(self) -> NDArray[np.float64]:
        pieces = []
        stated = {b"".join(section.header) for section in self._sections[kinds.DIMENSION]}
        for zone in self.zones(kinds.NODES, "nodes")[0]:
            with self._reading(zone.section):
                values, count = zone.section.reals(), len(zone.members)
                stated = stated or {b"%d" % (len(values) // count)}
                if stated not in ({b"2"}, {b"3"}) or len(values) != count * int(min(stated)):
                    raise InvalidInput(f"it promises {count:,} nodes, but holds {len(values):,} coordinates.")
                pieces.append(values.reshape(count, -1))
        if not pieces:
            raise InvalidInput("this Fluent file has no nodes.")
        return np.concatenate(pieces)

    def faces(self, zone: _Zone) -> _Faces:
        with self._reading(zone.section):
            shape, numbers, count = zone.section.fields(5)[4], zone.section.integers(), len(zone.members)
            if shape in (_MIXED, _POLYGONAL):
                starts = row_starts(numbers, count, trailing=2)
                sizes = numbers[starts]
                return _Faces(
                    sizes,
                    Ragged.gathered(numbers, starts + 1, sizes).values - 1,
                    numbers[(starts + sizes)[:, None] + [1, 2]] - 1,
                )
            if len(numbers) != count * (shape + 2):
                raise InvalidInput(f"it promises {count:,} faces, but holds {len(numbers) / (shape + 2):,.12g}.")
            rows = numbers.reshape(count, -1) - 1
            return _Faces(np.full(count, shape), rows[:, :-2].ravel(), rows[:, -2:])

    def parents(self, index: int, count: int) -> NDArray[np.bool_]:
        is_parent = np.zeros(count, bool)
        for section in self._sections[index]:
            with self._reading(section):
                first, last = section.fields(2)
                if not 1 <= first <= last + 1 <= count + 1:
                    raise InvalidInput(f"its parents run from {first:,} to {last:,}, of {count:,}.")
                is_parent[first - 1 : last] = True
        return is_parent

    def periodic_faces(self, face_count: int) -> Integers:
        pairs: list[Integers] = [np.empty((0, 2), np.int64)]
        for section in self._sections[kinds.PERIODIC_FACES]:
            with self._reading(section):
                (first, last), numbers = section.fields(2), section.integers()
                if len(numbers) != 2 * (last - first + 1) or ((numbers < 1) | (numbers > face_count)).any():
                    raise InvalidInput(f"it must hold {last - first + 1:,} pairs of the mesh's faces.")
                pairs.append(numbers.reshape(-1, 2) - 1)
        return np.concatenate(pairs)

    def patches(self, zones: list[_Zone]) -> list[Patch]:
        """The sections that name zones number them in decimal, unlike all others."""
        headers = (section.header for index in kinds.ZONES for section in self._sections[index])
        named = {words[0]: [word.decode(errors="replace") for word in words[1:3]] for words in headers if words[2:]}
        patches = []
        for zone in zones:
            kind, name = named.get(b"%d" % zone.number, ("", f"zone-{zone.number}"))
            patches.append(Patch(name, kind, zone.members, is_intersection=zone.kind >= _INTERSECTION))
        return patches

    def check_shapes(self, zones: list[_Zone], face_counts: Integers, is_parent: NDArray[np.bool_]) -> None:
        """A cell beside refined ones has more faces than its shape, but none has fewer."""
        least = np.zeros(len(is_parent), np.int64)
        for zone in zones:
            with self._reading(zone.section):
                stated = zone.section.fields(5)[4:] if zone.section.header[4:] else [_MIXED]
                shapes = zone.section.integers() if stated == [_MIXED] and zone.section.body.strip() else stated
                if shapes is not stated and len(shapes) != len(zone.members):
                    raise InvalidInput(f"it promises {len(zone.members):,} cells, but holds {len(shapes):,}.")
                least[zone.members.start : zone.members.stop] = _FACES_OF_SHAPE.take(shapes, mode="clip")
        if (is_open := face_counts < (least := least[~is_parent])).any():
            cell = is_open.argmax()
            raise InvalidInput(f"cell {cell + 1:,} has {face_counts[cell]} faces, but its shape has {least[cell]}.")

    @contextmanager
    def _reading(self, section: Section) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            line = line_of(self._content, section.offset)
            raise InvalidInput(f"line {line}: Fluent's section {section.kind}: {error}") from None
