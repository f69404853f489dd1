"""PageRank as a linear system, solved one strong component at a time (Del Corso, Gullí, Romani 2005).

The visits between two restarts are y = s + αPᵀy, with α = 1 − restart. In topological order a component's inflow is
known before its turn, so only cycles need iteration. That is Gauss–Seidel's, with reduced rank extrapolation in
large components. A residual of ρ in the 1-norm leaves an error of at most ρ / restart.
"""

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.groups import inner_edges
from graphkit.walks import kernels
from graphkit.walks.classes import ClosedClasses
from graphkit.walks.config import WALK
from graphkit.walks.stepping import TOLERANCE

_STAGE = "Iterating towards the stationary distribution"
_RARE, _MOST_SWEEPS = 0.005, 10_000  # From this restart chance up, so many sweeps are enough on any chain.
_TOO_RARE, _MOST_TRIAL_SWEEPS = 1e-5, 200  # Down to this one, a few sweeps are tried, as a chain may mix fast.


@timed("PageRank")
def pagerank(
    chances: "csr_array[np.float64]", classes: ClosedClasses, start: Floats, restart: float, stays: bool
) -> Floats | None:
    """Return the stationary distribution, or None where too rare a restart would make this slow.

    A walker restarts from a dead end, unless it `stays` there.
    """
    if restart < _TOO_RARE:
        return None
    rows, order, starts = as_csr(chances.indptr, chances.indices, chances.data), classes.order, classes.starts
    damping, tolerance = 1 - restart, TOLERANCE * restart
    visits, residuals, ranks = np.zeros(len(start)), np.array(start), np.empty(len(start), np.uint32)
    done, count = 0, len(starts) - 1
    while done < count:
        progress.report(_STAGE)
        end = min(count, int(starts.searchsorted(starts[done] + WALK.states_per_task)))
        done += kernels.settle(rows, order, starts[done : end + 1], damping, tolerance, visits, residuals)
        if done < end:
            members, done = order[starts[done] : starts[done + 1]], done + 1
            ranks[members] = np.arange(len(members))
            is_whole = count == 1 and (members[1:] > members[:-1]).all()
            inner = rows if is_whole else inner_edges(rows, classes.components, members, ranks)
            if (found := _extrapolated(inner, residuals[members], restart, tolerance)) is None:
                return None
            kernels.visit(rows, members, found, damping, visits, residuals)
    # Each component met the tolerance by residuals that were updated many times. This allows for their rounding.
    if not np.abs(residuals).sum() <= 1.5 * tolerance * visits.sum():
        return None
    if stays:
        visits[np.diff(chances.indptr) == 0] /= restart
    visits = visits.clip(min=0)
    return np.asarray(visits / visits.sum())


def _extrapolated(chances: Csr, inflow: Floats, restart: float, tolerance: float) -> Floats | None:
    """Return the visits that the inflow brings, with a residual of at most `tolerance` times their sum."""
    size, depth, damping, is_rare = len(inflow), WALK.sweeps_per_mix, 1 - restart, restart < _RARE
    states, visits, residuals = np.arange(size, dtype=np.uint32), np.zeros(size), inflow.copy()
    # Row k of `left` is the residual after the first k rows of `added`. The first of those is all earlier visits, so
    # that a mix can rescale them: sweeps are slowest to correct the total.
    added, left = np.empty((depth + 1, size)), np.empty((depth + 2, size))
    left[0] = inflow
    for _ in range(0, _MOST_TRIAL_SWEEPS if is_rare else _MOST_SWEEPS, depth):
        progress.report(_STAGE)
        added[0], added[1:], left[1] = visits, 0, residuals
        for sweep in range(1, depth + 1):
            kernels.visit(chances, states, residuals, damping, added[sweep], residuals)
            left[sweep + 1] = residuals
        mix = _mix(left @ left.T)
        mixed = mix @ left
        # Each sweep shrinks the 1-norm by α at least, so a mix is taken only if it shrinks it further.
        if np.abs(mixed).sum() < np.abs(residuals).sum():
            visits, residuals = (1 - mix.cumsum()[:-1]) @ added, mixed
        else:
            visits = added.sum(axis=0)
        if np.abs(residuals).sum() <= tolerance * abs(visits.sum()) + kernels.NEGLIGIBLE:
            return np.asarray(visits)
        # With rare restarts, only this rescaling gets the total right in time. It may raise the 1-norm for a while.
        if is_rare and abs(residuals.sum()) < inflow.sum():
            factor = inflow.sum() / (inflow.sum() - residuals.sum())
            visits, residuals = factor * visits, factor * residuals + (1 - factor) * inflow
    return None


def _mix(products: Floats) -> Floats:
    """Return the weights, of sum 1, under which vectors with these inner products cancel best."""
    norms = np.sqrt(products.diagonal()).clip(min=kernels.NEGLIGIBLE)
    weights = np.linalg.solve(products / np.outer(norms, norms) + 1e-13 * np.eye(len(norms)), 1 / norms) / norms
    return np.asarray(weights / weights.sum())
