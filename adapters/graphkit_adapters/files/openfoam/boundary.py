"""The patches of a face mesh as tagged faces, and the points that its coupled faces make one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit_adapters.files.openfoam.face_mesh import FaceMesh, Geometry
from graphkit_adapters.meshes.boundary import Boundary
from graphkit_adapters.meshes.faces import Faces
from graphkit_adapters.meshes.mesh import PeriodicLink
from graphkit_adapters.meshes.ragged import Integers, Ragged


def patch_faces(mesh: FaceMesh, geometry: Geometry, periodic: bool) -> Boundary:
    """The patches are numbered from 1, in the file's order."""
    tags, images = np.zeros(len(mesh.owners), np.int64), np.full(len(mesh.owners), -1)
    patches = [patch for patch in mesh.patches if patch.kind != "interior" and not patch.is_intersection]
    for tag, patch in enumerate(patches, start=1):
        tags[patch.faces.start : patch.faces.stop] = tag
    if periodic:
        images[mesh.periodic_faces] = mesh.owners[mesh.periodic_faces[:, ::-1]]
    is_inner = mesh.neighbours >= 0
    front = np.flatnonzero(mesh.is_outline & (~is_inner | (tags > 0)))
    back = front[is_inner[front]]
    faces, cells = np.append(front, back), np.append(mesh.owners[front], mesh.neighbours[back])
    corners = _corners(geometry, faces, np.arange(len(faces)) >= len(front))
    names = {tag: patch.name for tag, patch in enumerate(patches, start=1)}
    return Boundary(Faces(cells, corners), tags[faces], images[faces], is_inner[faces], names)


def periodic_links(mesh: FaceMesh, geometry: Geometry) -> list[PeriodicLink]:
    """Seen from their cells, coupled faces turn opposite ways. In OpenFOAM they also start at the same corner."""
    pairs = mesh.periodic_faces
    pairs = pairs[geometry.sizes[pairs[:, 0]] == geometry.sizes[pairs[:, 1]]]
    one, other = (_corners(geometry, side, np.full(len(side), turn)) for turn, side in enumerate(pairs.T))
    links = []
    for (_, points), (_, images) in zip(one.by_width(), other.by_width(), strict=True):
        images = np.roll(images, 1, axis=1) if mesh.has_aligned_corners else _aligned(geometry, points, images)
        links.append(PeriodicLink(np.unique(np.column_stack([points.ravel(), images.ravel()]), axis=0)))
    return links


def _aligned(geometry: Geometry, points: Integers, images: Integers) -> Integers:
    """Start each image at the corner that fits best once the face is turned the shortest way onto it."""
    if (width := points.shape[1]) == 2:
        return images
    arms, targets = (
        geometry.points[table] - geometry.points[table].mean(axis=1, keepdims=True) for table in (points, images)
    )
    start, end = (
        _unit(np.cross(each, np.roll(each, -1, axis=1)).sum(axis=1, keepdims=True)) for each in (arms, targets)
    )
    for mirror in (_unit(start + end), end):  # Two reflections make the rotation.
        arms = arms - 2 * (arms * mirror).sum(axis=2, keepdims=True) * mirror
    fits = [(arms * np.roll(targets, -shift, axis=1)).sum(axis=(1, 2)) for shift in range(width)]
    return np.take_along_axis(images, (np.argmax(fits, axis=0)[:, None] + np.arange(width)) % width, axis=1)


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths: NDArray[np.float64] = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _corners(geometry: Geometry, faces: Integers, is_turned: NDArray[Any]) -> Ragged:
    """Return the faces with their normals out of their owners, but for those that are to be turned."""
    if geometry.is_reversed is not None:
        is_turned = is_turned ^ geometry.is_reversed[faces]
    return Ragged.of(geometry.corners, geometry.sizes).take(faces).reversed(is_turned)
