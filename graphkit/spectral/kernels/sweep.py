"""The cut at every threshold of an ordering, and the best of those thresholds.

Every sum here only adds. A running sum that also subtracted would lose a light cut among heavy edges.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Indices, Ints, read_only
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, chunks, is_one_chunk, parallel
from graphkit.runtime.primitives import Buckets, bucket_sort
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.visiting import prefetch_row
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT, Quotient, score, shortfall

_RANGE_BITS = 8  # There are at most 2⁸ ranges of positions, as one thread adds up a table of their pairs.
_LOOKAHEAD = 8


def threshold_cuts(graph: Csr, positions: Ints, count: int) -> Floats:
    """Return the cut after each of `count` positions, given each node's position.

    The positions are cut into ranges. Each has a segment tree for the edges with an end in it, and a row of a table
    for the weight that it sends to later ranges.
    """
    is_small = is_one_chunk(len(graph.indices))
    bits = max(count.bit_length() - (0 if is_small else _RANGE_BITS), 0)
    ranges = ((count - 1) >> bits) + 1
    pieces = Chunks.between(np.arange(ranges + 1) << bits, 4 * len(graph.indices))
    nodes = bucket_sort(positions >> bits, ranges)
    between = np.zeros((ranges, ranges))
    cuts = np.empty((ranges, 1 << bits))
    trees = np.empty((pieces.threads, 2 << bits))
    _add_edge_spans(pieces, graph, read_only(positions), nodes, bits, trees, between, cuts)
    if ranges > 2:  # An edge passes over each range that lies between those of its ends.
        passing = between.cumsum(axis=0)[:, ::-1].cumsum(axis=1)[:, ::-1]
        cuts[1:-1] += passing.diagonal(2)[:, None]
    return cuts.ravel()[:count]


@step
def _add_span(tree: Floats, first: int, stop: int, weight: float) -> None:
    low = first + len(tree) // 2
    high = stop + len(tree) // 2
    while low < high:
        # Multiplying by the parity avoids a branch that cannot be predicted.
        tree[index(low)] += weight * (low & 1)
        tree[index(high - 1)] += weight * (high & 1)
        low = (low + 1) >> 1
        high >>= 1


@parallel
def _add_edge_spans(
    chunk: Chunk, graph: Csr, positions: Ints, nodes: Buckets, bits: int, trees: Floats, between: Floats, cuts: Floats
) -> None:
    """Write the cuts in one range of positions, but for the edges that pass over all of it."""
    tree = trees[chunk.thread]
    width = 1 << bits
    for span in range(2 * width):
        tree[span] = 0.0
    own_nodes = nodes.items[nodes.starts[chunk.number] : nodes.starts[chunk.number + 1]]
    for place in range(len(own_nodes)):
        prefetch(graph.indptr, signed(own_nodes[min(place + 2 * _LOOKAHEAD, len(own_nodes) - 1)]))
        prefetch_row(graph, signed(own_nodes[min(place + _LOOKAHEAD, len(own_nodes) - 1)]))
        node = own_nodes[place]
        own = positions[node] - chunk.first
        earlier = later = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            position = positions[graph.indices[edge]]
            between[chunk.number, index(position >> bits)] += graph.weights[edge]
            earlier += graph.weights[edge] * (position < chunk.first)
            later += graph.weights[edge] * (position >= chunk.stop)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = positions[graph.indices[edge]] - chunk.first
            if (own < other) & (other < width):
                _add_span(tree, own, other, graph.weights[edge])
        if earlier:
            _add_span(tree, 0, own, earlier)
        if later:
            _add_span(tree, own, width, later)
    for span in range(2, 2 * width):
        tree[span] += tree[span >> 1]
    for place in range(width):
        cuts[chunk.number, place] = tree[width + place]


class Threshold(NamedTuple):
    """Thresholds compare by their rank, and then by their position."""

    shortfall: float
    score: float
    position: int
    """The first side ends with the node at this position."""


class Sweep:
    """The loads on either side of each threshold in an ordering."""

    def __init__(self, order: Indices, weights: Floats, sizes: Floats, cuts: Floats) -> None:
        self._chunks = chunks(len(order))
        self._cuts = read_only(cuts)
        self._sums = np.empty((len(order), 2, 2))
        totals = np.empty((len(self._chunks.spans), 2))
        _add_loads(self._chunks, read_only(order), read_only(weights), read_only(sizes), self._sums, totals)
        self._outside = np.zeros((len(totals), 2, 2))
        self._outside[1:, 0] = totals[:-1].cumsum(axis=0)
        self._outside[:-1, 1] = totals[:0:-1].cumsum(axis=0)[::-1]

    def best_threshold(self, quotient: Quotient, other_loads: Floats, allowed: range) -> Threshold:
        """Return the best allowed threshold. `other_loads` has a row with what each side holds besides."""
        found = np.empty((len(self._outside), 3))
        outside = self._outside + other_loads
        _rank_thresholds(self._chunks, self._cuts, self._sums, outside, quotient, allowed.start, allowed.stop, found)
        lacking, value, position = min(found.tolist())
        return Threshold(lacking, value, int(position))


@parallel
def _add_loads(chunk: Chunk, order: Indices, weights: Floats, sizes: Floats, sums: Floats, totals: Floats) -> None:
    """Add up the chunk's loads up to each position, and those after it."""
    weight = size = 0.0
    for place in range(index(chunk.first), index(chunk.stop)):
        weight += weights[order[place]]
        size += sizes[order[place]]
        sums[place, 0, WEIGHT] = weight
        sums[place, 0, SIZE] = size
    totals[chunk.number, WEIGHT] = weight
    totals[chunk.number, SIZE] = size
    weight = size = 0.0
    for later in range(chunk.stop - 1, chunk.first - 1, -1):
        sums[index(later), 1, WEIGHT] = weight
        sums[index(later), 1, SIZE] = size
        weight += weights[order[index(later)]]
        size += sizes[order[index(later)]]


@parallel
def _rank_thresholds(
    chunk: Chunk, cuts: Floats, sums: Floats, outside: Floats, quotient: Quotient, first: int, stop: int, found: Floats
) -> None:
    """Write the shortfall, score and position of the chunk's best threshold from `first` up to `stop`."""
    rest = outside[chunk.number]
    best = (np.inf, np.inf)
    best_place = first
    for place in range(max(chunk.first, first), min(chunk.stop, stop)):
        own = sums[index(place)]
        rank = (
            shortfall(quotient.needed, rest[0, WEIGHT] + own[0, WEIGHT], rest[1, WEIGHT] + own[1, WEIGHT]),
            score(quotient, cuts[index(place)], rest[0, SIZE] + own[0, SIZE], rest[1, SIZE] + own[1, SIZE]),
        )
        if rank < best:
            best = rank
            best_place = place
    found[chunk.number, 0] = best[0]
    found[chunk.number, 1] = best[1]
    found[chunk.number, 2] = best_place
