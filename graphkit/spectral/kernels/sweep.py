"""The cut at every threshold of an ordering."""

import numpy as np

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.jit import kernel
from graphkit.sparse.csr import Csr


def threshold_cuts(graph: Csr, positions: Longs, count: int) -> Floats:
    """Return the cut after each of `count` positions, given each node's position."""
    tree = np.zeros(2 * count)
    _add_edge_spans(graph, positions, tree)
    return tree[count:]


@kernel
def _add_edge_spans(graph: Csr, positions: Longs, tree: Floats) -> None:
    """Make the second half of `tree` the cut after each position of an ordering.

    An edge adds its weight to the span between its ends, in a segment tree. A running sum would subtract,
    and lose a light cut among heavy edges.
    """
    count = len(tree) // 2
    for node in range(len(positions)):
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            low, high = positions[node] + count, positions[graph.indices[edge]] + count
            while low < high:
                # Multiplying by the parity avoids a branch that cannot be predicted.
                tree[low] += graph.weights[edge] * (low & 1)
                tree[high - 1] += graph.weights[edge] * (high & 1)
                low, high = (low + 1) >> 1, high >> 1
    for span in range(2, 2 * count):
        tree[span] += tree[span >> 1]
