"""The dual graph of a face mesh, and what its results need to be drawn and saved."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from graphkit.adapter import Request, Surface
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit_adapters import meshes
from graphkit_adapters.files.openfoam import shapes
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh
from graphkit_adapters.meshes.cells import Cells
from graphkit_adapters.meshes.graphs import MeshSource
from graphkit_adapters.meshes.mesh import Mesh


class FaceSource(MeshSource):
    """The graph needs no cell's corners, so they are found only for an export."""

    faces: FaceMesh

    def __init__(self, faces: FaceMesh, was_pickled: bool = False) -> None:
        vars(self).update(faces=faces, kind="dual", was_pickled=was_pickled)  # The class is frozen.

    def __reduce__(self) -> tuple[Any, ...]:
        return FaceSource, (replace(self.faces, geometry=None), self.was_pickled or self.faces.geometry is not None)

    def __repr__(self) -> str:
        return f"FaceSource({self.faces.cell_count:,} cells)"

    @cached_property
    def mesh(self) -> Mesh:
        if self.faces.geometry is None:
            cause = "a pickle leaves them out" if self.was_pickled else "its folder lacks one of those files"
            raise InvalidInput(f"This needs the mesh's faces and points, but {cause}.")
        return shapes.as_mesh(self.faces, self.faces.geometry)

    @cached_property
    def cells(self) -> Cells:
        return self.mesh.cells

    def surface(self) -> Surface | None:
        return self.faces.geometry and shapes.surface(self.faces, self.faces.geometry)


def face_edges(
    mesh: FaceMesh, request: Request, mesh_graph: meshes.MeshGraph = "dual", common_points: int | None = None
) -> Edges:
    """Each internal face is an edge, so a cut's weight is the solver's number of faces between processors."""
    if mesh_graph != "dual" or common_points is not None:
        return meshes.edges_of(FaceSource(mesh).mesh, request, mesh_graph=mesh_graph, common_points=common_points)
    request.pick_weight([])
    request.pick_node_attributes([])
    is_internal, unused = mesh.neighbours >= 0, int(np.count_nonzero(mesh.owners < 0))
    return Edges(
        ids=range(mesh.cell_count),
        sources=mesh.owners[is_internal],
        targets=mesh.neighbours[is_internal],
        oriented=False,
        notes={
            "weight": None,
            "mesh_graph": "dual",
            "boundary_faces_set_apart": int(np.count_nonzero(~is_internal)) - unused,
            "coupled_face_pairs_not_joined": len(mesh.coupled_faces),
            "unused_faces_set_apart": unused,
            **mesh.notes,
        },
        evidence=FaceSource(mesh),
    )
