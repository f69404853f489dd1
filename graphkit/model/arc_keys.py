"""Pack each arc into one integer, and split the arcs into ranges of rows that fit in the processor's cache.

From its highest bits down, a key holds the arc's tail, its head, and whether it runs against its record. So sorting a
range's keys puts its rows in order, and NumPy sorts integers with SIMD.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs, is_repeated, read_only, repeated
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.runtime.primitives import offsets

Keys = NDArray[np.uint64]

_FEWEST_SPLIT_ARCS = 2**19  # Fewer arcs make one range, which needs no compiled code.
_RANGE_ARCS = 2**16  # A range has about this many arcs,
_MOST_RANGES = 1_024  # unless there would be more ranges than the cache can write to at once.
_BUCKET_BITS = 13  # Arcs are counted by so many leading bits of their tails, and ranges end where those change.
_CHUNKS = 128  # Each chunk of records has a row of such counts.


class Records(NamedTuple):
    """A store's edges, which may repeat."""

    sources: Ints
    targets: Ints
    weights: Floats
    """They are `repeated` just if all are 1."""
    is_kept: Flags


class RowRange(NamedTuple):
    """The arcs that leave the nodes from `first` up to `stop`, in any order."""

    first: int
    stop: int
    keys: Keys
    """The tails in these count from `first`."""
    weights: Floats


class _Splitter(NamedTuple):
    sources: Ints
    targets: Ints
    is_kept: Flags
    both_ways: bool
    tail_shift: int
    bucket_shift: int


def tail_shift(node_count: int) -> int:
    """Return how many bits of a key lie below the tail."""
    return node_count.bit_length() + 1


def row_ranges(records: Records, node_count: int, both_ways: bool) -> list[RowRange]:
    """Return the kept records' arcs. With `both_ways`, a record that is no self-loop also gives the reverse arc."""
    arc_count = len(records.sources) * (1 + both_ways)
    if arc_count < _FEWEST_SPLIT_ARCS:
        return [_single_range(records, node_count, both_ways)]
    bucket_shift = max(node_count.bit_length() - _BUCKET_BITS, 0)
    splitter = _Splitter(
        read_only(np.ascontiguousarray(records.sources)),
        read_only(np.ascontiguousarray(records.targets)),
        records.is_kept,
        both_ways,
        tail_shift(node_count),
        bucket_shift,
    )
    pieces = chunks(len(records.sources), most=_CHUNKS)
    by_bucket = np.zeros((len(pieces.spans), ((node_count - 1) >> bucket_shift) + 1), np.uint32)
    _count_arcs(pieces, splitter, by_bucket)

    bucket_starts = offsets(by_bucket.sum(axis=0, dtype=np.int64))[:-1]
    shares = bucket_starts // max(_RANGE_ARCS, arc_count // _MOST_RANGES)
    _, first_buckets, range_of_bucket = np.unique(shares, return_index=True, return_inverse=True)
    by_range = np.add.reduceat(by_bucket, first_buckets, axis=1, dtype=np.int64)
    starts = offsets(by_range.sum(axis=0))
    cursors = by_range.cumsum(axis=0) - by_range + starts[:-1]
    firsts = np.append(first_buckets << bucket_shift, node_count)

    keys = np.empty(starts[-1], np.uint64)
    if is_repeated(records.weights):
        weights = repeated(1.0, len(keys))
        given, placed = np.empty((2, 0))
    else:
        given = np.ascontiguousarray(records.weights)
        weights = placed = np.empty(len(keys))
    _place_arcs(pieces, splitter, read_only(given), range_of_bucket, firsts, cursors, keys, placed)
    bounds = zip(firsts.tolist(), firsts[1:].tolist(), starts.tolist(), starts[1:].tolist(), strict=False)
    return [RowRange(first, stop, keys[start:end], weights[start:end]) for first, stop, start, end in bounds]


def _single_range(records: Records, node_count: int, both_ways: bool) -> RowRange:
    shift = tail_shift(node_count)
    keys: Keys = np.empty((1 + both_ways, len(records.sources)), np.uint64)
    ways = (records.sources, records.targets), (records.targets, records.sources)
    for row, (tails, heads) in zip(keys, ways, strict=False):
        np.left_shift(tails, shift - 1, out=row.view(np.int64), dtype=np.int64)
        row |= heads.view(np.uint32)
    keys <<= 1
    keys[1:] |= 1
    is_kept = np.concatenate([records.is_kept, records.is_kept & (records.sources != records.targets)][: len(keys)])
    kept = slice(None) if is_kept.all() else is_kept
    keys_kept = keys.ravel()[kept]
    if is_repeated(records.weights):
        return RowRange(0, node_count, keys_kept, repeated(1.0, len(keys_kept)))
    return RowRange(0, node_count, keys_kept, np.concatenate([records.weights] * len(keys))[kept])


@step
def _arc_count(splitter: _Splitter, record: int) -> int:
    """Return how many arcs the record gives."""
    has_reverse = splitter.both_ways & (splitter.sources[record] != splitter.targets[record])
    return signed(splitter.is_kept[record]) << signed(has_reverse)


@parallel
def _count_arcs(chunk: Chunk, splitter: _Splitter, by_bucket: NDArray[np.uint32]) -> None:
    counts = by_bucket[chunk.number]
    for record in range(index(chunk.first), index(chunk.stop)):
        ways = _arc_count(splitter, record)
        counts[index(splitter.sources[record] >> splitter.bucket_shift)] += ways > 0
        counts[index(splitter.targets[record] >> splitter.bucket_shift)] += ways > 1


@parallel
def _place_arcs(
    chunk: Chunk,
    splitter: _Splitter,
    given: Floats,
    range_of_bucket: Longs,
    firsts: Longs,
    cursors: Longs,
    keys: Keys,
    weights: Floats,
) -> None:
    """Write each arc's key into its range, and its weight too unless `weights` is empty."""
    own = cursors[chunk.number]
    for record in range(index(chunk.first), index(chunk.stop)):
        tail = signed(splitter.sources[record])
        head = signed(splitter.targets[record])
        for way in range(_arc_count(splitter, record)):
            number = index(range_of_bucket[index(tail >> splitter.bucket_shift)])
            place = index(own[number])
            own[number] += 1
            keys[place] = unsigned((tail - firsts[number]) << splitter.tail_shift | head << 1 | way)
            if len(weights):
                weights[place] = given[record]
            tail, head = head, tail
