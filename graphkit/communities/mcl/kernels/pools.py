"""Where a product's columns are written, and how they are put in order afterwards.

A column's length is known only once it is computed. So threads take room from a common pool as they go, and the
columns lie there in no fixed order.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from graphkit.communities.mcl.kernels.expansion import Flow
from graphkit.runtime import checks
from graphkit.runtime.arrays import CACHE_LINE, Indices, Longs, Singles
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import signed, step, unsigned
from graphkit.runtime.parallel import Chunk, Chunks, parallel
from graphkit.runtime.primitives import offsets

_BATCHES_A_BLOCK = 16  # A batch takes its room from a block only if so many of its size would fit, to waste little.
_NEXT, _END = range(2)


class Pool(NamedTuple):
    rows: Indices
    values: Singles
    cursors: Longs
    """A row for each thread, with the next free entry of its block and the block's end. The last is the pool's own."""

    @classmethod
    def empty(cls, entries: int, threads: int) -> Self:
        cursors = np.zeros((threads + 1, CACHE_LINE), np.int64)
        return cls(np.empty(entries, np.uint32), np.empty(entries, np.float32), cursors)


class Places(NamedTuple):
    """Where each column lies in its pool, and its peak."""

    starts: Longs
    """One more entry follows the columns', so that this array can become the flow's `indptr`."""
    lengths: Indices
    peaks: Singles

    @classmethod
    def empty(cls, columns: int) -> Self:
        return cls(np.empty(columns + 1, np.int64), np.empty(columns, np.uint32), np.empty(columns, np.float32))


@step
def take_room(pool: Pool, thread: int, entries: int, block: int) -> int:
    """Return where the thread may write so many entries, or -1 if the pool is full.

    Room for short batches is taken a block at a time, so that threads seldom meet at the pool's cursor.
    """
    is_short = _BATCHES_A_BLOCK * entries <= block
    own = pool.cursors[thread]
    if not is_short or own[_NEXT] + entries > own[_END]:
        wanted = block if is_short else entries
        start = atomic_add(pool.cursors[-1], _NEXT, wanted)
        if start + wanted > len(pool.rows):
            return -1
        if not is_short:
            return start
        own[_NEXT] = start
        own[_END] = start + block
    own[_NEXT] += entries
    return signed(own[_NEXT] - entries)


class Piece(NamedTuple):
    """Spans of columns that lie in one pool."""

    pool: Pool
    spans: Longs
    entries: Longs
    """By span."""


@dataclass
class ScatteredFlow:
    """A flow whose columns lie in pools."""

    places: Places
    pieces: list[Piece] = field(default_factory=list)

    def joined(self) -> Flow:
        """Return the flow. The pieces are given up on the way, so that it is never held twice."""
        indptr, _, peaks = self.places
        if len(self.pieces) == 1 == len(self.pieces[0].spans):  # One chunk takes no blocks, and so leaves no gaps.
            pool, _, (size,) = self.pieces.pop()
            indptr[-1] = size
            flow = Flow(indptr, pool.rows[:size].copy(), pool.values[:size].copy(), peaks)
        else:
            order = np.concatenate([piece.spans[:, 0] for piece in self.pieces]).argsort(kind="stable")
            ends = offsets(np.concatenate([piece.entries for piece in self.pieces])[order])
            targets = np.empty(len(order), np.int64)
            targets[order] = ends[:-1]
            flow = Flow(indptr, np.empty(ends[-1], np.uint32), np.empty(ends[-1], np.float32), peaks)
            while self.pieces:
                pool, spans, entries = self.pieces.pop(0)
                _pack(Chunks(spans, 2 * int(entries.sum())), pool, self.places, targets, flow.rows, flow.values)
                targets = targets[len(spans) :]
            indptr[-1] = ends[-1]
        if checks.ENABLED:
            flow.require_stochastic()
        return flow


@parallel
def _pack(chunk: Chunk, pool: Pool, places: Places, targets: Longs, rows: Indices, values: Singles) -> None:
    """Copy a span's columns to its target, and note their new starts. Those that follow one another go at once."""
    target = targets[chunk.number]
    column = chunk.first
    while column < chunk.stop:
        source = places.starts[unsigned(column)]
        length = 0
        while column < chunk.stop and places.starts[unsigned(column)] == source + length:
            places.starts[unsigned(column)] = target + length
            length += signed(places.lengths[unsigned(column)])
            column += 1
        for entry in range(length):
            rows[unsigned(target + entry)] = pool.rows[unsigned(source + entry)]
            values[unsigned(target + entry)] = pool.values[unsigned(source + entry)]
        target += length
