"""A decomposed mesh as a folder: for each rank a text file and a .vtu, and a .pvtu over them.

docs/decompose.md defines the format.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit.model.subdomain import Subdomain
from graphkit_adapters.files.meshes.submeshes import DividedMesh, Submesh
from graphkit_adapters.files.meshes.vtk_export import save_piece, save_pvtu, with_sets
from graphkit_adapters.meshes.graphs import MeshSource
from graphkit_adapters.meshes.mesh import Fields, Mesh
from graphkit_adapters.meshes.ragged import Ragged

_VERSION = 1
_DUPLICATE_CELL = 1  # This is the bit of vtkGhostType for a cell that another piece owns.
_LINES_AT_ONCE = 2**16


def checked_source(evidence: object) -> tuple[MeshSource, Mesh]:
    if not isinstance(evidence, MeshSource):
        raise InvalidInput("Files for ranks are made of a whole mesh, and this is a graph or only a part of a mesh.")
    if evidence.kind != "dual":
        raise InvalidInput("Ranks own cells, so their files need the dual graph. Leave out mesh_graph.")
    if evidence.mesh is None:
        cause = "a pickle leaves them out" if evidence.was_pickled else "a METIS mesh has none"
        raise InvalidInput(f"Files for ranks need the mesh's coordinates, but {cause}.")
    return evidence, evidence.mesh


def save_ranks(folder: Path, evidence: object, subdomains: Sequence[Subdomain]) -> None:
    source, mesh = checked_source(evidence)
    divided = DividedMesh(source, mesh, subdomains)
    points = divided.points
    point_data = _numeric(with_sets(mesh.point_data, mesh.point_sets, len(points)))
    cell_data = _numeric(with_sets(mesh.cell_data, mesh.cell_sets, mesh.cells.listed_count))
    for domain in subdomains:
        own = divided.submesh(domain)
        with (folder / f"rank_{domain.part}.txt").open("w", encoding="utf-8", newline="\n") as text:
            text.writelines(_text(divided, domain, own, points[own.points]))
        positions = mesh.cells.node_positions[domain.nodes]
        on_points = {name: values[own.points] for name, values in point_data.items()}
        on_points |= {"GlobalPointIds": own.points, "rank": divided.point_owners[own.points]}
        on_cells = {name: values[positions] for name, values in cell_data.items()}
        on_cells |= {"GlobalCellIds": domain.nodes, "rank": divided.cell_owners[domain.nodes]}
        on_cells["vtkGhostType"] = np.where(domain.layers, _DUPLICATE_CELL, 0).astype(np.uint8)
        with (folder / f"rank_{domain.part}.vtu").open("wb") as file:
            save_piece(file, points[own.points], (own.types, own.cells, own.streams), on_points, on_cells)
    depth = max(int(domain.layers.max()) for domain in subdomains)
    pieces = [f"rank_{domain.part}.vtu" for domain in subdomains]
    save_pvtu(folder / "mesh.pvtu", pieces, depth, points, on_points, on_cells)


def _numeric(fields: Fields) -> Fields:
    return {name: values for name, values in fields.items() if values.dtype.kind in "biuf" and name != "vtkGhostType"}


def _text(divided: DividedMesh, domain: Subdomain, own: Submesh, coordinates: NDArray[Any]) -> Iterator[str]:
    points, cells, boundary = own.points, domain.nodes, own.boundary
    yield f"graphkit_rank {_VERSION}\nrank {domain.part} {divided.rank_count}\n"
    yield f"mesh {divided.dimension} {len(divided.point_owners)} {len(divided.cell_owners)}\n"
    yield f"owned {np.count_nonzero(divided.point_owners[points] == domain.part)} {domain.owned_count}\n"
    yield from _names("cell_tags", divided.cell_tag_names)
    yield from _names("face_tags", boundary.names)
    yield from _section("points", [points, divided.point_owners[points], divided.masters[points], *coordinates.T])
    columns: list[NDArray[Any]] = [
        cells,
        divided.cell_owners[cells],
        domain.layers,
        divided.cell_tags[cells],
        own.types,
    ]
    yield from _section("cells", [*columns, own.cells.widths], own.cells)
    solids = np.flatnonzero(own.streams.widths)
    yield from _section("polyhedra", [solids, own.streams.widths[solids]], own.streams.take(solids))
    kinds = {"boundary_faces": ~(own.is_periodic | boundary.is_inner), "periodic_faces": own.is_periodic}
    for name, is_kind in (kinds | {"inner_faces": boundary.is_inner}).items():
        faces = boundary.faces.take(rows := np.flatnonzero(is_kind))
        images = [boundary.images[rows]] if name == "periodic_faces" else []
        yield from _section(name, [faces.cells, *images, boundary.tags[rows], faces.corners.widths], faces.corners)
    arcs = domain.adjacency.tocoo()
    is_first = arcs.row < arcs.col
    yield from _section("edges", [arcs.row[is_first], arcs.col[is_first], arcs.data[is_first]])
    yield from _lists("send_cells", domain.send)
    yield from _lists("receive_cells", domain.receive)
    yield from _lists("send_points", divided.point_sends[domain.part])
    yield from _lists("receive_points", divided.point_receives[domain.part])


def _names(heading: str, names: Mapping[int, str]) -> Iterator[str]:
    yield f"{heading} {len(names)}\n"
    for tag, name in names.items():
        quoted = "".join(filter(str.isprintable, name)).replace('"', "'")
        yield f'{tag} "{quoted}"\n'


def _lists(heading: str, lists: Mapping[int, NDArray[Any]]) -> Iterator[str]:
    yield f"{heading} {len(lists)}\n"
    for rank, places in sorted(lists.items()):
        yield f"{rank} {len(places)} {' '.join(map(str, places.tolist()))}\n"


def _section(heading: str, columns: list[NDArray[Any]], tails: Ragged | None = None) -> Iterator[str]:
    """Return a line for each row of the columns, which ends with that row of `tails`."""
    count = len(columns[0])
    yield f"{heading} {count}\n"
    for start in range(0, count, _LINES_AT_ONCE):
        rows = np.arange(start, min(start + _LINES_AT_ONCE, count))
        if tails is None:
            line = " ".join(["%r"] * len(columns)) + "\n"
            yield "".join([line % row for row in zip(*(column[rows].tolist() for column in columns), strict=True)])
            continue
        own, heads = tails.take(rows), np.column_stack([column[rows] for column in columns])
        values = np.insert(own.values.astype(np.int64), np.repeat(own.offsets[:-1], len(columns)), heads.ravel())
        lines = ["%d " * (len(columns) + width - 1) + "%d\n" for width in own.widths.tolist()]
        yield "".join(lines) % tuple(values.tolist())
