"""The less common formats, which meshio reads. What it returns is checked against the file."""

import io
import re
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import check_bytes, check_count, content_of
from graphkit_adapters.meshes.from_meshio import mesh_of
from graphkit_adapters.meshes.mesh import Mesh

FORMAT_OF_SUFFIX = {
    ".avs": "avsucd", ".dato": "permas", ".ele": "tetgen", ".f3grid": "flac3d", ".h5m": "h5m", ".hmf": "hmf",
    ".mdpa": "mdpa", ".node": "tetgen", ".obj": "obj", ".off": "off", ".ply": "ply", ".post": "permas",
    ".stl": "stl", ".ugrid": "ugrid", ".vol": "netgen", ".wkt": "wkt", ".xdmf": "xdmf",
    ".xmf": "xdmf",
}  # fmt: skip

# These patterns capture the numbers of points and of cells that a file states.
_STATED = {
    "avsucd": (rb"\A(?:#.*\n)*\s*(\d+)", rb"\A(?:#.*\n)*\s*\d+\s+(\d+)"),
    "dolfin-xml": (rb'<vertices size="(\d+)', rb'<cells size="(\d+)'),
    "gmsh": (rb"\$Nodes\s+\d+ (\d+)\s", rb"\$Elements\s+\d+ (\d+)\s"),
    "off": (rb"\AOFF\s+(?:#.*\s+)*(\d+)", rb"\AOFF\s+(?:#.*\s+)*\d+\s+(\d+)"),
    "ply": (rb"element vertex (\d+)", rb"element face (\d+)"),
    "tecplot": (rb"(?i)\b(?:N|NODES) *= *(\d+)", rb"(?i)\b(?:E|ELEMENTS) *= *(\d+)"),
}


def read_as(path: Path, name: str) -> Mesh:
    import meshio

    check_bytes(path.stat().st_size)
    if name == "tetgen" and not all(
        re.search(rb"(?m)^\s*\d", content_of(path.with_suffix(each))) for each in (".node", ".ele")
    ):
        raise InvalidInput("the .node or the .ele file is empty.")  # meshio would wait for its header for ever.
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(printed), warnings.catch_warnings(action="ignore"):
            given = meshio.read(path, name)
    except SystemExit:  # meshio prints its errors and exits.
        raise InvalidInput(f"meshio cannot read it: {' '.join(printed.getvalue().split()):.300}") from None
    if warning := " ".join(printed.getvalue().split()):
        raise InvalidInput(f"meshio reads only a part of it: {warning:.300}")
    mesh = mesh_of(given)
    if name in _STATED:
        content, counts = content_of(path), (len(mesh.points), mesh.cells.listed_count)
        for what, pattern, found in zip(("points", "cells"), _STATED[name], counts, strict=True):
            if stated := re.findall(pattern, content):
                check_count(what, sum(map(int, stated)), found)
    return mesh
