"""Mesh files, through meshio."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphkit.adapter import NodeTable, Request
from graphkit.model.edges import Edges
from graphkit.model.errors import GraphkitError, InvalidInput, StoreError
from graphkit_adapters import meshes
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.meshes.fields import add_fields, source_of

if TYPE_CHECKING:
    import meshio


def has_mesh_name(file: InputFile) -> bool:
    import meshio

    return file.path.name.lower().endswith(tuple(meshio.extension_to_filetypes))


def read_mesh(path: Path, request: Request, **options: Any) -> Edges:
    import meshio

    path.open("rb").close()  # This names a missing file as such, which meshio does not.
    with _quietly(InvalidInput, "meshio cannot read it"):
        mesh = meshio.read(path)
    return meshes.read(mesh, request, **options)


def save_mesh(path: Path, table: NodeTable) -> None:
    """Save the mesh that the result was computed on, with its own data and the result's columns."""
    import meshio

    if source_of(table).was_pickled:
        raise StoreError(
            "A pickle does not hold the result's mesh. Write the result to the meshio mesh, and save that."
        )
    mesh = deepcopy(source_of(table).mesh)
    if mesh is None:
        raise StoreError("A METIS mesh has no coordinates, so it cannot be written in this format.")
    _sets_to_fields(mesh)
    add_fields(mesh, table)
    with _quietly(StoreError, f"meshio cannot write {path.name}"):
        meshio.write(path, mesh)


def _sets_to_fields(mesh: "meshio.Mesh") -> None:
    """VTK has no named sets: each becomes a field of 0 and 1. Gmsh's bounding entities are no set of cells."""
    for name, members in mesh.cell_sets.items():
        if not name.startswith("gmsh:"):
            pairs = zip(mesh.cells, [*members, *[None] * len(mesh.cells)], strict=False)
            mesh.cell_data[_unused(name, mesh.cell_data)] = [_indicator(len(block), own) for block, own in pairs]
    for name, members in mesh.point_sets.items():
        mesh.point_data[_unused(name, mesh.point_data)] = _indicator(len(mesh.points), members)
    mesh.cell_sets, mesh.point_sets = {}, {}


def _indicator(count: int, members: object) -> "np.ndarray[tuple[int, ...], np.dtype[np.uint8]]":
    return np.isin(np.arange(count), np.asarray([] if members is None else members)).astype(np.uint8)


def _unused(name: str, fields: dict[str, object]) -> str:
    return _unused(f"{name}_set", fields) if name in fields else name


@contextmanager
def _quietly(error_type: type[GraphkitError], what: str) -> Iterator[None]:
    """meshio prints its errors and exits, or raises whatever its parser met."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            yield
    except (OSError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        cause = printed.getvalue() if isinstance(error, SystemExit) else f"{type(error).__name__}: {error}"
        raise error_type(f"{what}: {' '.join(cause.split())}") from None
