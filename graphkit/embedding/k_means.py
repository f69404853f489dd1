"""k-means, in steps short enough for Ctrl-C."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.embedding.config import K_MEANS
from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import Workers, single_threaded, spans
from graphkit.runtime.timers import timed

_PIECE_OFFSET = 1e3
_QUICK_ITERATION = 5e7  # multiplications
_ROWS_A_STEP = 8_192


@timed("k-means")
def k_means(rows: Floats, pieces: Ints, count: int, seed: int, workers: Workers) -> Ints:
    """Return exactly `count` clusters, each within one of the `pieces`. The rows' entries lie between -1 and 1.

    One of the starts is the rows that pivoted QR picks (Damle et al. 2019).
    """
    from sklearn.cluster import KMeans

    tolerance = K_MEANS.tolerance
    if pieces.any():
        variance = rows.var(axis=0).mean()
        rows = np.hstack([rows, _PIECE_OFFSET * np.eye(pieces.max() + 1)[pieces]])
        tolerance *= variance / rows.var(axis=0).mean()
    random, pivots = np.random.default_rng(seed), _pivots(rows, count)
    size = max(K_MEANS.fitted_rows, 50 * count)
    sample = rows if len(rows) <= size else rows[np.append(random.choice(len(rows), size, replace=False), pivots)]

    def fit(start: int) -> KMeans:
        init = "k-means++" if start else rows[pivots]
        with single_threaded("openmp"):
            return KMeans(count, init=init, n_init=1, tol=tolerance, random_state=start).fit(sample)

    work = sample.size * count
    with warnings.catch_warnings(action="ignore"), single_threaded("blas"):  # Empty clusters are filled below.
        starts = [0, *random.integers(1, 2**31, K_MEANS.starts - 1).tolist()]
        # Only the calling thread hears Ctrl-C within a fit, so long fits stay on it.
        models = workers.map(fit, starts, work) if work < _QUICK_ITERATION else map(fit, starts)
        centres = min(models, key=lambda model: model.inertia_).cluster_centers_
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
