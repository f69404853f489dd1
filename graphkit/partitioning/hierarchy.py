"""Hierarchical multisection: split among the machines first, and then each machine's nodes among its cores.

Schulz and Träff (2017), Better process mapping and sparse quadratic assignment.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from graphkit.model.errors import InvalidOption
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.partitioning.refiners.filling import Filling
from graphkit.runtime.arrays import Ints
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.groups import Subgraphs, group_weights

Solver = Callable[[MultilevelPartitioner, int], PartitionedGraph]
Improver = Callable[[MultilevelPartitioner, PartitionedGraph, Ints], PartitionedGraph]

_OUTER_SLACK = 0.75  # An outer level, whose cut is dearest, uses this share of the imbalance that is left.
_OUTER_RUNS = 2  # The split among the machines is the best of this many.


def checked_hierarchy(hierarchy: Sequence[int], parts: int) -> tuple[int, ...]:
    if not hierarchy or min(hierarchy) < 1:
        raise InvalidOption(f"hierarchy must list counts of 1 or more, such as [8, 8], not {list(hierarchy)}.")
    if (product := math.prod(hierarchy)) != parts:
        shape = " × ".join(map(str, hierarchy))
        raise InvalidOption(f"hierarchy makes {shape} = {product:,} parts, but parts is {parts:,}.")
    return tuple(hierarchy)


def hierarchy_cuts(graph: Csr, labels: Ints, hierarchy: Sequence[int]) -> tuple[float, ...]:
    """Return the weight of the edges between the blocks of each level."""
    parts, cuts = math.prod(hierarchy), []
    for blocks in np.cumprod(hierarchy).tolist():
        cuts.append(float(group_weights(graph, labels // (parts // blocks), blocks)[1].sum()) / 2)
    return tuple(cuts)


@timed("hierarchy")
def multisection(
    problem: MultilevelPartitioner,
    hierarchy: Sequence[int],
    solve: Solver,
    improve: Improver,
    contiguous: bool,
    seed: int,
) -> PartitionedGraph:
    """Return a partition whose parts are numbered block by block.

    `solve` splits one block. `improve` then gets the whole level, and the outer block of each of its parts.
    """

    def flat() -> PartitionedGraph:
        return improve(problem, solve(problem, seed), np.zeros(problem.balance.parts, np.int32))

    def faults(each: PartitionedGraph) -> tuple[bool, float]:
        return contiguous and each.piece_count() > problem.balance.parts, each.excess

    counts = [count for count in hierarchy if count > 1]
    nested = _nested(problem, counts, solve, improve, seed) if len(counts) > 1 else None
    if nested is None:
        return flat()
    # Heavy nodes may fit a block and yet not its parts. Balance and contiguity come before the cut between blocks.
    nested = Filling(contiguous).refine(Balancer(contiguous).refine(nested, seed), seed)
    if any(faults(nested)) or nested.shortfall:
        return min(nested, flat(), key=lambda each: (*faults(each), each.shortfall > 0))
    return nested


def _nested(
    problem: MultilevelPartitioner, counts: list[int], solve: Solver, improve: Improver, seed: int
) -> PartitionedGraph | None:
    """Return None if some block gets too few nodes for its parts."""
    labels, blocks = np.zeros(len(problem.finest.pins), np.int32), 1
    for depth, count in enumerate(counts, start=1):
        whole = _of_blocks(problem, blocks * count, 1 - (1 - _OUTER_SLACK) ** depth)
        if depth == 1:
            runs = (solve(whole, seed + run) for run in range(_OUTER_RUNS))
            partitioned = min(runs, key=PartitionedGraph.objective)
        else:
            subgraphs = Subgraphs.of(whole.finest.graph, labels, blocks)
            inner = [_within(whole, subgraphs, block, count) for block in range(blocks)]
            if not all(map(_can_fill_its_parts, inner)):
                return None
            for block, own in enumerate(side_by_side(lambda each: solve(each, seed), inner, len(labels))):
                labels[subgraphs.nodes(block)] = block * count + own.labels
            partitioned = whole.partitioned(labels)
        partitioned = improve(whole, partitioned, np.arange(blocks * count, dtype=np.int32) // np.int32(count))
        labels, blocks = partitioned.labels.copy(), blocks * count
    return partitioned


def _of_blocks(problem: MultilevelPartitioner, blocks: int, slack: float) -> MultilevelPartitioner:
    """Return the problem whose parts are blocks of consecutive parts, and may use `slack` of their imbalance."""
    level, width = problem.finest, problem.balance.parts // blocks
    if width == 1:
        return problem
    summed = BalanceConstraint(*(each.reshape(blocks, width, -1).sum(axis=1) for each in problem.balance))
    pins = np.where(level.pins == FREE, FREE, level.pins // width).astype(np.int32)
    return replace(problem, finest=level._replace(pins=pins), balance=summed.tightened(slack))


def _within(problem: MultilevelPartitioner, subgraphs: Subgraphs, block: int, width: int) -> MultilevelPartitioner:
    """Return the problem of one block, whose parts keep their bounds and share what the block was given."""
    nodes, level, first = subgraphs.nodes(block), problem.finest, block * width
    pins = np.where(level.pins[nodes] == FREE, FREE, level.pins[nodes] - first).astype(np.int32)
    own = Level(subgraphs.subgraph(block), level.loads[nodes], pins)
    balance = BalanceConstraint(*(each[first : first + width] for each in problem.balance))
    shares = balance.shares * (own.loads.sum(axis=0) / np.maximum(balance.shares.sum(axis=0), 1e-300))
    return replace(problem, finest=own, balance=balance._replace(shares=shares))


def _can_fill_its_parts(problem: MultilevelPartitioner) -> bool:
    pins = problem.finest.pins
    return int(np.count_nonzero(pins == FREE)) + len(np.unique(pins[pins != FREE])) >= problem.balance.parts
