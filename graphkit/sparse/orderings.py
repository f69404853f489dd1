"""Node numbers that keep neighbours near each other in memory."""

import numpy as np

from graphkit.runtime.arrays import Indices, Ints
from graphkit.runtime.parallel import Chunk, Chunks, parallel
from graphkit.runtime.primitives import gather
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.visiting import DEGREE_CLASSES, WINDOW, sort_by_degree
from graphkit.sparse.regions import order_by_regions
from graphkit.sparse.renumbering import renumber

_FITS_IN_CACHE = 30_000  # A graph with fewer nodes is taken to fit in the processor's cache.
_SAMPLE = 256  # `crossing_share` looks at this many arcs.


def crossing_share(graph: Csr, spans: int) -> float:
    """Estimate the share of edges that are cut when the nodes are split into `spans` equal ranges."""
    entries = np.arange(_SAMPLE) * 2654435761 % len(graph.indices)  # Knuth's multiplicative hash spreads them.
    sources = np.searchsorted(graph.indptr, entries.astype(np.uint32), side="right") - 1
    width = -(-graph.node_count // spans)
    return np.count_nonzero(sources // width != graph.indices[entries] // width) / _SAMPLE


def localised(graph: Csr) -> tuple[Csr, Indices | None]:
    """Return a large, badly numbered graph in compact regions with its old numbers, and any other with None."""
    if graph.node_count < _FITS_IN_CACHE or not len(graph.indices) or crossing_share(graph, 2) < 0.1:
        return graph, None
    order = order_by_regions(graph)
    return renumber(graph, order)[0], order


def renumbered(graph: Csr, order: Indices) -> Csr:
    """Return the graph with its nodes in that order, and each row sorted."""
    return renumber(graph, order, sorts_rows=True)[0]


def sorted_by_degree(graph: Csr) -> tuple[Csr, Indices, Indices]:
    """Sort nearby nodes by degree, so that the processor foresees where each row ends.

    Returns the graph, each node's old number, and each old node's new number.
    """
    count = graph.node_count
    windows = Chunks.between(np.append(np.arange(0, count, WINDOW), count), 2 * count)
    order = np.empty(count, np.uint32)
    _sort_windows(windows, graph, np.empty((windows.threads, 2, DEGREE_CLASSES), np.int32), order)
    graph, ranks = renumber(graph, order)
    return graph, order, ranks


@parallel
def _sort_windows(chunk: Chunk, graph: Csr, bounds: Ints, order: Indices) -> None:
    sort_by_degree(graph, chunk.first, chunk.stop, 0, bounds[chunk.thread], order)


def arranged_for_products(graph: Csr, is_mesh: bool) -> tuple[Csr, Indices]:
    """Renumber the graph so that repeated passes over its edges run fastest, and return the old numbers too."""
    if graph.node_count < _FITS_IN_CACHE // 4:
        return graph, np.arange(graph.node_count, dtype=np.uint32)
    graph, first_order = localised(graph) if is_mesh else (graph, None)
    graph, order, _ = sorted_by_degree(graph)
    if first_order is not None:
        order = gather(first_order.view(np.int32), order.view(np.int32)).view(np.uint32)
    return graph, order
