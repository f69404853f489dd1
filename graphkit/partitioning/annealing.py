"""Simulated annealing of a partition, for the objectives and constraints at which a greedy search stops early.

Johnson, Aragon, McGeoch and Schevon (1989), Optimization by simulated annealing: part I, graph partitioning.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels import annealing
from graphkit.partitioning.kernels.annealing import Energy, Lagrangian, Offers
from graphkit.partitioning.kernels.connectivity import Bfs
from graphkit.partitioning.kernels.nets import Nets, PinCounts
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import spans, stop_if_abandoned
from graphkit.sparse.csr import Csr, as_csr

_COLD_SWEEPS = 4  # A run ends with this many sweeps that accept no loss.
_SEED_STRIDE = 1_000_003  # Runs with consecutive seeds then share no batch's random numbers.
_ARCS_A_CALL = 4_000_000  # The kernel returns after about this many arcs, so that Ctrl-C is seen.
_NO_ROWS = as_csr(np.zeros(1, np.int32), np.zeros(0, np.int32), np.zeros(0))
_NO_PRICES = Lagrangian(np.zeros((0, 0)), np.zeros(0))

CUT = Energy(
    edge=1.0,
    volume=0.0,
    nets=Nets(_NO_ROWS, np.zeros(1, np.int64)),
    pins=PinCounts(*np.zeros((3, 0), np.int32)),
    contact=0.0,
    contacts=_NO_ROWS,
    migration=0.0,
    homes=np.zeros(0, np.int32),
)


class Schedule(NamedTuple):
    """The temperature falls evenly from `hottest` to `coldest`, in units of the mean cost of a net or a cut edge."""

    sweeps: int
    hottest: float
    coldest: float


def offers_within(groups: Ints, nodes: int, keeps_connected: bool) -> Offers:
    """Return offers of moves to neighbouring parts of the same group. A group's parts have consecutive numbers."""
    bounds = np.column_stack([groups.searchsorted(groups), groups.searchsorted(groups, "right")]).astype(np.int32)
    return Offers(bounds, 0.0, False, Bfs.of(nodes, keeps_connected))


def sweep(
    state: PartitionedGraph,
    energy: Energy,
    offers: Offers,
    temperatures: Floats,
    seed: int,
    lagrangian: Lagrangian = _NO_PRICES,
    penalties: Floats | None = None,
) -> float:
    """Sweep once at each temperature, and return the change in energy. The state's cut is not kept up to date.

    Without `penalties`, no move breaks a bound.
    """
    level = state.level
    penalties = np.zeros(len(temperatures)) if penalties is None else penalties
    change = 0.0
    for first, stop in spans(len(temperatures), _ARCS_A_CALL // (len(level.graph.indices) + 1) + 1):
        stop_if_abandoned()
        progress.report("Annealing the boundary", first / len(temperatures))
        batch = temperatures[first:stop], penalties[first:stop]
        own_seed = (seed * _SEED_STRIDE + first) % 2**62
        change += annealing.sweep(
            level, state.parts, energy, offers, lagrangian, state.maybe_boundary, *batch, own_seed
        )
    return change


@dataclass(frozen=True)
class Annealer:
    """Anneals the boundary for the cost of communication. It keeps the balance and the pins."""

    nets: Nets | None
    """The objective is the volume of these nets, or else the cut."""
    groups: Ints
    """By part. A node stays in its group of parts."""
    keeps_connected: bool = False
    homes: Ints | None = None
    migration_cost: float = 0.0
    """Moving 1% of the nodes from `homes` must save this many percent of the objective."""

    def cost(self, partitioned: PartitionedGraph) -> float:
        """Return the cut or the volume."""
        if self.nets is None:
            return partitioned.cut
        rows = self.nets.of_node
        weights = np.zeros(len(self.nets.starts) - 1)
        weights[rows.indices] = rows.weights
        return PinCounts.of(self.nets, partitioned.labels, len(self.groups))[1] - float(weights.sum())

    def anneal(
        self, start: PartitionedGraph, schedule: Schedule, seed: int, contacts: Csr = _NO_ROWS, penalty: float = 0
    ) -> tuple[PartitionedGraph, float]:
        """Return a new partition and the change in energy. An edge outside `contacts` costs `penalty` units more."""
        count = len(start.labels)
        unit = self._unit(start)
        energy = CUT._replace(contact=float(penalty * unit), contacts=contacts)
        if self.nets is not None:
            pins, _ = PinCounts.of(self.nets, start.labels, len(self.groups))
            energy = energy._replace(edge=0.0, volume=1.0, nets=self.nets, pins=pins)
        if self.homes is not None:
            price = self.migration_cost * self.cost(start) / count
            energy = energy._replace(migration=price, homes=self.homes.astype(np.int32))
        temperatures = np.append(np.linspace(schedule.hottest, schedule.coldest, schedule.sweeps), [0] * _COLD_SWEEPS)
        state = start.copy()
        change = sweep(
            state, energy, offers_within(self.groups, count, self.keeps_connected), unit * temperatures, seed
        )
        annealed = start.relabelled(state.labels, state.maybe_boundary)
        if checks.ENABLED and not (energy.contact or energy.migration):
            checks.require(self.cost(annealed) == self.cost(start) + change, "the tracked cost equals the recomputed")
        return annealed, change

    def _unit(self, partitioned: PartitionedGraph) -> float:
        """Return the mean weight of a net or an edge at the boundary."""
        rows = self.nets.of_node if self.nets else partitioned.level.graph
        weights = rows.weights[np.repeat(partitioned.maybe_boundary, np.diff(rows.indptr))]
        return float(weights.mean()) if len(weights) else 1.0
