"""Where to draw nodes. The random numbers are seeded, so a graph always looks the same."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers, single_threaded
from graphkit.runtime.timers import timed
from graphkit.viz.layout.config import CONFIG
from graphkit.viz.layout.multilevel import spring_places


@timed("layout")
def node_places(adjacency: "csr_array[np.float64]", labels: Ints | None = None) -> Floats:
    """Return x and y for each node of a symmetric matrix, with about a unit of area a node.

    Weights play no part. Edges between the groups of `labels` pull less, and components lie side by side.
    """
    if not adjacency.shape[0]:
        return np.zeros((0, 2))
    degrees, strengths = np.diff(adjacency.indptr), np.ones(adjacency.nnz)
    if labels is not None:
        crosses = np.repeat(labels, degrees) != labels[adjacency.indices]
        # Groups that few edges join lie apart anyway, and slack edges would tear a map or a mesh.
        strengths[crosses] = np.clip(CONFIG.crossing_pull * len(crosses) / max(crosses.sum(), 1), 0.02, 1) ** 1.5
    springs = csr_array((strengths, adjacency.indices, adjacency.indptr), adjacency.shape)
    with Workers(None) as workers, single_threaded("blas"):
        places = spring_places(springs, degrees + 1.0, workers)
    return _packed(places, connected_components(springs, directed=False)[1])


def _packed(places: Floats, components: Ints) -> Floats:
    """Turn each component to lie flat, scale it by its size, and stack them in columns from the largest on."""
    sizes = np.bincount(components)
    points = places[:, 0] + 1j * places[:, 1]

    def means(values: Floats) -> Floats:
        return (np.bincount(components, values) / sizes)[components]

    points -= means(points.real) + 1j * means(points.imag)
    points *= np.exp(-0.5j * np.arctan2(means((points**2).imag), means((points**2).real)))
    points *= 0.4 * np.sqrt(sizes[components]) / np.maximum(means(np.abs(points)), 1e-12)
    places = np.column_stack([points.real, points.imag])
    lows, highs = np.full((len(sizes), 2), np.inf), np.full((len(sizes), 2), -np.inf)
    np.minimum.at(lows, components, places)
    np.maximum.at(highs, components, places)
    order, corners = np.argsort(-sizes, kind="stable"), np.empty((len(sizes), 2))
    corners[order] = _stacked((highs - lows)[order] * 1.03 + 1.2)
    return np.asarray(places + (corners - lows)[components])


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
