"""Where VTK's points of a quadratic cell stand in the orders of other formats."""

from collections.abc import Mapping

from graphkit_adapters.meshes.cells import CellBlock, Points

Orders = Mapping[tuple[str, int], list[int]]

_GMSH_HEXAHEDRON = [*range(9), 11, 13, 9, 16, 18, 19, 17, 10, 12, 14, 15]
_GMSH_WEDGE = [*range(7), 9, 7, 12, 14, 13, 8, 10, 11]
GMSH: Orders = {
    ("tetra", 10): [*range(8), 9, 8],
    ("hexahedron", 20): _GMSH_HEXAHEDRON,
    ("hexahedron", 27): [*_GMSH_HEXAHEDRON, 22, 23, 21, 24, 20, 25, 26],
    ("wedge", 15): _GMSH_WEDGE,
    ("wedge", 18): [*_GMSH_WEDGE, 15, 17, 16],
    ("pyramid", 13): [*range(6), 8, 10, 6, 7, 9, 11, 12],
}

# These formats list the upright edges before those of the top.
_HEXAHEDRON = [*range(12), 16, 17, 18, 19, 12, 13, 14, 15]
_WEDGE = [*range(9), 12, 13, 14, 9, 10, 11]
NASTRAN: Orders = {("hexahedron", 20): _HEXAHEDRON, ("wedge", 15): _WEDGE}
_UPRIGHT_FIRST = {**NASTRAN, ("wedge", 18): [*_WEDGE, 15, 16, 17]}
EXODUS: Orders = {**_UPRIGHT_FIRST, ("hexahedron", 27): [*_HEXAHEDRON, 23, 24, 25, 26, 21, 22, 20]}
CGNS: Orders = {**_UPRIGHT_FIRST, ("hexahedron", 27): [*_HEXAHEDRON, 24, 22, 21, 23, 20, 25, 26]}

MED: Orders = {("hexahedron", 27): [*range(20), 24, 22, 21, 23, 20, 25, 26]}
ABAQUS: Orders = {("line", 3): [0, 2, 1], ("hexahedron", 27): [*range(20), 26, 24, 23, 25, 21, 22, 20]}


def reordered(shape: str, points: Points, orders: Orders) -> CellBlock:
    order = orders.get((shape, points.shape[1]))
    return CellBlock(shape, points[:, order] if order else points)
