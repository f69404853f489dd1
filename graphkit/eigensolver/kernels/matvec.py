"""The Laplacian L = D − W, applied and written out."""

import numpy as np

from graphkit.runtime.arrays import Floats, Longs, Singles
from graphkit.runtime.jit import index, kernel, single, step, unsigned
from graphkit.runtime.simd import prefetch
from graphkit.runtime.vectors import load, store
from graphkit.sparse.csr import Csr

AHEAD = 12_000  # In breadth-first order, a neighbour is at most about this many nodes away.


def product(graph: Csr, vector: Floats) -> Floats:
    """Return Lx in a new array."""
    lx = np.empty(graph.node_count)
    apply(graph, False, vector, lx)
    return lx


@step
def add_inflow(graph: Csr, is_unweighted: bool, vector: Floats, node: int, own: float, total: float) -> float:
    """Return total + Σ wᵢⱼ(xⱼ − own). Without weights, two sums that do not wait for each other halve the time."""
    edge, last = unsigned(graph.indptr[node]), unsigned(graph.indptr[node + index(1)])
    if not is_unweighted:
        for each in range(edge, last):
            total += graph.weights[each] * (vector[graph.indices[each]] - own)
        return total
    other = 0.0
    while edge + unsigned(1) < last:
        total += vector[graph.indices[edge]] - own
        other += vector[graph.indices[edge + unsigned(1)]] - own
        edge += unsigned(2)
    if edge < last:
        total += vector[graph.indices[edge]] - own
    return total + other


@kernel
def apply(graph: Csr, is_unweighted: bool, vector: Floats, lx: Floats) -> None:
    """Set (Lx)ᵢ = Σ wᵢⱼ(xᵢ − xⱼ). That form keeps its digits when the vector is smooth."""
    for node in range(len(vector)):
        prefetch(vector, node + AHEAD)
        lx[node] = 0.0 - add_inflow(graph, is_unweighted, vector, index(node), vector[node], 0.0)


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
        total = load(target, node) + load(source, node) * single(factor * (diagonal[node] - shift))
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            total = total + load(source, graph.indices[edge]) * (single(-factor) * scaled_weights[edge])
        store(target, node, total)


@kernel
def fill_dense(blocks: Csr, starts: Longs, stack: Floats) -> None:
    """Add to `stack[i]` the Laplacian of the block whose rows begin at `starts[i]`."""
    for block in range(len(starts)):
        for node in range(stack.shape[1]):
            row = starts[block] + node
            for edge in range(blocks.indptr[row], blocks.indptr[row + 1]):
                stack[block, node, blocks.indices[edge]] -= blocks.weights[edge]
                stack[block, node, node] += blocks.weights[edge]
