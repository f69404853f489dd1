"""A mesh's cell and point fields, as node attributes and as a place for results."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.adapter import NodeTable, whole_of
from graphkit.model.errors import StoreError
from graphkit.model.incidence import largest_in_rows
from graphkit.model.numbering import as_labels
from graphkit_adapters.meshes.cells import CellBlock, Cells
from graphkit_adapters.meshes.graphs import MeshSource
from graphkit_adapters.meshes.mesh import Fields, Mesh


def node_values(mesh: Mesh, name: str, kind: str) -> NDArray[Any]:
    """Return a field's values on the graph's nodes."""
    values = mesh.point_data[name] if kind == "nodal" else mesh.cell_data[name][mesh.cells.node_positions]
    return values[:, 0] if values.shape[1:] == (1,) else values


def source_of(table: NodeTable) -> MeshSource:
    if not isinstance(table.evidence, MeshSource):
        raise StoreError("This result was not computed on a mesh, so it cannot be written as one.")
    return table.evidence


def result_fields(table: NodeTable, earlier: Fields) -> Fields:
    """Return the columns for all points or all cells. Outside a subgraph, an earlier field keeps its values."""
    table = _fitted(table, earlier)
    fields = _spread(table.padded())
    if table.positions is not None and (shared := fields.keys() & earlier.keys()):
        is_inside = _spread(replace(table, columns={"inside": [1] * len(table.ids)}).padded())["inside"] == 1
        for name in shared:
            if earlier[name].size != fields[name].size:
                raise StoreError(f"The mesh's field {name!r} has another shape; nothing was written. Use another name.")
            kept = earlier[name].reshape(fields[name].shape)
            fields[name] = np.where(is_inside, fields[name].T, kept.T).T
    return fields


def _fitted(table: NodeTable, earlier: Fields) -> NodeTable:
    """Return the table with numbers that suit the labels in the mesh's own fields."""
    source = source_of(table)
    count = whole_of(table.source).node_count
    places = np.arange(count) if source.kind == "nodal" else source.cells.node_positions
    rows = np.arange(count) if table.positions is None else table.positions

    def stored(name: str) -> NDArray[Any]:
        is_scalar_field = name in earlier and earlier[name].size == len(earlier[name])
        return earlier[name].ravel()[places] if is_scalar_field else np.full(count, -1)

    return table.fitted(
        inside=lambda name: stored(name)[rows], outside=lambda name: np.unique(np.delete(stored(name), rows))
    )


def _spread(table: NodeTable) -> Fields:
    """A boundary cell takes the values of the cell that it bounds; one that bounds none gets -1."""
    source = source_of(table)
    columns = {name: np.array(values) for name, values in table.columns.items()}
    columns = {
        name: as_labels(values.astype(np.int64)) if values.dtype.kind in "bi" else values
        for name, values in columns.items()
    }
    if source.kind == "nodal":
        return columns
    cells, nodes = source.cells, source.cells.nodes()
    if lower := [each for each in cells.placed() if each[0].dimension != cells.dimension]:
        nodes[np.concatenate([own for _, own in lower])] = _bounded_cells(cells, [block for block, _ in lower])
    return {name: np.concatenate([values, np.full_like(values[:1], -1)])[nodes] for name, values in columns.items()}


def _bounded_cells(cells: Cells, blocks: list[CellBlock]) -> NDArray[np.int64]:
    boundary = cells.incidence(blocks)
    touched = cells.incidence()[:, np.unique(boundary.indices)]
    return largest_in_rows(csr_array(boundary[:, np.unique(boundary.indices)] @ touched.T))
