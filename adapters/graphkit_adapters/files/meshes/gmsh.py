"""Gmsh's MSH files, versions 2 and 4, in ASCII and binary."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count as counting
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes import orders, through_meshio
from graphkit_adapters.files.meshes.numbers import (
    Cursor,
    Numbering,
    check_bytes,
    check_count,
    content_of,
    lines_of_numbers,
    numbers,
    point_numbering,
    whole,
)
from graphkit_adapters.meshes.cells import Placed, placed_cells
from graphkit_adapters.meshes.mesh import Fields, Mesh, PeriodicLink, PhysicalGroup
from graphkit_adapters.meshes.ragged import Integers, Ragged, groups
from graphkit_adapters.meshes.shapes import ANY_ORDER_SHAPES, SHAPES, VTK_LAGRANGE, vtk_type_of

# For each shape, Gmsh's element types with their numbers of nodes: the complete ones, then the serendipity ones.
_COMPLETE = {
    "vertex": {15: 1},
    "line": {1: 2, 8: 3, 26: 4, 27: 5, 28: 6, 62: 7, 63: 8, 64: 9, 65: 10, 66: 11},
    "triangle": {2: 3, 9: 6, 21: 10, 23: 15, 25: 21, 42: 28, 43: 36, 44: 45, 45: 55, 46: 66},
    "quad": {3: 4, 10: 9, 36: 16, 37: 25, 38: 36, 47: 49, 48: 64, 49: 81, 50: 100, 51: 121},
    "tetra": {4: 4, 11: 10, 29: 20, 30: 35, 31: 56, 71: 84, 72: 120, 73: 165, 74: 220, 75: 286},
    "hexahedron": {5: 8, 12: 27, 92: 64, 93: 125, 94: 216, 95: 343, 96: 512, 97: 729, 98: 1000},
    "wedge": {6: 6, 13: 18, 90: 40, 91: 75, 106: 126, 107: 196, 108: 288, 109: 405, 110: 550},
    "pyramid": {7: 5, 14: 14, 118: 30, 119: 55, 120: 91, 121: 140, 122: 204, 123: 285, 124: 385},
}
_SERENDIPITY = {
    "triangle": {20: 9, 22: 12, 24: 15, 52: 18, 53: 21, 54: 24, 55: 27, 56: 30},
    "quad": {16: 8, 39: 12, 40: 16, 41: 20, 57: 24, 58: 28, 59: 32, 60: 36, 61: 40},
    "tetra": {137: 16, 32: 22, 33: 28, 79: 34, 80: 40, 81: 46, 82: 52, 83: 58},
    "hexahedron": {17: 20, 99: 32, 100: 44, 101: 56, 102: 68, 103: 80, 104: 92, 105: 104},
    "wedge": {18: 15, 111: 24, 112: 33, 113: 42, 114: 51, 115: 60, 116: 69, 117: 78},
    "pyramid": {19: 13, 125: 21, 126: 29, 127: 37, 128: 45, 129: 53, 130: 61, 131: 69},
}
_TYPES = {
    kind: (shape, width)
    for table in (_COMPLETE, _SERENDIPITY)
    for shape, kinds in table.items()
    for kind, width in kinds.items()
}
_SECTION = re.compile(rb"\s*\$(\w+)[ \t\r]*\n")


def read_gmsh(path: Path) -> Mesh:
    sections = list(_sections(content_of(path)))
    header = re.match(
        rb"\s*(\d(?:\.\d)?) +([01]) +([48])\s*?\n(.{4})?", dict(sections).get("MeshFormat", b""), re.DOTALL
    )
    if not header or header[1][:1] not in b"24":
        raise InvalidInput("it has no $MeshFormat of version 2 or 4. Save it again with Gmsh.")
    is_4_0 = header[1] in (b"4", b"4.0")
    if is_4_0 and header[2] == b"1":
        return through_meshio.read_as(path, "gmsh")
    byte_order = None if header[2] == b"0" else "<" if header[4] == b"\1\0\0\0" else ">"
    version = _Version40 if is_4_0 else _Version4 if header[1][:1] == b"4" else _Version2
    reader = version(byte_order, f"u{int(header[3])}")
    for name, body in sections:
        reader.read(name, body)
    return reader.mesh()


def _sections(content: bytes) -> Iterator[tuple[str, bytes]]:
    place = 0
    while (place := content.find(b"$", place)) >= 0:
        if not (start := _SECTION.match(content, place)):
            raise InvalidInput("the name of a section is cut short or damaged.")
        name, mark = start[1].decode(), b"$End" + start[1]
        if (end := content.find(mark, start.end())) < 0:
            hint = "Save it again with Gmsh, in version 2 or 4." if name == "NOD" else "Is the file cut short?"
            raise InvalidInput(f"${name} has no $End{name}. {hint}")
        yield name, content[start.end() : end]
        place = end + len(mark)


def _type(kind: int) -> tuple[str, int]:
    if kind not in _TYPES:
        raise InvalidInput(f"it has elements of Gmsh's type {kind}, whose faces graphkit does not know.")
    return _TYPES[kind]


@dataclass
class _Reader:
    """What the sections hold, by the file's own tags, until `mesh` turns those into indices."""

    byte_order: str | None
    size_code: str = "u8"
    node_tags: list[Integers] = field(default_factory=list)
    points: list[NDArray[np.float64]] = field(default_factory=list)
    point_entities: list[Integers] = field(default_factory=list)
    elements: dict[int, list[tuple[Integers, Integers]]] = field(default_factory=lambda: defaultdict(list))
    """For each type: tables of nodes, with their positions."""
    element_tags: list[Integers] = field(default_factory=list)
    element_count: int = 0
    physical: list[Integers] = field(default_factory=list)
    geometrical: list[Integers] = field(default_factory=list)
    members: dict[tuple[int, int], list[Integers]] = field(default_factory=lambda: defaultdict(list))
    entities: dict[tuple[int, int], list[int]] = field(default_factory=dict)
    """The physical tags of each entity."""
    parents: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    """The entity of the model that each entity of a partition is a piece of."""
    names: dict[tuple[int, int], str] = field(default_factory=dict)
    periodic: list[PeriodicLink] = field(default_factory=list)
    views: dict[str, list[bytes]] = field(default_factory=lambda: {"NodeData": [], "ElementData": []})

    def read(self, name: str, body: bytes) -> None:
        if name == "PhysicalNames":
            for dimension, tag, text in re.findall(rb'(\d+) +(-?\d+) +"(.*)"', body):
                self.names[int(dimension), int(tag)] = text.decode(errors="replace")
        elif name in self.views:
            self.views[name].append(body)
        elif name == "Periodic":
            self._periodic_as_text(body)

    def _periodic_as_text(self, body: bytes) -> None:
        """Before version 4.1 this section is text, in a binary file too."""
        lines = iter(filter(bytes.strip, body.splitlines()))
        for _ in range(int(next(lines))):
            dimension, tag, master = map(int, next(lines).split())
            affine = None
            if (line := next(lines).strip()).startswith(b"Affine"):
                affine, line = numbers(line.removeprefix(b"Affine"), np.float64), next(lines)
            pairs = numbers(b" ".join([next(lines) for _ in range(int(line))])).reshape(-1, 2)
            self.periodic.append(PeriodicLink(pairs, dimension, (tag, master), affine))

    def mesh(self) -> Mesh:
        if not self.points or not self.element_count:
            raise InvalidInput("it has no nodes or no elements. With physical groups, Gmsh saves only their elements.")
        points, node_tags = np.concatenate(self.points), np.concatenate(self.node_tags)
        nodes = point_numbering(node_tags, points)
        point_data = self._fields("NodeData", node_tags)
        if self.point_entities:
            point_data["gmsh:dim_tags"] = np.concatenate(self.point_entities)
        cell_data = self._fields("ElementData", np.concatenate(self.element_tags))
        if self.members:
            cell_data["gmsh:physical"] = np.concatenate(self.physical)
        cell_data["gmsh:geometrical"] = np.concatenate(self.geometrical)
        found = [PhysicalGroup(*key, self.names.get(key), np.concatenate(own)) for key, own in self.members.items()]
        cell_sets = dict[str, Integers]()
        for group in found if self.entities else ():
            if group.name:
                cell_sets[group.name] = np.append(cell_sets.get(group.name, group.cells[:0]), group.cells)
        links = [link._replace(pairs=nodes.find(link.pairs)) for link in self.periodic]
        return Mesh(
            points,
            placed_cells([self._block(kind, nodes) for kind in self.elements], len(points)),
            point_data,
            cell_data,
            cell_sets=cell_sets,
            physical_groups=found,
            # Gmsh also links nodes that it did not save.
            periodic=[link._replace(pairs=link.pairs[(link.pairs >= 0).all(axis=1)]) for link in links],
        )

    def _block(self, kind: int, nodes: Numbering) -> Placed:
        shape, width = _TYPES[kind]
        tags, positions = map(np.concatenate, zip(*self.elements[kind], strict=True))
        block = orders.reordered(shape, nodes.indices(tags), orders.GMSH)
        if shape in ("line", "triangle") and width > 3 and kind != 9 and kind in _COMPLETE[shape]:
            # Past the second order, VTK agrees with Gmsh on the order of points for these shapes alone.
            block = block._replace(vtk_type=VTK_LAGRANGE + ANY_ORDER_SHAPES.index(shape))
        elif kind > 19:
            block = block._replace(vtk_type=vtk_type_of(shape, SHAPES[shape].corner_count))
        return block, positions

    def _fields(self, section: str, all_tags: Integers) -> Fields:
        """Return each view's last step, with NaN where it has no value."""
        fields, numbering = Fields(), Numbering("tag", all_tags)
        for body in self.views[section]:
            heads = []
            for _ in ("strings", "reals", "integers"):
                size, body = body.split(b"\n", 1)
                *head, body = body.split(b"\n", int(size))
                heads.append(head)
            name = b"".join(heads[0][:1]).strip().strip(b'"').decode(errors="replace") or section
            width, count = map(int, heads[2][1:3])
            check_bytes(8 * width * len(all_tags))
            tags, values = self._tagged_rows(f"${section}", body, count, width)
            if name not in fields or fields[name].shape[1] != width:
                fields[name] = np.full((len(all_tags), width), np.nan)
            rows = numbering.find(tags)
            fields[name][rows[rows >= 0]] = values[rows >= 0]
        return {name: values[:, 0] if values.shape[1] == 1 else values for name, values in fields.items()}

    def _tagged_rows(self, name: str, body: bytes, count: int, width: int) -> tuple[Integers, NDArray[np.float64]]:
        if self.byte_order:
            row = np.dtype([("tag", f"{self.byte_order}i4"), ("values", f"{self.byte_order}f8", (width,))])
            check_count(f"rows in {name}", count, len(body) // row.itemsize)
            rows = np.frombuffer(body, row, count)
            return whole(rows["tag"]), rows["values"].astype(np.float64)
        table = numbers(body, np.float64)
        check_count(f"rows in {name}", count, len(table) // (width + 1))
        table = table.reshape(count, width + 1)
        return whole(table[:, 0]), table[:, 1:]


class _Version2(_Reader):
    def read(self, name: str, body: bytes) -> None:
        if name not in ("Nodes", "ParametricNodes", "Elements"):
            super().read(name, body)
            return
        count, _, body = body.lstrip().partition(b"\n")
        if name == "Elements":
            self._elements(int(count), body)
        elif name == "Nodes":
            tags, points = self._tagged_rows("$Nodes", body, int(count), 3)
            self.node_tags.append(tags)
            self.points.append(points)
        elif self.byte_order:
            raise InvalidInput("graphkit reads parametric nodes in binary only from version 4.1. Save it as that.")
        else:
            lines = lines_of_numbers(body, np.float64)
            check_count("nodes", int(count), len(lines))
            self.node_tags.append(whole(lines.column(0)))
            self.points.append(np.column_stack([lines.column(axis) for axis in (1, 2, 3)]))

    def _elements(self, count: int, body: bytes) -> None:
        if self.byte_order:
            values = whole(np.frombuffer(body, f"{self.byte_order}i4", len(body) // 4))
            starts, kinds, tag_counts, widths = _binary_elements(values)
            ids, starts = values[starts], starts + 1
        else:
            lines = lines_of_numbers(body)
            values, starts, widths = lines.values, lines.offsets[:-1] + 3, lines.widths - 3
            ids, kinds, tag_counts = (lines.column(index) for index in range(3))
        check_count("elements", count, len(ids))
        nodes = Ragged.gathered(values, starts + tag_counts, widths - tag_counts)
        physical, geometrical = (np.where(tag_counts > k, values.take(starts + k, mode="clip"), 0) for k in (0, 1))
        for rows, table in nodes.by_width(kinds):
            shape, width = _type(kind := int(kinds[rows[0]]))
            check_count(f"nodes for element {ids[rows[0]]}, by its type", width, table.shape[1])
            self.elements[kind].append((table, positions := self.element_count + rows))
            for tag, own in groups(physical[rows]).items():
                self.members[SHAPES[shape].dimension, tag].append(positions[own])
        self.element_tags.append(ids)
        self.physical.append(physical)
        self.geometrical.append(geometrical)
        self.element_count += count


def _binary_elements(values: Integers) -> tuple[Integers, ...]:
    """Return each element's start, type, number of tags, and number of tags and nodes.

    A header stands before each run of elements. Gmsh writes runs of one, so equal headers are found in bulk.
    """
    starts, runs, place = [np.empty(0, np.int64)], [(0, 0, 0, 0)], 0
    while place < len(values):
        kind, count, tag_count = header = values[place : place + 3].tolist()
        width = 1 + tag_count + _type(kind)[1]
        stride, repeats = 3 + count * width, 0
        if count < 0 or tag_count < 0 or place + stride > len(values):
            raise InvalidInput("$Elements holds less than it states. Is the file cut short?")
        room = (len(values) - place) // stride
        for window in (16**power for power in counting(1)):
            headers = values[place : place + min(window, room) * stride].reshape(-1, stride)[:, :3]
            repeats = int(np.append((headers != header).any(axis=1), True).argmax())
            if repeats < window:
                break
        starts.append(np.add.outer(place + 3 + stride * np.arange(repeats), width * np.arange(count)).ravel())
        runs.append((kind, tag_count, width - 1, repeats * count))
        place += repeats * stride
    *columns, sizes = np.array(runs).T
    return np.concatenate(starts), *(np.repeat(column, sizes) for column in columns)


class _Version4(_Reader):
    point_box_size = 3

    def read(self, name: str, body: bytes) -> None:
        if name not in ("Entities", "PartitionedEntities", "Nodes", "Elements", "Periodic"):
            super().read(name, body)
            return
        cursor = Cursor(f"${name}", body, self.byte_order, np.int64 if name == "Elements" else np.float64)
        if name.endswith("Entities"):
            self._entities(cursor, is_partitioned=name != "Entities")
        else:
            {"Nodes": self._nodes, "Elements": self._elements, "Periodic": self._periodic}[name](cursor)
        cursor.finish()

    def _size(self, cursor: Cursor) -> int:
        return cursor.integers(1, self.size_code)[0]

    def _entities(self, cursor: Cursor, is_partitioned: bool) -> None:
        if is_partitioned:
            self._size(cursor)  # The number of partitions stands before the ghost entities.
            cursor.take(2 * self._size(cursor), "i4")
        for dimension, count in enumerate(cursor.integers(4, self.size_code)):
            for _ in range(count):
                (tag,), parent_dimension = cursor.integers(1, "i4"), dimension
                if is_partitioned:
                    parent_dimension, parent = cursor.integers(2, "i4")
                    self.parents[dimension, tag] = parent_dimension, parent
                    cursor.take(self._size(cursor), "i4")
                cursor.take(6 if dimension else self.point_box_size, "f8")
                physical = cursor.integers(self._size(cursor), "i4")
                # An interface between partitions repeats the tags of the entity that it cuts.
                self.entities[dimension, tag] = physical if parent_dimension == dimension else []
                if dimension:
                    cursor.take(self._size(cursor), "i4")

    def _blocks(self, cursor: Cursor, what: str) -> Iterator[list[int]]:
        """Return each block's dimension, entity, kind and count."""
        block_count, stated, _, _ = cursor.integers(4, self.size_code)
        found = 0
        for _ in range(block_count):
            yield (header := [*cursor.integers(3, "i4"), self._size(cursor)])
            found += header[3]
        check_count(what, stated, found)

    def _nodes(self, cursor: Cursor) -> None:
        for dimension, entity, is_parametric, count in self._blocks(cursor, "nodes"):
            width = 3 + (dimension if is_parametric else 0)
            self.node_tags.append(cursor.take(count, self.size_code))
            self.points.append(cursor.take(count * width, "f8").reshape(count, width)[:, :3])
            self._place_points(dimension, entity, count)

    def _place_points(self, dimension: int, entity: int, count: int) -> None:
        self.point_entities.append(np.tile(self.parents.get((dimension, entity), (dimension, entity)), (count, 1)))

    def _elements(self, cursor: Cursor) -> None:
        for dimension, entity, kind, count in self._blocks(cursor, "elements"):
            width = 1 + _type(kind)[1]
            table: Any = cursor.take(count * width, self.size_code).reshape(count, width)
            positions, physical = self.element_count + np.arange(count), self.entities.get((dimension, entity), [])
            self.elements[kind].append((table[:, 1:], positions))
            self.element_tags.append(table[:, 0])
            self.physical.append(np.full(count, physical[0] if physical else 0))
            self.geometrical.append(np.full(count, entity))
            for tag in physical:
                self.members[dimension, abs(tag)].append(positions)  # The sign gives an orientation.
            self.element_count += count

    def _periodic(self, cursor: Cursor) -> None:
        for _ in range(self._size(cursor)):
            dimension, tag, master = cursor.integers(3, "i4")
            affine = cursor.take(self._size(cursor), "f8").copy()
            pairs = cursor.take(2 * self._size(cursor), self.size_code).reshape(-1, 2)
            self.periodic.append(PeriodicLink(pairs, dimension, (tag, master), affine if len(affine) else None))


class _Version40(_Version4):
    """Version 4.0, in ASCII."""

    point_box_size = 6

    def read(self, name: str, body: bytes) -> None:
        if name == "Periodic":
            self._periodic_as_text(body)
        else:
            super().read(name, body)

    def _blocks(self, cursor: Cursor, what: str) -> Iterator[list[int]]:
        (block_count, stated), found = cursor.integers(2, "u8"), 0
        for _ in range(block_count):
            entity, dimension, kind, count = cursor.integers(4, "i4")
            yield [dimension, entity, kind, count]
            found += count
        check_count(what, stated, found)

    def _nodes(self, cursor: Cursor) -> None:
        for dimension, entity, is_parametric, count in self._blocks(cursor, "nodes"):
            width = 4 + (dimension if is_parametric else 0)
            table = cursor.take(count * width, "f8").reshape(count, width)
            self.node_tags.append(whole(table[:, 0]))
            self.points.append(table[:, 1:4])
            self._place_points(dimension, entity, count)
