"""Copy a graph with its nodes in another order."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import CACHE_LINE, Floats, Indices, Longs, is_repeated, read_only
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.primitives import prefix_sum
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.kernels.hashing import tables

_LOOKAHEAD = 8


class _Rows(NamedTuple):
    indptr: Indices
    indices: Indices
    weights: Floats
    """This is empty if all the edges share one weight."""


def renumber(graph: Csr, order: Indices, sorts_rows: bool = False) -> tuple[Csr, Indices]:
    """Return the graph with its nodes in that order, and each old node's new number.

    A row keeps the order of its entries, unless it is to be sorted. Weights of stride 0 are not copied.
    """
    order = read_only(order)
    count = len(order)
    ranks = np.empty(count, np.uint32)
    indptr = np.empty(count + 1, np.uint32)
    indptr[-1] = 0
    longest = int(_rank_nodes(chunks(count), graph, order, ranks, indptr).max())
    prefix_sum(indptr)
    arcs = int(indptr[-1])
    shares_weight = is_repeated(graph.weights)
    rows = _Rows(indptr, np.empty(arcs, np.uint32), np.empty(0 if shares_weight else arcs))
    pieces = row_chunks(indptr).limited_by(longest)
    if sorts_rows:
        _copy_sorted_rows(pieces, graph, order, ranks, tables(pieces.threads, longest + CACHE_LINE, np.int64), rows)
    else:
        _copy_rows(pieces, graph, order, ranks, rows)
    return as_csr(indptr, rows.indices, graph.weights[:arcs] if shares_weight else rows.weights), ranks


@parallel
def _rank_nodes(chunk: Chunk, graph: Csr, order: Indices, ranks: Indices, lengths: Indices) -> float:
    """Note each node's new number, and the length of its row. Return the largest length."""
    longest = 0
    for rank in range(index(chunk.first), index(chunk.stop)):
        node = order[rank]
        ranks[node] = rank
        lengths[rank] = graph.indptr[node + 1] - graph.indptr[node]
        longest = max(longest, signed(lengths[rank]))
    return longest


@step
def _prefetch_rows(graph: Csr, order: Indices, rank: int) -> None:
    last = len(order) - 1
    prefetch(graph.indptr, signed(order[index(min(rank + 3 * _LOOKAHEAD, last))]))
    start = signed(graph.indptr[order[index(min(rank + _LOOKAHEAD, last))]])
    prefetch(graph.indices, start)
    prefetch(graph.weights, start)


@parallel
def _copy_rows(chunk: Chunk, graph: Csr, order: Indices, ranks: Indices, rows: _Rows) -> None:
    for rank in range(chunk.first, chunk.stop):
        _prefetch_rows(graph, order, rank)
        edge = unsigned(graph.indptr[order[index(rank)]])
        for arc in range(rows.indptr[index(rank)], rows.indptr[index(rank + 1)]):
            rows.indices[arc] = graph.indices[edge]
            if len(rows.weights):
                rows.weights[arc] = graph.weights[edge]
            edge += unsigned(1)
    # In a loop of their own, many of these scattered reads are under way at once.
    for arc in range(rows.indptr[chunk.first], rows.indptr[chunk.stop]):
        rows.indices[arc] = ranks[rows.indices[arc]]


@parallel
def _copy_sorted_rows(chunk: Chunk, graph: Csr, order: Indices, ranks: Indices, spaces: Longs, rows: _Rows) -> None:
    """Sort each row as words that have a neighbour's new number in the upper half, and its edge in the lower."""
    words = spaces[chunk.thread]
    for rank in range(chunk.first, chunk.stop):
        _prefetch_rows(graph, order, rank)
        first_edge = signed(graph.indptr[order[index(rank)]])
        first_arc = signed(rows.indptr[index(rank)])
        length = signed(rows.indptr[index(rank + 1)]) - first_arc
        for place in range(length):
            edge = first_edge + place
            words[place] = signed(ranks[graph.indices[index(edge)]]) << 32 | edge
        _shell_sort(words, length)
        for place in range(length):
            rows.indices[index(first_arc + place)] = words[place] >> 32
            if len(rows.weights):
                rows.weights[index(first_arc + place)] = graph.weights[index(words[place] & 0xFFFFFFFF)]


@step
def _shell_sort(words: Longs, length: int) -> None:
    """Sort the first words, with the gaps 1, 4, 13, 40 and so on. For a short row that is an insertion sort."""
    gap = 1
    while gap < length // 9:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, length):
            word = words[index(end)]
            place = end
            while place >= gap and words[index(place - gap)] > word:
                words[index(place)] = words[index(place - gap)]
                place -= gap
            words[index(place)] = word
        gap //= 3
