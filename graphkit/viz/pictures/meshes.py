"""A mesh's surface in the colours of its parts, with the cut between them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from graphkit.adapter import Surface
from graphkit.model.palette import INK
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.viz.pictures import style
from graphkit.viz.pictures.geometry import principal_axes

MAX_POLYGONS = 300_000

_TILT, _TURN = np.radians([-28, 32])


def draw_mesh(ax: Axes, surface: Surface, colours: Floats, labels: Ints | None) -> None:
    """`colours` has a row for each node. Polygons and the cut's sides are painted together, from back to front."""
    points, is_flat = _as_seen(surface.points)
    corners = points[surface.polygons]
    faces, depths = colours[surface.nodes].copy(), corners[..., 2].mean(axis=1)
    if not is_flat:
        faces[:, :3] *= _brightness(corners)[:, None]
    sides, beside = _cut(surface.polygons, np.zeros(len(faces), np.int32) if labels is None else labels[surface.nodes])
    lines = points[sides[:, np.minimum(np.arange(corners.shape[1]), 1)]]
    is_cut = np.arange(len(faces) + len(lines)) >= len(faces)
    order = np.lexsort((is_cut, np.concatenate([depths, depths[beside].max(axis=1)]) * (not is_flat)))
    paints = np.vstack([faces, np.tile(to_rgba(INK), (len(lines), 1))])[order].tolist()
    shapes = PolyCollection(np.vstack([corners, lines])[order, :, :2], facecolors=paints, edgecolors=paints)  # type: ignore[arg-type]
    shapes.set(linewidth=np.where(is_cut, 1.1, 0.3)[order], rasterized=True, joinstyle="round")
    ax.add_collection(shapes)
    style.as_canvas(ax)


def _as_seen(points: Floats) -> tuple[Floats, bool]:
    """A flat mesh is seen from the front, and any other from above and to the side of its broadest face."""
    points = np.pad(points.astype(float), ((0, 0), (0, 3 - points.shape[1])))
    if not np.ptp(points[:, 2]):
        return points, True
    points = principal_axes(points)
    if np.ptp(points[:, 2]) < 1e-9 * np.ptp(points[:, 0]):
        return points, True
    turn = np.array([[np.cos(_TURN), 0, np.sin(_TURN)], [0, 1, 0], [-np.sin(_TURN), 0, np.cos(_TURN)]])
    tilt = np.array([[1, 0, 0], [0, np.cos(_TILT), np.sin(_TILT)], [0, -np.sin(_TILT), np.cos(_TILT)]])
    return points @ (tilt @ turn).T, False


def _brightness(corners: Floats) -> Floats:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    return np.asarray(0.62 + 0.38 * np.abs(normals @ [0.3, 0.4, 0.866]) / np.where(lengths > 0, lengths, 1))


def _cut(polygons: Longs, labels: Ints) -> tuple[Longs, Longs]:
    """Return the sides between polygons of different labels: their two points, and their two polygons."""
    sides = np.sort(np.stack([polygons, np.roll(polygons, -1, axis=1)], axis=2).reshape(-1, 2))
    order = np.lexsort(sides.T)
    sides, owners = sides[order], order // polygons.shape[1]
    is_shared = (sides[1:] == sides[:-1]).all(axis=1) & (sides[1:, 0] != sides[1:, 1])
    places = np.flatnonzero(is_shared & (labels[owners[1:]] != labels[owners[:-1]]))
    return sides[places], np.column_stack([owners[places], owners[places + 1]])
