"""The shapes of Abaqus's elements, whose names give a family, mostly a number of nodes, and then a formulation."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput

_SOLID = r"(?:D?C|DCC|AC|EC|EMC|QEC|Q|FC|COH|COD|GK)3D|SC|CSS"
_FLAT = (
    r"CPE|CPEG|CPS|C?G?AX|CAXA|CIN(?:PE|PS|AX)|(?:DC|DCC|AC|EC|EMC|COH|COD|WARP)(?:2D|AX)|GK(?:PE|PS|AX)"
    r"|D?S|M3D|SFM3D|R3D|F3D"
)
_LINE = (
    r"B[23]\d|T[23]D|PIPE|ELBOW|FRAME|R2D|RB[23]D|RAX|D?SAX|S?F?MG?AX|F2D|FAX|(?:DC|DCC|AC)1D|FPC?[23]D|CONN[23]D"
    r"|SPRING|DASHPOT|JOINT|D?GAP|ITS|GK[23]D2|GKAX2|D$"
)
_POINT = r"MASS|ROTARYI|HEATCAP|D?COUP"
_SOLIDS = {4: "tetra", 10: "tetra", 5: "pyramid", 13: "pyramid", 6: "wedge", 15: "wedge"}
_SOLIDS |= {8: "hexahedron", 20: "hexahedron", 27: "hexahedron"}
_FLATS = {3: "triangle", 6: "triangle", 4: "quad", 8: "quad", 9: "quad"}
# The nodes of these types do not follow from their number: some lie between two faces, or in further planes.
_SPECIAL = {
    r"CO[HD]3D6|GK3D6": ("wedge", 6), r"CO[HD]3D8|GK3D8": ("hexahedron", 8), r"CO[HD](2D|AX)4": ("quad", 4),
    r"GK3D12": ("wedge", 6), r"GK3D18": ("hexahedron", 8), r"GK(PE|PS|AX)6|CIN(PE|PS|AX)5|CAXA4": ("quad", 4),
    r"CAXA8": ("quad", 8), r"CIN3D": ("hexahedron", 8), r"C3D15V": ("wedge", 15), r"STRI3": ("triangle", 3),
    r"STRI6": ("triangle", 6),
}  # fmt: skip


def node_count(kind: str) -> int | None:
    """Return the number of nodes that a type's name states."""
    if any(re.match(pattern, kind) for pattern in (*_SPECIAL, _LINE)):
        return None
    match = re.match(rf"(?:{_SOLID}|{_FLAT})(\d+)", kind)
    return int(match[1]) if match else None


def element_shape(kind: str, width: int, sample: Callable[[], NDArray[np.float64]]) -> tuple[str, int]:
    """Return the shape, and how many of an element's `width` nodes belong to it.

    `sample` gives the coordinates of some elements, which tell the shape of a user's own type.
    """
    for pattern, (shape, used) in _SPECIAL.items():
        if re.match(pattern, kind):
            return shape, used
    if width == 1 or re.match(_POINT, kind):
        return "vertex", 1
    if re.match(_LINE, kind):  # A beam may end in a node that only gives its orientation.
        return "line", 3 if width > 2 and re.match(r"(B|PIPE|ELBOW)[23]2|T[23]D3|D?SAX2|D?C1D3|D$", kind) else 2
    if stated := node_count(kind):
        shapes = _SOLIDS if re.match(rf"(?:{_SOLID})\d", kind) else _FLATS
        if width != stated and not (stated == 27 and 20 < width < 27):
            raise InvalidInput(f"an element of the type {kind} has {width} nodes. Is the file cut short, or edited?")
        if stated in shapes:
            return shapes[stated], width if width == stated else 20
    if width == 2:
        return "line", 2
    corners = sample()
    is_planar = corners.shape[2] == 2 or not corners[..., 2].any()
    if width in _FLATS and (is_planar or width not in _SOLIDS):
        return _FLATS[width], width
    if width in _SOLIDS and corners.shape[2] == 3:
        # A shell may be warped, so a solid must be clearly thick.
        extents = np.linalg.svd(corners - corners.mean(axis=1, keepdims=True), compute_uv=False)
        if (extents[:, 2] > 0.1 * extents[:, 0]).mean() > 0.5:
            return _SOLIDS[width], width
    raise InvalidInput(
        f"graphkit cannot tell the shape of elements of the type {kind[:30]} with {width} nodes. "
        "In a copy of the file, give them a standard type of that shape."
    )
