"""Exodus II files, through netCDF4."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes import orders
from graphkit_adapters.files.meshes.numbers import check_bytes, check_count, whole
from graphkit_adapters.meshes.cells import CellBlock, Placed, placed_cells, polyhedra
from graphkit_adapters.meshes.mesh import Fields, Mesh
from graphkit_adapters.meshes.ragged import Integers, Ragged

# The first three letters of a type tell its shape.
_SHAPES = {
    "SPH": "vertex", "CIR": "vertex", "POI": "vertex", "BAR": "line", "BEA": "line", "TRU": "line", "EDG": "line",
    "ROD": "line", "TRI": "triangle", "QUA": "quad", "SHE": "quad", "TET": "tetra", "PYR": "pyramid", "WED": "wedge",
    "HEX": "hexahedron",
}  # fmt: skip


def read_exodus(path: Path) -> Mesh:
    import netCDF4

    try:
        dataset = netCDF4.Dataset(path.resolve())  # The library would take a relative name such as http:x for a URL.
    except OSError as error:
        raise InvalidInput(f"it cannot be read as Exodus: {error.strerror}.") from None
    with dataset:
        dataset.set_auto_mask(False)
        dataset.set_auto_chartostring(False)
        # The library reads zeros past the end of a classic file.
        size = sum(int(each.size) * each.dtype.itemsize for each in dataset.variables.values())
        if dataset.data_model.startswith("NETCDF3") and size > path.stat().st_size:
            raise InvalidInput("it is smaller than the arrays that it states. Is the file cut short?")
        return _File(dataset).mesh()


class _File:
    def __init__(self, dataset: Any) -> None:
        self._variables = dataset.variables
        self._sizes = {name: len(dimension) for name, dimension in dataset.dimensions.items()}

    def mesh(self) -> Mesh:
        if "num_nodes" not in self._sizes:
            raise InvalidInput("it is a netCDF file, but no Exodus mesh.")
        if "coord" in self._variables:
            points = self._array("coord").T
        else:
            points = np.column_stack([self._array(f"coord{axis}") for axis in "xyz"[: self._sizes["num_dim"]]])
        check_count("nodes", self._sizes["num_nodes"], len(points))
        placed, counts, cell_sets = list[Placed](), dict[int, int](), dict[str, Integers]()
        for number, name in enumerate(self._names("eb_names", self._sizes.get("num_el_blk", 0)), start=1):
            if count := self._sizes.get(f"num_el_in_blk{number}", 0):
                first = sum(counts.values())
                placed += [(block, first + rows) for block, rows in self._block(number)]
                counts[number] = count
                if name:
                    cell_sets[name] = first + np.arange(count)
        cells = placed_cells(placed, len(points))
        check_count("elements", self._sizes.get("num_elem", 0), cells.listed_count)
        point_sets: dict[str, Integers] = {
            name or f"node_set_{number}": whole(self._array(f"node_ns{number}")) - 1
            for number, name in enumerate(self._names("ns_names", self._sizes.get("num_node_sets", 0)), start=1)
            if f"node_ns{number}" in self._variables
        }
        return Mesh(points, cells, self._point_data(), self._cell_data(counts), point_sets, cell_sets)

    def _array(self, name: str, index: Any = ...) -> NDArray[Any]:
        variable = self._variables[name]
        check_bytes(8 * int(variable.size) // (1 if index is ... else len(variable)))
        return np.asarray(variable[index])

    def _names(self, variable: str, count: int = 0) -> list[str]:
        if variable not in self._variables:
            check_bytes(2**10 * count)
            return [""] * count
        return [row.tobytes().partition(b"\0")[0].decode(errors="replace").strip() for row in self._array(variable)]

    def _block(self, number: int) -> list[Placed]:
        if f"facconn{number}" in self._variables:
            blocks = range(1, self._sizes["num_fa_blk"] + 1)
            values, widths = (
                np.concatenate([self._array(f"{name}{k}") for k in blocks]) for name in ("fbconn", "fbepecnt")
            )
            faces = Ragged.of(whole(values) - 1, whole(widths)).take(whole(self._array(f"facconn{number}")) - 1)
            return polyhedra(faces, whole(self._array(f"ebepecnt{number}")))
        kind, points = self._variables[f"connect{number}"].elem_type.upper(), whole(self._array(f"connect{number}")) - 1
        if kind == "NSIDED":
            polygons = Ragged.of(points, whole(self._array(f"ebepecnt{number}")))
            return [(CellBlock("polygon", table), rows) for rows, table in polygons.by_width()]
        if (shape := _SHAPES.get(kind[:3])) is None:
            raise InvalidInput(f"it has elements of the type {kind!r}, whose faces graphkit does not know.")
        if kind.startswith("SHE"):
            shape = {2: "line", 3: "line" if self._sizes["num_dim"] == 2 else "triangle", 6: "triangle"}.get(
                points.shape[1], shape
            )
        return [(orders.reordered(shape, points, orders.EXODUS), np.arange(len(points)))]

    def _point_data(self) -> Fields:
        """Return the variables at the first time step, as `_cell_data` does."""
        names = self._names("name_nod_var") if self._sizes.get("time_step") else []
        if names and "vals_nod_var" in self._variables:
            return dict(zip(names, self._array("vals_nod_var", 0), strict=True))
        return {name: self._array(f"vals_nod_var{k}", 0) for k, name in enumerate(names, start=1)}

    def _cell_data(self, counts: dict[int, int]) -> Fields:
        fields = (
            {"exodus:block": np.repeat(self._array("eb_prop1")[[k - 1 for k in counts]], list(counts.values()))}
            if "eb_prop1" in self._variables
            else {}
        )
        for k, name in enumerate(self._names("name_elem_var") if self._sizes.get("time_step") else [], start=1):
            pieces = {f"vals_elem_var{k}eb{block}": count for block, count in counts.items()}
            fields[name] = np.concatenate(
                [
                    self._array(key, 0) if key in self._variables else np.full(count, np.nan)
                    for key, count in pieces.items()
                ]
            )
        return fields
