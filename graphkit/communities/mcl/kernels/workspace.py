"""The buffers in which a thread expands a batch of columns. They grow with the batch's rows, and not with the graph."""

from typing import NamedTuple, Self

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Indices, Longs, Singles
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.lanes import LANES, aligned_rows, lane_rows
from graphkit.runtime.primitives import zeros

OCTAVES = 128  # So many exponents lie between zero's and that of 1.0.

COUNT, SCALE, CHAOS, PRUNED, DEPTH = range(5)
"""These name the rows of a workspace's `figures`. SCALE normalises a column, and DEPTH is its last octave."""

NO_ROW = 2**32 - 1  # Slot 0 has this row while sums are added, so that no row seems to be found there.

_BUCKETS_A_SLOT = 32  # Rows then share a bucket so seldom that the processor predicts the search's branch.


class SparseAccumulator(NamedTuple):
    """LANES sparse columns side by side, with a slot for each row that any of them has. Empty between uses.

    Slots are given out from 1 on. A hash table with chaining finds them, by the last bits of their rows.
    """

    buckets: Indices
    """By a row's last bits: the first slot whose row has them, or 0."""
    following: Indices
    """By slot: the next one of its bucket, or 0."""
    rows: Indices
    lanes: Singles


class Workspace(NamedTuple):
    """One thread's buffers. `multipliers` holds a batch of columns of M, and `sums` the same columns of L M."""

    multipliers: SparseAccumulator
    sums: SparseAccumulator
    survivors: Indices
    """Each entry that pruning leaves is listed here, as its slot times LANES plus its lane."""
    figures: Singles
    cursors: Longs
    """By octave and lane: where the next entry is written."""


class Workspaces(NamedTuple):
    """The arrays of `Workspace`, with a first axis for the threads. The accumulators have two rows a thread."""

    accumulators: SparseAccumulator
    survivors: Indices
    figures: Singles
    cursors: Longs

    @classmethod
    def empty(cls, threads: int, node_count: int, slots: int) -> Self:
        """Make room for batches whose columns together have fewer than `slots` distinct rows."""
        count = 2 * threads
        flat = zeros((count * slots + 1) * LANES, np.float32)
        accumulators = SparseAccumulator(
            buckets=zeros(count * _bucket_count(node_count, slots), np.uint32).reshape(count, -1),
            following=zeros(count * (slots + LANES), np.uint32).reshape(count, -1),
            rows=np.empty((count, slots + LANES), np.uint32),
            lanes=aligned_rows(flat).reshape(count, slots, LANES),
        )
        return cls(
            accumulators,
            survivors=np.empty((threads, LANES * slots), np.uint32),
            figures=lane_rows(threads * (DEPTH + 1)).reshape(threads, DEPTH + 1, LANES),
            cursors=np.empty((threads, OCTAVES * LANES), np.int64),
        )

    def validate(self) -> None:
        buckets, following, _, lanes = self.accumulators
        checks.require(not (buckets.any() or following.any() or lanes.any()), "an accumulator is empty between uses")


def workspace_bytes(node_count: int, slots: int) -> int:
    """Count a workspace's four-byte numbers: two a bucket, two a cursor, and by slot four and three more a lane."""
    return 4 * (2 * _bucket_count(node_count, slots) + 2 * OCTAVES * LANES + (4 + 3 * LANES) * (slots + LANES))


def _bucket_count(node_count: int, slots: int) -> int:
    return 1 << (min(node_count, _BUCKETS_A_SLOT * slots) - 1).bit_length()


@step
def _accumulator(stacked: SparseAccumulator, number: int) -> SparseAccumulator:
    return SparseAccumulator(
        stacked.buckets[number], stacked.following[number], stacked.rows[number], stacked.lanes[number]
    )


@step
def workspace_of(spaces: Workspaces, thread: int) -> Workspace:
    """Return a thread's own buffers."""
    return Workspace(
        _accumulator(spaces.accumulators, 2 * thread),
        _accumulator(spaces.accumulators, 2 * thread + 1),
        spaces.survivors[thread],
        spaces.figures[thread],
        spaces.cursors[thread],
    )


@step
def bucket_of(accumulator: SparseAccumulator, row: int) -> int:
    return index(row & index(len(accumulator.buckets) - 1))


@step
def slot_for(accumulator: SparseAccumulator, row: int, size: int) -> tuple[int, int]:
    """Return the row's slot, which is a new one if it had none, and the accumulator's new size.

    New rows come unpredictably, so only a collision takes a branch.
    """
    bucket = bucket_of(accumulator, row)
    first = signed(accumulator.buckets[bucket])
    slot = first if first else size
    accumulator.buckets[bucket] = slot
    accumulator.rows[unsigned(size)] = row
    while accumulator.rows[unsigned(slot)] != row:
        if not accumulator.following[unsigned(slot)]:
            accumulator.following[unsigned(slot)] = size
        slot = signed(accumulator.following[unsigned(slot)])
    return slot, size + (slot == size)


@step
def forget_row(accumulator: SparseAccumulator, slot: int) -> None:
    """Take a slot's row out of the hash table. No row can be looked up again until all are out."""
    accumulator.buckets[bucket_of(accumulator, accumulator.rows[unsigned(slot)])] = 0
    accumulator.following[unsigned(slot)] = 0
