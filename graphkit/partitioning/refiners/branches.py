"""Remove the excess load of connected parts by moving whole branches, in bounded work.

The search escapes from local minima by raising the price of the excess that stays.
Morris (1993), The breakout method for escaping from local minima.
"""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.balance import LEAST_PROGRESS
from graphkit.partitioning.kernels import branches
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed

_PATIENCE = 60  # The search ends after this many visits for each arc without progress,
_EXTRA_PATIENCE = 200_000  # plus this many.
_HIGHEST_PRICE = 1e30  # Past this, all prices of excess start again from 1, so that none overflows.


@dataclass(frozen=True)
class BranchMoves:
    rounds: int

    @timed("branch moves")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Return the partition with the least excess that was met."""
        level = partitioned.level
        random = np.random.default_rng(seed)
        current = partitioned.copy()
        sweep = branches.Sweep.of(level)
        search = branches.BranchSearch.of(level, current.parts)
        patience = _PATIENCE * len(level.graph.indices) + _EXTRA_PATIENCE
        best = partitioned.labels
        least = partitioned.excess
        goal = (1 - LEAST_PROGRESS) * least
        deadline = patience
        for _ in range(self.rounds):
            if not least or search.arc_visits[0] > deadline:
                break
            stop_if_abandoned()
            progress.report("Balancing connected parts")
            branches.shed_branches(level, current.parts, sweep, search, int(random.integers(2**62)))
            if search.prices.max() > _HIGHEST_PRICE:
                search.prices[:] = 1
            if current.excess < least:
                best = current.labels.copy()
                least = current.excess
            if least < goal:
                goal = (1 - LEAST_PROGRESS) * least
                deadline = search.arc_visits[0] + patience
        return partitioned.relabelled(best)
