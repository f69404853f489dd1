"""The dual graph and the nodal graph of a mesh."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import triu

from graphkit.adapter import Surface
from graphkit.model.edges import Edges, RawWeights
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit_adapters.meshes.cells import Cells, Points
from graphkit_adapters.meshes.mesh import Mesh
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

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"mesh": None, "was_pickled": self.was_pickled or self.mesh is not None}

    def __deepcopy__(self, memo: object) -> "MeshSource":
        return self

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
    cells = source.cells
    if source.kind == "nodal":
        if common_points is not None:
            raise InvalidOption("common_points belongs to the dual graph, not the nodal one.")
        incidence = cells.incidence()
        pairs = triu(incidence.T @ incidence, k=1).coords
    elif common_points is None and cells.has_shapes:
        pairs = _sharing_a_face(cells)
    else:
        pairs = _sharing_points(cells, common_points)
    changes = {"repeated_cells_merged": cells.listed_count - cells.boundary_count - cells.count}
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
    words = np.random.default_rng(0).integers(2**64, size=(cells.point_count, 2), dtype=np.uint64)
    group_hashes, group_owners, first = [], [], 0
    for block in cells.node_blocks:
        for rows, corners in block.faces():
            hashes, is_face = _hashes(words, corners, cells.dimension)
            group_hashes.append(hashes if is_face.all() else hashes[is_face])
            group_owners.append((first + rows[is_face]).astype(np.int32))
        first += len(block.points)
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


def _hashes(
    words: NDArray[np.uint64], corners: list[Points], dimension: int
) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """A collapsed cell names a corner twice: that counts once, and may leave too few for a face."""
    hashes, distinct = words.take(corners[0], axis=0), np.ones(len(corners[0]), np.int16)
    for place, corner in enumerate(corners[1:], start=1):
        is_new = np.logical_and.reduce([corner != earlier for earlier in corners[:place]])
        hashes += words.take(corner, axis=0) if is_new.all() else words.take(corner, axis=0) * is_new[:, None]
        distinct += is_new
    return hashes, distinct >= dimension


def _sharing_points(cells: Cells, least: int | None) -> _Pairs:
    """As in METIS, all but one of a cell's points are enough. By default `least` is the most shared, up to 3."""
    incidence = cells.incidence()
    shared, sizes = triu(incidence @ incidence.T, k=1), np.diff(incidence.indptr)
    least = least or min(int(shared.data.max(initial=1)), 3)
    is_edge = shared.data >= np.minimum(least, np.minimum(sizes[shared.row], sizes[shared.col]) - 1)
    return shared.row[is_edge], shared.col[is_edge]
