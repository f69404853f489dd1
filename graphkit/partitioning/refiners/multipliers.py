"""Refinement by simulated annealing and the method of multipliers, where nearly every single move breaks a bound.

That is so under several balance constraints, and in tiny graphs. Here each part's loads have prices instead, which rise
until the bounds hold, and the parts trade nodes at those prices.

Hestenes (1969), Multiplier and gradient methods.
"""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.annealing import CUT, offers_within, sweep
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.kernels.annealing import Lagrangian
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime.arrays import Floats, Ints, stored
from graphkit.runtime.timers import timed

_COLD_SHARE = 0.1  # About this share of the sweeps, the last, accept no loss.
_MARGIN = 0.4  # Loads keep moving about a bound that has a price, so the search aims so many nodes inside it.


@dataclass(frozen=True)
class Multipliers:
    """Costs count in mean edge weights, and loads in typical nodes."""

    sweeps: int = 50
    temperature: float = 0.35
    """It falls from this to zero."""
    penalties: tuple[float, float] = (0.1, 2)
    """The penalty on squared violations rises from the first to the second."""
    far_share: float = 0.0
    """This share of the offers go to any part."""
    visits_interior: bool = False
    """Nodes away from the boundary may move too."""
    settling_sweeps: int = 0
    """Up to this many more sweeps follow while a bound is broken. The result is then never worse than the start."""
    keeps_connected: bool = False

    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        annealed = self.anneal(partitioned, np.zeros(partitioned.balance.parts, np.int32), seed)
        return min(annealed, partitioned, key=PartitionedGraph.objective) if self.settling_sweeps else annealed

    @timed("method of multipliers")
    def anneal(self, start: PartitionedGraph, groups: Ints, seed: int) -> PartitionedGraph:
        """Return a partition with a small cut that is within its bounds, or nearly so. Nodes stay in their `groups`."""
        level = start.level
        balance = start.balance
        typical = np.einsum("ij,ij->j", level.loads, level.loads) / np.maximum(start.parts.loads.sum(axis=0), 1)
        state = start.copy().under(_narrowed(balance, _MARGIN * typical))
        offers = offers_within(groups, len(level.pins), self.keeps_connected)
        offers = offers._replace(far_share=self.far_share, visits_interior=self.visits_interior)
        lagrangian = Lagrangian(np.zeros(balance.limits.shape), 1 / np.maximum(typical, 1))
        weights = stored(level.graph.weights)
        edge = float(weights.mean()) if weights.any() else 1.0
        temperatures = edge * self.temperature * np.linspace(1, -_COLD_SHARE, self.sweeps).clip(0)
        penalties = edge * np.geomspace(*self.penalties, self.sweeps)
        sweep(state, CUT, offers, temperatures, seed, lagrangian, penalties)
        for number in range(self.sweeps, self.sweeps + self.settling_sweeps):
            if ((balance.floors <= state.parts.loads) & (state.parts.loads <= balance.limits)).all():
                break
            sweep(state, CUT, offers, temperatures[-1:], seed + number, lagrangian, penalties[-1:])
        return start.relabelled(state.labels, state.maybe_boundary)


def _narrowed(balance: BalanceConstraint, margins: Floats) -> BalanceConstraint:
    """Return the bounds moved inwards by the margins, but at most halfway. A floor of zero stays lifted."""
    shares, limits, floors = balance
    limits = limits - np.clip((limits - shares) / 2, 0, margins)
    floors = np.where(floors > 0, floors + np.clip((shares - floors) / 2, 0, margins), 0)
    return BalanceConstraint(shares, limits, floors)
