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
from graphkit_adapters.files.openfoam.boundary import patch_faces
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh, Geometry
from graphkit_adapters.meshes.boundary import Boundary
from graphkit_adapters.meshes.cells import Cells
from graphkit_adapters.meshes.graphs import MeshSource, across_periodic_faces
from graphkit_adapters.meshes.mesh import Mesh


class FaceSource(MeshSource):
    """The graph needs no cell's corners, so they are found only for an export."""

    faces: FaceMesh

    def __init__(self, faces: FaceMesh, was_pickled: bool = False, periodic: bool = True) -> None:
        vars(self).update(faces=faces, kind="dual", was_pickled=was_pickled, periodic=periodic)  # The class is frozen.

    def __reduce__(self) -> tuple[Any, ...]:
        was_pickled = self.was_pickled or self.faces.geometry is not None
        return FaceSource, (replace(self.faces, geometry=None), was_pickled, self.periodic)

    def __repr__(self) -> str:
        return f"FaceSource({self.faces.cell_count:,} cells)"

    @property
    def geometry(self) -> Geometry:
        if self.faces.geometry is None:
            cause = "a pickle leaves them out" if self.was_pickled else "its folder lacks one of those files"
            raise InvalidInput(f"This needs the mesh's faces and points, but {cause}.")
        return self.faces.geometry

    @cached_property
    def mesh(self) -> Mesh:
        return shapes.as_mesh(self.faces, self.geometry)

    def boundary(self) -> Boundary:
        return patch_faces(self.faces, self.geometry, self.periodic)

    @cached_property
    def cells(self) -> Cells:
        return self.mesh.cells

    def surface(self) -> Surface | None:
        return self.faces.geometry and shapes.surface(self.faces, self.faces.geometry)


def face_edges(
    mesh: FaceMesh,
    request: Request,
    mesh_graph: meshes.MeshGraph = "dual",
    common_points: int | None = None,
    periodic: bool = True,
) -> Edges:
    """Each internal or periodic face is an edge, so a cut's weight is the number of faces between processors."""
    source = FaceSource(mesh, periodic=periodic)
    if mesh_graph != "dual" or common_points is not None:
        edges = meshes.edges_of(
            source.mesh, request, mesh_graph=mesh_graph, common_points=common_points, periodic=periodic
        )
        return replace(edges, evidence=source) if mesh_graph == "dual" else edges
    request.pick_weight([])
    request.pick_node_attributes([])
    is_internal, unused = mesh.neighbours >= 0, int(np.count_nonzero(mesh.owners < 0))
    inner = mesh.owners[is_internal], mesh.neighbours[is_internal]
    pairs, coupling = across_periodic_faces(inner, mesh.owners[mesh.periodic_faces], periodic)
    joined = 2 * len(mesh.periodic_faces) if periodic else 0
    return Edges(
        ids=range(mesh.cell_count),
        sources=pairs[0],
        targets=pairs[1],
        oriented=False,
        notes={
            "weight": None,
            "mesh_graph": "dual",
            "boundary_faces_set_apart": int(np.count_nonzero(~is_internal)) - unused - joined,
            **coupling,
            "unused_faces_set_apart": unused,
            **mesh.notes,
        },
        evidence=source,
    )
