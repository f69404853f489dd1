"""A directed graph with its arcs reversed."""

import numpy as np

from graphkit.runtime.arrays import Floats, Indices, is_repeated
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.primitives import bucket_sort
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr


@timed("transpose")
def transpose(graph: Csr) -> Csr:
    """Return a row for each node with the arcs into it, by rising tail."""
    starts, arcs = bucket_sort(graph.indices.view(np.int32), graph.node_count)
    tails = np.empty(len(arcs), np.uint32)
    _list_tails(row_chunks(graph.indptr), graph, tails)
    weights = np.empty(0 if is_repeated(graph.weights) else len(arcs))
    _look_up_arcs(chunks(len(arcs)), graph, tails, arcs, weights)
    return as_csr(starts, arcs, graph.weights if is_repeated(graph.weights) else weights)


def are_equal(graph: Csr, other: Csr) -> bool:
    """Return whether two graphs with as many nodes and as many arcs have the same rows."""
    return not _find_difference(row_chunks(graph.indptr), graph, other).any()


@parallel
def _list_tails(chunk: Chunk, graph: Csr, tails: Indices) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        for arc in range(graph.indptr[node], graph.indptr[node + 1]):
            tails[arc] = node


@parallel
def _look_up_arcs(chunk: Chunk, graph: Csr, tails: Indices, arcs: Indices, weights: Floats) -> None:
    """Replace each of the `arcs` by its tail, and copy its weight unless `weights` is empty."""
    for place in range(index(chunk.first), index(chunk.stop)):
        if len(weights):
            weights[place] = graph.weights[arcs[place]]
        arcs[place] = tails[arcs[place]]


@parallel
def _find_difference(chunk: Chunk, graph: Csr, other: Csr) -> float:
    for node in range(index(chunk.first), index(chunk.stop)):
        if graph.indptr[node] != other.indptr[node]:
            return 1
    for arc in range(graph.indptr[chunk.first], graph.indptr[chunk.stop]):
        if graph.indices[arc] != other.indices[arc] or graph.weights[arc] != other.weights[arc]:
            return 1
    return 0
