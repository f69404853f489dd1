"""Node numbers that keep neighbours near each other in memory."""

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Csr, Indices, as_csr

_FITS_IN_CACHE = 30_000
_SAMPLE = 256


def crossing_share(graph: Csr, spans: int) -> float:
    """About what share of the edges join different ones of that many equal spans of nodes."""
    entries = np.arange(_SAMPLE) * 2654435761 % len(graph.indices)
    sources = np.searchsorted(graph.indptr, entries.astype(np.uint32), side="right") - 1
    width = -(-graph.node_count // spans)
    return np.count_nonzero(sources // width != graph.indices[entries] // width) / _SAMPLE


def localised(graph: Csr) -> tuple[Csr, Indices | None]:
    """A large, badly numbered graph in breadth-first order, and the old number of each node; else as it is."""
    count, arcs = graph.node_count, len(graph.indices)
    if count < _FITS_IN_CACHE or not arcs or crossing_share(graph, 2) < 0.1:
        return graph, None
    order, indptr = np.empty(count, np.uint32), np.zeros(count + 1, np.uint32)
    indices, weights = np.empty(arcs, np.uint32), np.empty(arcs)
    kernels.structure.renumber_breadth_first(graph, np.zeros(count, np.uint32), order, indptr, indices, weights)
    return as_csr(indptr, indices, weights), order
