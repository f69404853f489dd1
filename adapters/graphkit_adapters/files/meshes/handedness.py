"""One handedness for all solids. MED's is the opposite of Gmsh's, and VTK's wedge has had both."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit_adapters.meshes.ragged import Integers, Ragged

_TETRA = [0, 2, 1, 3, 6, 5, 4, 7, 9, 8]
_PYRAMID = [0, 3, 2, 1, 4, 8, 7, 6, 5, 9, 12, 11, 10]
_WEDGE = [0, 2, 1, 3, 5, 4, 8, 7, 6, 11, 10, 9, 12, 14, 13, 17, 16, 15]
_HEXAHEDRON = [0, 3, 2, 1, 4, 7, 6, 5, 11, 10, 9, 8, 15, 14, 13, 12, 16, 19, 18, 17, 22, 23, 20, 21, 24, 25, 26]
# For VTK's linear and quadratic types: the corners of the base, all corners, and the order of the mirror image.
_SOLIDS = {
    **dict.fromkeys((10, 24), (3, 4, _TETRA)),
    **dict.fromkeys((14, 27), (4, 5, _PYRAMID)),
    **dict.fromkeys((13, 26, 32), (3, 6, _WEDGE)),
    **dict.fromkeys((12, 25, 29), (4, 8, _HEXAHEDRON)),
}


def right_handed(types: Integers, rows: Ragged, points: NDArray[Any]) -> Ragged:
    """Return the cells so that each base turns counterclockwise, seen from the corners above it."""
    values = rows.values.copy()
    for own, table in rows.by_width(types):
        if (kind := int(types[own[0]])) not in _SOLIDS:
            continue
        base_count, corner_count, mirrored = _SOLIDS[kind]
        base, top = (
            [points[corner] for corner in corners]
            for corners in (table.T[:base_count], table.T[base_count:corner_count])
        )
        rise = sum(top) / len(top) - sum(base) / len(base)
        # The section halfway up has an area even where the base is collapsed.
        middle = [low + high for low, high in zip(base, top, strict=True)] if len(top) > 1 else base
        normals = np.cross(middle[2] - middle[0], middle[-1] - middle[1])
        is_left = (normals * rise).sum(axis=1) < 0
        width = table.shape[1]
        values[rows.offsets[own[is_left], None] + np.arange(width)] = table[is_left][:, mirrored[:width]]
    return Ragged(values, rows.offsets)
