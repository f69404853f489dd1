"""The edges between two sides."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Ints, Longs, read_only
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.runtime.primitives import offsets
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


def cut_edges(graph: Csr, sides: Ints) -> CutEdges:
    """Return the edges from side 0 to side 1, in the order of the rows. Whole components may have the side -1."""
    ends, weights = _listed(graph, sides, from_lower_end=False)
    return CutEdges(ends[:, 0], ends[:, 1], weights)


def cut_pairs(graph: Csr, sides: Ints) -> Longs:
    """Return a row for each of the `cut_edges` with its lower end first, in the order of the graph's rows."""
    return _listed(graph, sides, from_lower_end=True)[0]


def _listed(graph: Csr, sides: Ints, from_lower_end: bool) -> tuple[Longs, Floats]:
    """Run the loop once without room, which counts the edges, and once more to list them."""
    pieces = row_chunks(graph.indptr)
    before = np.zeros(len(pieces.spans) + 1, np.int64)
    for _ in range(2):
        ends = np.empty((before[-1], 2), np.int64)
        weights = np.empty(before[-1])
        before = offsets(_list_edges(pieces, graph, read_only(sides), from_lower_end, before, ends, weights))
    return ends, weights


@parallel
def _list_edges(
    chunk: Chunk, graph: Csr, sides: Ints, from_lower_end: bool, before: Longs, ends: Longs, weights: Floats
) -> float:
    """List the chunk's edges if there is room for them, and return their number."""
    place = before[chunk.number]
    has_room = before[chunk.number + 1] > place
    for node in range(index(chunk.first), index(chunk.stop)):
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = graph.indices[edge]
            is_listed = (sides[other] != sides[node]) & (other > node if from_lower_end else sides[node] == 0)
            if has_room and is_listed:
                ends[place, 0] = node
                ends[place, 1] = other
                weights[place] = graph.weights[edge]
            place += is_listed
    return float(place - before[chunk.number])
