"""Node numbers that keep neighbours near each other in memory."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime.arrays import Indices
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.groups import inner_edges
from graphkit.sparse.kernels import contraction, traversal

_FITS_IN_CACHE = 30_000  # A graph with fewer nodes is taken to fit in the processor's cache.
_SAMPLE = 256  # `crossing_share` looks at this many arcs.


def crossing_share(graph: Csr, spans: int) -> float:
    """Estimate the share of edges that are cut when the nodes are split into `spans` equal ranges."""
    entries = np.arange(_SAMPLE) * 2654435761 % len(graph.indices)  # Knuth's multiplicative hash spreads them.
    sources = np.searchsorted(graph.indptr, entries.astype(np.uint32), side="right") - 1
    width = -(-graph.node_count // spans)
    return np.count_nonzero(sources // width != graph.indices[entries] // width) / _SAMPLE


def localised(graph: Csr) -> tuple[Csr, Indices | None]:
    """Return a large, badly numbered graph in breadth-first order with its old numbers, and any other with None."""
    count, arcs = graph.node_count, len(graph.indices)
    if count < _FITS_IN_CACHE or not arcs or crossing_share(graph, 2) < 0.1:
        return graph, None
    order, indptr = np.empty(count, np.uint32), np.zeros(count + 1, np.uint32)
    indices, weights = np.empty(arcs, np.uint32), np.empty(arcs)
    traversal.renumber_breadth_first(graph, np.zeros(count, np.uint32), order, indptr, indices, weights)
    return as_csr(indptr, indices, weights), order


def renumbered(graph: Csr, order: Indices) -> Csr:
    """Return the graph with its nodes in that order, and each row sorted."""
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    matrix = csr_array((graph.weights, ranks.take(graph.indices), graph.indptr.view(np.int32)), shape=(len(order),) * 2)
    matrix = matrix[order.view(np.int32)]
    matrix.sort_indices()
    return as_csr(matrix.indptr, matrix.indices, matrix.data)


def sorted_by_degree(graph: Csr) -> tuple[Csr, Indices, Indices]:
    """Sort nearby nodes by degree, so that the processor foresees where each row ends.

    Returns the graph, each node's old number, and each old node's new number.
    """
    count = graph.node_count
    order, ranks = np.empty(count, np.uint32), np.empty(count, np.uint32)
    contraction.order_by_degree(graph, 0, count, 0, np.empty((2, contraction.DEGREE_CLASSES), np.int32), order)
    ranks[order] = np.arange(count, dtype=np.uint32)
    return inner_edges(graph, np.zeros(count, np.int32), order, ranks), order, ranks


def arranged_for_products(graph: Csr, is_mesh: bool) -> tuple[Csr, Indices]:
    """Renumber the graph so that repeated passes over its edges run fastest, and return the old numbers too."""
    if graph.node_count < _FITS_IN_CACHE // 4:
        return graph, np.arange(graph.node_count, dtype=np.uint32)
    graph, first_order = localised(graph) if is_mesh else (graph, None)
    graph, order, _ = sorted_by_degree(graph)
    return graph, order if first_order is None else first_order[order]


def narrowed(graph: Csr) -> Csr:
    """Store weights as bytes where that is exact, for kernels that wait on memory. They compile once more for it."""
    if max(graph.node_count, len(graph.indices) // 8) < _FITS_IN_CACHE or graph.weights.max() > 255:
        return graph
    narrow: Any = graph.weights.astype(np.uint8)
    return as_csr(graph.indptr, graph.indices, narrow) if np.array_equal(narrow, graph.weights) else graph
