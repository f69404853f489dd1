"""Multilevel k-way partitioning: coarsen (`sparse.coarsening`), partition the coarsest level by recursive bisection
(`initial`), then project the labels back and refine them on each level (`refinement`).

Karypis and Kumar (1998), Multilevel k-way partitioning scheme for irregular graphs.
Sanders and Schulz (2011), Engineering multilevel graph partitioning algorithms: V-cycles and localised FM.
Maas, Gottesbüren and Seemaier (2024), Parallel unconstrained local search for partitioning irregular graphs.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.config import GREEDY_FM, ROUGH_JOIN_THRESHOLD, PartitionConfig
from graphkit.partitioning.initial import bisected_recursively
from graphkit.partitioning.label_propagation import coarsened, propagated
from graphkit.partitioning.multipliers import traded
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.orderings import crossing_share


@dataclass(frozen=True)
class MultilevelPartitioner:
    finest: Level
    balance: BalanceConstraint
    config: PartitionConfig

    def partitioned(self, labels: Ints) -> PartitionedGraph:
        return PartitionedGraph(self.finest, labels, self.balance.limits, floors=self.balance.floors)

    def solve(self, seed: int) -> PartitionedGraph:
        return self._solve(self.finest, seed, repetitions=1)

    def improve(self, labels: Ints, zones: Ints, seed: int) -> PartitionedGraph:
        """Run a V-cycle: merge only nodes with equal `zones`, which must share a part, then refine on the way back."""
        zones = np.where(self.finest.pins == FREE, zones, -2 - self.finest.pins)
        return self._v_cycle(self.finest, labels, zones, seed)

    @timed("refinement")
    def refined(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Full parts block most good moves, so unconstrained refinement overloads them and then rebalances."""
        limits, floors, config = partitioned.parts.limits, self._floors(partitioned.level), self.config
        partitioned.parts = partitioned.parts._replace(floors=floors)
        if limits.shape[1] > 1:
            return self._traded(partitioned, seed)
        if config.irregular:
            partitioned = propagated(partitioned, config, seed)
            if config.thorough and not self._is_dense(partitioned.level):
                partitioned.refine(config, seed)
            return partitioned
        max_arcs = config.unconstrained_share * len(self.finest.graph.indices) + config.unconstrained_extra_arcs
        if config.thorough and self._is_dense(partitioned.level):
            config = replace(config, fm=GREEDY_FM)
        elif len(partitioned.level.graph.indices) <= max_arcs:
            slack = config.unconstrained_overload
            unconstrained = partitioned.copy(np.floor(limits * (1 + slack)), np.ceil(floors * (1 - slack)))
            unconstrained.refine(config, seed)
            unconstrained.parts = unconstrained.parts._replace(limits=limits, floors=floors)
            unconstrained.refine(config, seed + 1, everywhere=config.restarts_everywhere)
            if unconstrained.objective() <= partitioned.objective():
                return unconstrained
        partitioned.refine(config, seed)
        return partitioned

    def _traded(self, start: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Only the finest level is forced within its bounds, since that scatters nodes."""
        config = self.config.multipliers
        if start.level is not self.finest:
            return traded(start, self.balance, config, seed)
        partitioned = traded(start, self.balance, config._replace(settling_sweeps=self.config.settling_sweeps), seed)
        partitioned.refine(self.config, seed)
        return min(partitioned, start, key=PartitionedGraph.objective)

    def _is_dense(self, level: Level) -> bool:
        """Coarsening a social network merges nodes but few edges. A search there is slow, and gains next to nothing."""
        config, finest = self.config, self.finest
        usual_degree = max(config.dense_degree, config.dense_growth * len(finest.graph.indices) / len(finest.pins))
        return len(level.graph.indices) > max(config.dense_arcs, usual_degree * len(level.pins))

    def _solve(self, level: Level, seed: int, repetitions: int) -> PartitionedGraph:
        random, size = np.random.default_rng(seed), len(level.graph.indices) + len(level.pins)
        budget = self.config.repetition_share * len(self.finest.graph.indices) + self.config.repetition_extra_arcs
        if repetitions < self.config.repetitions and 2 * repetitions * size <= budget:
            seeds = random.integers(2**62, size=2).tolist()
            runs = side_by_side(lambda own: self._solve(level, own, 2 * repetitions), seeds, 5 * size)
            return min(runs, key=PartitionedGraph.objective)
        step = self._coarsen(level, self._zones(level), self.config.contraction_limit, seed)
        if step is None:
            labels = self._initial_partition(level, random)
            return self.refined(PartitionedGraph(level, labels, self._limits(level)), seed)
        coarse = self._solve(step.coarse, int(random.integers(2**62)), repetitions)
        progress.report("Refining", len(coarse.labels) / len(self.finest.pins))
        partitioned = coarse.projected(step, self._limits(level))
        del coarse, step  # This frees the coarse levels' memory before refinement.
        return self.refined(partitioned, seed)

    def _zones(self, level: Level) -> Ints:
        """Return which nodes may merge: those with the same pin, in the same half of a mesh's numbering.

        A structured mesh is numbered layer by layer, so a plane lies between the halves, which clusters would blur.
        """
        graph, config = level.graph, self.config
        if config.irregular or len(graph.indices) < config.halved_arcs or crossing_share(graph, 2) > config.halved_cut:
            return level.pins
        zones = 2 * level.pins
        zones[len(zones) // 2 :] += 1
        return zones

    @timed("initial partitioning")
    def _initial_partition(self, level: Level, random: np.random.Generator) -> Ints:
        labels = bisected_recursively(level, self.balance, self.config, random)
        return without_empty_parts(level, labels, self.balance.parts)

    def _v_cycle(self, level: Level, labels: Ints, zones: Ints, seed: int) -> PartitionedGraph:
        step = self._coarsen(level, zones, self.config.v_cycle_contraction_limit, seed)
        if step is None:
            return self.refined(PartitionedGraph(level, labels.copy(), self.balance.limits), seed)
        coarse = self._v_cycle(step.coarse, labels.take(step.members), zones.take(step.members), seed + 99)
        return self.refined(coarse.projected(step, self.balance.limits), seed)

    def _coarsen(self, level: Level, zones: Ints, nodes_per_part: int, seed: int) -> Coarsening | None:
        config, parts = self.config, self.balance.parts
        if len(zones) > config.rough_part_size * parts:
            config = replace(config, join_threshold=ROUGH_JOIN_THRESHOLD)
        return coarsened(level, zones, nodes_per_part * parts, config, seed)

    @cached_property
    def _heavy_node(self) -> float:
        """Room for an outlier in every part would leave the finest level an imbalance that only tearing mends."""
        loads, config = self.finest.loads, self.config
        has_outliers = loads.shape[1] == 1 and loads.max() > config.outlier_weight * loads.mean()
        return config.outlier_room if has_outliers else math.inf

    def _limits(self, level: Level) -> Floats:
        return self.balance.limits if level is self.finest else self.balance.limits_on(level, self._heavy_node)

    def _floors(self, level: Level) -> Floats:
        return self.balance.floors if level is self.finest else self.balance.floors_on(level, self._heavy_node)


def without_empty_parts(level: Level, labels: Ints, parts: int) -> Ints:
    """Give each empty part the lightest node that another part can spare."""
    sizes = np.bincount(labels, minlength=parts)
    empty = np.flatnonzero(sizes == 0).tolist()
    if not empty:
        return labels
    for node in np.argsort(level.loads.sum(axis=1), kind="stable").tolist():
        if empty and sizes[labels[node]] > 1 and level.pins[node] == FREE:
            sizes[labels[node]] -= 1
            labels[node] = empty.pop()
    return labels
