"""When an eigensolver's iteration ends: its pairs are accurate, or it has stopped making progress."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.preconditioners import Method
from graphkit.runtime.arrays import Floats

_EPSILON = float(np.finfo(float).eps)
# To count as progress, a Ritz value and its two errors must fall to these shares of their lowest so far.
_NEXT_LOWS = 1 - 1e-9, 0.8, 0.8


class Accuracy(NamedTuple):
    error: float | None = None
    """Where rough vectors are enough, this loosely bounds the relative residual and the next value's error."""
    method: Method | None = None
    residual: float = CONFIG.residual_tolerance
    """Otherwise this bounds the relative residual. The values have a tolerance of their own."""


class Estimate(NamedTuple):
    """What is known of a Ritz pair. These are plain numbers, as NumPy's calls would cost more than the arithmetic."""

    value: float
    """It is positive, and infinite where the search space has no room for the pair."""
    residual: float
    """The residual's norm, relative to the value."""
    error: float
    """A bound on the value's relative error."""


def has_converged(
    pairs: Sequence[Estimate], sought: int, accuracy: Accuracy, largest: float, margin: float = 1.0
) -> list[bool]:
    """Return whether each of the `sought` pairs, and then the next one, beats its tolerances by the factor `margin`.

    A value errs by at most its bound, and by at most that squared over the gap to the first value that is not sought
    (Kato-Temple). That value itself need only be known well enough to vouch for the gap. `largest` bounds λmax.
    """
    following = pairs[sought]
    if accuracy.error:
        is_known = margin * following.error <= math.sqrt(accuracy.error) or following.value == math.inf
        return [*(margin * pair.error <= accuracy.error for pair in pairs[:sought]), is_known]
    flags = []
    for value, residual, error in pairs[:sought]:
        gap = 1 - value / following.value
        allowed_square = CONFIG.value_tolerance / 2 * max(gap, 2 * CONFIG.value_tolerance)
        is_accurate = (margin * error) * (margin * error) <= allowed_square
        rounding = 16 * _EPSILON * largest / value
        flags.append(is_accurate and margin * residual <= max(accuracy.residual, rounding))
    return [*flags, gap > 0.999 or margin * following.error <= max(gap / 4, 10 * CONFIG.value_tolerance)]


def are_orthonormal(vectors: Floats, masses: Floats) -> bool:
    """Return whether the rows are M-orthonormal. Small residuals alone do not rule out one pair found twice."""
    gram = (vectors * masses) @ vectors.T
    return bool(np.abs(gram - np.eye(len(vectors))).max() <= CONFIG.value_tolerance)


class Stall:
    """Notices when no pair that has yet to converge reaches a new low in its Ritz value or its residuals.

    A slow iteration can have long plateaus, so the patience grows with the number of steps that did make progress.
    """

    def __init__(self) -> None:
        self._lows: dict[tuple[int, int], float] = {}
        self._steps = 0
        self._last_progress = 0

    def is_reached(self, pairs: Sequence[Estimate], is_converged: Sequence[bool]) -> bool:
        """Record one step, and return whether the iteration has stalled. Only the pairs that have a flag count."""
        self._steps += 1
        for row, is_done in enumerate(is_converged):
            for column, figure in enumerate(pairs[row]):
                if figure < self._lows.get((row, column), math.inf):
                    self._lows[row, column] = figure * _NEXT_LOWS[column]
                    if not is_done:
                        self._last_progress = self._steps
        return self._steps - self._last_progress > max(CONFIG.patience, self._last_progress // 2)


def share_done(error: float) -> float:
    """Return the share of the digits that an error bound has reached, for a progress report."""
    return min(max(math.log(error) / math.log(CONFIG.value_tolerance), 0.0), 1.0) if 0 < error < 1 else 0.0
