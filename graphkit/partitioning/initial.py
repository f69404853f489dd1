"""Bisect every block of parts at once.

With the edges between blocks removed, all the bisections are one partitioning problem in which each block is a
team of two. So the work in Python grows with log k, not with k.
"""

from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.kernels import matvec
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import group_weights, loads_by_group, without_crossing_edges

_NODES_A_BLOCK = 25
_MAX_SPECTRAL_NODES = 100


class Halving(NamedTuple):
    """How blocks of consecutive parts divide. A block of one part has one half."""

    bounds: Longs
    """Where each half's parts begin, and where the last one's end."""
    blocks: Ints
    """By half."""
    first_halves: Ints
    """By block."""

    @classmethod
    def of(cls, bounds: Longs) -> "Halving":
        halved = np.union1d(bounds, (bounds[:-1] + bounds[1:]) // 2)
        blocks = np.searchsorted(bounds, halved[:-1], side="right") - 1
        return cls(halved, blocks.astype(np.int32), np.searchsorted(halved, bounds[:-1]).astype(np.int32))

    def goal(self, level: Level, blocks: Ints, whole: BalanceConstraint) -> BalanceConstraint:
        """The halves share what their block really holds."""
        shares, limits = whole.of_blocks(self.bounds)
        held = loads_by_group(blocks, level.loads, len(self.first_halves))
        shares = shares * (held / np.maximum(np.add.reduceat(shares, self.first_halves), 1e-300))[self.blocks]
        return BalanceConstraint(shares, np.maximum(limits, np.ceil(shares)))

    def pinned(self, level: Level, halves: Ints) -> Ints:
        nodes = (level.pins != FREE).nonzero()[0]
        halves[nodes] = np.searchsorted(self.bounds, level.pins[nodes], side="right") - 1
        return halves


def split_blocks(
    level: Level,
    blocks: Ints,
    halving: Halving,
    whole: BalanceConstraint,
    effort: PartitionConfig,
    random: np.random.Generator,
    workers: Workers,
) -> Ints:
    """Each node's half, by a multilevel bisection of its block."""
    block_count = len(halving.first_halves)
    goal, size = halving.goal(level, blocks, whole), _NODES_A_BLOCK * block_count
    coarsest = level._replace(graph=without_crossing_edges(level.graph, blocks)) if block_count > 1 else level
    steps = []
    while len(blocks) > size:
        zones = np.where(coarsest.pins == FREE, -1 - blocks, coarsest.pins)
        if not (step := coarsen(coarsest, zones, size, effort.join_threshold, int(random.integers(2**62)), workers)):
            break
        steps.append(step)
        coarsest, blocks = step.coarse, blocks.take(step.members)
    partitioned = _best_of_candidates(coarsest, blocks, halving, goal, effort, random, workers)
    for step in reversed(steps):
        partitioned = partitioned.projected(step, goal.limits_on(step.fine))
        partitioned.refine(effort, 0, workers)
    return partitioned.labels


def _best_of_candidates(
    level: Level,
    blocks: Ints,
    halving: Halving,
    goal: BalanceConstraint,
    effort: PartitionConfig,
    random: np.random.Generator,
    workers: Workers,
) -> PartitionedGraph:
    """Grow a half from a random node several times, try the spectral split, and keep each block's best."""
    count, limits = len(blocks), goal.limits_on(level)
    unsplit, growth_limits = halving.pinned(level, halving.first_halves[blocks]), limits.copy()
    growth_limits[halving.first_halves] = np.ceil(goal.shares[halving.first_halves])

    def candidate(order: Longs | None) -> PartitionedGraph:
        labels = halving.pinned(level, _spectral_sides(level, goal)) if order is None else unsplit.copy()
        partitioned = PartitionedGraph(level, labels, limits, halving.blocks)
        if order is not None:
            partitioned.drain(order, growth_limits)
        partitioned.refine(effort, 0, workers)
        return partitioned

    orders: list[Longs | None] = [random.permutation(count) for _ in range(effort.growths)]
    if effort.spectral and len(limits) == 2 and 2 < count <= _MAX_SPECTRAL_NODES:
        orders.append(None)
    drafts = workers.map(candidate, orders, work=2 * len(level.graph.indices))
    if len(limits) == 2:
        return min(drafts, key=PartitionedGraph.rank)
    cuts = [group_weights(level.graph, partitioned.labels, len(limits))[1] for partitioned in drafts]
    excesses = [np.maximum(partitioned.parts.loads - limits, 0).sum(axis=1) for partitioned in drafts]
    best = np.lexsort(np.add.reduceat([cuts, excesses], halving.first_halves, axis=2), axis=0)[0]
    labels = np.stack([partitioned.labels for partitioned in drafts])[best[blocks], np.arange(count)]
    return PartitionedGraph(level, labels, limits, halving.blocks)


def _spectral_sides(level: Level, goal: BalanceConstraint) -> Ints:
    count = len(level.pins)
    laplacian = np.zeros((1, count, count))
    matvec.fill_dense(level.graph, np.zeros(1, np.int64), laplacian)
    bulk = level.loads.sum(axis=1)
    roots = np.sqrt(bulk + (bulk.mean() * 1e-3 or 1))
    order = np.argsort(np.linalg.eigh(laplacian[0] / roots / roots[:, None])[1][:, 1] / roots)
    sides = np.empty(count, np.int32)
    sides[order] = np.cumsum(bulk[order]) - bulk[order] / 2 > goal.shares[0].sum()
    return sides
