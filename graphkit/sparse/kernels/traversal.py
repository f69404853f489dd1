"""Single passes over a labelled or ordered graph."""

from typing import NamedTuple

from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import index, signed, unsigned
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr

_LOOKAHEAD = 8


class RowBuffers(NamedTuple):
    indptr: Indices
    indices: Indices
    weights: Floats
    """This is empty where all edges weigh the same."""


@parallel
def rank_members(chunk: Chunk, labels: Ints, starts: Longs, members: Indices, ranks: Indices) -> None:
    """Give each of the members, which are listed group by group, its rank in its group."""
    for place in range(index(chunk.first), index(chunk.stop)):
        node = members[place]
        ranks[node] = place - starts[index(labels[node])]


@parallel
def count_arcs(chunk: Chunk, indptr: Indices, members: Indices, counts: Indices) -> None:
    for row in range(index(chunk.first), index(chunk.stop)):
        counts[row] = indptr[members[row] + index(1)] - indptr[members[row]]


@parallel
def copy_inner_edges(
    chunk: Chunk, graph: Csr, labels: Ints, members: Indices, ranks: Indices, room: Indices, rows: RowBuffers
) -> float:
    """Write a row for each member, with its edges inside its group. Return the number of arcs written.

    The chunk's rows follow each other from where `room` has its first. Neighbours are named by rank.
    """
    last_row = len(members) - 1
    used = unsigned(room[chunk.first])
    for row in range(chunk.first, chunk.stop):
        prefetch(graph.indptr, signed(members[min(row + 2 * _LOOKAHEAD, last_row)]))
        ahead = signed(graph.indptr[members[min(row + _LOOKAHEAD, last_row)]])
        prefetch(graph.indices, ahead)
        prefetch(graph.weights, ahead)
        node = members[row]
        own = labels[node]
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            rows.indices[used] = ranks[neighbour]
            if len(rows.weights):
                rows.weights[used] = graph.weights[edge]
            used += unsigned(labels[neighbour] == own)  # A crossing edge is overwritten, which spares a branch.
        rows.indptr[row + 1] = used
    return used - unsigned(room[chunk.first])


@parallel
def close_gaps(chunk: Chunk, room: Indices, spread: RowBuffers, before: Longs, rows: RowBuffers) -> None:
    """Move a chunk's rows from where `room` has them to just after the arcs `before` the chunk."""
    source = index(room[chunk.first])
    target = index(before[chunk.number])
    arcs = index(before[chunk.number + 1] - target)
    for arc in range(arcs):
        rows.indices[target + arc] = spread.indices[source + arc]
    if len(rows.weights):
        for arc in range(arcs):
            rows.weights[target + arc] = spread.weights[source + arc]
    for row in range(index(chunk.first), index(chunk.stop)):
        rows.indptr[row + 1] -= source - target


@parallel
def split_degrees(chunk: Chunk, graph: Csr, labels: Ints, inside: Floats, leaving: Floats) -> None:
    """Write the weight of each node's arcs that stay inside its group, and of those that leave it."""
    for node in range(index(chunk.first), index(chunk.stop)):
        stays = 0.0
        leaves = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            weight = graph.weights[edge]
            inner_weight = weight * (labels[graph.indices[edge]] == labels[node])
            stays += inner_weight
            leaves += weight - inner_weight
        inside[node] = stays
        leaving[node] = leaves


@parallel
def add_by_label(chunk: Chunk, labels: Ints, amounts: Floats, sums: Floats) -> None:
    """Add up the amounts of each label, in the chunk's own row of `sums`."""
    own = sums[chunk.number]
    for item in range(index(chunk.first), index(chunk.stop)):
        own[index(labels[item])] += amounts[item]
