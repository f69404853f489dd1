"""A stable sort of floats on the call's threads, and the inverse of an order."""

from itertools import pairwise

import numpy as np

from graphkit.runtime.arrays import Floats, Indices, Ints, read_only
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, is_one_chunk, parallel
from graphkit.runtime.primitives import bucket_sort
from graphkit.runtime.threads import side_by_side

_MOST_BUCKET_BITS = 7
_SAMPLES_A_BUCKET = 32


def stable_order(values: Floats) -> Indices:
    """Return the positions by rising value, and equal values by rising position. No value may be NaN.

    This is a sample sort: the quantiles of a sample split the values into buckets, which NumPy sorts side by side.
    """
    if is_one_chunk(len(values)):
        return _argsort(values)
    values = read_only(np.ascontiguousarray(values))
    pieces = chunks(len(values))
    count = 2 ** min(len(pieces.spans).bit_length() - 1, _MOST_BUCKET_BITS)
    sample = np.sort(values[np.random.default_rng(0).integers(len(values), size=count * _SAMPLES_A_BUCKET)])
    keys = np.empty(len(values), np.int32)
    _find_buckets(pieces, values, sample[::_SAMPLES_A_BUCKET].copy(), keys)
    starts, order = bucket_sort(keys, count)

    def sort_bucket(span: tuple[int, int]) -> None:
        items = order[span[0] : span[1]]
        items[:] = items.take(_argsort(values.take(items)))

    side_by_side(sort_bucket, pairwise(starts.tolist()), work=4 * len(values))
    return order


def _argsort(values: Floats) -> Indices:
    """Return a stable argsort. The unstable one is several times quicker, and the same unless entries tie."""
    order = values.argsort()
    ordered = values.take(order)
    has_ties = (ordered[1:] == ordered[:-1]).any()
    return (values.argsort(kind="stable") if has_ties else order).astype(np.uint32)


@parallel
def _find_buckets(chunk: Chunk, values: Floats, least_values: Floats, keys: Ints) -> None:
    """Find each value's bucket by bisection. The number of buckets is a power of two."""
    for item in range(index(chunk.first), index(chunk.stop)):
        keys[item] = 0
    stride = len(least_values) // 2
    while stride:
        for item in range(index(chunk.first), index(chunk.stop)):
            keys[item] += stride * (values[item] >= least_values[index(keys[item] + stride)])
        stride //= 2


def positions_in(order: Indices) -> Ints:
    """Return where each item stands in an order of all items."""
    positions = np.empty(len(order), np.int32)
    _invert(chunks(len(order)), read_only(order), positions)
    return positions


@parallel
def _invert(chunk: Chunk, order: Indices, positions: Ints) -> None:
    for place in range(index(chunk.first), index(chunk.stop)):
        positions[order[place]] = place
