"""Core numbers, in linear time (Batagelj, Zaveršnik 2003)."""

import numpy as np

from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.jit import kernel, signed
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import group_count, members_by_group


@timed("core numbers")
def core_numbers(graph: Csr) -> Ints:
    """Return for each node the largest k whose k-core holds it. The graph is undirected, and weights do not count."""
    degrees = np.diff(graph.indptr).astype(np.int32)
    starts, order, ranks = members_by_group(degrees, group_count(degrees))
    _peel(graph, degrees, starts, order, starts[degrees] + ranks)
    return degrees


@kernel
def _peel(graph: Csr, degrees: Ints, starts: Longs, order: Indices, places: Longs) -> None:
    """Remove the nodes by rising degree, which leaves each one's core number in `degrees`.

    `order` stays sorted by the remaining degree, `starts` has where each degree begins, and `places` is its inverse.
    """
    for place in range(len(order)):
        node = signed(order[place])
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            degree = degrees[neighbour]
            if degree > degrees[node]:
                front = starts[degree]
                displaced = signed(order[front])
                order[places[neighbour]], places[displaced] = displaced, places[neighbour]
                order[front], places[neighbour] = neighbour, front
                starts[degree] += 1
                degrees[neighbour] -= 1
