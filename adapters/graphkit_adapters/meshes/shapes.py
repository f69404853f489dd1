"""The shapes of cells, and VTK's cell types, whose order of points graphkit follows."""

from typing import NamedTuple


class Shape(NamedTuple):
    dimension: int
    faces: list[tuple[int, ...]]
    """By corner. Higher-order cells list their corners first. Polygons and polyhedra have no fixed faces."""

    @property
    def corner_count(self) -> int:
        return 1 + max((max(face) for face in self.faces), default=0)


def _prism(sides: int) -> Shape:
    ends = [tuple(range(sides)), tuple(range(sides, 2 * sides))]
    return Shape(3, ends + [(k, (k + 1) % sides, sides + (k + 1) % sides, sides + k) for k in range(sides)])


SHAPES = {
    "vertex": Shape(0, []),
    "line": Shape(1, [(0,), (1,)]),
    "polyline": Shape(1, [(0,), (-1,)]),
    "triangle": Shape(2, [(0, 1), (1, 2), (2, 0)]),
    "quad": Shape(2, [(0, 1), (1, 2), (2, 3), (3, 0)]),
    "pixel": Shape(2, [(0, 1), (1, 3), (3, 2), (2, 0)]),
    "polygon": Shape(2, []),
    "tetra": Shape(3, [(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3)]),
    "pyramid": Shape(3, [(0, 1, 2, 3), (0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)]),
    "wedge": _prism(3),
    "hexahedron": _prism(4),
    "penta_prism": _prism(5),
    "hexa_prism": _prism(6),
    "voxel": Shape(3, [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (1, 3, 7, 5), (3, 2, 6, 7), (2, 0, 4, 6)]),
    "polyhedron": Shape(3, []),
}

# Each type's shape and number of points, which is None where it varies.
VTK_TYPES: dict[int, tuple[str, int | None]] = {
    0: ("vertex", 0), 1: ("vertex", 1), 2: ("vertex", None), 3: ("line", 2), 4: ("polyline", None),
    5: ("triangle", 3), 7: ("polygon", None), 8: ("pixel", 4), 9: ("quad", 4), 10: ("tetra", 4), 11: ("voxel", 8),
    12: ("hexahedron", 8), 13: ("wedge", 6), 14: ("pyramid", 5), 15: ("penta_prism", 10), 16: ("hexa_prism", 12),
    21: ("line", 3), 22: ("triangle", 6), 23: ("quad", 8), 24: ("tetra", 10), 25: ("hexahedron", 20),
    26: ("wedge", 15), 27: ("pyramid", 13), 28: ("quad", 9), 29: ("hexahedron", 27), 30: ("quad", 6),
    31: ("wedge", 12), 32: ("wedge", 18), 33: ("hexahedron", 24), 34: ("triangle", 7), 35: ("line", 4),
    37: ("pyramid", 19), 42: ("polyhedron", None),
}  # fmt: skip
VTK_WEDGE, VTK_POLYHEDRON, VTK_LAGRANGE, VTK_BEZIER = 13, 42, 68, 75
ANY_ORDER_SHAPES = ("line", "triangle", "quad", "tetra", "hexahedron", "wedge", "pyramid")
"""The shapes of the Lagrange types and of the Bézier types, in the order of their numbers."""
VTK_TYPES |= {
    first + k: (shape, None) for first in (VTK_LAGRANGE, VTK_BEZIER) for k, shape in enumerate(ANY_ORDER_SHAPES)
}

_TYPE_OF = {kind: number for number, kind in VTK_TYPES.items() if number < VTK_LAGRANGE}


def vtk_type_of(shape: str, width: int) -> int:
    """Return the type with that many points, or else the linear one."""
    kinds = (shape, width), (shape, None), (shape, SHAPES[shape].corner_count)
    return next(_TYPE_OF[kind] for kind in kinds if kind in _TYPE_OF)
