"""The cells of a structured grid."""

from collections.abc import Sequence
from math import prod

import numpy as np

from graphkit_adapters.meshes.cells import CellBlock


def grid_cells(sizes: Sequence[int]) -> CellBlock:
    """`sizes` counts the points along each axis. Points and cells run fastest along the first."""
    sizes = [size for size in sizes if size != 1]
    firsts = np.arange(prod(sizes)).reshape(sizes, order="F")[(slice(-1),) * len(sizes)].ravel("F")
    row, layer = prod(sizes[:1]), prod(sizes[:2])
    square = [0, 1, row + 1, row]
    corners = [*square, *(layer + corner for corner in square)][: 2 ** len(sizes)]
    return CellBlock(("vertex", "line", "quad", "hexahedron")[len(sizes)], np.add.outer(firsts, corners))
