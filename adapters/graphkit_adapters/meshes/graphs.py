"""The dual graph and the nodal graph of a mesh."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

from graphkit.adapter import Surface
from graphkit.io.dual_graph import cells_sharing_points
from graphkit.model.edges import Edges, RawWeights
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit_adapters.meshes.boundary import Boundary, boundary_of
from graphkit_adapters.meshes.cells import Cells
from graphkit_adapters.meshes.faces import face_groups, face_hashes, random_words
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.periodic import masters_of, periodic_faces
from graphkit_adapters.meshes.ragged import Integers
from graphkit_adapters.meshes.surface import surface_of

_Pairs = tuple[NDArray[Any], NDArray[Any]]


@dataclass(frozen=True)
class MeshSource:
    """What a result needs to be written back onto its mesh."""

    cells: Cells
    kind: str
    mesh: Mesh | None = None
    was_pickled: bool = False
    """Whether it had a mesh, whose coordinates and fields a pickle left out."""
    periodic: bool = True
    """Whether the graph reaches across periodic boundaries."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"mesh": None, "was_pickled": self.was_pickled or self.mesh is not None}

    def __deepcopy__(self, memo: object) -> "MeshSource":
        return self

    def boundary(self) -> Boundary:
        if self.mesh is None:
            raise InvalidInput("This needs the mesh's coordinates.")
        return boundary_of(self.mesh, self.periodic)

    def surface(self) -> Surface | None:
        if self.mesh is None or self.cells.dimension < 2:
            return None
        return surface_of(self.cells, self.mesh.points, self.kind == "nodal")


def mesh_edges(
    source: MeshSource,
    common_points: int | None,
    attributes: Mapping[str, RawWeights],
    node_weights: RawWeights | None = None,
) -> Edges:
    cells, mesh, changes = source.cells, source.mesh, dict[str, int]()
    by_faces, masters = source.kind == "dual" and common_points is None and cells.has_shapes, None
    if mesh and mesh.periodic and not by_faces:
        masters = masters_of(mesh)
        name = "periodic_points_joined" if source.periodic else "periodic_points_not_joined"
        changes[name] = int(np.count_nonzero(masters != np.arange(len(masters))))
        masters = masters if source.periodic else None
    if source.kind == "nodal":
        if common_points is not None:
            raise InvalidOption("common_points belongs to the dual graph, not the nodal one.")
        pairs = _sharing_a_cell(cells, masters)
    elif by_faces:
        pairs = _sharing_a_face(cells)
        if mesh and mesh.periodic:
            faces, coupled = periodic_faces(mesh)
            pairs, changes = across_periodic_faces(pairs, faces.cells[coupled], source.periodic)
    else:
        pairs = _sharing_points(cells, common_points, masters)
    changes |= {"repeated_cells_merged": cells.listed_count - cells.boundary_count - cells.count}
    changes |= source.mesh.notes if source.mesh else {}
    return Edges(
        ids=range(cells.point_count if source.kind == "nodal" else cells.count),
        sources=pairs[0],
        targets=pairs[1],
        node_weights=node_weights,
        node_attributes=attributes,
        oriented=False,
        notes={
            "weight": None,
            "mesh_graph": source.kind,
            "boundary_cells_set_apart": cells.boundary_count,
            **{name: number for name, number in changes.items() if number},
        },
        evidence=source,
    )


def _sharing_a_face(cells: Cells) -> _Pairs:
    """Sort the faces by a hash of their corners, so that equal ones meet.

    The hash is a sum of random words, which no order of corners changes. Its low bits give way to the face's
    number, which lets a plain sort do for an argsort; a second hash then confirms each match.
    """
    words, group_hashes, group_owners = random_words(cells.point_count, 2), [], []
    for rows, corners in face_groups(cells):
        hashes, is_face = face_hashes(words, corners, cells.dimension)
        group_hashes.append(hashes if is_face.all() else hashes[is_face])
        group_owners.append(rows[is_face].astype(np.int32))
    if not group_hashes:
        raise InvalidInput("The mesh has only points, and no cells with faces.")
    hashes, owners = np.concatenate(group_hashes), cells.nodes_of(np.concatenate(group_owners))
    bits = np.uint64(len(owners).bit_length())
    keys = hashes[:, 0] >> bits << bits | np.arange(len(owners), dtype=np.uint64)
    keys.sort()
    faces, keys = (keys & ((np.uint64(1) << bits) - np.uint64(1))).view(np.int64), keys >> bits
    ones, others = [], []
    for distance in count(1):  # past 1 only where three or more cells meet in a face
        places = np.flatnonzero(keys[distance:] == keys[:-distance])
        one, other = faces[places], faces[places + distance]
        is_same = hashes[one, 1] == hashes[other, 1]
        ones.append(owners[one[is_same]])
        others.append(owners[other[is_same]])
        if not len(places):
            break
    return np.concatenate(ones), np.concatenate(others)


def _sharing_a_cell(cells: Cells, masters: Integers | None) -> _Pairs:
    """A cell that holds a periodic point holds its images too."""
    incidence = cells.incidence()
    if masters is not None:
        incidence = csr_array(incidence @ (welding := _welding(masters)) @ welding.T)
    rows, columns = triu(incidence.T @ incidence, k=1).coords
    return rows, columns


def _sharing_points(cells: Cells, least: int | None, masters: Integers | None) -> _Pairs:
    incidence = cells.incidence()
    # Welding alone would lose points where a cell spans the whole period.
    welded = [] if masters is None else [csr_array(incidence @ _welding(masters))]
    return cells_sharing_points([incidence, *welded], least)


def _welding(masters: Integers) -> "csr_array[np.int32]":
    arrays: Any = np.ones(len(masters), np.int32), masters, np.arange(len(masters) + 1)
    return csr_array(arrays, shape=(len(masters), len(masters)))


def across_periodic_faces(pairs: _Pairs, coupled: Integers, is_joined: bool) -> tuple[_Pairs, dict[str, int]]:
    """Add the pairs of cells on coupled faces, and count them. A cell that meets itself gets no edge."""
    if not is_joined or not len(coupled):
        return pairs, {"coupled_face_pairs_not_joined": len(coupled)} if len(coupled) else {}
    one, other = coupled[coupled[:, 0] != coupled[:, 1]].T
    return (np.append(pairs[0], one), np.append(pairs[1], other)), {"periodic_face_pairs_joined": len(coupled)}
