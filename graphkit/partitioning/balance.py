"""The balance constraint bounds each part's weight on both sides. Fixed-point weights make its sums exact."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphkit.model.edges import MAX_NODES
from graphkit.runtime.arrays import Flags, Floats, Longs, read_only
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.sparse.csr import Level

LEAST_PROGRESS = 0.02  # Balancing makes progress only if it removes this share of what is out of bounds.

_ROUNDING = 1e-12  # This lets 1.03 × 100 allow 103 despite rounding.
_TOTAL_BITS = 49  # Weights in fixed point have a total of this many bits, unless they were whole and small already.
_EARLY_SLACK = 0.3  # A block that will be split again may use this share of its allowed imbalance.


class BalanceConstraint(NamedTuple):
    """These are the parts' target, greatest and least weights: a row for each part, a column for each constraint."""

    shares: Floats
    limits: Floats
    floors: Floats

    @classmethod
    def of(
        cls, node_weights: Floats, fractions: Floats, imbalance: float | Sequence[float], min_fill: float | None = None
    ) -> "BalanceConstraint":
        """Give each part its fraction of the total weight. With whole weights, the bounds are rounded outwards."""
        shares, whole = fractions[:, None] * node_weights.sum(axis=0), are_whole(node_weights)
        allowed = np.asarray(imbalance, float)
        floors = shares * (np.maximum(1 - allowed, 0) if min_fill is None else min_fill)
        floors = np.where(whole, np.floor(floors * (1 + _ROUNDING)), floors * (1 - _ROUNDING))
        shares = np.where(whole, np.ceil(shares * (1 - _ROUNDING)), shares)
        with np.errstate(over="ignore"):  # No limit above twice the whole weight binds, and sums of limits stay finite.
            limits = np.minimum((1 + allowed) * shares, 2 * shares.sum(axis=0)) * (1 + _ROUNDING)
        return cls(shares, np.where(whole, np.floor(limits), limits), floors)

    @property
    def parts(self) -> int:
        return len(self.shares)

    def of_blocks(self, bounds: Longs) -> "BalanceConstraint":
        """Return the constraint on blocks of consecutive parts. One that is still to be split gets less slack."""
        if len(bounds) > self.parts:
            return self
        shares, limits, floors = (np.add.reduceat(each, bounds[:-1]) for each in self)
        allowance = np.where(bounds[1:] - bounds[:-1] > 1, _EARLY_SLACK, 1)[:, None]
        return BalanceConstraint(shares, limits, floors).tightened(allowance)

    def tightened(self, allowance: float | Floats) -> "BalanceConstraint":
        """Return the constraint with this share of the slack on either side. A floor of zero stays lifted."""
        shares, limits, floors = self
        floors = np.where(floors > 0, np.floor(shares - allowance * (shares - floors)), 0)
        return BalanceConstraint(shares, np.ceil(shares + allowance * (limits - shares)), floors)

    def widened(self, share: float) -> "BalanceConstraint":
        """Return the constraint with each bound moved outwards by this share of itself."""
        return self._replace(limits=np.floor(self.limits * (1 + share)), floors=np.ceil(self.floors * (1 - share)))

    def without_floors(self) -> "BalanceConstraint":
        """Return the constraint without its lower bounds, which rank below the upper bounds and contiguity."""
        return self._replace(floors=np.zeros_like(self.floors))

    def on(self, level: Level, slack: float) -> "BalanceConstraint":
        """Return bounds that a coarse level's heavy nodes can meet, with room for `slack` of its mean nodes."""
        room = slack * self.shares.sum(axis=0) / len(level.pins)
        limits = np.maximum(self.limits, np.floor(self.shares + room))
        return BalanceConstraint(self.shares, limits, np.clip(np.ceil(self.shares - room), 0, self.floors))


def are_whole(weights: Floats) -> Flags:
    """Return whether each column holds only whole numbers."""
    return np.asarray((weights == np.floor(weights)).all(axis=0))


def to_fixed_point(weights: Floats, rescale: bool = False) -> tuple[Floats, float]:
    """Return the weights rounded up to whole units, whose total a float holds exactly, and that unit.

    Running sums of these never drift, so a gain of zero is zero and limits hold exactly. With `rescale`, even
    whole weights get the usual total, which makes several constraints comparable.
    """
    total = float(weights.sum())
    is_small = not rescale and total < 2**_TOTAL_BITS
    if is_small and (not len(weights) or weights.min() == 1 == weights.max() or are_whole(weights)):
        return weights, 1.0
    exponent = max(math.frexp(total)[1] - _TOTAL_BITS, -1074)
    rounded = np.empty(weights.shape)
    _round_up(chunks(weights.size), read_only(weights.ravel()), 2.0**exponent, rounded.ravel())
    return rounded, 2.0**exponent


@parallel
def _round_up(chunk: Chunk, weights: Floats, unit: float, rounded: Floats) -> None:
    for item in range(index(chunk.first), index(chunk.stop)):
        rounded[item] = max(np.ceil(weights[item] / unit), 1.0) if weights[item] > 0 else 0.0


def most_rounding(loads: Floats) -> Floats:
    """Return the most that `to_fixed_point` can have added to any sum of loads, for each constraint."""
    return np.where(loads.sum(axis=0) < 2 ** (_TOTAL_BITS - 1), 0.0, MAX_NODES)
