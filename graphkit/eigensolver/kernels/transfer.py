"""The passes of a multigrid cycle for Lx = b."""

from graphkit.eigensolver.kernels.matvec import AHEAD
from graphkit.runtime.arrays import Floats, Indices
from graphkit.runtime.jit import index, kernel, step
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr


@step
def _relax(graph: Csr, inverse_degrees: Floats, supply: Floats, solution: Floats, node: int) -> None:
    total = supply[node]
    for edge in range(graph.indptr[node], graph.indptr[node + index(1)]):
        total += graph.weights[edge] * solution[graph.indices[edge]]
    solution[node] = total * inverse_degrees[node]


@kernel
def restrict(supply: Floats, parents: Indices, coarse_supply: Floats) -> None:
    """Sum b over each aggregate."""
    for coarse in range(len(coarse_supply)):
        coarse_supply[coarse] = 0.0
    for node in range(len(supply)):
        coarse_supply[parents[node]] += supply[node]


@kernel
def prolong(
    graph: Csr,
    inverse_degrees: Floats,
    supply: Floats,
    parents: Indices,
    coarse: Floats,
    boost: float,
    solution: Floats,
) -> None:
    """Give each node its aggregate's solution, and smooth the steps away by Gauss-Seidel, forth and back.

    Nodes past the end of `supply` are a block's halo, which keeps its steps.
    """
    count = len(supply)
    for node in range(len(parents)):
        solution[node] = boost * coarse[parents[node]]
    for node in range(count):
        prefetch(solution, node + AHEAD)
        _relax(graph, inverse_degrees, supply, solution, index(node))
    for place in range(count):
        prefetch(solution, count - place - AHEAD)
        _relax(graph, inverse_degrees, supply, solution, index(count - 1 - place))
