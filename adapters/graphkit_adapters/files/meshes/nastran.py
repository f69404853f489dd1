"""Nastran's and OptiStruct's bulk data, in small, large and free fields."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes import orders
from graphkit_adapters.files.meshes.includes import check_last_line, with_includes
from graphkit_adapters.files.meshes.numbers import check_bytes, numbers, point_numbering
from graphkit_adapters.meshes.cells import Placed, placed_cells
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.ragged import Integers, Ragged, groups
from graphkit_adapters.meshes.shapes import SHAPES

_INCLUDE = re.compile(rb"\n[ \t]*(?i:INCLUDE)[ \t]+(?P<name>'[^']*'|\"[^\"]*\"|\S+).*")
# Each shape's cards, with the most points that they list. These follow the element's id and its property's.
_ELEMENTS = {
    "line": {"CBAR": 2, "CBEAM": 2, "CBEAM3": 3, "CBEND": 2, "CROD": 2, "CTUBE": 2, "CONROD": 2},
    "triangle": {"CTRIA3": 3, "CTRIAR": 3, "CTRIA6": 6, "CTRIAX": 6, "CTRIAX6": 6, "CTRAX3": 3, "CTRAX6": 6}
    | {"CPLSTN3": 3, "CPLSTN6": 6, "CPLSTS3": 3, "CPLSTS6": 6},
    "quad": {"CQUAD4": 4, "CQUADR": 4, "CQUAD8": 8, "CQUAD": 9, "CQUAD9": 9, "CQUADX": 9, "CSHEAR": 4}
    | {"CQUADX4": 4, "CQUADX8": 8, "CPLSTN4": 4, "CPLSTN8": 8, "CPLSTS4": 4, "CPLSTS8": 8},
    "tetra": {"CTETRA": 10},
    "pyramid": {"CPYRAM": 13, "CPYRA": 13},
    "wedge": {"CPENTA": 15},
    "hexahedron": {"CHEXA": 20},
}
_SHAPE_OF = {card: (shape, width) for shape, cards in _ELEMENTS.items() for card, width in cards.items()}
_OTHER_CELLS = r"C(I?HEX|PENT|TETR|PYR|QUAD|TRI|QDMEM|TRMEM|WEDGE|[TQ](AXI|PSTN))"
_MAX_LINE = 256

_Texts = NDArray[np.bytes_]


def read_nastran(path: Path) -> Mesh:
    text = with_includes(path, _INCLUDE)
    has_end = re.search(rb"\n[ \t]*(?i:ENDDATA)", text) is not None
    # ENDDATA is optional, but Gmsh always writes it.
    if not has_end and text.startswith(b"\n$ Created by Gmsh"):
        raise InvalidInput("it has no ENDDATA, with which Gmsh ends its files. Is the file cut short?")
    names, cards = _cards(_bulk_lines(text))
    rows_of = {name.decode(errors="replace"): rows for name, rows in groups(names).items()}
    if unknown := [name for name in rows_of if name not in _SHAPE_OF and re.match(_OTHER_CELLS, name)]:
        raise InvalidInput(f"it has {unknown[0]} elements, whose faces graphkit does not know.")
    if "GRID" not in rows_of:
        raise InvalidInput("it has no GRID cards, so it is no Nastran mesh.")
    grids = _fields(cards, rows_of["GRID"], 5)
    points = _reals(grids[:, 2:])
    nodes = point_numbering(_integers(grids[:, 0]), points)
    is_element = np.isin(names, [name.encode() for name in _SHAPE_OF])
    positions, properties, placed = np.cumsum(is_element) - 1, np.zeros(len(names), np.int64), list[Placed]()
    for name in sorted(rows_of.keys() & _SHAPE_OF.keys()):
        (shape, width), rows = _SHAPE_OF[name], rows_of[name]
        fields = _fields(cards, rows, 2 + width)
        if name == "CONROD":
            fields = fields[:, [0, 3, 1, 2]]
        table = _integers(fields[:, [2, 4, 6, 3, 5, 7]] if name == "CTRIAX6" else fields[:, 2:])
        properties[rows] = _integers(np.where(np.strings.isdigit(fields[:, 1]), fields[:, 1], b""))
        # Any mid-side point may be left out. A cell that lacks some counts by its corners.
        widths = np.where(table.all(axis=1), width, SHAPES[shape].corner_count)
        if width == 9:
            widths[table[:, :8].all(axis=1) & (widths < 9)] = 8
        for used, own in groups(widths).items():
            placed.append(
                (orders.reordered(shape, nodes.indices(table[own, :used]), orders.NASTRAN), positions[rows[own]])
            )
    notes = {"other_cards_set_apart": len(names) - len(points) - int(is_element.sum())}
    cells = placed_cells(placed, len(points))
    if not has_end and is_element[-2:].any():  # The last card may have lost a part of its name.
        check_last_line(text, cells)
    return Mesh(points, cells, {}, {"nastran:ref": properties[is_element]}, notes=notes)


def _bulk_lines(text: bytes) -> list[bytes]:
    text = re.sub(rb"\$.*", b"", text).upper()
    if re.search(rb"\n *BEGIN +(BULK +)?(SUPER|AUXMODEL|MODULE) *=? *[1-9]", text):
        raise InvalidInput(
            "it has superelements or modules, which number their points apart. Save each in its own file."
        )
    if start := re.search(rb"\n[ \t]*BEGIN +BULK.*", text) or re.search(rb"\n[ \t]*CEND.*", text):
        text = text[start.end() :]
    text = text.partition(b"\nENDDATA")[0]
    if re.search(rb"\n *=", text):
        raise InvalidInput("graphkit does not expand cards that are replicated with =. Save the sorted bulk data.")
    lines = list(filter(bytes.strip, text.expandtabs(8).split(b"\n")))
    if b"," in text:
        lines = [piece for line in lines for piece in (_wrapped(line) if line.count(b",") > 8 else (line,))]
    return lines


def _wrapped(line: bytes) -> list[bytes]:
    """A line of free fields may run on past the tenth, which otherwise only marks a continuation."""
    name, *fields = line.split(b",")
    if len(fields) == 9 and not fields[8].strip().isdigit():
        return [line]
    return [b",".join([b"+" if first else name, *fields[first : first + 8]]) for first in range(0, len(fields), 8)]


def _cards(lines: list[bytes]) -> tuple[_Texts, Ragged]:
    """Return each card's name, and its data fields through all its lines."""
    width = min(max(80, max(map(len, lines), default=0)), _MAX_LINE)
    check_bytes(len(lines) * width)
    text = np.array(lines, f"S{width}")
    codes = text.view(np.uint8).reshape(len(lines), width)
    is_free = (codes[:, :72] == ord(",")).any(axis=1)
    free, rest = [], text[is_free]
    for _ in range(9 if len(rest) else 0):
        field, _, rest = np.strings.partition(rest, b",")
        free.append(field)
    heads = codes[:, :8].copy().view("S8")[:, 0]
    heads[is_free] = np.strings.strip(free[0]) if free else b""
    heads = np.strings.strip(heads)
    is_large = np.strings.find(heads, b"*") >= 0
    fields = codes[:, 8:72].copy().view("S8").astype(f"S{max([16, *(each.itemsize for each in free)])}")
    fields[is_large, :4] = codes[is_large, 8:72].copy().view("S16")
    for column, field in enumerate(free[1:]):
        fields[is_free, column] = field
    widths = np.where(is_large, 4, 8)
    firsts = np.flatnonzero(np.strings.isalpha(heads.astype("S1")))
    values = np.strings.strip(fields[np.arange(8) < widths[:, None]])
    offsets = np.append(0, np.cumsum(widths))[np.append(firsts, len(lines))]
    return np.strings.rstrip(heads[firsts], b"* "), Ragged(values, offsets)


def _fields(cards: Ragged, rows: Integers, count: int) -> _Texts:
    """Return the first fields of some cards. Those past a card's end are empty."""
    fields: _Texts = cards.values.take(cards.offsets[rows, None] + np.arange(count), mode="clip")
    fields[np.arange(count) >= cards.widths[rows, None]] = b""
    return fields


def _words(fields: _Texts) -> bytes:
    """Return the fields with blanks between them, and with 0 for an empty one."""
    padded = np.where(fields == b"", b"0", fields).astype(f"S{np.strings.str_len(fields).max(initial=1) + 1}")
    return padded.tobytes().replace(b"\0", b" ")


def _integers(fields: _Texts) -> Integers:
    return _shaped(numbers(_words(fields)), fields)


def _reals(fields: _Texts) -> NDArray[np.float64]:
    """An exponent needs no letter, as in 1.5-3."""
    codes = np.frombuffer(_words(fields), np.uint8)
    follows_digit = (codes[:-1] >= ord(".")) & (codes[:-1] <= ord("9"))
    signs = np.flatnonzero(follows_digit & ((codes[1:] == ord("-")) | (codes[1:] == ord("+")))) + 1
    return _shaped(numbers(np.insert(codes, signs, ord("E")).tobytes(), np.float64), fields)


def _shaped(values: NDArray[Any], fields: _Texts) -> NDArray[Any]:
    if len(values) != fields.size:
        raise InvalidInput("a field holds two numbers. Without commas, each field takes 8 columns, or 16 after a *.")
    return values.reshape(fields.shape)
