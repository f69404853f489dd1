"""meshio meshes, as their dual graph or their nodal graph."""

from copy import deepcopy
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.options import Range
from graphkit_adapters.meshes.cells import Cells
from graphkit_adapters.meshes.fields import add_fields, fields_of
from graphkit_adapters.meshes.graphs import MeshSource, mesh_edges

if TYPE_CHECKING:
    import meshio

MeshGraph = Literal["dual", "nodal"]
CommonPoints = Annotated[int, Range(at_least=1)]


def accepts(store: object) -> bool:
    return is_instance(store, "meshio", "Mesh")


def read(
    store: "meshio.Mesh", request: Request, *, mesh_graph: MeshGraph = "dual", common_points: CommonPoints | None = None
) -> Edges:
    """Read a mesh. Only the cells of the highest dimension count.

    Args:
        mesh_graph: Meshes: join cells that share a face (dual), or points that share a cell (nodal).
        common_points: Meshes: join cells that share this many points, in place of a face.
    """
    store = deepcopy(store)  # Results keep the mesh for exports and pictures, and the caller's may change.
    cells = Cells.of(store)
    fields = fields_of(store, cells, mesh_graph)
    request.pick_weight([])
    attributes = {name: np.concatenate(fields[name]) for name in request.pick_node_attributes(fields)}
    return mesh_edges(MeshSource(cells, mesh_graph, store), common_points, attributes)


def write(store: "meshio.Mesh", table: NodeTable) -> None:
    add_fields(store, table)
