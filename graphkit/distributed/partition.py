"""Partition the coarse graph on the client; then let each block improve its own nodes by the multilevel method.

A block sees its halo as pinned, and gets a share of each part's spare room and surplus, so all can work at once.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from distributed import Future

from graphkit.distributed.blocks import BlockedGraph, RowBlock
from graphkit.distributed.cluster import Job
from graphkit.distributed.contiguity import by_piece, connected_pieces, reconnected, repartitioned
from graphkit.distributed.layout import Layout
from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.components import why_impossible
from graphkit.partitioning.evolution import best_partition
from graphkit.partitioning.interfaces import Interfaces, neighbour_lists
from graphkit.partitioning.kernels.boundary import Halos, halos_of
from graphkit.partitioning.kway import KwayResult
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import without_empty_parts
from graphkit.partitioning.presets import Effort, pipeline_for
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.partitioning.refiners.filling import Filling
from graphkit.partitioning.refiners.interface import refine_in_turn
from graphkit.partitioning.refiners.packing import BinPacking
from graphkit.partitioning.request import PartitionRequest, in_fixed_point
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import loads_by_group, without_crossing_edges

# These values are empirical.
_MOST_PASSES = 12
_IDLE_PASSES = 2  # Refinement stops after this many passes in a row that gain less than _WORTH_A_PASS of the cut.
_WORTH_A_PASS = 0.005
_CHEAP_SHARE = 1 / 8  # A coarse graph with at most this share of the edges is worth several runs.
_LEAST_COARSE_NODES = 2  # With fewer coarse nodes per part, each block is partitioned on its own.
_MOST_BANDS = 40  # At most this many band graphs are tried for contiguous, balanced parts,
_IDLE_BANDS = 6  # and this many in a row that bring no gain. Halfway through those, one is partitioned afresh.


class _Solution(NamedTuple):
    labels: Ints
    boundaries: list[Halos]
    faults: tuple[float, float]
    """How far the parts are above their limits in all, and how far below their floors."""

    @property
    def cut(self) -> float:
        return sum(boundary.cut for boundary in self.boundaries)

    @property
    def pairs(self) -> Longs:
        return np.unique(np.concatenate([boundary.pairs for boundary in self.boundaries]))


def parts_of(job: Job, layout: Layout, request: PartitionRequest, seed: int) -> KwayResult:
    """Return what `find_parts` does, in the order of the graph's ids. The caller checks balance and contiguity."""
    request = replace(request, node_weights=request.node_weights[layout.order])
    # The client has the nodes' loads and the bounds, and no edge.
    problem = _problem(*in_fixed_point(_edgeless(len(layout.order)), request), request.effort)
    labels = _initial_partition(job, layout, problem, request.effort, seed)
    best = _refined(job, layout.rows, problem, labels, request.effort, seed)
    pieces = _piece_counts(job, layout.rows, best.labels)
    obstacle = _obstacle(layout, problem) if request.contiguous else None
    if request.contiguous and not obstacle:
        best, pieces = _contiguous(job, layout, problem, request, best, pieces, seed)
    halos = np.sum([boundary.sizes for boundary in best.boundaries], axis=0)
    neighbours = neighbour_lists(best.pairs, len(pieces))
    return KwayResult(best.labels[layout.ranks], Interfaces(best.cut, halos, neighbours, pieces), obstacle, None)


def _problem(level: Level, balance: BalanceConstraint, effort: Effort) -> MultilevelPartitioner:
    return MultilevelPartitioner(level, balance, pipeline_for(effort, level, balance.parts))


@timed("initial partitioning")
def _initial_partition(job: Job, layout: Layout, problem: MultilevelPartitioner, effort: Effort, seed: int) -> Ints:
    level = problem.finest
    balance = problem.balance
    count = layout.coarse.node_count
    if count < _LEAST_COARSE_NODES * balance.parts:
        labels = _split_by_block(job, layout.rows, problem, effort, seed)
    else:
        loads = loads_by_group(layout.parents, level.loads, count)
        coarse = Level(_in_fixed_point(layout.coarse), loads, np.full(count, FREE, np.int32))
        is_cheap = len(coarse.graph.indices) <= _CHEAP_SHARE * layout.rows.arc_count
        pipeline = pipeline_for(effort, coarse, balance.parts)
        if effort == "default" and is_cheap:
            pipeline = replace(pipeline, search=replace(pipeline.search, population=4, generations=2))
        labels = best_partition(MultilevelPartitioner(coarse, balance, pipeline), seed).labels[layout.parents]
    # A node that is too heavy for any part is pinned to one of its own.
    return without_empty_parts(level, np.where(level.pins == FREE, labels, level.pins), balance.parts)


def _split_by_block(job: Job, rows: BlockedGraph, problem: MultilevelPartitioner, effort: Effort, seed: int) -> Ints:
    loads, balance = problem.finest.loads, problem.balance
    runs = _runs(loads.sum(axis=1), balance.shares.sum(axis=1))
    held = np.maximum(loads_by_group(runs, loads, balance.parts), 1)
    shared = {"balance": job.share(balance._replace(shares=held)), "effort": effort, "seed": seed}
    by_block = ([values[span] for span in rows.spans] for values in (runs, loads))
    return np.concatenate(job.gather(job.map(_split_block, rows.blocks, *by_block, **shared)))


def _runs(loads: Floats, shares: Floats) -> Ints:
    """Give each part a run of positions, since neighbours lie together: its share of the load, and at least a node."""
    parts = np.arange(len(shares), dtype=np.int32)
    starts = np.searchsorted(loads.cumsum() - loads / 2, shares.cumsum() - shares)
    starts = np.minimum(np.maximum.accumulate(starts - parts), len(loads) - len(parts)) + parts
    return np.repeat(parts, np.diff(starts, append=len(loads)))


def _refined(
    job: Job, rows: BlockedGraph, problem: MultilevelPartitioner, labels: Ints, effort: Effort, seed: int
) -> _Solution:
    best, idle = _measured(job, rows, problem, labels), 0
    loads = [job.share(problem.finest.loads[span]) for span in rows.spans]
    for number in range(_MOST_PASSES):
        progress.report("Refining", number / _MOST_PASSES)
        # Blocks that move neighbours at once undo each other's work, so after one pass they take turns at their seams.
        yielding = (-1) ** number if number else 0
        labels = _improved(job, rows, loads, problem, best, yielding, effort, seed + number)
        solution = _measured(job, rows, problem, _within_bounds(problem, labels, seed, may_repack=not number))
        idle = 0 if (solution.faults, solution.cut) < (best.faults, (1 - _WORTH_A_PASS) * best.cut) else idle + 1
        best = min(solution, best, key=lambda each: (each.faults, each.cut))
        if idle == _IDLE_PASSES:
            break
    return best


def _measured(job: Job, rows: BlockedGraph, problem: MultilevelPartitioner, labels: Ints) -> _Solution:
    shared, partitioned = {"labels": job.share(labels), "parts": problem.balance.parts}, problem.partitioned(labels)
    boundaries = job.gather(job.map(_block_boundary, rows.blocks, **shared))
    return _Solution(labels, boundaries, (partitioned.excess, partitioned.shortfall))


@timed("refinement")
def _improved(
    job: Job,
    rows: BlockedGraph,
    loads: list[Future],
    problem: MultilevelPartitioner,
    solution: _Solution,
    yielding: int,
    effort: Effort,
    seed: int,
) -> Ints:
    level, labels = problem.finest, solution.labels
    # One node of each part stays, so that no part is emptied by all blocks at once.
    sizes = np.bincount(labels)
    anchors = np.argsort(labels, kind="stable")[sizes.cumsum() - sizes // 2 - 1]
    anchors = np.union1d(anchors, np.flatnonzero(level.pins != FREE))
    shared = {"labels": job.share(labels), "anchors": anchors, "yielding": yielding, "effort": effort}
    balances = _bounds_by_block(rows, problem, solution)
    return np.concatenate(job.gather(job.map(_improve_block, rows.blocks, loads, balances, seed=seed, **shared)))


def _bounds_by_block(rows: BlockedGraph, problem: MultilevelPartitioner, solution: _Solution) -> list[Floats]:
    """Return each block's loads, limits and floors. Where all blocks keep theirs, the parts keep their own."""
    loads, balance = problem.finest.loads, problem.balance
    held = np.array([loads_by_group(solution.labels[span], loads[span], balance.parts) for span in rows.spans])
    touching = np.array([boundary.sizes for boundary in solution.boundaries])[:, :, None] + 1e-9

    def shared_out(amounts: Floats, claims: Floats) -> Floats:
        running = claims.cumsum(axis=0)
        return np.asarray(np.diff(np.round(amounts * (running / running[-1])), axis=0, prepend=0))

    # Room, surplus and shortfall go to the blocks at the part's boundary; an excess comes off those that hold it.
    room, surplus = balance.limits - held.sum(axis=0), held.sum(axis=0) - balance.floors
    limits = held + shared_out(room, np.where(room >= 0, touching, held))
    floors = np.where(balance.floors > 0, held - shared_out(surplus, touching), 0).clip(0, limits)
    return list(np.stack([held.clip(floors, limits), limits, floors], axis=1))


def _within_bounds(problem: MultilevelPartitioner, labels: Ints, seed: int, may_repack: bool) -> Ints:
    """Whatever the blocks could not even out moves without regard to the edges. The next pass mends the cut."""
    refiners = (Balancer(), BinPacking(), Filling()) if may_repack else (Balancer(), Filling())
    return refine_in_turn(refiners, problem.partitioned(labels), seed).labels


def _obstacle(layout: Layout, problem: MultilevelPartitioner) -> str | None:
    """Return why the components' weights rule out contiguous parts, if they do."""
    count = len(layout.component_bounds) - 1
    loads = loads_by_group(layout.components, problem.finest.loads, count)
    return why_impossible(Level(_edgeless(count), loads, np.full(count, FREE, np.int32)), problem.balance)


def _contiguous(
    job: Job,
    layout: Layout,
    problem: MultilevelPartitioner,
    request: PartitionRequest,
    start: _Solution,
    pieces: Ints,
    seed: int,
) -> tuple[_Solution, Ints]:
    """Return the best solution and its parts' piece counts."""

    def rank(candidate: tuple[_Solution, Ints]) -> tuple[float, ...]:
        return float(candidate[1].max() > 1), *candidate[0].faults, candidate[0].cut

    best = current = start, pieces
    idle = 0
    for number in range(_MOST_BANDS):
        if not any(rank(best)[:-1]) or idle >= _IDLE_BANDS:
            break
        progress.report("Connecting the parts", number / _MOST_BANDS)
        labels, spans_components = current[0].labels, idle == 1 and current[1].max() > 1
        if spans_components or idle == _IDLE_BANDS // 2:
            labels = repartitioned(job, layout, problem, request, labels, seed + number)
        else:
            labels = reconnected(job, layout, problem, labels, current[0].pairs, seed + number)
        current = _measured(job, layout.rows, problem, labels), _piece_counts(job, layout.rows, labels)
        idle = 0 if rank(current)[:-1] < rank(best)[:-1] else idle + 1
        best = min(best, current, key=rank)
    return best


def _piece_counts(job: Job, rows: BlockedGraph, labels: Ints) -> Ints:
    return np.bincount(by_piece(connected_pieces(job, rows, labels), labels)).astype(np.int32)


def _edgeless(node_count: int) -> Csr:
    return as_csr(np.zeros(node_count + 1, np.int32), np.empty(0, np.int32), np.empty(0))


def _in_fixed_point(graph: Csr) -> Csr:
    return as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0])


def _block_boundary(block: RowBlock, labels: Ints, parts: int) -> Halos:
    return halos_of(block.graph, labels.take(block.nodes), np.arange(block.size), parts)


def _split_block(
    block: RowBlock, runs: Ints, loads: Floats, balance: BalanceConstraint, effort: Effort, seed: int
) -> Ints:
    """Partition the block's own subgraph afresh, giving each part about as much of its load as `runs` does."""
    parts = np.unique(runs)
    if len(parts) == 1:
        return runs
    inner = without_crossing_edges(block.graph, (np.arange(len(block.nodes)) >= block.size).astype(np.int32))
    graph = _in_fixed_point(inner._replace(indptr=inner.indptr[: block.size + 1]))
    level = Level(graph, loads.copy(), np.full(block.size, FREE, np.int32))
    shares = loads_by_group(runs - parts[0], loads, len(parts))
    here = shares / balance.shares[parts]
    limits, floors = np.floor(here * balance.limits[parts]), np.ceil(here * balance.floors[parts])
    own = BalanceConstraint(shares, np.maximum(limits, shares), np.minimum(floors, shares))
    with Workers(1):
        return parts.take(best_partition(_problem(level, own, effort), seed).labels)


def _improve_block(
    block: RowBlock,
    loads: Floats,
    bounds: Floats,
    labels: Ints,
    anchors: Longs,
    yielding: int,
    effort: Effort,
    seed: int,
) -> Ints:
    """Nodes next to a later block stay if `yielding` is 1, and those next to an earlier one if it is -1."""
    own, is_own = labels.take(block.nodes), np.arange(len(block.nodes)) < block.size
    graph, is_free = block.symmetric(), is_own & ~np.isin(block.nodes, anchors)
    has_priority = ~is_own & (np.sign(block.nodes - block.first) == yielding)
    is_free[graph.indices[np.repeat(has_priority, np.diff(graph.indptr))]] = False
    pins = np.where(is_free, FREE, own).astype(np.int32)
    level = Level(_in_fixed_point(graph), np.pad(loads, ((0, len(own) - block.size), (0, 0))), pins)
    with Workers(1):
        problem = _problem(level, BalanceConstraint(*bounds.copy()), effort)
        return problem.improve(own, own, seed).labels[: block.size].copy()
