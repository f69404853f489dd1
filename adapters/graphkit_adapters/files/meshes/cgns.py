"""CGNS files in HDF5, through h5py: structured and unstructured zones, joined where the file says that they meet."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes import orders, through_meshio
from graphkit_adapters.files.meshes.hdf5 import array_of, open_hdf5, text_of
from graphkit_adapters.files.meshes.numbers import Numbering, check_count, counted_rows, whole
from graphkit_adapters.files.meshes.structured import grid_cells
from graphkit_adapters.meshes.cells import CellBlock, Cells, Placed, placed_cells, polyhedra
from graphkit_adapters.meshes.mesh import Fields, Mesh, PeriodicLink, joined, welded
from graphkit_adapters.meshes.ragged import Integers, Ragged
from graphkit_adapters.meshes.shapes import SHAPES, vtk_type_of

_MIXED, _NGON, _NFACE = 20, 22, 23
_WIDTHS = {
    "vertex": {2: 1},
    "line": {3: 2, 4: 3, 24: 4, 40: 5},
    "triangle": {5: 3, 6: 6, 25: 9, 26: 10, 41: 12, 42: 15},
    "quad": {7: 4, 8: 8, 9: 9, 27: 12, 28: 16, 43: 16, 44: 25},
    "tetra": {10: 4, 11: 10, 29: 16, 30: 20, 45: 22, 46: 34, 47: 35},
    "pyramid": {12: 5, 13: 14, 21: 13, 31: 21, 32: 29, 33: 30, 48: 29, 49: 50, 50: 55},
    "wedge": {14: 6, 15: 15, 16: 18, 34: 24, 35: 38, 36: 40, 51: 33, 52: 66, 53: 75},
    "hexahedron": {17: 8, 18: 20, 19: 27, 37: 32, 38: 56, 39: 64, 54: 44, 55: 98, 56: 125},
}
_TYPES = {kind: (shape, width) for shape, kinds in _WIDTHS.items() for kind, width in kinds.items()}


class _Zone(NamedTuple):
    node: Any
    sizes: list[int]
    """The number of points, along each axis if the zone is structured."""
    first_point: int

    def points_at(self, indices: Integers) -> Integers:
        """Return the points whose indices, from 1, are the rows."""
        columns = tuple(whole(indices).reshape(-1, len(self.sizes)).T - 1)
        return self.first_point + np.ravel_multi_index(columns, self.sizes, order="F")


def read_cgns(path: Path) -> Mesh:
    with open_hdf5(path, "If it is in CGNS's older ADF form, convert it with cgnsconvert -h.") as file:
        if not (bases := [base for base in _children(file, "CGNSBase_t") if _children(base, "Zone_t")]):
            return through_meshio.read_as(path, "cgns")  # meshio's own files lack CGNS's labels.
        # Further bases of a lower dimension hold surfaces.
        dimension = max(_data(base)[0] for base in bases)
        main = [base for base in bases if _data(base)[0] == dimension]
        if len(main) > 1:
            raise InvalidInput(f"it holds {len(main)} bases, each a mesh. Save one in a file of its own.")
        zones, pieces, first = dict[str, _Zone](), [], 0
        for node in (nodes := _children(main[0], "Zone_t")):
            sizes, cell_sizes, _ = _data(node).reshape(3, -1).tolist()
            zones[_name(node)] = _Zone(node, sizes, first)
            pieces.append(_mesh(node, sizes, prod(cell_sizes), f"{_name(node)}." if len(nodes) > 1 else ""))
            first += len(pieces[-1].points)
        links = [_link(link, zone, zones) for zone in zones.values() for link in _links(zone.node)]
    periodic = [PeriodicLink(pairs) for pairs, is_periodic in links if is_periodic]
    mesh = replace(joined(pieces), periodic=periodic, notes={"surface_bases_set_apart": len(bases) - 1})
    return welded(mesh, np.concatenate([np.empty((0, 2), np.int64), *(pairs for pairs, apart in links if not apart)]))


def _children(node: Any, label: str) -> list[Any]:
    return [child for child in node.values() if child is not None and text_of(child.attrs.get("label", b"")) == label]


def _name(node: Any) -> str:
    return str(node.name).rpartition("/")[2]


def _data(node: Any) -> NDArray[Any]:
    if " link" in node:
        raise InvalidInput(f"{node.name} is a link. Save the mesh in one file, with cgnsconvert -l.")
    return array_of(node[" data"])


def _location(node: Any) -> str:
    return text_of(_data(node["GridLocation"])) if "GridLocation" in node else "Vertex"


def _mesh(zone: Any, sizes: list[int], cell_count: int, prefix: str) -> Mesh:
    grid = zone["GridCoordinates"]
    axes = [grid[name] for name in ("CoordinateX", "CoordinateY", "CoordinateZ") if name in grid]
    points = np.column_stack([_data(axis).ravel() for axis in axes or _children(grid, "DataArray_t")])
    check_count(f"points in the zone {_name(zone)}", prod(sizes), len(points))
    if text_of(_data(zone["ZoneType"])) == "Structured":
        cells, sets = Cells([grid_cells(sizes)], len(points)), dict[str, Integers]()
    else:
        cells, sets = _elements(zone, len(points))
    cells.check()
    main = np.flatnonzero(cells.originals >= 0)
    check_count(f"cells in the zone {_name(zone)}", cell_count, len(main))
    point_data, cell_data = Fields(), Fields()
    for solution in _children(zone, "FlowSolution_t"):
        for array in _children(solution, "DataArray_t"):
            values = _data(array).ravel()
            if (_location(solution), len(values)) == ("Vertex", len(points)):
                point_data[_name(array)] = values
            elif (_location(solution), len(values)) == ("CellCenter", cell_count):
                cell_data[_name(array)] = np.full(cells.listed_count, np.nan)
                cell_data[_name(array)][main] = values
    return Mesh(points, cells, point_data, cell_data, cell_sets={prefix + name: own for name, own in sets.items()})


def _elements(zone: Any, point_count: int) -> tuple[Cells, dict[str, Integers]]:
    """Return the cells in the order of their numbers, and the cells of each section."""
    sections = sorted(_children(zone, "Elements_t"), key=lambda section: int(_data(section["ElementRange"]).min()))
    tables = [(section, *_section(section)) for section in sections]
    polygons = [(section, rows) for section, kinds, rows in tables if kinds[0] == _NGON]
    placed, sets, first = list[Placed](), dict[str, Integers](), 0
    for section, kinds, rows in tables:
        if kinds[0] == _NFACE:
            blocks = polyhedra(_faces(polygons, np.abs(rows.values)), rows.widths)
        else:
            blocks = [(_block(int(kinds[own[0]]), table - 1), own) for own, table in rows.by_width(kinds)]
        placed += [(block, first + own) for block, own in blocks]
        sets[_name(section)] = np.arange(first, first := first + len(rows))
    if (
        polygons
        and all("ParentElements" in each for each, _ in polygons)
        and not any(k[0] == _NFACE for _, k, _ in tables)
    ):
        raise InvalidInput("its polyhedra are given only by their faces' parents. Save it with NFACE_n elements.")
    return placed_cells(placed, point_count), sets


def _section(section: Any) -> tuple[Integers, Ragged]:
    """Return each element's type and its points. Before version 4, no offsets tell where each one starts."""
    kind, values = int(_data(section)[0]), whole(_data(section["ElementConnectivity"]).ravel())
    if kind not in (_MIXED, _NGON, _NFACE):
        rows = Ragged.of(values, np.full(len(values) // _type(kind)[1], _type(kind)[1]))
    elif "ElementStartOffset" in section:
        rows = Ragged.of(values, np.diff(whole(_data(section["ElementStartOffset"]))))
    elif kind == _MIXED:
        offsets, view = [0], values.data
        while offsets[-1] < len(values):
            offsets.append(offsets[-1] + 1 + _type(view[offsets[-1]])[1])
        rows = Ragged.of(values, np.diff(offsets))
    else:
        rows = counted_rows(values)
    first, last = _data(section["ElementRange"]).ravel().tolist()
    check_count(f"elements in the section {_name(section)}", last - first + 1, len(rows))
    return (rows.column(0), rows.without_first(1)) if kind == _MIXED else (np.full(len(rows), kind), rows)


def _type(kind: int) -> tuple[str, int]:
    if kind not in _TYPES:
        raise InvalidInput(f"it has elements of CGNS's type {kind}, whose faces graphkit does not know.")
    return _TYPES[kind]


def _block(kind: int, points: Integers) -> CellBlock:
    if kind == _NGON:
        return CellBlock("polygon", points)
    shape, width = _type(kind)
    check_count(f"points for a {shape}", width, points.shape[1])
    block = orders.reordered(shape, points, orders.CGNS)
    # Past the second order, a number of points may by chance be that of another VTK type.
    return block._replace(vtk_type=vtk_type_of(shape, SHAPES[shape].corner_count)) if kind > _NFACE else block


def _faces(polygons: list[tuple[Any, Ragged]], numbers: Integers) -> Ragged:
    ids = [int(_data(section["ElementRange"]).min()) + np.arange(len(rows)) for section, rows in polygons]
    values, widths = zip(*((rows.values, rows.widths) for _, rows in polygons), strict=True)
    faces = Ragged.of(np.concatenate(values) - 1, np.concatenate(widths))
    return faces.take(Numbering("face", np.concatenate(ids)).indices(numbers))


def _links(zone: Any) -> list[Any]:
    lists = _children(zone, "ZoneGridConnectivity_t")
    return [
        link
        for each in lists
        for label in ("GridConnectivity1to1_t", "GridConnectivity_t")
        for link in _children(each, label)
    ]


def _link(link: Any, zone: _Zone, zones: dict[str, _Zone]) -> tuple[Integers, bool]:
    """Return the pairs of points that a link matches, and whether it is periodic."""
    is_periodic = any(_children(each, "Periodic_t") for each in _children(link, "GridConnectivityProperty_t"))
    donor = zones[text_of(_data(link)).rpartition("/")[2]]
    if "PointRangeDonor" in link:
        (start, stop), donor_start = whole(_data(link["PointRange"])), _data(link["PointRangeDonor"])[0]
        zone.points_at(np.array([start, stop]))  # This refuses a range that leaves the zone.
        steps = np.indices(np.abs(stop - start) + 1).reshape(len(start), -1).T * np.sign(stop - start)
        # The transform names, with a sign, the donor's axis for each of the zone's.
        axes = _data(link["Transform"]).ravel() if "Transform" in link else np.arange(1, len(start) + 1)
        turn = np.sign(axes)[:, None] * (np.abs(axes)[:, None] == np.arange(1, len(start) + 1))
        own, other = start + steps, donor_start + steps @ turn
    elif "PointListDonor" in link and "PointList" in link and _location(link) == "Vertex":
        own, other = _data(link["PointList"]), _data(link["PointListDonor"])
    elif is_periodic:
        return np.empty((0, 2), np.int64), True
    else:
        raise InvalidInput(f"the link {_name(link)} does not join zones point to point. Save the mesh as one zone.")
    return np.column_stack([zone.points_at(own), donor.points_at(other)]), is_periodic
