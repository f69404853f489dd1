"""The Laplacian L = D − W, applied and written out.

A product is summed as (Lx)ᵢ = Σ wᵢⱼ(xᵢ − xⱼ), which keeps its digits when the vector is smooth.
"""

import numpy as np

from graphkit.eigensolver.kernels.pairs import Pairs, TwoRows, entry_of, load_pair, pair_of, read_rows, write_rows
from graphkit.runtime.arrays import Floats, Longs, Singles
from graphkit.runtime.jit import index, kernel, signed, single
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.runtime.vectors import load, store
from graphkit.sparse.csr import Csr


def product(graph: Csr, vector: Floats) -> Floats:
    """Return Lx in a new array."""
    lx = np.empty(graph.node_count)
    multiply(row_chunks(graph.indptr), graph, vector, lx)
    return lx


@parallel
def multiply(chunk: Chunk, graph: Csr, vector: Floats, lx: Floats) -> None:
    """Write Lx."""
    for node in range(index(chunk.first), index(chunk.stop)):
        own = vector[node]
        total = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + index(1)]):
            total += graph.weights[edge] * (own - vector[graph.indices[edge]])
        lx[node] = total


@parallel
def multiply_pair(chunk: Chunk, graph: Csr, pairs: Pairs, vectors: TwoRows, rows: TwoRows, dots: Floats) -> None:
    """Copy the pair's two vectors x to `vectors`, and overwrite each b of `rows` with Lx.

    The chunk's column of `dots` takes its share of each bᵀx.
    """
    dot = pair_of(0.0, 0.0)
    for node in range(index(chunk.first), index(chunk.stop)):
        own = load_pair(pairs, node)
        total = pair_of(0.0, 0.0)
        for edge in range(graph.indptr[node], graph.indptr[node + index(1)]):
            total = total + (own - load_pair(pairs, graph.indices[edge])) * graph.weights[edge]
        dot = dot + read_rows(rows, node) * own
        write_rows(vectors, node, own)
        write_rows(rows, node, total)
    dots[0, chunk.number] = entry_of(dot, 0)
    dots[1, chunk.number] = entry_of(dot, 1)


@parallel
def add_lane_products(
    chunk: Chunk,
    graph: Csr,
    scaled_weights: Singles,
    diagonal: Floats,
    shift: float,
    factor: float,
    source: Singles,
    target: Singles,
) -> None:
    """Add factor·(diagonal − shift − W)·source to `target`. W has the entries `scaled_weights`."""
    for node in range(chunk.first, chunk.stop):
        total = load(source, node) * single(diagonal[node] - shift)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            total = total - load(source, signed(graph.indices[edge])) * scaled_weights[edge]
        store(target, node, load(target, node) + total * single(factor))


@kernel
def fill_dense(blocks: Csr, starts: Longs, stack: Floats) -> None:
    """Add to `stack[i]` the Laplacian of the block whose rows begin at `starts[i]`."""
    for block in range(len(starts)):
        for node in range(stack.shape[1]):
            row = starts[block] + node
            for edge in range(blocks.indptr[row], blocks.indptr[row + 1]):
                stack[block, node, blocks.indices[edge]] -= blocks.weights[edge]
                stack[block, node, node] += blocks.weights[edge]
