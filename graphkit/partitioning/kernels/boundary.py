"""A part's halo is the nodes that it needs from the other parts."""

import numpy as np

from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.jit import kernel
from graphkit.sparse.csr import Csr


def halo_pairs(graph: Csr, labels: Ints, boundary: Longs, parts: int) -> tuple[Longs, float]:
    """Return own part × parts + other part for each boundary node and each other part that it touches, and the cut."""
    pairs = np.empty(len(graph.indices), np.int64)
    count, cut = _list_halos(graph, labels, boundary, np.full(parts, -1), pairs)
    return pairs[:count], cut


@kernel
def _list_halos(graph: Csr, labels: Ints, boundary: Longs, last_node: Longs, pairs: Longs) -> tuple[int, float]:
    count, cut = 0, 0.0
    for node in boundary:
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            part = labels[graph.indices[edge]]
            if part != labels[node]:
                cut += graph.weights[edge]
                pairs[count] = labels[node] * len(last_node) + part
                count += last_node[part] != node
                last_node[part] = node
    return count, cut / 2
