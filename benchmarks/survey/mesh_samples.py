"""A mesh of tetrahedra, and its files in the formats that meshio does not write."""

import ctypes
from functools import cache, cached_property

import h5py
import meshio
import numpy as np
from scipy.spatial import Delaunay

from benchmarks.inputs import chosen_set

MESH_POINTS = 5000
_OUTWARD_FACES = np.array([[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]])


class MeshSample:
    def __init__(self, point_count):
        self.points = np.random.default_rng([chosen_set(), point_count]).random((point_count, 3))
        cells = Delaunay(self.points).simplices
        is_inverted = np.linalg.det(self.points[cells[:, 1:]] - self.points[cells[:, :1]]) < 0
        self.cells = np.where(is_inverted[:, None], cells[:, [1, 0, 2, 3]], cells)
        self.mesh = meshio.Mesh(self.points, [("tetra", self.cells)])

    def __str__(self):
        return f"{len(self.cells):,} tetrahedra"

    def metis_dual(self):
        """Build the dual graph by METIS_MeshToDual, in Debian's libmetis."""
        starts = np.arange(0, self.cells.size + 1, 4)
        arguments = [len(self.cells)], [len(self.points)], starts, self.cells.ravel(), [3], [0], [0, 0], [0, 0]
        arrays = [np.array(argument, np.int32) for argument in arguments]  # The last two receive pointers.
        ctypes.CDLL("libmetis.so.5").METIS_MeshToDual(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))

    def saved(self, path, **options):
        meshio.write(path, self.mesh, **options)
        return path

    def as_metis(self, path):
        np.savetxt(path, self.cells + 1, "%d", header=str(len(self.cells)), comments="")
        return path

    @cached_property
    def _faces(self):
        """Each face's points, its owner and its neighbour or -1, with the inner faces first."""
        faces = self.cells[:, _OUTWARD_FACES].reshape(-1, 3)
        keys = np.sort(faces) @ len(self.points) ** np.arange(3)
        first, last = np.unique(keys, return_index=True)[1], len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
        order = np.lexsort((last // 4, first // 4, first == last))
        return faces[first[order]], first[order] // 4, np.where(first == last, -1, last // 4)[order]

    def as_polymesh(self, path):
        faces, owners, neighbours = self._faces
        inner = neighbours[neighbours >= 0]
        wall = f"wall {{ type wall; nFaces {len(faces) - len(inner)}; startFace {len(inner)}; }}"
        path.mkdir(exist_ok=True)
        for name, kind, rows, form in (
            ("points", "vectorField", self.points, "(%.9g %.9g %.9g)"),
            ("faces", "faceList", faces, "3(%d %d %d)"),
            ("owner", "labelList", owners, "%d"),
            ("neighbour", "labelList", inner, "%d"),
            ("boundary", "polyBoundaryMesh", [wall], "%s"),
        ):
            top = f"FoamFile\n{{\n version 2.0;\n format ascii;\n class {kind};\n object {name};\n}}\n{len(rows)}\n("
            np.savetxt(path / name, rows, form, header=top, footer=")", comments="")
        return path

    def as_fluent(self, path):
        faces, owners, neighbours = self._faces
        rows, inner = np.column_stack([faces[:, ::-1], owners, neighbours]) + 1, (neighbours >= 0).sum()
        with path.open("w") as file:
            file.write(f"(2 3)\n(10 (0 1 {len(self.points):x} 0 3))\n(12 (0 1 {len(self.cells):x} 0))\n")
            file.write(f"(13 (0 1 {len(rows):x} 0))\n(12 (2 1 {len(self.cells):x} 1 2))\n")
            for top, table, form in (
                (f"(10 (1 1 {len(self.points):x} 1 3)(", self.points, "%.9g"),
                (f"(13 (3 1 {inner:x} 2 3)(", rows[:inner], "%x"),
                (f"(13 (4 {inner + 1:x} {len(rows):x} 3 3)(", rows[inner:], "%x"),
            ):
                np.savetxt(file, table, form, header=top, footer="))", comments="")
        return path

    def as_cgns(self, path):
        def node(parent, name, label, data=None):
            group = parent.create_group(name)
            group.attrs.update(name=np.bytes_(name), label=np.bytes_(label))
            if data is not None:
                group[" data"] = data
            return group

        with h5py.File(path, "w") as file:
            base = node(file, "Base", "CGNSBase_t", [3, 3])
            zone = node(base, "Zone", "Zone_t", [[len(self.points)], [len(self.cells)], [0]])
            node(zone, "ZoneType", "ZoneType_t", np.frombuffer(b"Unstructured", np.int8))
            grid = node(zone, "GridCoordinates", "GridCoordinates_t")
            for axis, values in zip("XYZ", self.points.T, strict=True):
                node(grid, f"Coordinate{axis}", "DataArray_t", values)
            section = node(zone, "Cells", "Elements_t", [10, 0])
            node(section, "ElementRange", "IndexRange_t", [1, len(self.cells)])
            node(section, "ElementConnectivity", "DataArray_t", self.cells.ravel() + 1)
        return path


@cache
def mesh_sample(size, points=MESH_POINTS):
    return MeshSample(points if size == "large" else 24)
