"""The MED files of Salome and code_aster, through h5py."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.model.errors import InvalidInput, listing
from graphkit_adapters.files.meshes import orders
from graphkit_adapters.files.meshes.hdf5 import array_of, open_hdf5, text_of
from graphkit_adapters.files.meshes.numbers import check_count, whole
from graphkit_adapters.meshes.cells import CellBlock, Placed, placed_cells, polyhedra
from graphkit_adapters.meshes.mesh import Fields, Mesh
from graphkit_adapters.meshes.ragged import Integers, Ragged

# MED numbers its cells type by type, in this order.
_TYPES = {
    "PO1": ("vertex", 1), "SE2": ("line", 2), "SE3": ("line", 3), "SE4": ("line", 4), "TR3": ("triangle", 3),
    "QU4": ("quad", 4), "TR6": ("triangle", 6), "TR7": ("triangle", 7), "QU8": ("quad", 8), "QU9": ("quad", 9),
    "TE4": ("tetra", 4), "PY5": ("pyramid", 5), "PE6": ("wedge", 6), "HE8": ("hexahedron", 8), "T10": ("tetra", 10),
    "O12": ("hexa_prism", 12), "P13": ("pyramid", 13), "P15": ("wedge", 15), "P18": ("wedge", 18),
    "H20": ("hexahedron", 20), "H27": ("hexahedron", 27), "POG": ("polygon", 0), "POE": ("polyhedron", 0),
}  # fmt: skip


def read_med(path: Path) -> Mesh:
    with open_hdf5(path, "A MED file is one.") as file:
        if len(names := list(file.get("ENS_MAA", ()))) != 1:
            raise InvalidInput(f"it holds {len(names)} meshes ({listing(names)}). Save one mesh in a MED file.")
        head = file["ENS_MAA"][names[0]]
        if head.attrs.get("TYP"):
            raise InvalidInput("it holds a structured grid. Save it as an unstructured mesh.")
        mesh = head if "NOE" in head else head[min(head)]  # From version 3 on, a mesh has time steps.
        points = array_of(mesh["NOE/COO"]).reshape(int(head.attrs.get("ESP", head.attrs["DIM"])), -1).T
        check_count("nodes", int(mesh["NOE/COO"].attrs["NBR"]), len(points))
        if unknown := mesh["MAI"].keys() - _TYPES.keys():
            raise InvalidInput(f"it has cells of the type {min(unknown)}, whose faces graphkit does not know.")
        placed, counts, tags = list[Placed](), dict[str, int](), list[Integers]()
        for kind in (kind for kind in _TYPES if kind in mesh["MAI"]):
            blocks, first = _blocks(kind, group := mesh["MAI"][kind]), sum(counts.values())
            placed += [(block, first + rows) for block, rows in blocks]
            counts[kind] = sum(len(rows) for _, rows in blocks)
            tags.append(array_of(group["FAM"]) if "FAM" in group else np.zeros(counts[kind], np.int32))
        point_data = _fields(file, {"NOE": len(points)})
        cell_data = _fields(file, {f"MAI.{kind}": count for kind, count in counts.items()})
        cell_data["cell_tags"] = np.concatenate(tags)
        point_data["point_tags"] = (
            array_of(mesh["NOE/FAM"]) if "FAM" in mesh["NOE"] else np.zeros(len(points), np.int32)
        )
        families = mesh.get("FAS") or file.get(f"FAS/{names[0]}") or {}
        point_sets = _groups(families.get("NOEUD", {}), point_data["point_tags"])
        cell_sets = _groups(families.get("ELEME", {}), cell_data["cell_tags"])
    return Mesh(points, placed_cells(placed, len(points)), point_data, cell_data, point_sets, cell_sets)


def _blocks(kind: str, group: Any) -> list[Placed]:
    (shape, width), points = _TYPES[kind], whole(array_of(group["NOD"])) - 1
    if width:
        check_count(f"{kind} cells", int(group["NOD"].attrs["NBR"]), len(points) // width)
        return [(orders.reordered(shape, points.reshape(width, -1).T, orders.MED), np.arange(len(points) // width))]
    polygons = Ragged.of(points, np.diff(whole(array_of(group["INN"]))))
    if shape == "polygon":
        return [(CellBlock(shape, table), rows) for rows, table in polygons.by_width()]
    return polyhedra(polygons, np.diff(whole(array_of(group["IFN"]))))


def _groups(families: Any, tags: Integers) -> dict[str, Integers]:
    """Each cell or node has one family, and a family belongs to any number of groups."""
    numbers = defaultdict(list)
    for family in families.values():
        for name in array_of(family["GRO/NOM"]).reshape(-1, 80) if "GRO" in family else ():
            numbers[text_of(name)].append(family.attrs["NUM"])
    return {name: np.flatnonzero(np.isin(tags, own)) for name, own in numbers.items()}


def _fields(file: Any, counts: dict[str, int]) -> Fields:
    """Return the first step of each field with one value for each node or cell, with NaN for types that it lacks."""
    fields = {}
    for name, field in file.get("CHA", {}).items():
        step, width = field[min(field)] if len(field) else {}, int(field.attrs["NCO"])
        found = {key: step.get(f"{key}/MED_NO_PROFILE_INTERNAL/CO") for key in counts}
        found = {key: values for key, values in found.items() if values and values.size == counts[key] * width}
        if found:
            pieces = [
                array_of(found[key]) if key in found else np.full(width * count, np.nan)
                for key, count in counts.items()
            ]
            table = np.concatenate([piece.reshape(width, -1).T for piece in pieces])
            fields[name] = table[:, 0] if width == 1 else table
    return fields
