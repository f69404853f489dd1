"""Bring parts up to their floors, or as near as can be. That overloads no part."""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.diffusion import diffuse
from graphkit.partitioning.kernels.cyclic_exchange import Members
from graphkit.partitioning.kernels.swaps import fill_by_swaps
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.runtime.timers import timed
from graphkit.sparse.groups import members_by_group

_GOALS = 8  # Where the floors are out of reach, at most this many lower ones are tried.
_TURNS = 4  # Moves and swaps take turns this often to reach each.
_ROUNDS = 64  # The moves hand load on through at most so many parts.
_FLOWS = 4  # Connected parts first get at most this many balancing flows.
_PAIRS = 5_000  # A part that is short tries about this many swaps in a turn.


@dataclass(frozen=True)
class Filling:
    """Where the floors are out of reach, a binary search finds the largest share of them that every part can hold."""

    keeps_connected: bool = False

    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        balance = partitioned.balance
        best = self._diffuse(partitioned) if self.keeps_connected else partitioned
        goal = unreached = 1.0
        for _ in range(_GOALS):
            if _fill_of(best) >= unreached:
                break
            trial = self._fill(best.copy().under(balance._replace(floors=np.ceil(goal * balance.floors))))
            unreached = goal if trial.shortfall else unreached
            best = min(best, trial.under(balance), key=lambda each: (each.excess, -_fill_of(each), *each.objective()))
            goal = (_fill_of(best) + unreached) / 2
        return best

    def _diffuse(self, partitioned: PartitionedGraph) -> PartitionedGraph:
        """Fill by single moves, and then by a flow, which also finds a long way round where a short one is blocked."""
        Balancer(keeps_connected=True).fill(partitioned)
        if not partitioned.shortfall:
            return partitioned
        diffused = partitioned.relabelled(diffuse(partitioned, np.ones(len(partitioned.labels)), _FLOWS))
        return min(partitioned, diffused, key=PartitionedGraph.objective)

    @timed("filling")
    def _fill(self, partitioned: PartitionedGraph) -> PartitionedGraph:
        for _ in range(_TURNS):
            Balancer(self.keeps_connected, _ROUNDS).fill(partitioned)
            if self.keeps_connected or not partitioned.shortfall:
                break
            members = Members(*members_by_group(partitioned.labels, partitioned.balance.parts))
            if not fill_by_swaps(partitioned.level, partitioned.parts, members, _PAIRS):
                break
            partitioned = partitioned.relabelled(partitioned.labels)
        return partitioned


def _fill_of(partitioned: PartitionedGraph) -> float:
    """Return the least share of its floor that a part holds, or 1 if none is short."""
    floors = partitioned.parts.floors
    return float(np.min(partitioned.parts.loads / np.maximum(floors, 1), where=floors > 0, initial=1))
