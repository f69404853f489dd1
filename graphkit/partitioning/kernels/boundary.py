"""The nodes that each part needs from the others."""

from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.jit import kernel
from graphkit.sparse.csr import Csr


@kernel
def list_halos(graph: Csr, labels: Ints, border: Longs, last_node: Longs, pairs: Longs) -> tuple[int, float]:
    """For each node and each other part that it touches, write its part × parts + that part.

    Returns how many were written, and the cut. `last_node` has an entry for each part, below zero at first.
    """
    count, cut = 0, 0.0
    for node in border:
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            part = labels[graph.indices[edge]]
            if part != labels[node]:
                cut += graph.weights[edge]
                pairs[count] = labels[node] * len(last_node) + part
                count += last_node[part] != node
                last_node[part] = node
    return count, cut / 2
