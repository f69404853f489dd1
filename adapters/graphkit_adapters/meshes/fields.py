"""A mesh's cell and point fields, as node attributes and as a place for results."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.adapter import NodeTable
from graphkit.model.errors import StoreError
from graphkit_adapters.meshes.cells import CellBlock, Cells
from graphkit_adapters.meshes.graphs import MeshSource

if TYPE_CHECKING:
    import meshio


def fields_of(mesh: "meshio.Mesh", cells: Cells, kind: str) -> dict[str, list[NDArray[Any]]]:
    """Return each field's values on the graph's nodes, in pieces."""
    if kind == "nodal":
        return {name: [_flat(values)] for name, values in mesh.point_data.items()}
    is_main = [block.dimension == cells.dimension for block in cells.blocks]
    return {
        name: [_flat(values) for values, kept in zip(pieces, is_main, strict=True) if kept]
        for name, pieces in mesh.cell_data.items()
    }


def source_of(table: NodeTable) -> MeshSource:
    if not isinstance(table.evidence, MeshSource):
        raise StoreError("This result was not computed on a mesh, so it cannot be written as one.")
    return table.evidence


def add_fields(mesh: "meshio.Mesh", table: NodeTable) -> None:
    """A boundary cell takes the values of the cell that it bounds; one that bounds none gets -1."""
    source, cells = source_of(table), Cells.of(mesh)
    is_same = len(cells.blocks) == len(source.cells.blocks) and all(
        np.array_equal(now.points, then.points) for now, then in zip(cells.blocks, source.cells.blocks, strict=True)
    )
    if not is_same or cells.point_count != source.cells.point_count:
        raise StoreError("The mesh's cells are not those that the result was computed on; nothing was written.")
    columns = {name: np.array(values) for name, values in table.columns.items()}
    columns = {
        name: values.astype(np.int32) if values.dtype.kind in "bi" else values for name, values in columns.items()
    }
    if source.kind == "nodal":
        table.refuse_existing(mesh.point_data)
        mesh.point_data.update(columns)
        return
    table.refuse_existing(mesh.cell_data)
    owners, first = [], 0
    for block in cells.blocks:
        if block.dimension == cells.dimension:
            owners.append(np.arange(first, first := first + len(block.points)))
        else:
            owners.append(_bounded_cells(cells, block))
    ended = {name: np.concatenate([values, np.full_like(values[:1], -1)]) for name, values in columns.items()}
    mesh.cell_data.update({name: [values[own] for own in owners] for name, values in ended.items()})


def majority(incidence: "csr_array[np.int32]", labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the commonest label among each row's columns."""
    votes = csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    return np.maximum(_largest_in_rows(csr_array(incidence @ votes)), 0)


def _bounded_cells(cells: Cells, block: CellBlock) -> NDArray[np.int64]:
    boundary = cells.incidence([block])
    touched = cells.incidence()[:, np.unique(boundary.indices)]
    return _largest_in_rows(csr_array(boundary[:, np.unique(boundary.indices)] @ touched.T))


def _largest_in_rows(matrix: "csr_array[Any]") -> NDArray[np.int64]:
    """Return the column of each row's largest entry, the first among equals; -1 for an empty row."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((matrix.indices, -matrix.data, rows))
    columns, is_filled = np.full(matrix.shape[0], -1), np.diff(matrix.indptr) > 0
    columns[is_filled] = matrix.indices[order[matrix.indptr[:-1][is_filled]]]
    return columns


def _flat(values: Any) -> NDArray[Any]:
    array = np.asarray(values)
    return array[:, 0] if array.shape[1:] == (1,) else array
