"""Sort records into compressed sparse rows, and merge the repeats. Ranges of rows are built side by side."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.arc_keys import Keys, Records, RowRange, row_ranges, tail_shift
from graphkit.model.read_options import Merge
from graphkit.runtime.arrays import Floats, Ints, is_repeated, repeated, stored
from graphkit.runtime.primitives import concatenated
from graphkit.runtime.threads import side_by_side

_OPERATIONS = {"sum": np.add, "max": np.maximum}


class Merging(NamedTuple):
    """Which records become one edge, and how their weights combine."""

    parallel: Merge
    is_oriented: bool = True
    """Whether a → b and b → a are different records. Otherwise they are parallel, and each gives an arc both ways."""
    reciprocal: Merge | None = None
    """How oriented records in opposite directions become one undirected edge. With None they stay arcs."""


class Arcs(NamedTuple):
    """Each row's indices are sorted and distinct."""

    weights: Floats
    indices: Ints
    indptr: Ints
    repeats: tuple[Ints, Ints]
    """The tail and the head of each arc that was merged with a parallel one."""
    distinct: int
    """The number of arcs once the parallel ones are merged, and before reciprocal ones are."""
    is_symmetric: bool
    """Whether merging the reciprocal arcs changed none."""


class _Rows(NamedTuple):
    """One range's share of `Arcs`."""

    weights: NDArray[Any]
    heads: Ints
    row_ends: Ints
    repeats: NDArray[np.int64]
    distinct: int
    is_symmetric: bool


def merged_arcs(records: Records, node_count: int, merging: Merging) -> Arcs:
    """Return the rows of the kept records. If every weight is 1, they are `repeated`."""
    if merging.reciprocal == "max" and (arcs := _as_symmetric_matrix(records, node_count)):
        return arcs
    ranges = row_ranges(records, node_count, both_ways=not merging.is_oriented or merging.reciprocal is not None)
    parts = side_by_side(partial(_merged_range, shift=tail_shift(node_count), merging=merging), ranges)
    indices = concatenated([part.heads for part in parts], np.int32)
    indptr = np.zeros(node_count + 1, np.int32)
    start = 0
    for number, part in enumerate(parts):
        np.add(part.row_ends, start, out=indptr[ranges[number].first + 1 : ranges[number].stop + 1])
        start += len(part.weights)
    # The keys, in whose memory the heads waited, take as much of it as the weights will.
    parts = [part._replace(heads=indices[:0]) for part in parts]
    del ranges, part
    if all((stored(part.weights) == 1).all() for part in parts):
        weights = repeated(1.0, len(indices))
    else:
        weights = concatenated([part.weights for part in parts], np.float64)
    repeats = np.concatenate([part.repeats for part in parts], axis=1, dtype=np.int32)
    distinct = sum(part.distinct for part in parts)
    return Arcs(weights, indices, indptr, (repeats[0], repeats[1]), distinct, all(part.is_symmetric for part in parts))


def _as_symmetric_matrix(records: Records, node_count: int) -> Arcs | None:
    """Return the rows if the records are a symmetric matrix's entries in order. That takes half the sorting."""
    sources, targets, weights, is_kept = records
    if (sources[1:] < sources[:-1]).any() or sources.sum(dtype=np.int32) != targets.sum(dtype=np.int32):
        return None
    transposed = merged_arcs(Records(targets, sources, weights, is_kept), node_count, Merging("max"))
    kept = slice(None) if is_kept.all() else is_kept
    if not np.array_equal(transposed.indices, targets[kept]):
        return None
    if not (is_repeated(weights) or np.array_equal(transposed.weights, weights[kept])):
        return None
    return transposed._replace(distinct=2 * transposed.distinct)


def _merged_range(arcs: RowRange, shift: int, merging: Merging) -> _Rows:
    """Sort and merge a range's arcs. The outcome waits in the range's own memory."""
    if not merging.is_oriented:
        np.bitwise_and(arcs.keys, ~np.uint64(1), out=arcs.keys)
    keys, weights = _sorted(arcs.keys, arcs.weights, shift + (arcs.stop - arcs.first).bit_length())
    keys, weights, repeats = _merge_parallel(keys, weights, merging.parallel)
    repeats = repeats[repeats & 1 == 0].view(np.int64)  # A reverse arc's repeats are those of its record.
    distinct = len(keys)
    is_symmetric = True
    if merging.reciprocal:
        keys, weights, is_symmetric = _merge_reciprocal(keys, weights, merging.reciprocal)
    if is_repeated(arcs.weights) and not is_repeated(weights):
        weights = weights.astype(np.min_scalar_type(int(weights.max())))  # These are counts, and wait in less memory.
    elif arcs.weights.flags.writeable:
        arcs.weights[: len(weights)] = weights
        weights = arcs.weights[: len(weights)]
    head_mask = (1 << shift - 1) - 1
    row_ends = np.bincount(keys.view(np.int64) >> shift, minlength=arcs.stop - arcs.first).cumsum(dtype=np.int32)
    lower_halves = keys.astype(np.uint32)
    lower_halves >>= 1
    heads = np.bitwise_and(lower_halves.view(np.int32), head_mask, out=arcs.keys.view(np.int32)[: len(keys)])
    ends = np.array([arcs.first + (repeats >> shift), repeats >> 1 & head_mask])
    return _Rows(weights, heads, row_ends, ends, distinct, is_symmetric)


def _sorted(keys: Keys, weights: Floats, key_bits: int) -> tuple[Keys, Floats]:
    """Return the keys in order, with their weights. Both arrays may be reused."""
    if (keys[1:] >= keys[:-1]).all():
        return keys, weights
    if is_repeated(weights):
        keys.sort()
        return keys, weights
    place_bits = len(keys).bit_length()
    if key_bits + place_bits > 64:
        order = keys.argsort()
        return keys.take(order), weights.take(order)
    # An arc's place rides in the spare bits, since sorting is quicker than finding the order.
    keys <<= place_bits
    keys |= np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    weights = weights.take(keys.view(np.int64) & (1 << place_bits) - 1)
    keys >>= place_bits
    return keys, weights


def _merge_parallel(keys: Keys, weights: Floats, merge: Merge) -> tuple[Keys, Floats, Keys]:
    """Return the distinct ones of the sorted keys, their merged weights, and every key that has an equal."""
    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:-1])
    if is_first.all():
        return keys, weights, keys[:0]
    places = np.flatnonzero(~(is_first[:-1] & is_first[1:]))
    run_starts = np.flatnonzero(is_first[places])
    merged = weights[places]
    with np.errstate(over="ignore"):
        # Whole numbers add up exactly. Others are ordered, so that rounding is independent of the records' order.
        if merge == "sum" and (merged.sum() >= 2**53 or (merged != np.floor(merged)).any()):
            merged = merged[np.lexsort((merged, keys[places]))]
        weights = np.ascontiguousarray(weights)
        weights[places[run_starts]] = _OPERATIONS[merge].reduceat(merged, run_starts)
    return keys[is_first[:-1]], weights[is_first[:-1]], keys[places]


def _merge_reciprocal(keys: Keys, weights: Floats, merge: Merge) -> tuple[Keys, Floats, bool]:
    """Merge each arc with the reverse of the opposite record, which follows it. Also return whether none changed."""
    is_second = np.zeros(len(keys), bool)
    np.equal(keys[1:] ^ keys[:-1], 1, out=is_second[1:])
    pair_count = np.count_nonzero(is_second)
    if not pair_count:
        return keys, weights, not len(keys)
    are_all_paired = 2 * pair_count == len(keys)
    kept = slice(0, None, 2) if are_all_paired else np.flatnonzero(~is_second)
    keys = np.ascontiguousarray(keys[kept])
    if is_repeated(weights) and merge == "max":
        return keys, weights[: len(keys)], are_all_paired
    own = weights[kept]
    opposite = weights[1::2] if are_all_paired else np.append(weights * is_second, 0)[1:][kept]
    with np.errstate(over="ignore"):
        merged = _OPERATIONS[merge](own, opposite)
    return keys, merged, are_all_paired and np.array_equal(merged, own)
