"""A bounded breadth-first search, which tests whether a part stays connected when a node leaves it."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Ints
from graphkit.runtime.jit import step
from graphkit.sparse.csr import Csr

MOST_VISITED = 256  # A move is refused unless a search this short shows that its part stays connected.

_UNSEEN, _WANTED, _SEEN = range(3)


class Bfs(NamedTuple):
    queue: Ints
    """Its length bounds how far a search looks."""
    marks: Ints
    """By node. All are zero between searches."""

    @classmethod
    def of(cls, node_count: int, is_needed: bool = True) -> "Bfs":
        """Return room for the search. One that is not needed has an empty queue."""
        return cls(np.empty(MOST_VISITED * is_needed, np.int32), np.zeros(node_count * is_needed, np.int32))


@step
def stays_connected(graph: Csr, labels: Ints, bfs: Bfs, node: int) -> bool:
    """Return whether the node's neighbours in its part are seen to reach each other without it.

    The search touches the marks of that part alone. It passes no node with more edges than its queue has places.
    """
    part = labels[node]
    missing = 0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = graph.indices[edge]
        if labels[neighbour] == part:
            bfs.marks[neighbour] = _WANTED
            bfs.queue[0] = neighbour
            missing += 1
    if not missing:
        return False
    bfs.marks[node] = bfs.marks[bfs.queue[0]] = _SEEN
    done = 0
    size = 1
    while done < size < len(bfs.queue) and missing > 1:
        first = graph.indptr[bfs.queue[done]]
        stop = graph.indptr[bfs.queue[done] + 1]
        done += 1
        for edge in range(first, stop if stop - first <= len(bfs.queue) else first):
            other = graph.indices[edge]
            if labels[other] == part and bfs.marks[other] != _SEEN and size < len(bfs.queue):
                missing -= bfs.marks[other] == _WANTED
                bfs.marks[other] = _SEEN
                bfs.queue[size] = other
                size += 1
    bfs.marks[node] = _UNSEEN
    for place in range(size):
        bfs.marks[bfs.queue[place]] = _UNSEEN
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        if labels[graph.indices[edge]] == part:
            bfs.marks[graph.indices[edge]] = _UNSEEN
    return missing == 1
