"""The state of a local search on two sides. Weights and loads are whole numbers, so their sums never drift."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs, read_only
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.sparse.csr import Csr
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT

BLOCK_BITS = 5
CUT, BOUNDARY_ARCS, VOLUME = range(3)


class TwoWayCut(NamedTuple):
    sides: Ints
    loads: Floats
    """Each node has a WEIGHT and a SIZE."""
    totals: Longs
    """Each side has a row of summed loads."""
    degrees: Longs
    pulls: Longs
    """By node: its edge weight to side 1, less that to side 0."""
    is_near: Flags
    """By block of consecutive nodes: whether one of them has been on the boundary. A search skips the others."""
    figures: Longs
    """The weight of the CUT, the BOUNDARY_ARCS that its nodes had at first, and the graph's VOLUME."""

    @classmethod
    def of(cls, graph: Csr, loads: Floats, sides: Ints) -> "TwoWayCut":
        count = len(sides)
        cut = cls(
            sides=np.empty(count, np.int32),
            loads=loads,
            totals=np.zeros((2, 2), np.int64),
            degrees=np.empty(count, np.int64),
            pulls=np.empty(count, np.int64),
            is_near=np.zeros((count >> BLOCK_BITS) + 1, np.bool_),
            figures=np.zeros(3, np.int64),
        )
        _add_up(row_chunks(graph.indptr), graph, read_only(sides), cut)
        return cut


@parallel
def _add_up(chunk: Chunk, graph: Csr, sides: Ints, cut: TwoWayCut) -> None:
    """Fill in the state of the chunk's nodes, and add them to the totals."""
    crossing = boundary_arcs = volume = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        degree = to_second = 0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            degree += signed(graph.weights[edge])
            to_second += signed(graph.weights[edge]) * sides[graph.indices[edge]]
        cut.sides[node] = sides[node]
        cut.degrees[node] = degree
        cut.pulls[node] = 2 * to_second - degree
        volume += degree
        crossing += to_second * (1 - sides[node])
        if to_second != degree * sides[node]:
            cut.is_near[node >> BLOCK_BITS] = True
            boundary_arcs += signed(graph.indptr[node + 1]) - signed(graph.indptr[node])
    atomic_add(cut.figures, CUT, crossing)
    atomic_add(cut.figures, BOUNDARY_ARCS, boundary_arcs)
    atomic_add(cut.figures, VOLUME, volume)
    for load in (WEIGHT, SIZE):
        total = second = 0
        for node in range(index(chunk.first), index(chunk.stop)):
            total += signed(cut.loads[node, load])
            second += signed(cut.loads[node, load]) * sides[node]
        atomic_add(cut.totals[0], load, total - second)
        atomic_add(cut.totals[1], load, second)


@step
def gain(cut: TwoWayCut, node: int) -> int:
    """Return by how much the cut falls if the node changes sides."""
    return signed(cut.pulls[index(node)] * (1 - 2 * cut.sides[index(node)]))


@step
def is_on_boundary(cut: TwoWayCut, node: int) -> bool:
    return bool(gain(cut, node) > -cut.degrees[index(node)])
