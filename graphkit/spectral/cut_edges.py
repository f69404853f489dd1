"""The edges between two sides."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.csr import Csr


class CutEdges(NamedTuple):
    """The ends are node positions: `source` on side 0, and `target` on side 1."""

    source: Longs
    target: Longs
    weight: Floats

    def among(self, nodes: Longs) -> "CutEdges":
        """Return the edges of a subgraph by their positions in the whole graph, in rising order."""
        source, target = nodes[self.source], nodes[self.target]
        order = np.lexsort((target, source))
        return CutEdges(source[order], target[order], self.weight[order])

    def pairs(self) -> Longs:
        """Return a row for each edge with its lower end first, in rising order."""
        ends = np.sort(np.column_stack([self.source, self.target]), axis=1)
        return ends[np.lexsort(ends.T[::-1])]


def cut_edges(graph: Csr, sides: Ints) -> CutEdges:
    is_second = sides.astype(bool)
    arcs = np.flatnonzero(np.repeat(~is_second, np.diff(graph.indptr)) & is_second.take(graph.indices))
    sources = np.searchsorted(graph.indptr, arcs, "right") - 1
    return CutEdges(sources, graph.indices[arcs].astype(np.int64), graph.weights[arcs])
