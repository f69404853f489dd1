"""SU2's native meshes."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import check_count, lines_of_numbers, text_content_of
from graphkit_adapters.files.meshes.vtk_cells import vtk_blocks
from graphkit_adapters.meshes.cells import Placed, placed_cells
from graphkit_adapters.meshes.mesh import Mesh, joined
from graphkit_adapters.meshes.ragged import Integers, Ragged
from graphkit_adapters.meshes.shapes import VTK_TYPES

_Entry = tuple[str, str, bytes]
"""A keyword, its value, and the lines that follow."""


def read_su2(path: Path) -> Mesh:
    content = re.sub(rb"%.*", b"", text_content_of(path))
    pieces, zones, stated = content.split(b"="), list[list[_Entry]](), None
    for before, after in pairwise(pieces):
        keyword = before.rpartition(b"\n")[2].strip().upper().decode(errors="replace")
        value, _, body = after.partition(b"\n")
        if keyword == "NZONE":
            stated = int(value)
        elif keyword == "NDIME":
            zones.append([])
        if zones:
            # The last line before an equals sign is the next keyword.
            lines = body if after is pieces[-1] else body.rpartition(b"\n")[0]
            zones[-1].append((keyword, value.strip().decode(errors="replace"), lines))
    if not zones:
        raise InvalidInput("it has no NDIME=, with which an SU2 mesh starts.")
    check_count("zones", stated or len(zones), len(zones))
    return joined([_zone(entries, f"zone{k}." if len(zones) > 1 else "") for k, entries in enumerate(zones, start=1)])


def _zone(entries: list[_Entry], prefix: str) -> Mesh:
    values = {keyword: value for keyword, value, _ in entries}
    if missing := {"NELEM", "NPOIN"} - values.keys():
        raise InvalidInput(f"it has no {min(missing)}=. Is the file cut short?")
    placed, tags, sets = list[Placed](), list[Integers](), dict[str, Integers]()
    points, name, marker_count = np.empty((0, 3)), "", 0
    for keyword, value, body in entries:
        if keyword == "MARKER_TAG":
            name, marker_count = value, marker_count + 1
        elif keyword == "NPOIN":
            lines = lines_of_numbers(body, np.float64)
            check_count("points", int(value.split()[0]), len(lines))
            points = np.column_stack([lines.column(axis) for axis in range(int(values["NDIME"]))])
        elif keyword == "NELEM" or (keyword == "MARKER_ELEMS" and name != "SEND_RECEIVE"):
            lines, first = lines_of_numbers(body), sum(map(len, tags))
            check_count("elements", int(value.split()[0]), len(lines))
            placed += [(block, first + rows) for block, rows in _blocks(lines)]
            tags.append(
                np.full(len(lines), 0 if keyword == "NELEM" else int(name) if name.isdecimal() else marker_count)
            )
            if keyword != "NELEM":
                sets[prefix + name] = first + np.arange(len(lines))
    check_count("markers", int(values.get("NMARK", marker_count)), marker_count)
    return Mesh(points, placed_cells(placed, len(points)), cell_data={"su2:tag": np.concatenate(tags)}, cell_sets=sets)


def _blocks(lines: Ragged) -> list[Placed]:
    """A line holds VTK's type, the points, and perhaps the element's number."""
    types, rest = lines.column(0), lines.without_first(1)
    kinds, inverse = np.unique(types, return_inverse=True)
    widths = np.array([VTK_TYPES.get(kind, ("", 0))[1] or 0 for kind in kinds.tolist()], np.int64)[inverse]
    return list(vtk_blocks(types, Ragged.gathered(rest.values, rest.offsets[:-1], np.minimum(widths, rest.widths))))
