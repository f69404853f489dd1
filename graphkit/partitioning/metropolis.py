"""Simulated annealing of a partition's boundary, which keeps its balance, its pins and its contiguity.

Most single moves leave the volume as it is. Annealing crosses such plateaus, where a greedy search stops.
"""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.config import Schedule
from graphkit.partitioning.kernels import metropolis
from graphkit.partitioning.kernels.ejection_chains import Bfs
from graphkit.partitioning.kernels.metropolis import Costs, Nets, PinCounts, Rules
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Ints
from graphkit.sparse.csr import Csr, as_csr

_COLD_SWEEPS = 4  # A run ends with this many sweeps that accept no loss.
_CONNECTIVITY_SEARCH_NODES = 64  # A move is refused unless a search this short shows that its part stays connected.
_ARCS_A_CALL = 2_000_000  # The kernel returns after about this many arcs, so that Ctrl-C is seen.


@dataclass(frozen=True)
class Annealer:
    nets: Nets | None
    """The objective is the volume of these nets, or else the cut."""
    rules: Rules
    homes: Ints | None
    migration_cost: float
    """Moving 1% of the nodes from `homes` must save this many percent of the objective."""

    def cost(self, partitioned: PartitionedGraph) -> float:
        """Return the cut or the volume."""
        if self.nets is None:
            return partitioned.cut
        rows = self.nets.of_node
        weights = np.zeros(len(self.nets.starts) - 1)
        weights[rows.indices] = rows.weights
        return PinCounts.of(self.nets, partitioned.labels, len(self.rules.groups))[1] - float(weights.sum())

    def annealed(
        self, start: PartitionedGraph, schedule: Schedule, seed: int, contacts: Csr | None = None, penalty: float = 0
    ) -> tuple[PartitionedGraph, float]:
        """Return a new partition and the change in energy. An edge outside `contacts` costs `penalty` units more."""
        level, count, parts = start.level, len(start.labels), len(self.rules.groups)
        nets, unit = self.nets or Nets.of(_empty_rows(count), parts), self._unit(start)
        price = 0.0 if self.homes is None else self.migration_cost * self.cost(start) / count
        homes = np.zeros(0, np.int32) if self.homes is None else self.homes.astype(np.int32)
        costs = Costs(float(self.nets is None), float(penalty * unit), contacts or _empty_rows(parts), price, homes)
        state, bfs = start.copy(start.parts.limits), Bfs.of(count, _CONNECTIVITY_SEARCH_NODES)
        pins, spanned = PinCounts.of(nets, state.labels, parts)
        temperatures = np.append(np.linspace(schedule.hottest, schedule.coldest, schedule.sweeps), [0] * _COLD_SWEEPS)
        seeds, change = np.random.default_rng(seed).integers(2**62, size=len(temperatures)).tolist(), 0.0
        batch = max(_ARCS_A_CALL * count // (len(level.graph.indices) + 1), 1)
        for number, (temperature, own_seed) in enumerate(zip((unit * temperatures).tolist(), seeds, strict=True)):
            progress.report("Annealing the boundary", number / len(seeds))
            boundary = state.maybe_boundary.nonzero()[0]
            for first in range(0, len(boundary), batch):
                nodes, flags = boundary[first : first + batch], state.maybe_boundary
                change += metropolis.sweep(
                    level, state.parts, nets, pins, costs, self.rules, bfs, nodes, flags, temperature, own_seed
                )
        if checks.ENABLED and self.nets and not (penalty or price):
            recounted = PinCounts.of(nets, state.labels, parts)[1]
            checks.require(recounted == spanned + change, "the tracked volume equals the recomputed volume")
        return start.relabelled(state.labels, state.maybe_boundary), change

    def _unit(self, partitioned: PartitionedGraph) -> float:
        rows = self.nets.of_node if self.nets else partitioned.level.graph
        weights = rows.weights[np.repeat(partitioned.maybe_boundary, np.diff(rows.indptr))]
        return float(weights.mean()) if len(weights) else 1.0


def _empty_rows(count: int) -> Csr:
    return as_csr(np.zeros(count + 1, np.int32), np.zeros(0, np.int32), np.zeros(0))
