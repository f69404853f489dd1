"""The pairs of points that Gmsh leaves out of a periodic link, found by the link's affine map.

Gmsh lists no pairs for a transfinite surface, and none for the points that a higher order adds.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from graphkit_adapters.meshes.mesh import Mesh, PeriodicLink
from graphkit_adapters.meshes.periodic import known_pairs, masters_of
from graphkit_adapters.meshes.ragged import Integers, groups

_TOLERANCE = 1e-6  # An image may miss its point by this share of the boundary's extent.


def with_whole_links(mesh: Mesh) -> Mesh:
    if all(link.affine is None for link in mesh.periodic):
        return mesh
    members, masters, count = _points_by_entity(mesh), masters_of(mesh), len(mesh.points)
    # A surface's rim belongs to its curves and corners, whose links say which points are one but not by which map.
    face_dimension = mesh.cells.dimension - 1
    rims = [known_pairs(link.pairs, count) for link in mesh.periodic if (link.dimension or 0) < face_dimension]
    rim = np.unique(np.concatenate([np.empty((0, 2), np.int64), *rims]))
    links = []
    for link in mesh.periodic:
        pairs = [listed := known_pairs(link.pairs, count)]
        if link.entities and link.dimension:
            own, others = (members.get((link.dimension, tag), rim[:0]) for tag in link.entities)
            pairs.append(_matched(mesh, link, np.setdiff1d(own, listed[:, 0]), others))
            if not len(listed) and link.dimension == face_dimension:
                on_rim = _matched(mesh, link, rim, rim)
                pairs.append(on_rim[masters[on_rim[:, 0]] == masters[on_rim[:, 1]]])
        links.append(link._replace(pairs=np.unique(np.concatenate(pairs), axis=0)))
    return replace(mesh, periodic=links)


def _points_by_entity(mesh: Mesh) -> dict[tuple[int, int], Integers]:
    """Version 4 gives each point's entity, and every version gives that of each boundary cell."""
    found: dict[tuple[int, int], list[Integers]] = defaultdict(list)
    if (entities := mesh.point_data.get("gmsh:dim_tags")) is not None and entities.shape[1:] == (2,):
        for dimension in range(1, mesh.cells.dimension):
            points = np.flatnonzero(entities[:, 0] == dimension)
            for tag, rows in groups(entities[points, 1]).items():
                found[dimension, tag].append(points[rows])
    if (tags := mesh.cell_data.get("gmsh:geometrical")) is not None and tags.ndim == 1:
        for block, positions in mesh.cells.placed():
            if 0 < block.dimension < mesh.cells.dimension:
                for tag, rows in groups(tags[positions]).items():
                    found[block.dimension, tag].append(block.points[rows].ravel())
    return {entity: np.unique(np.concatenate(points)) for entity, points in found.items()}


def _matched(mesh: Mesh, link: PeriodicLink, points: Integers, masters: Integers) -> Integers:
    """Return a row for each of the points onto which the link maps one of the masters."""
    none = np.empty((0, 2), np.int64)
    if link.affine is None or np.size(link.affine) != 16 or not len(points) or not len(masters):
        return none
    affine, places = np.reshape(link.affine, (4, 4)), mesh.points[points, :3]
    width = places.shape[1]
    with np.errstate(all="ignore"):
        images = mesh.points[masters, :3] @ affine[:width, :width].T + affine[:width, 3]
        extent = np.square(np.ptp(np.vstack([places, images, mesh.points[masters, :3]]), axis=0)).sum() ** 0.5
    if not np.isfinite(extent):
        return none
    from scipy.spatial import KDTree  # It is slow to import, and few meshes need it.

    distances, nearest = KDTree(images).query(places)
    is_image = distances <= _TOLERANCE * extent
    return np.column_stack([points[is_image], masters[np.asarray(nearest)[is_image]]])
