"""The band of nodes around some cuts. A search that keeps to it is many times quicker than one of the whole graph.

Pellegrini (2007), A parallelisable multi-level banded diffusion scheme for computing balanced partitions with smooth
boundaries.
"""

import numpy as np

from graphkit.runtime.arrays import Ints, read_only
from graphkit.runtime.jit import index, kernel, signed
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.sparse.contraction import Coarsening, contract
from graphkit.sparse.csr import Csr, Level
from graphkit.sparse.groups import without_gaps


def band_around(level: Level, zones: Ints, zone_count: int, most_arcs: int) -> Coarsening:
    """Keep the nodes nearest to the zones' borders, up to about so many arcs. Each zone's rest becomes one node."""
    count = len(zones)
    labels = np.empty(count, np.int32)
    _find_borders(row_chunks(level.graph.indptr), level.graph, read_only(zones), labels)
    border = np.flatnonzero(labels < count)
    queue = np.empty(count, np.int32)
    queue[: len(border)] = border
    _grow(level.graph, labels, queue, len(border), most_arcs)
    return contract(level, *without_gaps(labels, count + zone_count))


@parallel
def _find_borders(chunk: Chunk, graph: Csr, zones: Ints, labels: Ints) -> None:
    """Label each node on a border with its own number. The zones' labels follow those of all nodes."""
    for node in range(index(chunk.first), index(chunk.stop)):
        differences = 0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            differences |= zones[graph.indices[edge]] ^ zones[node]
        labels[node] = node if differences else len(labels) + zones[node]


@kernel
def _grow(graph: Csr, labels: Ints, queue: Ints, size: int, most_arcs: int) -> None:
    """Label more nodes with their own numbers, breadth first from those in the queue."""
    arcs = head = 0
    for node in queue[:size]:
        arcs += signed(graph.indptr[node + 1]) - signed(graph.indptr[node])
    while head < size and arcs < most_arcs:
        node = queue[head]
        head += 1
        for neighbour in graph.indices[graph.indptr[node] : graph.indptr[node + 1]]:
            if labels[neighbour] >= len(labels):
                labels[neighbour] = neighbour
                queue[size] = neighbour
                size += 1
                arcs += signed(graph.indptr[neighbour + 1]) - signed(graph.indptr[neighbour])
