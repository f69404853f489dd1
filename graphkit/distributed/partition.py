"""Partition the coarse graph on the client; then let each block improve its own nodes by the multilevel method.

A block sees its halo as pinned, and gets a share of each part's spare room, so that all can work at once.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphkit.distributed.blocks import BlockedGraph, RowBlock
from graphkit.distributed.cluster import Job
from graphkit.distributed.layout import Layout
from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.evolution import best_partition
from graphkit.partitioning.interfaces import Interfaces, neighbour_lists
from graphkit.partitioning.kernels.boundary import halo_pairs
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import pieces_of, without_crossing_edges

# These values are empirical, like those of PartitionConfig.
_MOST_PASSES = 12
_IDLE_PASSES = 2  # Refinement stops after this many passes in a row that gain less than _WORTH_A_PASS of the cut.
_WORTH_A_PASS = 0.005
_CHEAP_SHARE = 1 / 8  # A coarse graph with at most this share of the edges is worth several runs.
_LEAST_COARSE_NODES = 2  # With fewer coarse nodes per part, each block is partitioned on its own.


class _BlockBoundary(NamedTuple):
    cut: float
    touching: Longs
    """By part: how many of the block's nodes outside it are next to it."""
    pairs: Longs
    """One part × parts + another that it touches."""


class _Solution(NamedTuple):
    labels: Ints
    boundaries: list[_BlockBoundary]
    excess: float

    @property
    def cut(self) -> float:
        return sum(boundary.cut for boundary in self.boundaries)


def parts_of(
    job: Job, layout: Layout, balance: BalanceConstraint, config: PartitionConfig, seed: int, workers: Workers
) -> tuple[Ints, Interfaces]:
    """Return labels in the order of the graph's ids. No part is empty or past its limit."""
    rows, limits = layout.rows, balance.limits[:, 0]
    best = _measured(job, rows, _initial_partition(job, layout, balance, config, seed, workers), limits)
    idle = 0
    for number in range(_MOST_PASSES):
        progress.report("Refining", number / _MOST_PASSES)
        # Blocks that move neighbours at once undo each other's work, so after one pass they take turns at their seams.
        yielding = (-1) ** number if number else 0
        labels = _improved(job, rows, best, limits, yielding, config, seed + number)
        solution = _measured(job, rows, _within(labels, limits), limits)
        idle = 0 if best.excess or solution.cut < (1 - _WORTH_A_PASS) * best.cut else idle + 1
        best = min(solution, best, key=lambda each: (each.excess, each.cut))
        if idle == _IDLE_PASSES:
            break
    halos = np.sum([boundary.touching for boundary in best.boundaries], axis=0)
    neighbours = neighbour_lists(np.concatenate([boundary.pairs for boundary in best.boundaries]), balance.parts)
    return best.labels[layout.ranks], Interfaces(best.cut, halos, neighbours, _piece_counts(job, rows, best.labels))


@timed("initial partitioning")
def _initial_partition(
    job: Job, layout: Layout, balance: BalanceConstraint, config: PartitionConfig, seed: int, workers: Workers
) -> Ints:
    sizes = np.bincount(layout.parents).astype(float)
    if len(sizes) < _LEAST_COARSE_NODES * balance.parts:
        spans = job.share(_spans(len(layout.parents), balance.shares[:, 0]))
        slack = balance.limits[:, 0] / balance.shares[:, 0]
        return layout.rows.by_node(job, _split_block, spans=spans, slack=slack, config=config, seed=seed)
    level = Level(_in_fixed_point(layout.coarse), sizes[:, None], np.full(len(sizes), FREE, np.int32))
    if config.thorough and not config.generations and len(level.graph.indices) <= _CHEAP_SHARE * layout.rows.arc_count:
        config = replace(config, population=4, generations=2)
    return best_partition(MultilevelPartitioner(level, balance, config, workers), seed).labels[layout.parents]


def _spans(node_count: int, shares: Floats) -> Ints:
    """Give each part a run of positions, since neighbours lie together: one node, and its share of the others."""
    further = np.append(0, shares - 1).cumsum()
    bounds = np.round(further * (node_count - len(shares)) / max(further[-1], 1)).astype(np.int64)
    return np.repeat(np.arange(len(shares), dtype=np.int32), 1 + np.diff(bounds))


def _measured(job: Job, rows: BlockedGraph, labels: Ints, limits: Floats) -> _Solution:
    boundaries = job.gather(job.map(_block_boundary, rows.blocks, labels=job.share(labels), parts=len(limits)))
    return _Solution(labels, boundaries, float(np.maximum(np.bincount(labels) - limits, 0).sum()))


@timed("refinement")
def _improved(
    job: Job, rows: BlockedGraph, solution: _Solution, limits: Floats, yielding: int, config: PartitionConfig, seed: int
) -> Ints:
    loads = np.array([np.bincount(solution.labels[span], minlength=len(limits)) for span in rows.spans])
    room, touching = limits - loads.sum(axis=0), np.array([boundary.touching for boundary in solution.boundaries])
    # Room goes to the blocks that could fill it; an excess comes off those that hold the part.
    claims = np.where(room >= 0, touching + 1e-9, loads).cumsum(axis=0)
    allowed = loads + np.diff(np.round(room * claims / claims[-1]), axis=0, prepend=0)
    # One node of each part stays, so that no part is emptied by all blocks at once.
    anchors = np.argsort(solution.labels, kind="stable")[loads.sum(axis=0).cumsum() - loads.sum(axis=0) // 2 - 1]
    shared = {"labels": job.share(solution.labels), "anchors": anchors, "yielding": yielding}
    improved = job.map(_improve_block, rows.blocks, list(allowed), config=config, seed=seed, **shared)
    return np.concatenate(job.gather(improved))


def _within(labels: Ints, limits: Floats) -> Ints:
    """Whatever excess the blocks could not pass on goes to the parts with room. The next pass mends the cut."""
    room = (limits - np.bincount(labels)).astype(np.int64)
    for part in np.flatnonzero(room < 0).tolist():
        leaving = np.flatnonzero(labels == part)[room[part] :]
        while len(leaving):
            taken = min(room[target := room.argmax()], len(leaving))
            labels[leaving[:taken]], leaving = target, leaving[taken:]
            room[target] -= taken
    return labels


@timed("pieces")
def _piece_counts(job: Job, rows: BlockedGraph, labels: Ints) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    shared = job.share(labels)
    roots = rows.by_node(job, _piece_roots, labels=shared)
    ones, others = np.hstack(job.gather(job.map(_joined_roots, rows.blocks, labels=shared, roots=job.share(roots))))
    joins = coo_array((np.ones(len(ones), bool), (ones, others)), shape=(len(roots),) * 2)
    pieces = connected_components(joins, directed=False)[1]
    own = np.flatnonzero(roots == np.arange(len(roots)))
    return np.bincount(labels[own[np.unique(pieces[own], return_index=True)[1]]]).astype(np.int32)


def _in_fixed_point(graph: Csr) -> Csr:
    return as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0])


def _block_boundary(block: RowBlock, labels: Ints, parts: int) -> _BlockBoundary:
    pairs, cut = halo_pairs(block.graph, labels.take(block.nodes), np.arange(block.size), parts)
    return _BlockBoundary(cut, np.bincount(pairs % parts, minlength=parts), np.unique(pairs))


def _split_block(block: RowBlock, spans: Ints, slack: Floats, config: PartitionConfig, seed: int) -> Ints:
    """Partition the block's own subgraph afresh, giving each part about as many of its nodes as `spans` does."""
    own = spans[block.nodes[: block.size]]
    parts, counts = np.unique(own, return_counts=True)
    if len(parts) == 1:
        return own
    inner = without_crossing_edges(block.graph, (np.arange(len(block.nodes)) >= block.size).astype(np.int32))
    graph = _in_fixed_point(inner._replace(indptr=inner.indptr[: block.size + 1]))
    level = Level(graph, np.ones((block.size, 1)), np.full(block.size, FREE, np.int32))
    balance = BalanceConstraint(
        counts[:, None].astype(float), np.floor(counts * slack[parts])[:, None], np.zeros((len(parts), 1))
    )
    with Workers(1) as workers:
        return parts.take(best_partition(MultilevelPartitioner(level, balance, config, workers), seed).labels)


def _improve_block(
    block: RowBlock, limits: Floats, labels: Ints, anchors: Longs, yielding: int, config: PartitionConfig, seed: int
) -> Ints:
    """Nodes next to a later block stay if `yielding` is 1, and those next to an earlier one if it is -1."""
    own, is_own = labels.take(block.nodes), np.arange(len(block.nodes)) < block.size
    graph, is_free = block.symmetric(), is_own & ~np.isin(block.nodes, anchors)
    has_priority = ~is_own & (np.sign(block.nodes - block.first) == yielding)
    is_free[graph.indices[np.repeat(has_priority, np.diff(graph.indptr))]] = False
    pins = np.where(is_free, FREE, own).astype(np.int32)
    level = Level(_in_fixed_point(graph), is_own[:, None].astype(float), pins)
    balance = BalanceConstraint(limits[:, None], limits[:, None].copy(), np.zeros((len(limits), 1)))
    with Workers(1) as workers:
        partitioned = MultilevelPartitioner(level, balance, config, workers).improve(own, own, seed)
    return partitioned.labels[: block.size].copy()


def _piece_roots(block: RowBlock, labels: Ints) -> Ints:
    """Return, for each node, one node of its connected piece of its part within the block."""
    pieces, count = pieces_of(block.graph, labels.take(block.nodes))
    roots = np.empty(count, np.int32)
    roots[pieces] = block.nodes
    return roots.take(pieces[: block.size])


def _joined_roots(block: RowBlock, labels: Ints, roots: Ints) -> Longs:
    crossing = np.flatnonzero(block.graph.indices >= block.size)
    ones = block.nodes[np.searchsorted(block.graph.indptr, crossing, "right") - 1]
    others = block.nodes[block.graph.indices[crossing]]
    keys = (roots[ones].astype(np.int64) << 32 | roots[others])[labels[ones] == labels[others]]
    return np.stack(np.divmod(np.unique(keys), 1 << 32))
