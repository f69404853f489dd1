"""The Laplacian L = D − W, applied and written out."""

import numpy as np

from graphkit.runtime.arrays import Floats, Longs, Singles
from graphkit.runtime.jit import kernel, signed, single
from graphkit.runtime.simd import add_scaled, prefetch
from graphkit.sparse.csr import Csr

AHEAD = 12_000  # In breadth-first order, a neighbour is at most about this many nodes away.


def product(graph: Csr, vector: Floats) -> Floats:
    """Return Lx in a new array."""
    lx = np.empty(graph.node_count)
    apply(graph, vector, lx)
    return lx


@kernel
def apply(graph: Csr, vector: Floats, lx: Floats) -> None:
    """Set (Lx)ᵢ = Σ wᵢⱼ(xᵢ − xⱼ). That form keeps its digits when the vector is smooth."""
    for node in range(len(vector)):
        own, total = vector[node], 0.0
        prefetch(vector, node + AHEAD)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            total += graph.weights[edge] * (own - vector[graph.indices[edge]])
        lx[node] = total


@kernel
def add_lane_products(
    graph: Csr,
    scaled_weights: Singles,
    diagonal: Floats,
    shift: float,
    factor: float,
    source: Singles,
    target: Singles,
    first: int,
    last: int,
) -> None:
    """Add factor·(diagonal − shift − W)·source to these rows of `target`. W has the entries `scaled_weights`."""
    for node in range(first, last):
        add_scaled(target, node, source, node, single(factor * (diagonal[node] - shift)))
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            add_scaled(target, node, source, signed(graph.indices[edge]), single(-factor) * scaled_weights[edge])


@kernel
def fill_dense(blocks: Csr, starts: Longs, stack: Floats) -> None:
    """Add to `stack[i]` the Laplacian of the block whose rows begin at `starts[i]`."""
    for block in range(len(starts)):
        for node in range(stack.shape[1]):
            row = starts[block] + node
            for edge in range(blocks.indptr[row], blocks.indptr[row + 1]):
                stack[block, node, blocks.indices[edge]] -= blocks.weights[edge]
                stack[block, node, node] += blocks.weights[edge]
