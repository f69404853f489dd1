"""The balance constraint limits each part's weight. Fixed-point weights make its sums exact."""

import math
from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Longs
from graphkit.sparse.csr import Level

_ROUNDING = 1e-12  # This lets 1.03 × 100 allow 103 despite rounding.
_EARLY_SLACK = 0.3  # A block that will be split again may use this share of its allowed imbalance.


class BalanceConstraint(NamedTuple):
    """These are the parts' target and greatest weights, with a row for each part and a column for each constraint."""

    shares: Floats
    limits: Floats

    @classmethod
    def of(cls, node_weights: Floats, fractions: Floats, imbalance: float) -> "BalanceConstraint":
        """Give each part its fraction of the total weight, rounded up where the weights are whole numbers."""
        shares, whole = fractions[:, None] * node_weights.sum(axis=0), are_whole(node_weights)
        shares = np.where(whole, np.ceil(shares * (1 - _ROUNDING)), shares)
        with np.errstate(over="ignore"):  # No limit above twice the whole weight binds, and sums of limits stay finite.
            limits = np.minimum((1 + imbalance) * shares, 2 * shares.sum(axis=0)) * (1 + _ROUNDING)
        return cls(shares, np.where(whole, np.floor(limits), limits))

    @property
    def parts(self) -> int:
        return len(self.shares)

    def of_blocks(self, bounds: Longs) -> "BalanceConstraint":
        """Return the constraint on blocks of consecutive parts. One that is still to be split gets less slack."""
        if len(bounds) > self.parts:
            return self
        shares, limits = np.add.reduceat(self.shares, bounds[:-1]), np.add.reduceat(self.limits, bounds[:-1])
        allowance = np.where(bounds[1:] - bounds[:-1] > 1, _EARLY_SLACK, 1)[:, None]
        return BalanceConstraint(shares, np.ceil(shares + allowance * (limits - shares)))

    def limits_on(self, level: Level) -> Floats:
        """Return limits that leave room for a coarse level's heavy nodes."""
        return np.asarray(np.maximum(self.limits, np.floor(self.shares + level.loads.max(axis=0))))


def are_whole(weights: Floats) -> Flags:
    """Return whether each column holds only whole numbers."""
    return np.asarray((weights == np.floor(weights)).all(axis=0))


def to_fixed_point(weights: Floats, rescale: bool = False) -> tuple[Floats, float]:
    """Return the weights rounded up to whole units, whose total a float holds exactly, and that unit.

    Running sums of these never drift, so a gain of zero is zero and limits hold exactly. With `rescale`, even
    whole weights get the usual total, which makes several constraints comparable.
    """
    total = float(weights.sum())
    is_small = not rescale and total < 2**49
    if is_small and (not len(weights) or weights.min() == 1 == weights.max() or are_whole(weights)):
        return weights, 1.0
    exponent = max(math.frexp(total)[1] - 49, -1074)
    return np.where(weights > 0, np.maximum(np.ceil(np.ldexp(weights, -exponent)), 1), 0), 2.0**exponent
