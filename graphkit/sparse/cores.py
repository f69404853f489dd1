"""Cores, by peeling off the nodes of least degree in parallel (Kabir, Madduri 2017).

Graphs are undirected, and weights do not count.
"""

import numpy as np

from graphkit.runtime.arrays import Flags, Indices, Ints, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.frontier import Frontier, Queues, add_node, next_node, take_nodes

_NO_DEGREE = 2**31  # This is above every degree.


@timed("core numbers")
def core_numbers(graph: Csr) -> Ints:
    """Return for each node the largest k whose k-core holds it."""
    return _peel(graph, 0, _NO_DEGREE)


def in_core(graph: Csr, k: int) -> Flags:
    """Return for each node whether the k-core holds it."""
    return _peel(graph, k - 1, k) >= k


def _peel(graph: Csr, level: int, stop: int) -> Ints:
    """At each level up to `stop`, remove nodes until all have a higher degree. Return the degrees that are left.

    A degree is never lowered below the level, so a node that was removed keeps the level at which it was.
    """
    degrees = np.empty(graph.node_count, np.int32)
    nodes = chunks(graph.node_count)
    remaining = np.empty(graph.node_count, np.uint32)
    ends = nodes.spans[:, 1].copy()
    frontier = Frontier(graph.node_count)
    _list_nodes(nodes, graph, degrees, remaining)
    last_level = -1
    while level < stop:
        least_degree = int(_queue_lowest(nodes, degrees, last_level, level, remaining, ends, frontier.queues).min())
        for queued in frontier.rounds():
            _remove(queued, graph, level, degrees, frontier.queues)
        last_level = level
        level = max(level + 1, least_degree)
        nodes = nodes._replace(work=int(ends.sum() - nodes.spans[:, 0].sum()))
    return degrees


@parallel
def _list_nodes(chunk: Chunk, graph: Csr, degrees: Ints, remaining: Indices) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        degrees[node] = graph.indptr[node + 1] - graph.indptr[node]
        remaining[node] = node


@parallel
def _queue_lowest(
    chunk: Chunk, degrees: Ints, last_level: int, level: int, remaining: Indices, ends: Longs, queues: Queues
) -> float:
    """Queue the remaining nodes whose degree is at most `level`, and return the least degree of all that remained.

    Each chunk lists its remaining nodes from its first place up to its entry in `ends`.
    """
    end = chunk.first
    count = 0
    least_degree = _NO_DEGREE
    for place in range(chunk.first, ends[chunk.number]):
        node = remaining[index(place)]
        remaining[index(end)] = node
        end += degrees[node] > last_level
        count += (degrees[node] > last_level) & (degrees[node] <= level)
        least_degree = min(least_degree, degrees[node] + _NO_DEGREE * (degrees[node] <= last_level))
    ends[chunk.number] = end
    free = atomic_add(queues.end, 0, count)
    full = free + count
    place = chunk.first
    while free < full:
        queues.shared[index(free)] = remaining[index(place)]
        free += degrees[remaining[index(place)]] <= level
        place += 1
    return least_degree


@parallel
def _remove(chunk: Chunk, graph: Csr, level: int, degrees: Ints, queues: Queues) -> None:
    """Lower the degrees of the queued nodes' neighbours, and queue those that reach the level."""
    end = take_nodes(queues, chunk)
    place = 0
    while place < end:
        node = next_node(queues, chunk, graph, place, end)
        place += 1
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            if degrees[index(neighbour)] > level:
                before = atomic_add(degrees, neighbour, -1)
                if before == level + 1:
                    end = add_node(queues, chunk, end, neighbour)
                elif before <= level:  # Another thread came first.
                    atomic_add(degrees, neighbour, 1)
