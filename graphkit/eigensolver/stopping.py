"""When an eigensolver's iteration ends: its pairs are accurate, or it has stopped making progress."""

import math

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.runtime.arrays import Flags, Floats

_EPSILON = float(np.finfo(float).eps)
# To count as progress, a Ritz value and its two residuals must fall to these shares of their lowest so far.
_NEXT_LOWS = np.array([[1 - 1e-9], [0.8], [0.8]])


def has_converged(
    values: Floats, sought: int, residuals: Floats, error: float | None, residual_tolerance: float, largest: float
) -> Flags:
    """Return whether each Ritz pair is accurate enough. `error` and `residual_tolerance` are those of `Accuracy`.

    `residuals` holds the relative residuals, and then bounds on the values' relative errors. `largest` bounds λmax.
    A value errs by at most its bound, and by at most that squared over the gap to the first value that is not sought
    (Kato-Temple). That value itself need only be known well enough to vouch for the gap.
    """
    relative, errors = residuals
    if error:
        bounds = np.repeat([error, math.sqrt(error), np.inf], [sought, 1, len(values) - sought - 1])
        return np.asarray((errors <= bounds) | (np.isinf(values) & (bounds > error)))
    gaps = 1 - values / values[sought]
    last_gap = gaps[sought - 1]
    is_accurate = errors**2 <= CONFIG.value_tolerance / 2 * np.maximum(gaps, 2 * CONFIG.value_tolerance)
    rounding = 16 * _EPSILON * largest / values
    is_converged = is_accurate & (relative <= np.maximum(residual_tolerance, rounding))
    next_tolerance = max(last_gap / 4, 10 * CONFIG.value_tolerance)
    is_converged[..., sought] = last_gap > 0.999 or errors[..., sought] <= next_tolerance
    is_converged[..., sought + 1 :] = False
    return np.asarray(is_converged)


def are_orthonormal(vectors: Floats, masses: Floats) -> bool:
    """Return whether the rows are M-orthonormal. Small residuals alone do not rule out one pair found twice."""
    gram = (vectors * masses) @ vectors.T
    return bool(np.abs(gram - np.eye(len(vectors))).max() <= CONFIG.value_tolerance)


class Stall:
    """Notices when no pair that has yet to converge reaches a new low in its Ritz value or its residuals.

    A slow iteration can have long plateaus, so the patience grows with the number of steps that did make progress.
    """

    def __init__(self) -> None:
        self._lows: Floats | float = math.inf
        self._steps = 0
        self._last_progress = 0

    def is_reached(self, values: Floats, residuals: Floats, is_converged: Flags) -> bool:
        """Record one step, and return whether the iteration has stalled."""
        self._steps += 1
        figures = np.concatenate([values[None], residuals])
        is_lower = figures < self._lows
        if (is_lower & ~is_converged).any():
            self._last_progress = self._steps
        self._lows = np.where(is_lower, figures * _NEXT_LOWS, self._lows)
        return self._steps - self._last_progress > max(CONFIG.patience, self._last_progress // 2)


def share_done(error: float) -> float:
    """Return the share of the digits that an error bound has reached, for a progress report."""
    return min(max(math.log(error) / math.log(CONFIG.value_tolerance), 0.0), 1.0) if 0 < error < 1 else 0.0
