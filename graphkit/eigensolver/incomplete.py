"""An incomplete Cholesky factor in which only the pivots change (Meijerink, van der Vorst 1977).

The rows are cut into chunks, and runs of chunks form sub-rounds. The factor leaves out the few edges that join two
chunks of one sub-round, so the threads can share each sub-round of a triangular solve.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels.pairs import (
    Pair,
    Pairs,
    TwoRows,
    load_pair,
    pair_of,
    read_rows,
    store_pair,
)
from graphkit.eigensolver.paired import PairedPreconditioner, Stage
from graphkit.runtime.arrays import Floats, Indices, Longs, is_repeated
from graphkit.runtime.jit import index, step, unsigned
from graphkit.runtime.parallel import Chunk, Chunks, Prepared, in_sub_rounds, parallel, row_chunks
from graphkit.sparse.csr import Csr, as_csr


class _Triangles(NamedTuple):
    """Each row of `graph` begins with its entries in the lower triangle, and ends with those in the upper."""

    graph: Csr
    lower_ends: Indices
    upper_starts: Indices


class IncompleteCholesky(PairedPreconditioner):
    def __init__(self, graph: Csr, degrees: Floats, layer_ends: Longs) -> None:
        """Lay out the factor, which `factorise` then fills in. A sub-round ends at each node of `layer_ends`."""
        self._degrees = degrees
        self._forward, self._forward_ends = _sub_rounds(graph, layer_ends)
        spans = self._forward.spans
        self._backward = self._forward._replace(spans=spans[::-1].copy())
        self._backward_ends = len(spans) - np.append(0, self._forward_ends[:-1])[::-1]
        self._triangles = _triangles(graph, self._forward, self._forward_ends)
        self._inverse_pivots = np.empty(graph.node_count)
        super().__init__(self._triangles.graph)

    def factorise(self, shift: float, masses: Floats) -> None:
        """Factorise L − σM. A shift σ near λ2 tells apart the many close eigenvalues that a network's fringe brings."""
        loop = _find_pivots.bind(
            self._triangles, self._degrees, shift, masses, CONFIG.least_pivot, self._inverse_pivots
        )
        in_sub_rounds(self._forward, self._forward_ends, loop)

    def _stages(self, rhs: TwoRows) -> list[Stage]:
        factor = self._triangles, self._inverse_pivots
        forward = Prepared(self._forward, _substitute_forward.bind(*factor, rhs, self._solution))
        backward = Prepared(self._backward, _substitute_back.bind(*factor, self._solution))
        return [partial(forward.run, self._forward_ends), partial(backward.run, self._backward_ends)]


def _sub_rounds(graph: Csr, layer_ends: Longs) -> tuple[Chunks, Longs]:
    """Return the chunks, and how many there are up to the end of each sub-round."""
    even = row_chunks(graph.indptr)
    stops = even.spans[:, 1]
    count = CONFIG.incomplete_sub_rounds
    if len(stops) <= count:
        return Chunks.one(graph.node_count), np.ones(1, np.int64)
    last_nodes = np.union1d(layer_ends, stops[np.arange(1, count + 1) * len(stops) // count - 1])
    stops = np.union1d(stops, layer_ends)
    # The layers' sub-rounds are short, and must not lower the number of threads that the others get.
    work = even.work * len(last_nodes) // count
    return Chunks.between(np.append(0, stops), work), np.searchsorted(stops, last_nodes) + 1


def _triangles(graph: Csr, chunks: Chunks, ends: Longs) -> _Triangles:
    bounds = np.append(0, chunks.spans[ends - 1, 1])
    sub_rounds = np.repeat(Chunks.between(bounds, 0).spans, np.diff(ends, prepend=0), axis=0)
    indices = np.empty(len(graph.indices), np.uint32)
    weights = np.empty(0 if is_repeated(graph.weights) else len(indices))
    lower_ends, upper_starts = np.empty((2, graph.node_count), np.uint32)
    _split_rows(chunks, graph, sub_rounds, indices, weights, lower_ends, upper_starts)
    return _Triangles(
        as_csr(graph.indptr, indices, weights if len(weights) else graph.weights), lower_ends, upper_starts
    )


@step
def _is_within(node: int, first: int, stop: int) -> bool:
    return unsigned(node - first) < unsigned(stop - first)


@parallel
def _split_rows(
    chunk: Chunk,
    graph: Csr,
    sub_rounds: Longs,
    indices: Indices,
    weights: Floats,
    lower_ends: Indices,
    upper_starts: Indices,
) -> None:
    """Copy each row in the order of `_Triangles`. `sub_rounds` has the first node and the end of each chunk's own."""
    round_first, round_stop = sub_rounds[chunk.number, 0], sub_rounds[chunk.number, 1]
    for node in range(chunk.first, chunk.stop):
        start, stop = graph.indptr[index(node)], graph.indptr[index(node + 1)]
        lower_count = 0
        for edge in range(start, stop):
            neighbour = graph.indices[edge]
            lower_count += (neighbour < round_first) | _is_within(neighbour, chunk.first, node)
        lower = start + 0
        middle = start + lower_count
        upper = stop + 0
        for edge in range(start, stop):
            neighbour = graph.indices[edge]
            is_lower = (neighbour < round_first) | _is_within(neighbour, chunk.first, node)
            is_upper = (neighbour >= round_stop) | _is_within(neighbour, node, chunk.stop)
            upper -= is_upper
            place = index(middle + is_lower * (lower - middle) + is_upper * (upper - middle))
            lower += is_lower
            middle += 1 - is_lower - is_upper
            indices[place] = neighbour
            if len(weights):
                weights[place] = graph.weights[edge]
        lower_ends[index(node)] = lower
        upper_starts[index(node)] = upper


@parallel
def _find_pivots(
    chunk: Chunk,
    triangles: _Triangles,
    degrees: Floats,
    shift: float,
    masses: Floats,
    least_share: float,
    inverse_pivots: Floats,
) -> None:
    """Find the pivots. The matrix may be indefinite, so each is made positive and at least a share of its degree."""
    graph = triangles.graph
    for node in range(index(chunk.first), index(chunk.stop)):
        pivot = degrees[node] - shift * masses[node]
        for edge in range(graph.indptr[node], triangles.lower_ends[node]):
            pivot -= graph.weights[edge] * inverse_pivots[graph.indices[edge]] * graph.weights[edge]
        inverse_pivots[node] = 1 / max(abs(pivot), least_share * degrees[node])


@step
def _weighted_sum(graph: Csr, start: int, stop: int, pairs: Pairs) -> Pair:
    total = pair_of(0.0, 0.0)
    for edge in range(start, stop):
        total = total + load_pair(pairs, graph.indices[edge]) * graph.weights[edge]
    return total


@parallel
def _substitute_forward(
    chunk: Chunk, triangles: _Triangles, inverse_pivots: Floats, rhs: TwoRows, solution: Pairs
) -> None:
    graph = triangles.graph
    for node in range(index(chunk.first), index(chunk.stop)):
        inflow = _weighted_sum(graph, graph.indptr[node], triangles.lower_ends[node], solution)
        store_pair(solution, node, (read_rows(rhs, node) + inflow) * inverse_pivots[node])


@parallel
def _substitute_back(chunk: Chunk, triangles: _Triangles, inverse_pivots: Floats, solution: Pairs) -> None:
    graph = triangles.graph
    for place in range(chunk.stop - chunk.first):
        node = index(chunk.stop - 1 - place)
        inflow = _weighted_sum(graph, triangles.upper_starts[node], graph.indptr[node + index(1)], solution)
        store_pair(solution, node, load_pair(solution, node) + inflow * inverse_pivots[node])
