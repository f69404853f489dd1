"""Initial partitioning by recursive bisection, which bisects every block of parts at once.

With the edges between blocks removed, all the bisections are one partitioning problem in which each block is a
group of two. So the work in Python grows with log k, not with k. A large level is first cut into subgraphs, which
fit the cache better and can each have a thread.
"""

from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.kernels import matvec
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.label_propagation import coarsened, propagated
from graphkit.partitioning.multipliers import traded
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.threads import side_by_side
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import Subgraphs, group_weights, loads_by_group, without_crossing_edges


class BlockSplit(NamedTuple):
    """A block is a range of parts not yet separated. This halves each block, but leaves one of a single part whole."""

    bounds: Longs
    """Half h holds the parts from bounds[h] up to bounds[h + 1]."""
    blocks: Ints
    """This gives each half's block."""
    first_halves: Ints
    """This gives each block's first half."""

    @classmethod
    def of(cls, bounds: Longs) -> "BlockSplit":
        halved = np.union1d(bounds, (bounds[:-1] + bounds[1:]) // 2)
        blocks = np.searchsorted(bounds, halved[:-1], side="right") - 1
        return cls(halved, blocks.astype(np.int32), np.searchsorted(halved, bounds[:-1]).astype(np.int32))

    def balance(self, level: Level, blocks: Ints, whole: BalanceConstraint) -> BalanceConstraint:
        """Return the halves' constraint, scaled to the weight that their block really holds."""
        shares, limits, floors = whole.of_blocks(self.bounds)
        held = loads_by_group(blocks, level.loads, len(self.first_halves))
        shares = shares * (held / np.maximum(np.add.reduceat(shares, self.first_halves), 1e-300))[self.blocks]
        return BalanceConstraint(shares, np.maximum(limits, np.ceil(shares)), np.minimum(floors, np.floor(shares)))

    def pinned(self, level: Level, halves: Ints) -> Ints:
        nodes = (level.pins != FREE).nonzero()[0]
        halves[nodes] = np.searchsorted(self.bounds, level.pins[nodes], side="right") - 1
        return halves


def bisected_recursively(
    level: Level, balance: BalanceConstraint, config: PartitionConfig, random: np.random.Generator
) -> Ints:
    labels, bounds = np.zeros(len(level.pins), np.int32), np.array([0, balance.parts])
    while len(bounds) <= balance.parts:
        is_large = len(level.graph.indices) >= config.min_parallel_arcs
        if len(bounds) == 3 and is_large and np.bincount(labels, minlength=2).all():
            return _by_halves(level, labels, bounds, balance, config, random)
        progress.report("Splitting the coarsest level")
        split = BlockSplit.of(bounds)
        labels, bounds = _split_blocks(level, labels, split, balance, config, random), split.bounds
    return labels


def _by_halves(
    level: Level,
    sides: Ints,
    bounds: Longs,
    balance: BalanceConstraint,
    config: PartitionConfig,
    random: np.random.Generator,
) -> Ints:
    halves, generators, labels = Subgraphs.of(level.graph, sides, 2), random.spawn(2), np.empty_like(sides)

    def solve(side: int) -> None:
        nodes, first, last = halves.nodes(side), int(bounds[side]), int(bounds[side + 1])
        pins = level.pins.take(nodes)
        half = Level(halves.subgraph(side), level.loads.take(nodes, axis=0), np.where(pins == FREE, pins, pins - first))
        own = BalanceConstraint(*(each[first:last] for each in balance))
        labels[nodes] = first + bisected_recursively(half, own, config, generators[side])

    side_by_side(solve, range(2))
    return labels


def _split_blocks(
    level: Level,
    blocks: Ints,
    split: BlockSplit,
    whole: BalanceConstraint,
    config: PartitionConfig,
    random: np.random.Generator,
) -> Ints:
    """Return each node's half, by a multilevel bisection of its block."""
    block_count = len(split.first_halves)
    balance, size = split.balance(level, blocks, whole), config.bisection_contraction_limit * block_count
    coarsest = level._replace(graph=without_crossing_edges(level.graph, blocks)) if block_count > 1 else level
    steps = []
    while len(blocks) > size:
        zones = np.where(coarsest.pins == FREE, -1 - blocks, coarsest.pins)
        if not (step := coarsened(coarsest, zones, size, config, int(random.integers(2**62)))):
            break
        steps.append(step)
        coarsest, blocks = step.coarse, blocks.take(step.members)
    partitioned = _best_of_candidates(coarsest, blocks, split, balance, config, random)
    for step in reversed(steps):
        partitioned = partitioned.projected(step, balance.limits_on(step.fine), balance.floors_on(step.fine))
        if level.loads.shape[1] > 1:
            partitioned = traded(partitioned, balance, config.projection_multipliers, 0)
        elif config.irregular:
            partitioned = propagated(partitioned, config, 0)
        else:
            partitioned.refine(config, 0)
    return partitioned.labels


def _best_of_candidates(
    level: Level,
    blocks: Ints,
    split: BlockSplit,
    balance: BalanceConstraint,
    config: PartitionConfig,
    random: np.random.Generator,
) -> PartitionedGraph:
    """Run greedy graph growing from several random nodes, try the spectral split, and keep each block's best."""
    count, limits, floors = len(blocks), balance.limits_on(level), balance.floors_on(level)
    unsplit, growth_limits = split.pinned(level, split.first_halves[blocks]), limits.copy()
    growth_limits[split.first_halves] = np.ceil(balance.shares[split.first_halves])

    def candidate(order: Longs | None) -> PartitionedGraph:
        labels = split.pinned(level, _spectral_sides(level, balance)) if order is None else unsplit.copy()
        partitioned = PartitionedGraph(level, labels, limits, split.blocks, floors=floors)
        if order is not None:
            partitioned.unload(order, growth_limits)
        if limits.shape[1] > 1:
            return traded(partitioned, balance, config.bisection_multipliers, 0 if order is None else int(order[0]))
        partitioned.refine(config, 0)
        return partitioned

    orders: list[Longs | None] = [random.permutation(count) for _ in range(config.growing_attempts)]
    if len(limits) == 2 and 2 < count <= config.max_spectral_nodes:
        orders.append(None)
    candidates = side_by_side(candidate, orders, work=2 * len(level.graph.indices))
    if len(limits) == 2:
        return min(candidates, key=PartitionedGraph.objective)
    cuts = [group_weights(level.graph, partitioned.labels, len(limits))[1] for partitioned in candidates]
    excesses = [np.abs(each.parts.loads - each.parts.loads.clip(floors, limits)).sum(axis=1) for each in candidates]
    best = np.lexsort(np.add.reduceat([cuts, excesses], split.first_halves, axis=2), axis=0)[0]
    labels = np.stack([partitioned.labels for partitioned in candidates])[best[blocks], np.arange(count)]
    return candidates[0].relabelled(labels)


def _spectral_sides(level: Level, balance: BalanceConstraint) -> Ints:
    count = len(level.pins)
    laplacian = np.zeros((1, count, count))
    matvec.fill_dense(level.graph, np.zeros(1, np.int64), laplacian)
    node_weights = level.loads.sum(axis=1)
    roots = np.sqrt(node_weights + (node_weights.mean() * 1e-3 or 1))
    order = np.argsort(np.linalg.eigh(laplacian[0] / roots / roots[:, None])[1][:, 1] / roots)
    sides = np.empty(count, np.int32)
    sides[order] = np.cumsum(node_weights[order]) - node_weights[order] / 2 > balance.shares[0].sum()
    return sides
