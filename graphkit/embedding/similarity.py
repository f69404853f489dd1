"""Gaussian weights between points."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import coo_array, csr_array

from graphkit.embedding import sparse_points
from graphkit.embedding.neighbours import distinct_rows, nearest
from graphkit.embedding.space import in_unit, unit_for
from graphkit.model.errors import InvalidInput
from graphkit.model.points import PointRows
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.memory import usable_bytes
from graphkit.runtime.threads import spans
from graphkit.runtime.timers import timed

Kind = Literal["knn", "mutual", "epsilon", "full"]

_LEAST_WEIGHT = 1e-16  # Beside a weight of 1, a smaller one is lost in rounding.
_BYTES_A_PAIR = 100  # This is the peak while a graph is assembled.
_WORK_A_STEP = 2e8  # Ctrl-C waits for at most this many comparisons of coordinates.
_SAMPLED_QUERIES = 500


@dataclass(frozen=True)
class GaussianKernel:
    """The weight of two points is exp(−distance²/σσ′), where each has its own σ."""

    known: PointRows
    kind: Kind
    neighbours: int
    radius: float
    bandwidth: float | None
    scale_neighbour: int
    scales: Floats

    def weights_from(self, queries: PointRows) -> "csr_array[np.float64]":
        """Return a row of weights for each new point, over the known ones."""
        shape = queries.shape[0], self.known.shape[0]
        count = min(max(self.neighbours, self.scale_neighbour), shape[1])
        distances, found = nearest(self.known, queries, count)
        scales = (
            np.full(shape[0], self.bandwidth)
            if self.bandwidth
            else np.maximum(distances[:, min(self.scale_neighbour, count) - 1], self.scales.min())
        )
        rows, columns, lengths = _pairs(self, queries, distances, found)
        exponents, least = _exponents(lengths, scales[rows], self.scales[columns]), np.full(shape[0], np.inf)
        np.minimum.at(least, rows, exponents)
        if np.isinf(least).any():
            raise InvalidInput(f"New point {int(least.argmax())} has no known point within the radius.")
        # Only a row's proportions matter, and a far point's weights would all underflow.
        return csr_array((np.exp(least[rows] - exponents), (rows, columns)), shape=shape)


@timed("similarity graph")
def fit_kernel(
    points: PointRows,
    kind: Kind,
    neighbours: int,
    radius: float,
    bandwidth: float | None,
    scale_neighbour: int,
) -> tuple[GaussianKernel, "coo_array[np.float64, tuple[int, int]]"]:
    """Return the kernel, and the points' weights to each other, each pair at least one way."""
    count = points.shape[0]
    _refuse_pairs(count * (count if kind == "full" else min(max(neighbours, scale_neighbour), count)))
    distances, found = _neighbours_of_known(points, max(neighbours, scale_neighbour))
    scales = np.full(count, bandwidth or 1.0)
    if not bandwidth and found.shape[1] > 1:
        scales = distances[:, min(scale_neighbour, found.shape[1] - 1)]
        scales = np.maximum(scales, scales.max() * 1e-12 or 1)
    kernel = GaussianKernel(points, kind, neighbours, radius, bandwidth, scale_neighbour, scales)
    rows, columns, lengths = _pairs(kernel, points, distances, found, with_self=True)
    weights = np.exp(-_exponents(lengths, scales[rows], scales[columns]))
    kept = (weights >= _LEAST_WEIGHT) & (rows != columns)
    matrix = coo_array((weights[kept], (rows[kept], columns[kept])), shape=(count, count))
    if kind == "mutual":  # A copy of a point is no one's neighbour, but stays with its original.
        matrix = coo_array(csr_array(matrix).minimum(matrix.T).maximum(_copies(matrix, lengths[kept])))
    return kernel, matrix


def _exponents(lengths: Floats, scales: Floats, other_scales: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(np.minimum((lengths / scales) * (lengths / other_scales), np.finfo(float).max))


def _copies(matrix: "coo_array[np.float64, tuple[int, int]]", lengths: Floats) -> "csr_array[np.float64]":
    return csr_array((1.0 * (lengths == 0), (matrix.row, matrix.col)), shape=matrix.shape)


def _neighbours_of_known(points: PointRows, count: int) -> tuple[Floats, Longs]:
    """List each point's first copy, then its nearest others. Copies count once, or they would crowd out the rest."""
    firsts, copies = distinct_rows(points)
    distinct = points[firsts]
    distances, found = nearest(distinct, distinct, min(count + 1, len(firsts)))
    return distances[copies], firsts[found[copies]]


def _pairs(
    kernel: GaussianKernel, queries: PointRows, distances: Floats, found: Longs, with_self: bool = False
) -> tuple[Longs, Longs, Floats]:
    from scipy.spatial import KDTree

    if kernel.kind in ("knn", "mutual"):
        width = min(kernel.neighbours + with_self, found.shape[1])
        return np.repeat(np.arange(len(found)), width), found[:, :width].ravel(), distances[:, :width].ravel()
    unit = unit_for(kernel.known)
    queries, radius = in_unit(queries, unit), kernel.radius / unit
    if isinstance(kernel.known, csr_array) or isinstance(queries, csr_array):
        known_rows, query_rows = csr_array(in_unit(kernel.known, unit)), csr_array(queries)
        rows, columns, lengths = sparse_points.pairs_within(known_rows, query_rows, radius, _refuse_pairs)
        return rows, columns, lengths * unit
    known, sample = KDTree(kernel.known / unit), queries[:: len(queries) // _SAMPLED_QUERIES + 1]
    size = max(int(_WORK_A_STEP / kernel.known.size), 1)
    counts = [
        known.query_ball_point(sample[slice(*span)], radius, return_length=True).sum()
        for span in spans(len(sample), size)
    ]
    _refuse_pairs(int(sum(counts)) * len(queries) // len(sample))
    order, found_pairs = KDTree(queries).indices, []  # Nearby queries share their search.
    for start, stop in spans(len(queries), size):
        progress.report("Finding neighbours", start / len(queries))
        own = order[start:stop]
        pairs = KDTree(queries[own]).sparse_distance_matrix(known, radius, output_type="ndarray")
        pairs["i"] = own[pairs["i"]]
        found_pairs.append(pairs)
    pairs = np.concatenate(found_pairs)
    return pairs["i"], pairs["j"], pairs["v"] * unit


def _refuse_pairs(count: int) -> None:
    if count * _BYTES_A_PAIR > usable_bytes():
        raise InvalidInput(
            f"About {count:,} pairs of points would take {count * _BYTES_A_PAIR / 1e9:,.0f} GB, more than is free. "
            "Use a few nearest neighbours, or a smaller radius."
        )
