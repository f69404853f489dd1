"""What a search for two sides minimises: conductance (Cheeger 1970), ratio cut (Hagen, Kahng 1992) or normalised cut
(Shi, Malik 2000)."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import crossing_weight, totals

Cut = Literal["sweep", "sign", "median"]

Objective = Literal["conductance", "ratio_cut", "normalized_cut"]

_ROUNDING = 1e-12  # A share of 0.1 × 30 nodes is 3, whatever the float says.
_LEAST_SHARE_FOR_HALVES = 0.2


class CutRule(NamedTuple):
    cut: Cut
    objective: Objective
    min_share: float


@dataclass(frozen=True)
class CutProblem:
    """The least objective is sought among the cuts that leave `needed` of the weight on each side."""

    weights: Floats
    volumes: Floats
    objective: Objective
    needed: float

    @property
    def sizes(self) -> Floats:
        return self.weights if self.objective == "ratio_cut" else self.volumes

    def shortfall(self, sides: Ints) -> float:
        """Return the weight that the lighter side lacks."""
        return float(max(self.needed - totals(sides, self.weights, 2).min(), 0))

    def rank(self, sides: Ints, cut: float) -> tuple[float, float]:
        """Return the shortfall and the objective, given the weight of the cut."""
        return self.shortfall(sides), float(quotients(self.objective, np.array(cut), *totals(sides, self.sizes, 2)))

    def rank_in(self, graph: Csr, sides: Ints) -> tuple[float, float]:
        return self.rank(sides, crossing_weight(graph, sides) / 2)


def quotients(objective: Objective, cuts: Floats, first_sizes: Floats, second_sizes: Floats) -> Floats:
    """Return the objective of each cut. It is infinite where a side has no size."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        first, second = cuts / first_sizes, cuts / second_sizes
        scores = np.maximum(first, second) if objective == "conductance" else first + second
    return np.where(np.isnan(scores), np.inf, scores)


def favours_halves(objective: Objective, min_share: float) -> bool:
    """Return whether the best cuts have sides of about equal volume, as partitions do.

    Otherwise they may part a network's periphery from its core, or cut off a small community.
    """
    return objective == "conductance" and min_share >= _LEAST_SHARE_FOR_HALVES


def needed_weight(total: float, are_whole: bool, rule: CutRule) -> float:
    """Return a side's least weight. Whole node weights round it up, but not past half: 5 nodes split 2/3 at 0.5."""
    share = 0.5 if rule.cut == "median" else rule.min_share
    needed = max(share * total * (1 - _ROUNDING), math.ulp(0))
    return float(max(min(math.ceil(needed), total // 2), 1)) if are_whole else needed
