"""Foresee from the degrees whether Markov clustering will be slow, as hubs make it."""

import math

from graphkit.communities.config import CONFIG
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.sparse.csr import Csr

_LONGEST_COLUMN = 1400  # The default of `recover`.


def is_slow(graph: Csr) -> bool:
    """Return whether the first expansion fills the flow, or multiplies, far beyond the graph's own size."""
    arcs = len(graph.indices)
    pieces = row_chunks(graph.indptr)
    entries = _count_products(pieces, graph, float(min(_LONGEST_COLUMN, graph.node_count))).sum()
    products = _count_products(pieces, graph, math.inf).sum()
    return bool(
        entries > max(CONFIG.quick_mcl_entries, CONFIG.quick_mcl_entries_per_arc * arcs)
        or products > max(CONFIG.quick_mcl_products, CONFIG.quick_mcl_products_per_arc * arcs)
    )


@parallel
def _count_products(chunk: Chunk, graph: Csr, most: float) -> float:
    """Count the paths of two edges, but at most so many from one node."""
    total = 0.0
    for node in range(index(chunk.first), index(chunk.stop)):
        paths = 0
        for neighbour in graph.indices[graph.indptr[node] : graph.indptr[node + 1]]:
            paths += signed(graph.indptr[neighbour + 1]) - signed(graph.indptr[neighbour])
        total += min(paths, most)
    return total
