"""Multilevel k-way partitioning: coarsen, partition the coarsest level, and refine on each level on the way back.

The coarsest level has some dozens of nodes for each part, so for many parts it is large. It is therefore split into
fewer blocks by a run of its own, and only the last few bisections are made on it. All of those are small, and
independent of each other.

Karypis and Kumar (1998), Multilevel k-way partitioning scheme for irregular graphs.
Gottesbüren, Heuer, Sanders, Schulz and Seemaier (2021), Deep multilevel graph partitioning.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.initial import BlockSplit, bisect, pinned_to_blocks
from graphkit.partitioning.partitioned import PartitionedGraph, without_empty_parts
from graphkit.partitioning.pipeline import Pipeline
from graphkit.partitioning.refiners.interface import refine_in_turn
from graphkit.runtime import progress
from graphkit.runtime.arrays import Ints
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import without_crossing_edges

_V_CYCLE_NODES_A_PART = 4  # A V-cycle needs no initial partition, so it coarsens down to this many.
_COMPETING_SHARE = 1 / 32  # Competing runs may together start with this share of the finest level's arcs,
_COMPETING_EXTRA = 4_000  # plus this many.


@dataclass(frozen=True)
class MultilevelPartitioner:
    finest: Level
    balance: BalanceConstraint
    pipeline: Pipeline

    def partitioned(self, labels: Ints) -> PartitionedGraph:
        return PartitionedGraph(self.finest, labels, self.balance)

    def solve(self, seed: int) -> PartitionedGraph:
        """Return the partition of one run."""
        budget = _COMPETING_SHARE * len(self.finest.graph.indices) + _COMPETING_EXTRA
        return self._solve(self.finest, seed, self.pipeline.search.coarse_runs, budget)

    def improve(self, labels: Ints, zones: Ints, seed: int) -> PartitionedGraph:
        """Run a V-cycle: merge only nodes with equal `zones`, which must share a part, then refine on the way back."""
        zones = np.where(self.finest.pins == FREE, zones, -2 - self.finest.pins)
        return self._v_cycle(self.finest, labels, zones, seed)

    @timed("refinement")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Return the partition after the refiners that each level gets."""
        return refine_in_turn(self.pipeline.refiners, partitioned, seed)

    def finish(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Return a partition of the finest level after the final refiners."""
        return refine_in_turn(self.pipeline.final_refiners, partitioned.under(self.balance), seed)

    def balance_on(self, level: Level) -> BalanceConstraint:
        """Return the bounds that hold on a level."""
        return self.balance if level is self.finest else self.balance.on(level, self.pipeline.coarsener.slack)

    def _solve(self, level: Level, seed: int, runs: int, budget: float) -> PartitionedGraph:
        """Partition a level. Up to `runs` compete, once together they have at most `budget` arcs and nodes."""
        random = np.random.default_rng(seed)
        size = len(level.graph.indices) + len(level.pins)
        if runs > 1 and 2 * size <= budget:
            seeds = random.integers(2**62, size=2).tolist()
            found = side_by_side(lambda own: self._solve(level, own, runs // 2, budget / 2), seeds, 5 * size)
            return min(found, key=PartitionedGraph.objective)
        coarsener = self.pipeline.coarsener
        step = coarsener.coarsen(level, coarsener.zones_of(level), coarsener.nodes_per_part * self.balance.parts, seed)
        if step is None:
            labels = self._initial_partition(level, random, runs, budget)
            return self.refine(PartitionedGraph(level, labels, self.balance_on(level)), seed)
        coarse = self._solve(step.coarse, int(random.integers(2**62)), runs, budget)
        progress.report("Refining", len(coarse.labels) / len(self.finest.pins))
        partitioned = coarse.projected(step, self.balance_on(level))
        del coarse, step  # This frees the coarse levels' memory before refinement.
        return self.refine(partitioned, seed)

    @timed("initial partitioning")
    def _initial_partition(self, level: Level, random: np.random.Generator, runs: int, budget: float) -> Ints:
        initial = self.pipeline.initial
        splits = [BlockSplit.of(np.array([0, self.balance.parts]))]
        while len(splits[-1].bounds) <= self.balance.parts:
            splits.append(BlockSplit.of(splits[-1].bounds))
        blocks = np.zeros(len(level.pins), np.int32)
        if len(splits) > initial.rounds:
            bounds = splits[-initial.rounds - 1].bounds
            outer = pinned_to_blocks(level, bounds)
            balance = self.balance.of_blocks(bounds).on(level, self.pipeline.coarsener.slack)
            problem = replace(self, finest=outer, balance=balance)
            blocks = problem._solve(outer, int(random.integers(2**62)), runs, budget).labels
        for split in splits[-initial.rounds :]:
            progress.report("Splitting the coarsest level")
            blocks = self._halve(level, blocks, split, int(random.integers(2**62)))
        return without_empty_parts(level, blocks, self.balance.parts)

    def _halve(self, level: Level, blocks: Ints, split: BlockSplit, seed: int) -> Ints:
        """Return each node's half of its block."""
        initial = self.pipeline.initial
        balance = split.balance(level, blocks, self.balance).on(level, self.pipeline.coarsener.slack)
        level = pinned_to_blocks(level, split.bounds)
        halves = bisect(level, blocks, split, balance, initial.attempts, seed)
        if initial.annealing is None:
            return halves
        level = level._replace(graph=without_crossing_edges(level.graph, blocks))
        return initial.annealing.anneal(PartitionedGraph(level, halves, balance), split.blocks, seed).labels

    def _v_cycle(self, level: Level, labels: Ints, zones: Ints, seed: int) -> PartitionedGraph:
        step = self.pipeline.coarsener.coarsen(level, zones, _V_CYCLE_NODES_A_PART * self.balance.parts, seed)
        if step is None:
            return self.refine(PartitionedGraph(level, labels.copy(), self.balance), seed)
        coarse = self._v_cycle(step.coarse, labels.take(step.members), zones.take(step.members), seed + 99)
        return self.refine(coarse.projected(step, self.balance), seed)
