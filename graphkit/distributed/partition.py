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
from graphkit.partitioning.kernels import boundary
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import pieces_of, without_crossing_edges

_MOST_PASSES = 12
_IDLE_PASSES = 2
_CHEAP_SHARE = 1 / 8  # of the edges; a coarse graph this small is worth several runs
_WORTH_A_PASS = 0.005  # of the cut
_LEAST_COARSE_NODES = 2  # for each part


class _Border(NamedTuple):
    cut: float
    touching: Longs
    """By part: how many of the block's nodes outside it are next to it."""
    pairs: Longs
    """One part × parts + another that it touches."""


class _Split(NamedTuple):
    labels: Ints
    borders: list[_Border]
    excess: float

    @property
    def cut(self) -> float:
        return sum(border.cut for border in self.borders)


def parts_of(
    job: Job, layout: Layout, goal: BalanceConstraint, effort: PartitionConfig, seed: int, workers: Workers
) -> tuple[Ints, Interfaces]:
    """Labels in the order of the graph's ids. No part is empty or past its limit."""
    rows, limits = layout.rows, goal.limits[:, 0]
    best = _measured(job, rows, _first_labels(job, layout, goal, effort, seed, workers), limits)
    idle = 0
    for number in range(_MOST_PASSES):
        progress.report("Refining", number / _MOST_PASSES)
        # Blocks that move neighbours at once undo each other's work, so after one pass they take turns at their seams.
        labels = _improved(job, rows, best, limits, number and (-1) ** number, effort, seed + number)
        split = _measured(job, rows, _within(labels, limits), limits)
        idle = 0 if best.excess or split.cut < (1 - _WORTH_A_PASS) * best.cut else idle + 1
        best = min(split, best, key=lambda each: (each.excess, each.cut))
        if idle == _IDLE_PASSES:
            break
    volume = sum(int(border.touching.sum()) for border in best.borders)
    neighbours = neighbour_lists(np.concatenate([border.pairs for border in best.borders]), goal.parts)
    return best.labels[layout.ranks], Interfaces(best.cut, volume, neighbours, _piece_counts(job, rows, best.labels))


def _first_labels(
    job: Job, layout: Layout, goal: BalanceConstraint, effort: PartitionConfig, seed: int, workers: Workers
) -> Ints:
    sizes = np.bincount(layout.parents).astype(float)
    if len(sizes) < _LEAST_COARSE_NODES * goal.parts:
        spans = job.share(_spans(len(layout.parents), goal.shares[:, 0]))
        slack = goal.limits[:, 0] / goal.shares[:, 0]
        return layout.rows.by_node(job, _split_block, spans=spans, slack=slack, effort=effort, seed=seed)
    level = Level(_in_fixed_point(layout.coarse), sizes[:, None], np.full(len(sizes), FREE, np.int32))
    if effort.thorough and not effort.generations and len(level.graph.indices) <= _CHEAP_SHARE * layout.rows.arc_count:
        effort = replace(effort, population=4, generations=2)
    return best_partition(MultilevelPartitioner(level, goal, effort, workers), seed).labels[layout.parents]


def _spans(node_count: int, shares: Floats) -> Ints:
    """Runs of positions, since neighbours lie together. Each part gets one node, and its share of the others."""
    further = np.append(0, shares - 1).cumsum()
    bounds = np.round(further * (node_count - len(shares)) / max(further[-1], 1)).astype(np.int64)
    return np.repeat(np.arange(len(shares), dtype=np.int32), 1 + np.diff(bounds))


def _measured(job: Job, rows: BlockedGraph, labels: Ints, limits: Floats) -> _Split:
    borders = job.gather(job.map(_border, rows.blocks, labels=job.share(labels), parts=len(limits)))
    return _Split(labels, borders, float(np.maximum(np.bincount(labels) - limits, 0).sum()))


def _improved(
    job: Job, rows: BlockedGraph, split: _Split, limits: Floats, yielding: int, effort: PartitionConfig, seed: int
) -> Ints:
    loads = np.array([np.bincount(split.labels[span], minlength=len(limits)) for span in rows.spans])
    room, touching = limits - loads.sum(axis=0), np.array([border.touching for border in split.borders])
    # Room goes to the blocks that could fill it; an excess comes off those that hold the part.
    claims = np.where(room >= 0, touching + 1e-9, loads).cumsum(axis=0)
    allowed = loads + np.diff(np.round(room * claims / claims[-1]), axis=0, prepend=0)
    # One node of each part stays, so that no part is emptied by all blocks at once.
    anchors = np.argsort(split.labels, kind="stable")[loads.sum(axis=0).cumsum() - loads.sum(axis=0) // 2 - 1]
    shared = {
        "labels": job.share(split.labels),
        "anchors": anchors,
        "yielding": yielding,
        "effort": effort,
        "seed": seed,
    }
    return np.concatenate(job.gather(job.map(_improve_block, rows.blocks, list(allowed), **shared)))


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


def _piece_counts(job: Job, rows: BlockedGraph, labels: Ints) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    shared = job.share(labels)
    roots = rows.by_node(job, _piece_roots, labels=shared)
    ones, others = np.hstack(job.gather(job.map(_joined_roots, rows.blocks, labels=shared, roots=job.share(roots))))
    pieces = connected_components(
        coo_array((np.ones(len(ones), bool), (ones, others)), shape=(len(roots),) * 2), directed=False
    )[1]
    own = np.flatnonzero(roots == np.arange(len(roots)))
    return np.bincount(labels[own[np.unique(pieces[own], return_index=True)[1]]]).astype(np.int32)


def _in_fixed_point(graph: Csr) -> Csr:
    return as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0])


def _border(block: RowBlock, labels: Ints, parts: int) -> _Border:
    pairs = np.empty(len(block.graph.indices), np.int64)
    count, cut = boundary.list_halos(
        block.graph, labels.take(block.nodes), np.arange(block.size), np.full(parts, -1), pairs
    )
    return _Border(cut, np.bincount(pairs[:count] % parts, minlength=parts), np.unique(pairs[:count]))


def _split_block(block: RowBlock, spans: Ints, slack: Floats, effort: PartitionConfig, seed: int) -> Ints:
    """Partition the block's own subgraph afresh, giving each part about as many of its nodes as `spans` does."""
    own = spans[block.nodes[: block.size]]
    parts, counts = np.unique(own, return_counts=True)
    if len(parts) == 1:
        return own
    inner = without_crossing_edges(block.graph, (np.arange(len(block.nodes)) >= block.size).astype(np.int32))
    graph = _in_fixed_point(inner._replace(indptr=inner.indptr[: block.size + 1]))
    level = Level(graph, np.ones((block.size, 1)), np.full(block.size, FREE, np.int32))
    goal = BalanceConstraint(counts[:, None].astype(float), np.floor(counts * slack[parts])[:, None])
    with Workers(1) as workers:
        return parts.take(best_partition(MultilevelPartitioner(level, goal, effort, workers), seed).labels)


def _improve_block(
    block: RowBlock, limits: Floats, labels: Ints, anchors: Longs, yielding: int, effort: PartitionConfig, seed: int
) -> Ints:
    """Nodes next to a later block stay if `yielding` is 1, and those next to an earlier one if it is -1."""
    own, is_own = labels.take(block.nodes), np.arange(len(block.nodes)) < block.size
    graph, is_free = block.symmetric(), is_own & ~np.isin(block.nodes, anchors)
    has_way = ~is_own & (np.sign(block.nodes - block.first) == yielding)
    is_free[graph.indices[np.repeat(has_way, np.diff(graph.indptr))]] = False
    pins = np.where(is_free, FREE, own).astype(np.int32)
    level = Level(_in_fixed_point(graph), is_own[:, None].astype(float), pins)
    with Workers(1) as workers:
        partitioned = MultilevelPartitioner(
            level, BalanceConstraint(limits[:, None], limits[:, None].copy()), effort, workers
        ).improve(own, own, seed)
    return partitioned.labels[: block.size].copy()


def _piece_roots(block: RowBlock, labels: Ints) -> Ints:
    """For each node, one node of its connected piece of its part within the block."""
    pieces, count = pieces_of(block.graph, labels.take(block.nodes))
    roots = np.empty(count, np.int32)
    roots[pieces] = block.nodes
    return roots.take(pieces[: block.size])


def _joined_roots(block: RowBlock, labels: Ints, roots: Ints) -> Longs:
    crossing = np.flatnonzero(block.graph.indices >= block.size)
    ones, others = (
        block.nodes[np.searchsorted(block.graph.indptr, crossing, "right") - 1],
        block.nodes[block.graph.indices[crossing]],
    )
    keys = (roots[ones].astype(np.int64) << 32 | roots[others])[labels[ones] == labels[others]]
    return np.stack(np.divmod(np.unique(keys), 1 << 32))
