"""The loop of one round: Γ_r(prune(L M)), where M is the flow, and so is the left factor L at expansion 2."""

from typing import NamedTuple, Self

import numpy as np

from graphkit.communities.mcl.batches import BatchSchedule
from graphkit.communities.mcl.kernels.expansion import UNITS, Flow, expand, gather_multipliers
from graphkit.communities.mcl.kernels.pools import Places, Pool, take_room
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.kernels.survivors import prune_and_inflate, write_survivors
from graphkit.communities.mcl.kernels.workspace import CHAOS, COUNT, PRUNED, SCALE, Workspace, Workspaces, workspace_of
from graphkit.runtime.arrays import CACHE_LINE, Flags, Longs, Singles
from graphkit.runtime.atomics import atomic_load
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.runtime.vectors import spread, store

IS_PAUSED, HAS_OVERFLOWED, IS_FULL = range(3)
"""These name a launch's `signals`. After an overflow, the workspaces are unusable."""

ALLOWANCE, PRUNED_UNITS = range(2)
"""These name a thread's `counters`: the multiplications that it may still do, and the mass that it has pruned."""


class Launch(NamedTuple):
    """One run of the loop. All threads pause when one of them needs Python: for more memory, or to look for Ctrl-C."""

    signals: Longs
    counters: Longs
    """A row for each thread."""
    finished: Longs
    """By chunk: the span of the columns that it has written."""
    block: int
    """See `take_room`."""

    @classmethod
    def of(cls, chunks: int, threads: int, allowance: int, block: int) -> Self:
        counters = np.zeros((threads + 1, CACHE_LINE), np.int64)
        counters[1:, ALLOWANCE] = allowance
        return cls(counters[0], counters[1:], np.empty((chunks, 2), np.int64), block)


@parallel
def expand_and_inflate(
    chunk: Chunk,
    left: Flow,
    flow: Flow,
    schedule: BatchSchedule,
    pruning: Pruning,
    spaces: Workspaces,
    launch: Launch,
    pool: Pool,
    places: Places,
    chaos: Singles,
) -> float:
    """Write the batches that open within the chunk, until the launch pauses. Return the number of their entries.

    A column's chaos is zero once its values are all equal.
    """
    workspace = workspace_of(spaces, chunk.thread)
    counters = launch.counters[chunk.thread]
    longest_column = max(pruning.select, pruning.recover)  # A kernel cannot read the property.
    # After inflation, all entries below this share of the peak together hold at most a quarter of the tail.
    least_ratio = (pruning.tail / longest_column / 4) ** (1 / pruning.inflation)
    written = 0
    first = _next_batch(schedule.opens_batch, chunk.first)
    launch.finished[chunk.number, 0] = first
    while first < chunk.stop and not atomic_load(launch.signals, IS_PAUSED):
        if counters[ALLOWANCE] < 0:
            launch.signals[IS_PAUSED] = 1
            break
        stop = _next_batch(schedule.opens_batch, first + 1)
        moving, entries = _moving_lanes(left, flow, first, stop, schedule.is_converged)
        size = survivors = 0
        if moving:
            multiplier_count = gather_multipliers(flow, first, moving, len(left.peaks), workspace.multipliers)
            size, products = expand(left, workspace, multiplier_count, pruning.drop_tolerance)
            if not (multiplier_count and size):
                launch.signals[IS_PAUSED] = launch.signals[HAS_OVERFLOWED] = 1
                break
            counters[ALLOWANCE] -= products
            size, survivors = prune_and_inflate(workspace, size, pruning, least_ratio)
        entries += survivors
        start = take_room(pool, chunk.thread, entries, launch.block)
        if start >= 0:
            counters[PRUNED_UNITS] += _lay_out(flow, first, stop, moving, workspace, start, pool, places, chaos)
            if moving:
                write_survivors(workspace, survivors, places.starts[first:stop], pool.rows, pool.values)
            written += entries
            first = stop
        else:
            launch.signals[IS_PAUSED] = launch.signals[IS_FULL] = 1
        for slot in range(size):
            store(workspace.sums.lanes, slot, spread(0))
    launch.finished[chunk.number, 1] = first
    return written


@step
def _next_batch(opens_batch: Flags, column: int) -> int:
    """Return the first column from this one on that opens a batch, or else the number of columns."""
    while column < len(opens_batch) and not opens_batch[unsigned(column)]:
        column += 1
    return column


@step
def _moving_lanes(left: Flow, flow: Flow, first: int, stop: int, is_converged: Flags) -> tuple[int, int]:
    """Return a bit for each column of a batch that may change, and the number of the other columns' entries.

    A column cannot where its component has converged, or where all its flow goes to a node that keeps all its own.
    """
    moving = entries = 0
    for lane in range(stop - first):
        column = unsigned(first + lane)
        start = flow.indptr[column]
        length = flow.indptr[column + unsigned(1)] - start
        target = flow.rows[unsigned(start)]
        onward = left.indptr[target]
        is_settled = (length == 1) & (left.indptr[target + index(1)] - onward == 1)
        is_settled = is_settled and left.rows[unsigned(onward)] == target
        stays = is_settled | is_converged[column]
        moving |= (not stays) << lane
        entries += stays * length
    return moving, entries


@step
def _lay_out(
    flow: Flow,
    first: int,
    stop: int,
    moving: int,
    workspace: Workspace,
    start: int,
    pool: Pool,
    places: Places,
    chaos: Singles,
) -> int:
    """Give a batch's columns their places from `start` on, note their chaos, and copy those that do not move.

    Return the units of mass that pruning took.
    """
    pruned = 0
    figures = workspace.figures
    for lane in range(stop - first):
        column = unsigned(first + lane)
        if moving >> lane & 1:
            length = signed(figures[COUNT, lane])
            places.peaks[column] = figures[SCALE, lane]
            chaos[column] = figures[CHAOS, lane]
            pruned += signed(figures[PRUNED, lane] * UNITS)
        else:
            length = _copy_column(flow, column, pool, start)
            places.peaks[column] = flow.peaks[column]
            chaos[column] = 0
        places.starts[column] = start
        places.lengths[column] = length
        start += length
    return pruned


@step
def _copy_column(flow: Flow, column: int, pool: Pool, start: int) -> int:
    """Copy a column to the pool, and return its length."""
    source = flow.indptr[column]
    length = 0
    while True:  # No column is empty, and most have one entry: a `for` loop's vectorised form would be slower.
        pool.rows[unsigned(start + length)] = flow.rows[unsigned(source + length)]
        pool.values[unsigned(start + length)] = flow.values[unsigned(source + length)]
        length += 1
        if source + length >= flow.indptr[column + unsigned(1)]:
            return length
