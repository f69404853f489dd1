"""Balance and improve a partition on one level."""

from dataclasses import dataclass

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Flags, Floats, Ints, Level, Parts
from graphkit.numerics.groups import members_by_group
from graphkit.numerics.multilevel.effort import Effort
from graphkit.numerics.multilevel.hierarchy import Coarsening
from graphkit.numerics.threads import Workers

_RING_PASSES = 8


@dataclass(frozen=True)
class Goal:
    """What each part should hold: a row for each part, a column for each constraint."""

    shares: Floats
    limits: Floats
    least_nodes: Ints

    def limits_on(self, level: Level) -> Floats:
        """Limits that leave room for a coarse level's heavy nodes."""
        return np.asarray(np.maximum(self.limits, np.floor(self.shares + level.loads.max(axis=0))))


class Draft:
    """A partition of one level."""

    def __init__(self, level: Level, labels: Ints, limits: Floats, least_nodes: Ints, may_border: Flags | None = None):
        self.level, self.labels = level, labels
        self.may_border = np.ones(len(labels), bool) if may_border is None else may_border
        self.parts = Parts(labels, np.zeros(limits.shape), limits, -least_nodes, np.zeros(len(limits), np.int32))
        self.cut = kernels.refine.tally(level, self.parts, self.may_border)

    @property
    def excess(self) -> float:
        return float(np.maximum(self.parts.loads - self.parts.limits, 0).sum())

    def rank(self) -> tuple[float, float]:
        return self.excess, self.cut

    def projected(self, step: Coarsening, limits: Floats, least_nodes: Ints) -> "Draft":
        return Draft(step.fine, self.labels.take(step.parents), limits, least_nodes, self.may_border.take(step.parents))

    def rebalance(self, first: int = 0, limits: Floats | None = None) -> None:
        parts = self.parts if limits is None else self.parts._replace(limits=limits)
        count = len(self.labels)
        self.cut -= kernels.rebalance.drain(
            self.level, parts, self._links(), self._heap(), self.may_border, first, count
        )

    def refine(self, effort: Effort, seed: int, workers: Workers) -> None:
        if (self.parts.loads > self.parts.limits).any():
            self.rebalance()
        count = len(self.labels)
        seeds = self.may_border.nonzero()[0]
        pending = np.empty(2 * len(seeds) + 64, np.int32)
        pending[: len(seeds)] = seeds
        search = kernels.refine.Search(
            self._heap(), np.empty(count, np.int32), np.empty(count, np.int32), np.zeros(count, np.int32), pending
        )
        patience = kernels.refine.Patience(effort.steps, effort.depth, effort.retries, effort.appetite)
        self.cut -= kernels.refine.improve(
            self.level, self.parts, self._links(), search, patience, len(seeds), self.may_border, seed
        )

    def turn_rings(self) -> None:
        count, parts = len(self.labels), len(self.parts.teams)
        members = kernels.rotate.Members(*members_by_group(self.labels, parts))
        for _ in range(_RING_PASSES):
            rings = kernels.rotate.Rings(
                np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count), np.full(parts, -1, np.int32)
            )
            gain = kernels.rotate.turn_rings(self.level, self.parts, members, rings, 100 * count)
            self.cut -= gain
            if not gain:
                break
        self.may_border[:] = True

    def _links(self) -> "kernels.moves.Links":
        count, arcs = len(self.labels), len(self.level.graph.indices) + 1
        return kernels.moves.Links(
            np.zeros(count, np.int32),
            np.empty(count, np.int32),
            np.empty(arcs, np.int32),
            np.empty(arcs),
            np.ones(1, np.int64),
        )

    def _heap(self) -> "kernels.heap.Heap":
        room = len(self.labels) + len(self.level.graph.indices)
        return kernels.heap.Heap(np.empty(room), np.empty(room, np.int32))
