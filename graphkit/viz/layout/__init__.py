"""Where to draw nodes. The random numbers are seeded, so a graph always looks the same."""

import numpy as np

from graphkit.runtime.arrays import Floats, Ints, repeated
from graphkit.runtime.threads import Workers, single_threaded
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.groups import components
from graphkit.viz.layout.config import CONFIG
from graphkit.viz.layout.multilevel import spring_places


@timed("layout")
def node_places(graph: Csr, labels: Ints | None = None) -> Floats:
    """Return x and y for each node of an undirected graph, with about a unit of area a node.

    Weights play no part. Edges between the groups of `labels` pull less, and components lie side by side.
    """
    if not graph.node_count:
        return np.zeros((0, 2))
    springs = as_csr(graph.indptr, graph.indices, _strengths(graph, labels))
    with Workers(None), single_threaded("blas"):
        places = spring_places(springs, np.diff(graph.indptr) + 1.0)
        return _packed(places, components(springs))


def _strengths(graph: Csr, labels: Ints | None) -> Floats:
    """Return how strongly each arc pulls."""
    if labels is None:
        return repeated(1.0, len(graph.indices))
    crosses = np.repeat(labels, np.diff(graph.indptr)) != labels.take(graph.indices)
    # Groups that few edges join lie apart anyway, and slack edges would tear a map or a mesh.
    pull = np.clip(CONFIG.crossing_pull * len(crosses) / max(int(np.count_nonzero(crosses)), 1), 0.02, 1) ** 1.5
    return np.where(crosses, pull, 1.0)


def _packed(places: Floats, labels: Ints) -> Floats:
    """Turn each component to lie flat, scale it by its size, and stack them in columns from the largest on."""
    sizes = np.bincount(labels)
    points = places[:, 0] + 1j * places[:, 1]

    def means(values: Floats) -> Floats:
        return (np.bincount(labels, values) / sizes)[labels]

    points -= means(points.real) + 1j * means(points.imag)
    points *= np.exp(-0.5j * np.arctan2(means((points**2).imag), means((points**2).real)))
    points *= 0.4 * np.sqrt(sizes[labels]) / np.maximum(means(np.abs(points)), 1e-12)
    places = np.column_stack([points.real, points.imag])
    lows, highs = np.full((len(sizes), 2), np.inf), np.full((len(sizes), 2), -np.inf)
    np.minimum.at(lows, labels, places)
    np.maximum.at(highs, labels, places)
    order, corners = np.argsort(-sizes, kind="stable"), np.empty((len(sizes), 2))
    corners[order] = _stacked((highs - lows)[order] * 1.03 + 1.2)
    return np.asarray(places + (corners - lows)[labels])


def _stacked(boxes: Floats) -> list[tuple[float, float]]:
    """Return each box's lower left corner."""
    height = max(boxes[:, 1].max(), np.sqrt(boxes.prod(axis=1).sum() / CONFIG.aspect))
    corners, left, right, top = [], 0.0, 0.0, height
    for width, tall in boxes.tolist():
        if tall > top:
            left, top = right, height
        top, right = top - tall, max(right, left + width)
        corners.append((left, top))
    return corners
