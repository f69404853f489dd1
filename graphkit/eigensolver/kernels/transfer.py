"""The passes of a multigrid cycle for Lx = b."""

from graphkit.eigensolver.kernels.matvec import AHEAD, add_inflow
from graphkit.runtime.arrays import Floats, Indices
from graphkit.runtime.jit import index, kernel, step
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr


@step
def _relax(graph: Csr, is_unweighted: bool, inverse_degrees: Floats, rhs: Floats, solution: Floats, node: int) -> None:
    """Take one Gauss-Seidel step: xᵢ = (bᵢ + Σ wᵢⱼxⱼ) / dᵢ."""
    solution[node] = add_inflow(graph, is_unweighted, solution, node, 0.0, rhs[node]) * inverse_degrees[node]


@kernel
def restrict(rhs: Floats, parents: Indices, coarse_rhs: Floats) -> None:
    """Compute Pᵀb, the sum of the right-hand side over each aggregate."""
    for coarse in range(len(coarse_rhs)):
        coarse_rhs[coarse] = 0.0
    for node in range(len(rhs)):
        coarse_rhs[parents[node]] += rhs[node]


@kernel
def prolong(
    graph: Csr,
    is_unweighted: bool,
    inverse_degrees: Floats,
    rhs: Floats,
    parents: Indices,
    coarse: Floats,
    overcorrection: float,
    solution: Floats,
) -> None:
    """Set x = overcorrection·P·coarse, and post-smooth it with one sweep of symmetric Gauss-Seidel.

    Nodes past the end of `rhs` are a block's halo, which is not smoothed.
    """
    count = len(rhs)
    for node in range(len(parents)):
        solution[node] = overcorrection * coarse[parents[node]]
    for node in range(count):
        prefetch(solution, node + AHEAD)
        _relax(graph, is_unweighted, inverse_degrees, rhs, solution, index(node))
    for place in range(count):
        prefetch(solution, count - place - AHEAD)
        _relax(graph, is_unweighted, inverse_degrees, rhs, solution, index(count - 1 - place))
