"""Passes over whole arrays on the parallel loop: clearing, a prefix sum, a gather, sums by key and a bucket sort."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Floats, Indices, Ints, Longs, read_only
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed, unsigned
from graphkit.runtime.parallel import Chunk, Chunks, chunks, is_one_chunk, parallel
from graphkit.runtime.threads import side_by_side

_Number = TypeVar("_Number", bound=np.generic)

_ALWAYS_FRESH_BYTES = 2**25  # glibc maps a block this large anew, and its pages are cleared as threads touch them.
_RECENT_KEYS = 1_024  # Each thread adds up this many keys by itself.
_PASS_BITS = 9  # The sort's first pass splits by this many bits, so that each chunk's cursors stay in the cache.
_SORTING_CHUNKS = 128  # Each chunk of that pass has a row of counters, which one thread adds up.


def offsets(totals: Floats | Longs) -> Longs:
    """Return the sum of the earlier totals for each chunk of a loop, and last the sum of all."""
    sums = np.zeros(len(totals) + 1, np.int64)
    sums[1:] = totals
    return sums.cumsum()


def zeros(count: int, dtype: type[_Number]) -> NDArray[_Number]:
    """Return an array of zeros. NumPy would clear memory that was used before on one thread."""
    if is_one_chunk(count) or count * np.dtype(dtype).itemsize >= _ALWAYS_FRESH_BYTES:
        return np.zeros(count, dtype)
    array = np.empty(count, dtype)
    _clear(chunks(array.nbytes // 8), array.view(np.uint8))
    array.view(np.uint8)[-8:] = 0
    return array


@parallel
def _clear(chunk: Chunk, memory: NDArray[np.uint8]) -> None:
    for place in range(unsigned(8 * chunk.first), unsigned(8 * chunk.stop)):
        memory[place] = 0


def concatenated(parts: Sequence[NDArray[Any]], dtype: type[_Number]) -> NDArray[_Number]:
    """Return the parts in one new array, into which they are copied side by side."""
    starts = [0, *accumulate(map(len, parts))]
    if len(parts) == 1:
        return parts[0].astype(dtype)
    whole = np.empty(starts[-1], dtype)

    def copy(number: int) -> None:
        whole[starts[number] : starts[number + 1]] = parts[number]

    side_by_side(copy, range(len(parts)), work=len(whole) // 16)
    return whole


def prefix_sum(counts: Indices) -> None:
    """Replace each count by the sum of those before it. The total must fit in 32 bits."""
    if is_one_chunk(len(counts)):
        np.subtract(counts.cumsum(dtype=np.uint32), counts, out=counts)
    else:
        pieces = chunks(len(counts))
        _accumulate(pieces, counts, offsets(_add_up(pieces, counts)))


@parallel
def _add_up(chunk: Chunk, counts: Indices) -> float:
    total = 0
    for place in range(index(chunk.first), index(chunk.stop)):
        total += counts[place]
    return total


@parallel
def _accumulate(chunk: Chunk, counts: Indices, before: Longs) -> None:
    total = before[chunk.number]
    for place in range(index(chunk.first), index(chunk.stop)):
        count = counts[place]
        counts[place] = total
        total += count


def gather(values: Ints, positions: Ints) -> Ints:
    """Return `values[positions]`, for positions that are not negative."""
    if is_one_chunk(len(positions)):
        return values.take(positions)
    gathered = np.empty(len(positions), np.int32)
    _gather(chunks(len(positions)), read_only(values), read_only(positions), gathered)
    return gathered


@parallel
def _gather(chunk: Chunk, values: Ints, positions: Ints, gathered: Ints) -> None:
    for place in range(index(chunk.first), index(chunk.stop)):
        gathered[place] = values[index(positions[place])]


def add_by_key(keys: Ints, amounts: Longs, key_count: int) -> Longs:
    """Return the sum of the amounts for each key. If there is a single amount, every item has it."""
    sums = zeros(key_count, np.int64)
    if is_one_chunk(len(keys)):
        np.add.at(sums, keys, amounts)
    else:
        pieces = chunks(len(keys))
        caches = np.zeros((pieces.threads, _RECENT_KEYS, 2), np.int64)
        _add_by_key(pieces, read_only(keys), read_only(amounts), caches, sums)
    return sums


@parallel
def _add_by_key(chunk: Chunk, keys: Ints, amounts: Longs, caches: Longs, sums: Longs) -> None:
    """Gather the amounts of recent keys in a small cache first, so that threads seldom meet at a common key."""
    cache = caches[chunk.thread]
    for item in range(index(chunk.first), index(chunk.stop)):
        slot = index(keys[item] & (_RECENT_KEYS - 1))
        if cache[slot, 0] != keys[item]:
            if cache[slot, 1]:
                atomic_add(sums, cache[slot, 0], cache[slot, 1])
            cache[slot, 0] = keys[item]
            cache[slot, 1] = 0
        cache[slot, 1] += amounts[min(item, index(len(amounts) - 1))]
    for slot in range(_RECENT_KEYS):
        if cache[slot, 1]:
            atomic_add(sums, cache[slot, 0], cache[slot, 1])
            cache[slot, 1] = 0


class Buckets(NamedTuple):
    starts: Indices
    """Where each key's items start in `items`, and last their number."""
    items: Indices
    """The items by rising key. Those of one key are in rising order."""


def bucket_sort(keys: Ints, key_count: int) -> Buckets:
    """Sort the positions in `keys` by their keys, which lie from 0 to `key_count` - 1.

    A first pass splits the items by the keys' leading bits. Each of those ranges is then sorted by counting.
    """
    if is_one_chunk(len(keys)):
        starts = np.zeros(key_count + 1, np.uint32)
        starts[1:] = np.bincount(keys, minlength=key_count).cumsum()
        # NumPy sorts 16-bit numbers by radix, in linear time.
        narrowed = keys.astype(np.uint16) if key_count <= 2**16 else keys
        return Buckets(starts, narrowed.argsort(kind="stable").astype(np.uint32))
    keys = read_only(keys)
    pieces = chunks(len(keys), most=_SORTING_CHUNKS)
    shift = max(key_count.bit_length() - _PASS_BITS, 0)
    cursors = np.zeros((len(pieces.spans), (key_count >> shift) + 1), np.int64)
    _count_leading_bits(pieces, keys, shift, cursors)
    range_starts = offsets(cursors.sum(axis=0))
    cursors = cursors.cumsum(axis=0) - cursors + range_starts[:-1]
    split = np.empty(len(keys), np.int64)
    _split(pieces, keys, shift, cursors, split)
    buckets = Buckets(zeros(key_count + 1, np.uint32), np.empty(len(keys), np.uint32))
    ranges = Chunks.between(np.minimum(np.arange(len(range_starts)) << shift, key_count), 3 * len(keys))
    _sort_ranges(ranges, split, range_starts, buckets)
    return buckets


@parallel
def _count_leading_bits(chunk: Chunk, keys: Ints, shift: int, counts: Longs) -> None:
    for item in range(index(chunk.first), index(chunk.stop)):
        counts[chunk.number, index(keys[item] >> shift)] += 1


@parallel
def _split(chunk: Chunk, keys: Ints, shift: int, cursors: Longs, split: Longs) -> None:
    """Put each item in its range, with its key in the upper half of the word."""
    own = cursors[chunk.number]
    for item in range(index(chunk.first), index(chunk.stop)):
        leading = index(keys[item] >> shift)
        split[index(own[leading])] = signed(keys[item]) << 32 | signed(item)
        own[leading] += 1


@parallel
def _sort_ranges(chunk: Chunk, split: Longs, range_starts: Longs, buckets: Buckets) -> None:
    """Sort the items of one range of keys. A key's cursor moves from its bucket's start to the next one's."""
    cursors = buckets.starts[1:]
    own = split[range_starts[chunk.number] : range_starts[chunk.number + 1]]
    for word in own:
        cursors[index(word >> 32)] += 1
    total = range_starts[chunk.number]
    for key in range(index(chunk.first), index(chunk.stop)):
        count = cursors[key]
        cursors[key] = total
        total += count
    for word in own:
        key = index(word >> 32)
        buckets.items[cursors[key]] = index(word & 0xFFFFFFFF)
        cursors[key] += 1
