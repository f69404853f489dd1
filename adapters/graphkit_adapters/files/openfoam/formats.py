"""The records of the meshes that list their faces."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit_adapters.files.openfoam import fluent, poly_mesh
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh
from graphkit_adapters.files.openfoam.source import face_edges
from graphkit_adapters.files.record import Format

_OPTIONS = ("mesh_graph", "common_points", "periodic")


def _read(load: Callable[[Path], FaceMesh], path: Path, request: Request, **options: Any) -> Edges:
    return face_edges(load(path), request, **options)


FACE_MESH_FORMATS = (
    Format("polymesh", claims_path=poly_mesh.is_case, read=partial(_read, poly_mesh.load_poly_mesh), options=_OPTIONS),
    Format(
        "fluent",
        claims_path=fluent.has_hdf5_name,
        signature=fluent.SIGNATURE,  # Gmsh's files also end in .msh.
        suffixes=(".cas",),
        read=partial(_read, fluent.load_fluent),
        options=_OPTIONS,
    ),
)
