"""Where to draw nodes. Nothing here is random, so a result always looks the same."""

import igraph
import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import connected_components

from graphkit.runtime.arrays import Floats, Ints

_BETWEEN_GROUPS = 3.0  # an edge's length, where one inside a group has 1
_ASPECT = 1.5
_SPREADING_STEPS = 150


def node_places(adjacency: "csr_array[np.float64]", labels: Ints | None = None) -> Floats:
    """Lay out each component by Kamada and Kawai's springs, and the components side by side."""
    count, components = connected_components(adjacency, directed=False)
    members = sorted((np.flatnonzero(components == each) for each in range(count)), key=len, reverse=True)
    shapes = [_springs(adjacency[nodes][:, nodes], None if labels is None else labels[nodes]) for nodes in members]
    places = np.zeros((len(components), 2))
    for nodes, shape, corner in zip(members, shapes, _shelved(shapes), strict=True):
        places[nodes] = shape - shape.min(axis=0) + corner
    return places


def without_overlap(places: Floats, radii: Floats) -> Floats:
    """Push discs apart until none covers another."""
    wanted = 1.15 * (radii[:, None] + radii) * (1 - np.eye(len(radii)))
    places = places + 1e-3 * radii[:, None] * _on_a_circle(len(radii))
    for _ in range(_SPREADING_STEPS):
        offsets = places[:, None] - places
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        yielding = radii / (radii[:, None] + radii)
        places = places + (offsets * (0.6 * yielding * np.maximum(wanted / distances - 1, 0))[..., None]).sum(axis=1)
    return places


def principal_axes(points: Floats) -> Floats:
    """Return the points, centred and turned so that the first axis is their longest."""
    centred = points - points.mean(axis=0)
    return np.asarray(centred @ np.linalg.svd(centred, full_matrices=False)[2].T)


def _springs(adjacency: "csr_array[np.float64]", labels: Ints | None) -> Floats:
    if (count := adjacency.shape[0]) <= 3:
        return _on_a_circle(count) * (0.5 if count > 1 else 0.0)
    edges = triu(adjacency).tocoo()
    crosses = np.zeros(edges.nnz, bool) if labels is None else labels[edges.row] != labels[edges.col]
    lengths = np.where(crosses, _BETWEEN_GROUPS, 1.0).tolist()
    graph = igraph.Graph(count, np.column_stack([edges.row, edges.col]))
    start = np.array(graph.layout_mds(graph.distances(weights=lengths)).coords)
    start *= np.sqrt(count) / 2 / np.abs(start).max()
    start += 0.1 * _on_a_circle(count)  # twins would never part
    places = np.array(graph.layout_kamada_kawai(seed=start.tolist(), weights=lengths, maxiter=20 * count).coords)
    drawn = np.linalg.norm(places[edges.row] - places[edges.col], axis=1)
    return principal_axes(places) * float(np.mean(lengths) / drawn.mean())


def _shelved(shapes: list[Floats]) -> list[Floats]:
    """Return a corner for each shape: the first on its own, and the others in columns to its right."""
    boxes = np.array([np.ptp(shape, axis=0) for shape in shapes]).reshape(-1, 2)
    boxes += max(0.6, 0.02 * boxes.max(initial=0))
    height = max(boxes[:, 1].max(initial=0), np.sqrt(boxes.prod(axis=1).sum() / _ASPECT))
    corners, left, right, top = [], 0.0, 0.0, height
    for width, tall in boxes.tolist():
        if tall > top:
            left, top = right, height
        top, right = top - tall, max(right, left + width)
        corners.append(np.array([left, top]))
    return corners


def _on_a_circle(count: int) -> Floats:
    angles = 2 * np.pi * np.arange(count) / max(count, 1)
    return np.column_stack([np.cos(angles), np.sin(angles)])
