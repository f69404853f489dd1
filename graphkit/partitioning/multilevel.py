"""The multilevel method: down through ever coarser levels, and back up."""

from dataclasses import dataclass, replace

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.initial import Halving, split_blocks
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.csr import FREE, Level

_NODES_A_PART = 45
_NODES_A_PART_IN_A_CYCLE = 4
_RIVALS_SHARE = 1 / 8  # of the finest level's size, for all competing runs together
_RIVALS_FREE_ARCS = 4_000
_SWING = 0.06
_SWING_FREE_ARCS = 50_000
_TANGLED_ARCS = 500_000
_TANGLED_DEGREE = 30  # the coarse levels of meshes stay below this, or below their finest one's
_TANGLED_GROWTH = 1.5
_GREEDY = (0, 0.0, 0, 0.0)


@dataclass(frozen=True)
class MultilevelPartitioner:
    finest: Level
    goal: BalanceConstraint
    effort: PartitionConfig
    workers: Workers

    def solve(self, seed: int) -> PartitionedGraph:
        return self._solve(self.finest, seed, rivals=1)

    def improve(self, labels: Ints, zones: Ints, seed: int) -> PartitionedGraph:
        """Coarsen within zones, none of which spans two parts, and refine the partition on the way back up."""
        return self._improve(
            self.finest, labels, np.where(self.finest.pins == FREE, zones, -2 - self.finest.pins), seed
        )

    def refined(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Most good moves are blocked by a full part. So let parts overflow for a while, then balance again."""
        limits, effort = partitioned.parts.limits, self.effort
        if effort.thorough and self._is_tangled(partitioned.level):
            effort = replace(effort, patience=_GREEDY)
        elif (
            len(partitioned.level.graph.indices)
            <= effort.swing_share * len(self.finest.graph.indices) + _SWING_FREE_ARCS
        ):
            swung = partitioned.copy(np.floor(limits * (1 + _SWING)))
            swung.refine(effort, seed, self.workers)
            swung.parts = swung.parts._replace(limits=limits)
            swung.refine(effort, seed + 1, self.workers, everywhere=effort.thorough)
            if swung.rank() <= partitioned.rank():
                return swung
        partitioned.refine(effort, seed, self.workers)
        return partitioned

    def _is_tangled(self, level: Level) -> bool:
        """Coarsening a social network merges nodes but few edges. A search there is slow, and gains next to nothing."""
        usual = max(_TANGLED_DEGREE, _TANGLED_GROWTH * len(self.finest.graph.indices) / len(self.finest.pins))
        return len(level.graph.indices) > max(_TANGLED_ARCS, usual * len(level.pins))

    def _solve(self, level: Level, seed: int, rivals: int) -> PartitionedGraph:
        random, size = np.random.default_rng(seed), len(level.graph.indices) + len(level.pins)
        budget = _RIVALS_SHARE * len(self.finest.graph.indices) + _RIVALS_FREE_ARCS
        if rivals < self.effort.width and 2 * rivals * size <= budget:
            seeds = random.integers(2**62, size=2).tolist()
            return min(
                self.workers.map(lambda own: self._solve(level, own, 2 * rivals), seeds, 5 * size),
                key=PartitionedGraph.rank,
            )
        step = coarsen(
            level, level.pins, _NODES_A_PART * self.goal.parts, self.effort.join_threshold, seed, self.workers
        )
        if step is None:
            return self.refined(PartitionedGraph(level, self._first_labels(level, random), self._limits(level)), seed)
        coarse = self._solve(step.coarse, int(random.integers(2**62)), rivals)
        progress.report("Refining", len(coarse.labels) / len(self.finest.pins))
        partitioned = coarse.projected(step, self._limits(level))
        del coarse, step  # the coarse levels' memory is free from here on
        return self.refined(partitioned, seed)

    def _first_labels(self, level: Level, random: np.random.Generator) -> Ints:
        labels, bounds = np.zeros(len(level.pins), np.int32), np.array([0, self.goal.parts])
        while len(bounds) <= self.goal.parts:
            progress.report("Splitting the coarsest level")
            halving = Halving.of(bounds)
            labels, bounds = (
                split_blocks(level, labels, halving, self.goal, self.effort, random, self.workers),
                halving.bounds,
            )
        return without_empty_parts(level, labels, self.goal.parts)

    def _improve(self, level: Level, labels: Ints, zones: Ints, seed: int) -> PartitionedGraph:
        step = coarsen(
            level, zones, _NODES_A_PART_IN_A_CYCLE * self.goal.parts, self.effort.join_threshold, seed, self.workers
        )
        if step is None:
            return self.refined(PartitionedGraph(level, labels.copy(), self.goal.limits), seed)
        coarse = self._improve(step.coarse, labels.take(step.members), zones.take(step.members), seed + 99)
        return self.refined(coarse.projected(step, self.goal.limits), seed)

    def _limits(self, level: Level) -> Floats:
        return self.goal.limits if level is self.finest else self.goal.limits_on(level)


def without_empty_parts(level: Level, labels: Ints, parts: int) -> Ints:
    """Give each empty part the lightest node that another part can spare."""
    sizes = np.bincount(labels, minlength=parts)
    empty = np.flatnonzero(sizes == 0).tolist()
    for node in np.argsort(level.loads.sum(axis=1), kind="stable").tolist() if empty else []:
        if empty and sizes[labels[node]] > 1 and level.pins[node] == FREE:
            sizes[labels[node]] -= 1
            labels[node] = empty.pop()
    return labels
