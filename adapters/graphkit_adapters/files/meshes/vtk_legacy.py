"""VTK's legacy files, in ASCII and binary: unstructured grids, polygonal data and structured grids."""

import re
from math import prod
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import check_count, content_of, counted_rows, numbers, whole
from graphkit_adapters.files.meshes.structured import grid_cells
from graphkit_adapters.files.meshes.vtk_cells import Polyhedra, vtk_blocks
from graphkit_adapters.files.unpacking import check_claim
from graphkit_adapters.meshes.cells import Cells, placed_cells
from graphkit_adapters.meshes.mesh import Fields, Mesh
from graphkit_adapters.meshes.ragged import Ragged
from graphkit_adapters.meshes.shapes import VTK_POLYHEDRON

_TYPES = {
    "char": "i1", "signed_char": "i1", "unsigned_char": "u1", "short": "i2", "unsigned_short": "u2", "int": "i4",
    "unsigned_int": "u4", "long": "i8", "unsigned_long": "u8", "float": "f4", "double": "f8", "vtkidtype": "i4",
} | {f"vtktype{sign}int{8 * size}": f"{sign or 'i'}{size}" for sign in ("", "u") for size in (1, 2, 4, 8)}  # fmt: skip
_POLYGONAL_TYPES = {"VERTICES": 2, "LINES": 4, "POLYGONS": 7, "TRIANGLE_STRIPS": 6}
_COMPONENTS = {"VECTORS": 3, "NORMALS": 3, "TENSORS": 9, "TENSORS6": 6, "GLOBAL_IDS": 1, "PEDIGREE_IDS": 1}
_HEADER = re.compile(rb"\s*# vtk.*\n.*\n\s*(ASCII|BINARY)\s", re.IGNORECASE)
_LINE = re.compile(rb"\s*(.*)\n?")
_METADATA_END = re.compile(rb"\n\r?\n|\Z")


def read_vtk(path: Path) -> Mesh:
    file = _File(content_of(path))
    shape, fields = dict[str, Any](), {"": Fields(), "POINT_DATA": Fields(), "CELL_DATA": Fields()}
    owner, count = "", 0
    while words := file.line():
        keyword = words[0].upper()
        if keyword in fields:
            owner, count = keyword, int(words[1])
        elif keyword == "FIELD":
            for _ in range(int(words[2])):
                name, width, rows, kind = file.line()
                if (values := file.field(int(rows), int(width), kind)) is not None:
                    fields[owner][unquote(name)] = values
        elif not owner:
            shape[keyword] = _geometry(file, keyword, words[1:])
        elif (values := _attribute(file, keyword, words[2:], count)) is not None:
            fields[owner][unquote(words[1])] = values
    points, cells = _structured(shape, len(file.content)) if "DIMENSIONS" in shape else _unstructured(shape)
    return Mesh(points, cells, fields["POINT_DATA"], fields["CELL_DATA"])


class _File:
    def __init__(self, content: bytes) -> None:
        if not (header := _HEADER.match(content)):
            raise InvalidInput("it does not start with VTK's version, a title, and ASCII or BINARY.")
        self.content, self._place, self.is_binary = content, header.end(), header[1].upper() == b"BINARY"
        if not self.is_binary:
            is_blank = np.frombuffer(content + b" ", np.uint8) <= ord(" ")
            self._word_ends = np.flatnonzero(~is_blank[:-1] & is_blank[1:]) + 1

    def line(self, only: str = "") -> list[str]:
        """Return the words of the next line, if it starts with `only`."""
        while (line := _LINE.match(self.content, self._place)) and line[1].startswith(b"METADATA"):
            self._place = next(_METADATA_END.finditer(self.content, line.end() - 1)).end()
        if not line or line[1][: len(only)].upper() != only.encode():
            return []
        self._place = line.end()
        return line[1].decode(errors="replace").split()

    def array(self, count: int, kind: str) -> NDArray[Any]:
        if kind.lower() not in _TYPES or count < 0:
            raise InvalidInput(f"graphkit cannot read an array of {count:,} values of the type {kind[:30]!r}.")
        dtype, start = np.dtype(_TYPES[kind.lower()]), self._place
        if self.is_binary:
            self._place += count * dtype.itemsize
            data = self.content[start : self._place]
            values = np.frombuffer(data, dtype.newbyteorder(">"), len(data) // dtype.itemsize)
        else:
            ends = self._word_ends[np.searchsorted(self._word_ends, start, side="right") :][:count]
            self._place = int(ends[-1]) if len(ends) else start
            values = numbers(self.content[start : self._place], dtype if dtype.kind == "f" else np.int64)
        check_count("values for an array", count, len(values))
        return values.astype(dtype)

    def field(self, count: int, width: int, kind: str) -> NDArray[Any] | None:
        if kind == "string" and not self.is_binary:
            self._place = len(self.content) - len(self.content[self._place :].split(b"\n", count * width)[-1])
            return None
        values = self.array(count * width, kind)
        return values if width == 1 else values.reshape(count, width)


def _geometry(file: _File, keyword: str, words: list[str]) -> Any:
    if keyword in ("DATASET", "DIMENSIONS", "ORIGIN", "SPACING", "ASPECT_RATIO"):
        return words
    if keyword == "POINTS":
        return file.field(int(words[0]), 3, words[1])
    if keyword == "CELL_TYPES" or keyword.endswith("_COORDINATES"):
        return file.array(int(words[0]), [*words, "int"][1])
    if keyword != "CELLS" and keyword not in _POLYGONAL_TYPES:
        raise InvalidInput(f"{keyword[:30]!r} stands where a keyword belongs. Does it hold more than it states?")
    if offsets := file.line("OFFSETS"):
        widths = np.diff(whole(file.array(int(words[0]), offsets[1])))
        return Ragged.of(whole(file.array(int(words[1]), file.line()[1])), widths)
    rows = counted_rows(whole(file.array(int(words[1]), "int")))
    check_count("cells", int(words[0]), len(rows))
    return rows


def _attribute(file: _File, keyword: str, words: list[str], count: int) -> NDArray[Any] | None:
    colour = "unsigned_char" if file.is_binary else "float"
    if keyword == "SCALARS":
        file.line("LOOKUP_TABLE")
        return file.field(count, int([*words, "1"][1]), words[0])
    if keyword in _COMPONENTS:
        return file.field(count, _COMPONENTS[keyword], words[0])
    if keyword in ("TEXTURE_COORDINATES", "COLOR_SCALARS"):
        return file.field(count, int(words[0]), [*words, colour][1])
    if keyword != "LOOKUP_TABLE":
        raise InvalidInput(f"{keyword[:30]!r} stands where a keyword belongs. Does it hold more than it states?")
    file.array(4 * int(words[0]), colour)
    return None


def _unstructured(shape: dict[str, Any]) -> tuple[NDArray[Any], Cells]:
    points = shape["POINTS"]
    if "CELLS" in shape:
        types, rows = shape["CELL_TYPES"], shape["CELLS"]
        check_count("cells", len(types), len(rows))
        solids = Polyhedra.of_streams(rows.take(np.flatnonzero(types == VTK_POLYHEDRON)))
        return points, placed_cells(list(vtk_blocks(types, rows, solids)), len(points))
    placed, first = [], 0
    for keyword, kind in _POLYGONAL_TYPES.items():
        if rows := shape.get(keyword):
            placed += [(block, first + own) for block, own in vtk_blocks(np.full(len(rows), kind), rows)]
            first += len(rows)
    return points, placed_cells(placed, len(points))


def _structured(shape: dict[str, Any], file_size: int) -> tuple[NDArray[Any], Cells]:
    sizes = [int(word) for word in shape["DIMENSIONS"]]
    check_claim(prod(map(abs, sizes)), file_size)
    if (points := shape.get("POINTS")) is None:
        origin, steps = shape.get("ORIGIN", "000"), shape.get("SPACING", shape.get("ASPECT_RATIO", "111"))
        axes = [
            shape.get(f"{axis}_COORDINATES", float(start) + float(step) * np.arange(size))
            for axis, start, step, size in zip("XYZ", origin, steps, sizes, strict=True)
        ]
        points = np.column_stack([each.ravel("F") for each in np.meshgrid(*axes, indexing="ij")])
    check_count("points", prod(sizes), len(points))
    return points, Cells([grid_cells(sizes)], len(points))
