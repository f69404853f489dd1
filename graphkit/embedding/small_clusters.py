"""Clusters too small for landmarks to see, found among all the points as pieces of their neighbour graph."""

import numpy as np
from scipy.sparse import csr_array

from graphkit.embedding.config import SYNC
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import spans
from graphkit.runtime.timers import timed

_PRODUCTS_A_STEP = 4_000_000


def dense_pieces(found: Longs, is_dense: Flags) -> Ints:
    """Return the components of the graph that joins dense points to their dense neighbours, which `found` lists."""
    from scipy.sparse.csgraph import connected_components

    ones, places = np.nonzero(is_dense[:, None] & is_dense[found])
    links = csr_array((np.ones(len(ones)), (ones, found[ones, places])), shape=(len(found), len(found)))
    return connected_components(links, directed=False)[1]


@timed("small clusters")
def small_clusters(points: Floats, pieces: Ints, found: Longs, is_dense: Flags, least: int, most: int) -> Ints:
    """Number the pieces of `least` to `most` points that have empty space around them. Other points get -1."""
    sizes = np.bincount(pieces)
    small = np.flatnonzero((sizes >= least) & (sizes <= most))
    numbers = np.full(len(sizes), -1, np.int32)
    if len(small):
        dense, own = points[is_dense], pieces[is_dense]
        steps = spans(len(small), max(_PRODUCTS_A_STEP // len(dense), 1))
        small = small[np.concatenate([_are_isolated(dense, own, small[slice(*span)]) for span in steps])]
        numbers[small] = np.arange(len(small))
    labels: Ints = numbers.take(pieces)
    # A cluster's thin fringe is made of its members' own neighbours.
    members, places = np.nonzero((labels >= 0)[:, None] & ~is_dense[found])
    labels[found[members, places]] = labels[members]
    return labels


def _are_isolated(points: Floats, pieces: Ints, chosen: Longs) -> Flags:
    """Chance also breaks a neighbour graph, above all along a curve. A cluster has an empty shell around it, in which
    its own density would put many points."""
    progress.report("Finding small clusters")
    is_own = chosen[:, None] == pieces
    sizes = is_own.sum(axis=1)
    centres = csr_array(is_own) @ points / sizes[:, None]
    squares = np.maximum(1 + (centres**2).sum(axis=1)[:, None] - 2 * centres @ points.T, 1e-15)
    radii = np.array([np.quantile(row[own], 0.9) for row, own in zip(squares, is_own, strict=True)])
    margins = np.sqrt(np.where(is_own, np.inf, squares).min(axis=1) / radii)
    shells = max(points.shape[1] - 1, 1) * np.log(margins)
    return np.asarray((margins > SYNC.min_margin) & (shells > np.log1p(SYNC.missing_points / sizes)))
