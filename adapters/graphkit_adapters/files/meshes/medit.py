"""Medit's meshes, as Mmg, FreeFEM and TetGen write them: .mesh in text, and .meshb in binary."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import Cursor, check_count, content_of, numbers, whole
from graphkit_adapters.meshes.cells import CellBlock, Cells
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.shapes import SHAPES, vtk_type_of

# Each keyword's code in a binary file, its shape, and its number of points.
_ELEMENTS = {
    "edges": (5, "line", 2), "triangles": (6, "triangle", 3), "quadrilaterals": (7, "quad", 4),
    "tetrahedra": (8, "tetra", 4), "prisms": (9, "wedge", 6), "pentahedra": (9, "wedge", 6),
    "hexahedra": (10, "hexahedron", 8), "hexaedra": (10, "hexahedron", 8), "pyramids": (49, "pyramid", 5),
    "edgesp2": (25, "line", 3), "trianglesp2": (24, "triangle", 6), "quadrilateralsq2": (27, "quad", 9),
    "tetrahedrap2": (30, "tetra", 10), "hexahedraq2": (33, "hexahedron", 27), "prismsp2": (86, "wedge", 18),
    "pyramidsp2": (87, "pyramid", 14),
}  # fmt: skip
_KEYWORD_OF_CODE = {code: keyword for keyword, (code, _, _) in _ELEMENTS.items()}
_DIMENSION, _VERTICES, _END = 3, 4, 54
_OTHER_CELLS = r"(edges|triangles|quadrilaterals|tetrahedra|prisms|pyramids|hexahedra)[pq]\d|poly(gons|hedra)"

_Tables = Iterator[tuple[str, NDArray[Any]]]
"""The tables of vertices and of elements, whose last column is the reference."""


def read_medit(path: Path) -> Mesh:
    content = content_of(path)
    is_binary = content[:4] in (b"\1\0\0\0", b"\0\0\0\1")
    vertices, blocks, references = None, [], [np.empty(0, np.int64)]
    for keyword, table in _binary_tables(content) if is_binary else _text_tables(content):
        if keyword == "vertices":
            vertices = table
            continue
        _, shape, width = _ELEMENTS[keyword]
        # Writers differ in the order of a quadratic solid's points.
        vtk_type = vtk_type_of(shape, SHAPES[shape].corner_count if width > 10 else width)
        blocks.append(CellBlock(shape, table[:, :-1] - 1, vtk_type=vtk_type))
        references.append(table[:, -1])
    if vertices is None:
        raise InvalidInput("it has no Vertices.")
    point_data, cell_data = {"medit:ref": whole(vertices[:, -1])}, {"medit:ref": np.concatenate(references)}
    return Mesh(vertices[:, :-1], Cells(blocks, len(vertices)), point_data, cell_data)


def _text_tables(content: bytes) -> _Tables:
    if content.startswith(b"MFEM"):
        raise InvalidInput("graphkit does not read MFEM's meshes. Save it as VTK or Gmsh.")
    content, dimension = re.sub(rb"#.*", b"", content), 3
    # A keyword starts with two letters, which no number holds. Python's search for them would be slow.
    is_letter = np.frombuffer(b" " + content, np.uint8) >= ord("A")
    starts = np.flatnonzero(~is_letter[:-2] & is_letter[1:-1] & is_letter[2:]).tolist()
    for start, end in zip(starts, [*starts[1:], len(content)], strict=False):
        word, body = [*content[start:end].split(None, 1), b""][:2]
        keyword = word.decode(errors="replace").lower()
        if keyword == "end":
            return
        if keyword == "dimension":
            dimension = int(body)
        elif keyword == "vertices" or keyword in _ELEMENTS:
            is_vertices = keyword == "vertices"
            values = numbers(body, np.float64 if is_vertices else np.int64)
            width = 1 + (dimension if is_vertices else _ELEMENTS[keyword][2])
            check_count(keyword, int(whole(values[:1])[0]), -(-len(values[1:]) // width))
            yield keyword, values[1:].reshape(-1, width)
        elif re.fullmatch(_OTHER_CELLS, keyword):
            raise InvalidInput(f"graphkit does not read Medit's {word.decode()}. Save the mesh as Gmsh or VTU.")


def _binary_tables(content: bytes) -> _Tables:
    """Each keyword's code is followed by the place of the next. The version sets the sizes of the numbers."""
    order = "<" if content[0] else ">"
    (version,) = Cursor("the header", content[4:8], order).integers(1, "i4")
    real, integer = order + ("f4" if version == 1 else "f8"), order + ("i8" if version == 4 else "i4")
    place, dimension, link = 8, 3, "i8" if version >= 3 else "i4"
    while True:
        head = Cursor("a keyword", content[place : place + 20], order)
        if (code := head.integers(1, "i4")[0]) == _END:
            return
        (following,) = head.integers(1, link)
        if code == _DIMENSION:
            (dimension,) = head.integers(1, "i4")
        elif code == _VERTICES or code in _KEYWORD_OF_CODE:
            (count,), keyword = head.integers(1, integer[1:]), _KEYWORD_OF_CODE.get(code, "vertices")
            first = (real, (dimension,)) if code == _VERTICES else (integer, (_ELEMENTS[keyword][2],))
            row = np.dtype([("values", *first), ("reference", integer)])
            start = place + 4 + int(link[1]) + int(integer[2])
            check_count(keyword, count, min(max(count, 0), (len(content) - start) // row.itemsize))
            rows = np.frombuffer(content, row, count, start)
            yield keyword, np.column_stack([rows["values"], whole(rows["reference"])])
        if not following:
            return
        if following <= place:
            raise InvalidInput("its keywords do not follow one another. Is the file damaged?")
        place = following
