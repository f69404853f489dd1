"""A mesh with its own data and a result's columns, saved as .vtu or .vtk."""

import zlib
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import NodeTable
from graphkit.model.errors import StoreError
from graphkit_adapters.files.meshes.handedness import right_handed
from graphkit_adapters.files.meshes.vtk_cells import vtk_lists
from graphkit_adapters.meshes.fields import result_fields, source_of
from graphkit_adapters.meshes.from_meshio import mesh_of
from graphkit_adapters.meshes.mesh import Fields, Mesh
from graphkit_adapters.meshes.ragged import Integers, Ragged
from graphkit_adapters.meshes.shapes import VTK_POLYHEDRON

_BLOCK_BYTES = 2**20
# meshio reads these too. It takes "int" for 64 bits where VTK takes it for 32, so that type is not used.
_LEGACY_TYPES = [("vtktypeint64", ">i8"), ("float", ">f4"), ("double", ">f8")]


def save_mesh(path: Path, table: NodeTable) -> None:
    source = source_of(table)
    if source.was_pickled:
        raise StoreError(
            "A pickle does not hold the result's mesh. Write the result to the meshio mesh, and save that."
        )
    if (mesh := source.mesh) is None:
        raise StoreError("A METIS mesh has no coordinates, so it cannot be written in this format.")
    if not isinstance(mesh, Mesh):  # A source may build a meshio mesh only when an export asks for it.
        mesh = mesh_of(mesh)
    point_data = with_sets(mesh.point_data, mesh.point_sets, len(mesh.points))
    cell_data = with_sets(mesh.cell_data, mesh.cell_sets, mesh.cells.listed_count)
    table.refuse_existing(fields := point_data if source.kind == "nodal" else cell_data)
    fields.update(result_fields(table, fields))
    save = _save_legacy if path.suffix.lower() == ".vtk" else _save_vtu
    with path.open("wb") as file:
        save(file, mesh, point_data, cell_data)


def with_sets(data: Fields, sets: dict[str, Integers], count: int) -> Fields:
    """VTK has no named sets: each becomes a field of 0 and 1."""
    fields = dict(data)
    for name, members in sets.items():
        while name in fields:
            name += "_set"
        fields[name] = np.zeros(count, np.uint8)
        fields[name][members] = 1
    return fields


def _tables(fields: Fields) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, values in fields.items():
        if values.dtype.kind not in "biuf":
            raise StoreError(f"The field {name!r} does not hold numbers, so it cannot be saved in a VTK file.")
        values = values.astype(np.uint8) if values.dtype.kind == "b" else values
        yield name, values.reshape(len(values), -1) if values.ndim > 1 else values


def in_space(points: NDArray[Any]) -> NDArray[Any]:
    points = points.reshape(len(points), -1)[:, :3]
    return np.pad(points if points.dtype.kind == "f" else points.astype(np.float64), [(0, 0), (0, 3 - points.shape[1])])


def _cells_of(mesh: Mesh) -> tuple[Integers, Ragged, Ragged]:
    types, rows, streams = vtk_lists(mesh.cells)
    return types, right_handed(types, rows, in_space(mesh.points)), streams


def _save_vtu(file: BinaryIO, mesh: Mesh, point_data: Fields, cell_data: Fields) -> None:
    save_piece(file, mesh.points, _cells_of(mesh), point_data, cell_data)


def save_piece(
    file: BinaryIO, points: NDArray[Any], cells: tuple[Integers, Ragged, Ragged], point_data: Fields, cell_data: Fields
) -> None:
    """Write a .vtu file. `cells` are as `vtk_lists` returns them."""
    types, rows, streams = cells
    lists = {"connectivity": rows.values, "offsets": rows.offsets[1:], "types": types}
    if len(streams.values):
        lists |= {"faces": streams.values, "faceoffsets": np.where(streams.widths, streams.offsets[1:], -1)}
    file.write(
        b'<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" '
        b'header_type="UInt64" compressor="vtkZLibDataCompressor">\n<UnstructuredGrid>\n'
        b'<Piece NumberOfPoints="%d" NumberOfCells="%d">\n' % (len(points), len(types))
    )
    sections = {
        "Points": {"Points": in_space(points)},
        "Cells": lists,
        "PointData": point_data,
        "CellData": cell_data,
    }
    for tag, fields in sections.items():
        file.write(f"<{tag}>\n".encode())
        for name, values in _tables(fields):
            file.write(f'<DataArray {_attributes(name, values)} format="binary">'.encode())
            file.write(_compressed(values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()))
            file.write(b"</DataArray>\n")
        file.write(f"</{tag}>\n".encode())
    file.write(b"</Piece>\n</UnstructuredGrid>\n</VTKFile>\n")


def save_pvtu(
    path: Path, pieces: list[str], ghost_level: int, points: NDArray[Any], point_data: Fields, cell_data: Fields
) -> None:
    """Write the file that lists the pieces. The arrays give only their names and types."""
    from xml.sax.saxutils import quoteattr

    lines = [
        '<?xml version="1.0"?>',
        '<VTKFile type="PUnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">',
        f'<PUnstructuredGrid GhostLevel="{ghost_level}">',
    ]
    for tag, fields in {"PPoints": {"Points": points}, "PPointData": point_data, "PCellData": cell_data}.items():
        lines += [f"<{tag}>", *(f"<PDataArray {_attributes(*each)}/>" for each in _tables(fields)), f"</{tag}>"]
    lines += [f"<Piece Source={quoteattr(piece)}/>" for piece in pieces]
    path.write_text("\n".join([*lines, "</PUnstructuredGrid>", "</VTKFile>\n"]), encoding="utf-8")


def _attributes(name: str, values: NDArray[Any]) -> str:
    from xml.sax.saxutils import quoteattr

    kind = values.dtype.name.capitalize().replace("Ui", "UI")
    width = f' NumberOfComponents="{values.shape[1]}"' if values.ndim > 1 else ""
    return f'type="{kind}" Name={quoteattr("".join(filter(str.isprintable, name)))}{width}'


def _compressed(data: bytes) -> bytes:
    blocks = [zlib.compress(data[start : start + _BLOCK_BYTES], 1) for start in range(0, len(data), _BLOCK_BYTES)]
    header = np.array([len(blocks), _BLOCK_BYTES, len(data) % _BLOCK_BYTES, *map(len, blocks)], "<u8")
    return b64encode(header.tobytes()) + b64encode(b"".join(blocks))


def _save_legacy(file: BinaryIO, mesh: Mesh, point_data: Fields, cell_data: Fields) -> None:
    def write(heading: str, values: NDArray[Any]) -> None:
        kind, dtype = next((each for each in _LEGACY_TYPES if np.can_cast(values.dtype, each[1])), _LEGACY_TYPES[-1])
        file.write(f"{heading} {kind}\n".encode())
        file.write(values.astype(dtype).tobytes() + b"\n")

    types, rows, streams = _cells_of(mesh)
    if len(streams.values):  # Here a polyhedron's stream of faces takes the place of its points.
        is_solid, values = types == VTK_POLYHEDRON, np.concatenate([rows.values, streams.values])
        starts = np.where(is_solid, len(rows.values) + streams.offsets[:-1], rows.offsets[:-1])
        rows = Ragged.gathered(values, starts, np.where(is_solid, streams.widths, rows.widths))
    file.write(b"# vtk DataFile Version 5.1\nwritten by graphkit\nBINARY\nDATASET UNSTRUCTURED_GRID\n")
    write(f"POINTS {len(mesh.points)}", in_space(mesh.points))
    write(f"CELLS {len(rows.offsets)} {len(rows.values)}\nOFFSETS", rows.offsets)
    write("CONNECTIVITY", rows.values)
    file.write(f"CELL_TYPES {len(types)}\n".encode() + types.astype(">i4").tobytes() + b"\n")
    for tag, count, fields in (("POINT_DATA", len(mesh.points), point_data), ("CELL_DATA", len(types), cell_data)):
        if fields:
            file.write(f"{tag} {count}\nFIELD FieldData {len(fields)}\n".encode())
        for name, table in _tables(fields):
            write(f"{quote(name, safe=':') or 'unnamed'} {table.size // count} {count}", table)
