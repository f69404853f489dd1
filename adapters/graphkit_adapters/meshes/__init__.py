"""Meshes, as their dual graph or their nodal graph. This is the adapter for `meshio.Mesh`."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.errors import StoreError
from graphkit.model.options import Range
from graphkit_adapters.meshes.affine_links import with_whole_links
from graphkit_adapters.meshes.cells import Cells
from graphkit_adapters.meshes.fields import node_values, result_fields, source_of
from graphkit_adapters.meshes.from_meshio import mesh_of
from graphkit_adapters.meshes.graphs import MeshSource, mesh_edges
from graphkit_adapters.meshes.mesh import Mesh

if TYPE_CHECKING:
    import meshio

MeshGraph = Literal["dual", "nodal"]
CommonPoints = Annotated[int, Range(at_least=1)]


def accepts(store: object) -> bool:
    return is_instance(store, "meshio", "Mesh")


def read(
    store: "meshio.Mesh",
    request: Request,
    *,
    mesh_graph: MeshGraph = "dual",
    common_points: CommonPoints | None = None,
    periodic: bool = True,
) -> Edges:
    """Read a mesh. Only the cells of the highest dimension count.

    Args:
        mesh_graph: Meshes: join cells that share a face (dual), or points that share a cell (nodal).
        common_points: Meshes: join cells that share this many points, in place of a face.
        periodic: Meshes: whether cells across a periodic boundary are neighbours, as they are by default.
    """
    return edges_of(mesh_of(store), request, mesh_graph=mesh_graph, common_points=common_points, periodic=periodic)


def edges_of(
    mesh: Mesh,
    request: Request,
    *,
    mesh_graph: MeshGraph = "dual",
    common_points: int | None = None,
    periodic: bool = True,
) -> Edges:
    mesh.cells.check()
    mesh = with_whole_links(mesh)
    request.pick_weight([])
    names = request.pick_node_attributes(mesh.point_data if mesh_graph == "nodal" else mesh.cell_data)
    attributes = {name: node_values(mesh, name, mesh_graph) for name in names}
    return mesh_edges(MeshSource(mesh.cells, mesh_graph, mesh, periodic=periodic), common_points, attributes)


def write(store: "meshio.Mesh", table: NodeTable) -> None:
    source, cells = source_of(table), Cells.of(store)
    if not _are_same(cells, source.cells):
        raise StoreError("The mesh's cells are not those that the result was computed on; nothing was written.")
    if source.kind == "nodal":
        table.refuse_existing(store.point_data)
        store.point_data.update(result_fields(table, store.point_data))
    else:
        table.refuse_existing(store.cell_data)
        ends = np.cumsum([len(block) for block in store.cells])[:-1]
        earlier = {name: np.concatenate(store.cell_data[name]) for name in table.columns if name in store.cell_data}
        store.cell_data.update({name: np.split(values, ends) for name, values in result_fields(table, earlier).items()})


def _are_same(one: Cells, other: Cells) -> bool:
    """Readers differ in how they cut cells into blocks, and in the order of a cell's points."""
    if (one.point_count, one.listed_count, one.count) != (other.point_count, other.listed_count, other.count):
        return False
    return np.array_equal(one.originals, other.originals) and not (one.incidence() - other.incidence()).nnz
