"""Sort records into compressed sparse rows, and merge the repeats.

A record's ends are packed into one integer. NumPy sorts those with SIMD, several times as fast as scattering the
records to their rows, which misses the processor's cache at each one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model.read_options import Merge

_Nodes = NDArray[np.int32]
_Weights = NDArray[np.float64]
_Keys = NDArray[np.uint64]


class Arcs(NamedTuple):
    """Each row's indices are sorted and distinct."""

    weights: _Weights
    indices: _Nodes
    indptr: _Nodes

    @classmethod
    def of(cls, matrix: "csr_array[np.float64]") -> "Arcs":
        return cls(matrix.data, matrix.indices.astype(np.int32, copy=False), matrix.indptr.astype(np.int32, copy=False))

    def matrix(self) -> "csr_array[np.float64]":
        node_count = len(self.indptr) - 1
        return csr_array((self.weights, self.indices, self.indptr), shape=(node_count, node_count))


def merged_arcs(
    sources: _Nodes, targets: _Nodes, weights: _Weights, node_count: int, merge: Merge, oriented: bool
) -> tuple[Arcs, tuple[_Nodes, _Nodes], int]:
    """Return the arcs, the ends of all that were merged, and the number of distinct records.

    A record that is not `oriented` gives an arc each way, unless it is a loop.
    """
    bits = node_count.bit_length()
    ways = [(sources, targets)] if oriented else [(sources, targets), (targets, sources)]
    keys: _Keys = np.empty((len(ways), len(sources)), np.uint64)
    for way, (tails, heads) in enumerate(ways):
        np.left_shift(tails, bits, out=keys[way].view(np.int64), dtype=np.int64)
        keys[way] |= heads.view(np.uint32)
    loops = np.empty(0, np.int64) if oriented else np.flatnonzero(sources == targets)
    keys[-1, loops] = node_count << bits  # A loop's second arc sorts to the end, where it is cut off.
    keys, weights = _sorted(keys, weights, 2 * bits)
    keys, weights = keys[: len(keys) - len(loops)], weights[: len(keys) - len(loops)]

    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:-1])
    repeats = np.flatnonzero(~(is_first[:-1] & is_first[1:]))
    repeated = (keys[repeats] >> bits).astype(np.int32), _heads(keys[repeats], bits)
    if len(repeats):
        weights[repeats[is_first[repeats]]] = _merged(weights[repeats], is_first[repeats], merge)
        keys = keys[is_first[:-1]]
        weights = weights[is_first[:-1]]
    indices, indptr = _heads(keys, bits), np.zeros(node_count + 1, np.int32)
    keys >>= bits
    np.cumsum(np.bincount(keys.view(np.int64), minlength=node_count), out=indptr[1:])
    distinct = len(indices) if oriented else (len(indices) + len(set(sources[loops].tolist()))) // 2
    return Arcs(weights, indices, indptr), repeated, distinct


def _sorted(keys: _Keys, weights: _Weights, key_bits: int) -> tuple[_Keys, _Weights]:
    """Return the keys in order, and a new array of their weights. `keys` has a column for each weight."""
    flat, record_bits = keys.ravel(), len(weights).bit_length()
    if len(keys) == 1 and (flat[1:] >= flat[:-1]).all():
        return flat, weights.copy()
    if weights.min(initial=1) == 1 == weights.max(initial=1):
        flat.sort()
        return flat, np.ones(len(flat))
    if key_bits + record_bits > 64:
        order = flat.argsort()
        return flat.take(order), weights.take(order, mode="wrap")
    # A record's number rides in the spare bits, since sorting is quicker than finding the order.
    keys <<= record_bits
    keys |= np.arange(len(weights), dtype=np.uint32)
    flat.sort()
    weights = weights.take(flat.view(np.int64) & (1 << record_bits) - 1)
    flat >>= record_bits
    return flat, weights


def _heads(keys: _Keys, bits: int) -> _Nodes:
    heads = keys.astype(np.int32)
    heads &= (1 << bits) - 1
    return heads


def _merged(weights: _Weights, is_first: NDArray[np.bool_], merge: Merge) -> _Weights:
    """Return a weight for each run of repeats."""
    starts = np.flatnonzero(is_first)
    if merge == "max":
        return np.maximum.reduceat(weights, starts)
    with np.errstate(over="ignore"):
        # Whole numbers add up exactly. Others are ordered, so that rounding is independent of the records' order.
        if weights.sum() >= 2**53 or (weights != np.floor(weights)).any():
            weights = weights[np.lexsort((weights, np.cumsum(is_first)))]
        return np.add.reduceat(weights, starts)
