"""The choice of a reader for a mesh file, and what all of them share."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphkit.adapter import Request
from graphkit.model.deferred import deferred
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, StoreError, listing
from graphkit_adapters.files.meshes import through_meshio
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.meshes import edges_of
from graphkit_adapters.meshes.mesh import Mesh


class MeshReader(NamedTuple):
    title: str
    read: Callable[[Path], Mesh]
    suffixes: tuple[str, ...] = ()
    signature: bytes | None = None


def _reader(name: str) -> Callable[[Path], Mesh]:
    return deferred(f"{__package__}.{name}")


# A deck may start with any comments and control statements.
_NASTRAN_MARK = rb"(?i)(?:.*\n)*? *(?:BEGIN +BULK\b|CEND\s*\n|GRID[ ,]+\d+[ ,](?:[^.\n]*\.){3})"

READERS = {
    "gmsh": MeshReader(
        "Gmsh", _reader("gmsh:read_gmsh"), (".msh", ".msh2", ".msh4", ".gmsh"), rb"\$(MeshFormat|NOD)\s"
    ),
    "vtu": MeshReader(
        "VTU", _reader("vtu:read_vtu"), (".vtu", ".pvtu"), rb"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<VTKFile"
    ),
    "vtk": MeshReader("VTK", _reader("vtk_legacy:read_vtk"), (".vtk",), rb"# vtk DataFile"),
    "abaqus": MeshReader(
        "Abaqus", _reader("abaqus:read_abaqus"), (".inp",), rb"(?i)(\*\*.*\n\s*)*\*(heading\s*\n|(node|part) *,)"
    ),
    "nastran": MeshReader("Nastran", _reader("nastran:read_nastran"), (".bdf", ".nas", ".fem", ".blk"), _NASTRAN_MARK),
    "su2": MeshReader("SU2", _reader("su2:read_su2"), (".su2",), rb"(%.*\n\s*)*(NDIME|NZONE) *="),
    "medit": MeshReader("Medit", _reader("medit:read_medit"), (".mesh", ".meshb"), rb"(#.*\n\s*)*MeshVersionFormatted"),
    "exodus": MeshReader("Exodus", _reader("exodus:read_exodus"), (".exo", ".ex2", ".exii"), rb"CDF[\x01\x02\x05]"),
    "med": MeshReader("MED", _reader("med:read_med"), (".med", ".rmed", ".mmed")),
    "cgns": MeshReader("CGNS", _reader("cgns:read_cgns"), (".cgns",)),
    "tecplot": MeshReader(
        "Tecplot",
        partial(through_meshio.read_as, name="tecplot"),
        (".tec",),
        rb"(?i)(#.*\n\s*)*(TITLE|VARIABLES) *=(?s:.*)\bZONE\b",
    ),
}

# Other kinds of files have these suffixes too, so the content must agree.
_BY_CONTENT = (
    (r"\.(e|g|gen|e-s\d+)", rb"\A\x89HDF", "exodus"),
    (r"\.msh", rb'\A\(1 "meshio', "ansys"),
    (r"\.xml", rb"<dolfin", "dolfin-xml"),
)


def is_mesh(file: InputFile) -> bool:
    return _format_of(file) is not None


def read_mesh(path: Path, request: Request, **options: Any) -> Edges:
    """Read a mesh in whichever format its content or its name tells."""
    if (name := _format_of(InputFile(path))) is None:
        raise InvalidInput(
            f"its kind of mesh cannot be told. Give the option format: {listing(READERS, len(READERS))}."
        )
    return read_as(name, path, request, **options)


def read_as(name: str, path: Path, request: Request, **options: Any) -> Edges:
    path.open("rb").close()  # This names a missing file as such, which not every library does.
    reader = READERS.get(name) or MeshReader(name, partial(through_meshio.read_as, name=name))
    with parsing(reader.title), np.errstate(all="ignore"):
        try:
            mesh = reader.read(path)
        except ModuleNotFoundError as error:
            raise StoreError(
                f"Reading {path.name} needs {error.name}. Install it with: pip install 'graphkit-analytics[meshes]'"
            ) from None
    return edges_of(mesh, request, **options)


def _format_of(file: InputFile) -> str | None:
    for name, reader in READERS.items():
        if reader.signature and re.match(reader.signature, file.start):
            return name
    for suffix, mark, name in _BY_CONTENT:
        if re.fullmatch(suffix, file.suffix) and re.search(mark, file.start):
            return name
    if file.suffix == ".msh" and file.start.startswith(b"("):  # Fluent's files have Gmsh's suffix.
        return None
    named = (name for name, reader in READERS.items() if file.suffix in reader.suffixes)
    return next(named, through_meshio.FORMAT_OF_SUFFIX.get(file.suffix))
