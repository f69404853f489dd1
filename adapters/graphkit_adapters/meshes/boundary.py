"""The faces on which a solver sets conditions, and the tags of faces and cells."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit_adapters.meshes.cells import Points
from graphkit_adapters.meshes.faces import (
    Faces,
    Keys,
    copies,
    face_groups,
    face_hashes,
    faces_where,
    keys_of,
    matches,
    random_words,
)
from graphkit_adapters.meshes.mesh import Mesh
from graphkit_adapters.meshes.periodic import periodic_faces
from graphkit_adapters.meshes.ragged import Integers, Ragged, groups
from graphkit_adapters.meshes.shapes import SHAPES

_TAG_FIELDS = ("gmsh:physical", "su2:tag", "medit:ref")


class Boundary(NamedTuple):
    """A face stands here once for each of its cells and tags."""

    faces: Faces
    tags: Integers
    """It is 0 for a face that has none."""
    images: Integers
    """The cell beyond a periodic face, or -1."""
    is_inner: NDArray[np.bool_]
    """Marks the tagged faces that lie between two cells."""
    names: dict[int, str]


class Tags(NamedTuple):
    """A cell stands here once for each of its tags."""

    positions: Integers
    numbers: Integers
    names: dict[int, str]


def tags_of(mesh: Mesh, dimension: int) -> Tags:
    """Return the tags of the cells of one dimension: the file's own numbers, or else its named sets from 1 on."""
    is_wanted = np.zeros(mesh.cells.listed_count, bool)
    for block, positions in mesh.cells.placed():
        is_wanted[positions] = block.dimension == dimension
    sets = {name: own for name, members in mesh.cell_sets.items() if len(own := members[is_wanted[members]])}
    field = next((mesh.cell_data[name].ravel() for name in _TAG_FIELDS if name in mesh.cell_data), None)
    if physical := [group for group in mesh.physical_groups if group.dimension == dimension]:
        members = {group.tag: group.cells for group in physical}
        names = {group.tag: group.name or "" for group in physical}
    elif field is not None and len(field) == len(is_wanted) and field[is_wanted].any():
        wanted = np.flatnonzero(is_wanted)
        members = {int(tag): wanted[rows] for tag, rows in groups(field[wanted]).items()}
        names = {int(field[own[0]]): name for name, own in sets.items() if (field[own] == field[own[0]]).all()}
    else:
        members, names = dict(enumerate(sets.values(), start=1)), dict(enumerate(sets, start=1))
    members.pop(0, None)
    positions = np.concatenate([np.empty(0, np.int64), *members.values()])
    numbers = np.repeat(np.array(list(members), np.int64), [len(own) for own in members.values()])
    return Tags(positions, numbers, {tag: names.get(tag, "") for tag in sorted(members)})


def boundary_of(mesh: Mesh, periodic: bool) -> Boundary:
    cells, words = mesh.cells, random_words(mesh.cells.point_count)
    tags = tags_of(mesh, cells.dimension - 1)
    tagged = _marker_keys(mesh, words)[tags.positions]

    def keys_of_group(corners: list[Points]) -> Keys:
        return face_hashes(words, corners, 0)[0][:, 0]

    every, counts = np.unique(
        np.concatenate([keys_of_group(corners) for _, corners in face_groups(cells)]), return_counts=True
    )
    wanted = np.union1d(every[counts == 1], tagged)

    def is_wanted(corners: list[Points]) -> NDArray[np.bool_]:
        keys = keys_of_group(corners)
        return wanted.searchsorted(keys) < wanted.searchsorted(keys, "right")

    faces = _outward(faces_where(cells, is_wanted), mesh)
    keys, images = keys_of(faces.corners, words), np.full(len(faces.cells), -1)
    if periodic and mesh.periodic:
        linked, pairs = periodic_faces(mesh)
        rows, sides = matches(keys, keys_of(linked.corners, words)[pairs.ravel()])
        images[rows] = linked.cells[pairs[:, ::-1].ravel()[sides]]
    rows, markers = matches(keys, tagged)
    plain = np.setdiff1d(np.arange(len(keys)), rows)
    entries = np.column_stack([np.append(rows, plain), np.append(tags.numbers[markers], np.zeros_like(plain))])
    rows, numbers = np.unique(entries, axis=0).T
    return Boundary(faces.take(rows), numbers, images[rows], copies(keys)[rows] > 1, tags.names)


def _marker_keys(mesh: Mesh, words: Keys) -> Keys:
    """Return, by position, the key of the face that a boundary cell lies on."""
    keys = np.zeros(mesh.cells.listed_count, np.uint64)
    for block, positions in mesh.cells.placed():
        if block.dimension == mesh.cells.dimension - 1 and block.points.size:
            corners = block.points if block.shape == "polygon" else block.points[:, : SHAPES[block.shape].corner_count]
            keys[positions] = face_hashes(words, list(corners.T), 0)[0][:, 0]
    return keys


def _outward(faces: Faces, mesh: Mesh) -> Faces:
    """Turn the faces of solids so that their normals point away from the cells' centres."""
    if mesh.cells.dimension < 3 or mesh.points.shape[1] < 3 or not len(faces.cells):
        return faces
    points: NDArray[Any] = mesh.points[:, :3].astype(np.float64)
    own, values = mesh.cells.rows().take(faces.cells), faces.corners.values.copy()
    centres = np.add.reduceat(points[own.values], own.offsets[:-1]) / own.widths[:, None]
    for rows, table in faces.corners.by_width():
        arms = points[table] - (middles := points[table].mean(axis=1))[:, None]
        normals = np.cross(arms, np.roll(arms, -1, axis=1)).sum(axis=1)
        is_inward = (normals * (middles - centres[rows])).sum(axis=1) < 0
        values[faces.corners.offsets[rows[is_inward], None] + np.arange(table.shape[1])] = table[is_inward, ::-1]
    return Faces(faces.cells, Ragged(values, faces.corners.offsets))
