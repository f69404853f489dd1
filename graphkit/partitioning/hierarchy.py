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
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.groups import Subgraphs, group_weights

_OUTER_SLACK = 0.75  # A level may use this share of the imbalance that is left, since its cut is the dearest.
_OUTER_RUNS = 2  # The split among the machines is the best of this many.

Solver = Callable[[MultilevelPartitioner, int], PartitionedGraph]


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


def innermost_blocks(hierarchy: Sequence[int], parts: int) -> Ints:
    """Return the block of each part. Moves within a block change no cut of an outer level."""
    return np.arange(parts, dtype=np.int32) // np.int32(hierarchy[-1] if hierarchy else parts)


@timed("hierarchy")
def multisection(
    problem: MultilevelPartitioner, hierarchy: Sequence[int], solve: Solver, seed: int, runs: int = _OUTER_RUNS
) -> PartitionedGraph:
    """Return a partition whose parts are numbered block by block. `solve` splits one level."""
    level, balance = problem.finest, problem.balance
    counts = [count for count in hierarchy if count > 1]
    if len(counts) < 2:
        return solve(problem, seed)
    blocks, width = counts[0], balance.parts // counts[0]
    outer_level = level._replace(pins=np.where(level.pins == FREE, FREE, level.pins // width).astype(np.int32))
    outer = replace(problem, finest=outer_level, balance=_of_blocks(balance, blocks))
    block_of = min((solve(outer, seed + run) for run in range(runs)), key=PartitionedGraph.objective).labels
    subgraphs, labels = Subgraphs.of(level.graph, block_of, blocks), np.empty(len(block_of), np.int32)
    inner = [_within(problem, subgraphs, block, width) for block in range(blocks)]
    if not all(map(_can_fill_its_parts, inner)):
        return solve(problem, seed)
    for block, each in enumerate(inner):
        labels[subgraphs.nodes(block)] = block * width + multisection(each, counts[1:], solve, seed, runs=1).labels
    nested = problem.partitioned(labels)
    if not nested.excess:
        return nested
    # Heavy nodes may fit a block and yet not its parts. Balance comes before the cut between blocks.
    nested.rebalance()
    return min(nested, solve(problem, seed), key=lambda each: each.excess) if nested.excess else nested


def _of_blocks(balance: BalanceConstraint, blocks: int) -> BalanceConstraint:
    summed = BalanceConstraint(*(each.reshape(blocks, -1, each.shape[1]).sum(axis=1) for each in balance))
    return summed.tightened(_OUTER_SLACK)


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
    return np.count_nonzero(pins == FREE) + len(np.unique(pins[pins != FREE])) >= problem.balance.parts
