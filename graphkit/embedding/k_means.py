"""k-means, in steps short enough for Ctrl-C."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.embedding.config import K_MEANS
from graphkit.embedding.kernels import assign_rows
from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import side_by_side, single_threaded, spans, stop_if_abandoned
from graphkit.runtime.timers import timed

_PIECE_OFFSET = 1e3
_ROWS_A_STEP = 8_192


@timed("k-means")
def k_means(rows: Floats, pieces: Ints, count: int, seed: int) -> Ints:
    """Return exactly `count` clusters, each within one of the `pieces`. The rows' entries lie between -1 and 1.

    One of the starts is the rows that pivoted QR picks (Damle et al. 2019).
    """
    tolerance = K_MEANS.tolerance * float(rows.var(axis=0).mean())
    if pieces.any():
        rows = np.hstack([rows, _PIECE_OFFSET * np.eye(pieces.max() + 1)[pieces]])
    random, pivots = np.random.default_rng(seed), _pivots(rows, count)
    size = max(K_MEANS.fitted_rows, 50 * count)
    sample = rows if len(rows) <= size else rows[np.append(random.choice(len(rows), size, replace=False), pivots)]

    def fit(start: int) -> tuple[float, Floats]:
        first = _spread_centres(sample, count, np.random.default_rng([seed, start])) if start else rows[pivots]
        return _lloyd(sample, first, tolerance)

    sample = np.ascontiguousarray(sample)
    with single_threaded("blas"):
        centres = min(side_by_side(fit, range(K_MEANS.starts), sample.size * count), key=lambda fitted: fitted[0])[1]
    steps = spans(len(rows), _ROWS_A_STEP)
    labels = np.concatenate([centre_costs(rows[slice(*span)], centres).argmin(axis=1) for span in steps])
    for empty in np.setdiff1d(np.arange(count), labels):
        misfits = np.linalg.norm(rows - centres[labels], axis=1)
        labels[np.where(np.bincount(labels)[labels] > 1, misfits, -1).argmax()] = empty
    if checks.ENABLED:
        checks.require(len(np.unique(labels)) == count, "k-means leaves no cluster empty")
    return labels.astype(np.int32)


def centre_costs(rows: NDArray[np.floating[Any]], centres: NDArray[np.floating[Any]]) -> Floats:
    """Return each row's squared distances to the centres, less its own squared length."""
    return np.asarray((centres**2).sum(axis=1) - 2 * rows @ centres.T)


def _spread_centres(rows: Floats, count: int, random: np.random.Generator) -> Floats:
    """Return the starting centres of greedy k-means++ (Arthur, Vassilvitskii 2007)."""
    lengths, chosen = np.einsum("ij,ij->i", rows, rows), []
    squares, trials = np.full(len(rows), np.inf), random.integers(len(rows), size=1)
    for draws in random.random((count, 2 + int(np.log(count)))):
        stop_if_abandoned()
        outcomes = np.minimum(squares, np.maximum(lengths[trials, None] - 2 * rows[trials] @ rows.T + lengths, 0))
        best = outcomes.sum(axis=1).argmin()
        chosen.append(trials[best])
        squares = outcomes[best]
        running = squares.cumsum()
        trials = running.searchsorted(draws * running[-1])
    return rows[chosen]


def _lloyd(rows: Floats, centres: Floats, tolerance: float) -> tuple[float, Floats]:
    """Return the rows' summed costs and the centres, once the costs stop falling or the centres stop moving.

    `tolerance` is for the centres' squared distances.
    """
    costs = np.empty(len(rows))
    total = np.inf
    for _ in range(K_MEANS.max_iterations):
        sums, sizes = np.zeros(centres.shape), np.zeros(len(centres))
        lengths = np.einsum("ij,ij->i", centres, centres)
        for first, last in spans(len(rows), _ROWS_A_STEP):
            stop_if_abandoned()
            assign_rows(rows[first:last], rows[first:last] @ centres.T, lengths, sums, sizes, costs[first:last])
        if not sizes.all():  # An empty cluster starts again at a row that is far from its centre.
            misfits = np.argsort(-costs - np.einsum("ij,ij->i", rows, rows), kind="stable")
            empty = np.flatnonzero(sizes == 0)
            sums[empty], sizes[empty] = rows[misfits[: len(empty)]], 1
        before, centres = centres, sums / sizes[:, None]
        earlier, total = total, float(costs.sum())
        if total >= earlier or np.square(centres - before).sum() <= tolerance:
            break
    return total, centres


def _pivots(rows: Floats, count: int) -> Longs:
    """Return the pivots of a QR factorisation of the rows. LAPACK's loop could not be interrupted."""
    pivots, basis = np.empty(count, np.int64), np.zeros((count, rows.shape[1]))
    residuals = np.einsum("ij,ij->i", rows, rows)
    for number in range(count):
        pivots[number] = pivot = residuals.argmax()
        direction = rows[pivot] - (basis @ rows[pivot]) @ basis
        basis[number] = direction / (np.linalg.norm(direction) or 1)
        residuals -= (rows @ basis[number]) ** 2
        residuals[pivot] = -np.inf
    return pivots
