"""λ2 alone of a mid-sized connected graph, by LOBPCG on one vector, with the whole iteration inside one kernel.

The main solver spends a millisecond in Python on any graph, and holds the GIL meanwhile. This one does not, so the
communities of a large graph can be solved side by side. It leaves every hard case to the main solver.
"""

import math
from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.cholesky import ApproximateCholesky
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels.factorisation import Factor, solve
from graphkit.eigensolver.kernels.ritz import ritz_rows
from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import index, kernel, reordering_step, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import Csr

# No second vector vouches for a gap above λ2, so the residual alone must bound the error, and with a margin.
_TOLERANCE = CONFIG.value_tolerance / 10
_MOST_ITERATIONS = 300
_SAFE_RANGE = 1e60  # Squares of values between this and its inverse neither overflow nor underflow.


class _SearchSpace(NamedTuple):
    basis: Floats
    """The rows are the Ritz vector x, the search direction p and the preconditioned residual w."""
    images: Floats
    """Each row of the basis, multiplied by L."""
    stiffness: Floats
    mass: Floats
    ritz_vectors: Floats
    inverse_values: Floats


def second_value(graph: Csr, seed: int) -> float | None:
    """Return λ2, or None if it did not converge or is so small beside the weights that rounding could spoil it."""
    factor = ApproximateCholesky(graph, seed).factor
    space = _SearchSpace(*np.zeros((2, 3, graph.node_count)), *np.zeros((4, 3, 3)))
    value = _iterate(graph, factor, seed, space)
    is_resolved = value > CONFIG.min_dense_ratio * factor.pivots.max()
    return value if is_resolved and 1 / _SAFE_RANGE < value < _SAFE_RANGE else None


@kernel
def _iterate(graph: Csr, factor: Factor, seed: int, space: _SearchSpace) -> float:
    """Return λ2, or NaN. The space begins as zeros."""
    correction = space.basis[2]
    for node in range(len(correction)):
        correction[node] = uniform(seed, node)
    value = math.inf
    is_residual_true = False
    for _ in range(_MOST_ITERATIONS):
        _centre(correction)
        energy = solve(factor, correction)
        # This is the residual in the norm of L⁺. Recurrences drift, so only a true one may end the search.
        is_converged = value < math.inf and 4 * energy <= _TOLERANCE**2 * value
        if is_converged and is_residual_true:
            return value
        row = 0 if is_converged else 2
        _centre(space.basis[row])
        _multiply(graph, space.basis[row], space.images[row])
        if not is_converged:
            _rayleigh_ritz(space)
        is_residual_true = is_converged
        value = _write_residual(space.basis[0], space.images[0], correction)
        if not value > 0:
            break
    return math.nan


@reordering_step
def _centre(vector: Floats) -> None:
    total = 0.0
    for node in range(len(vector)):
        total += vector[node]
    mean = total / len(vector)
    for node in range(len(vector)):
        vector[node] -= mean


@reordering_step
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for node in range(len(one)):
        total += one[node] * other[node]
    return total


@step
def _multiply(graph: Csr, vector: Floats, image: Floats) -> None:
    """Set (Lx)ᵢ = Σ wᵢⱼ(xᵢ − xⱼ). That form keeps its digits when the vector is smooth."""
    for node in range(index(len(vector))):
        total = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            total += graph.weights[edge] * (vector[node] - vector[graph.indices[edge]])
        image[node] = total


@step
def _rayleigh_ritz(space: _SearchSpace) -> None:
    """Make x the lowest Ritz vector of the space, and p its part outside the old x."""
    for row in range(3):
        for other in range(3):
            space.ritz_vectors[row, other] = 0.0
        for other in range(row + 1):
            space.stiffness[row, other] = space.stiffness[other, row] = _dot(space.images[row], space.basis[other])
            space.mass[row, other] = space.mass[other, row] = _dot(space.basis[row], space.basis[other])
    ritz_rows(space.stiffness, space.mass, CONFIG.drop_tolerance, space.ritz_vectors, space.inverse_values)
    lowest = 0
    for row in range(1, 3):
        if space.inverse_values[row, row] > space.inverse_values[lowest, lowest]:
            lowest = row
    shares = space.ritz_vectors[lowest]
    for rows in (space.basis, space.images):
        _combine(rows[0], rows[1], rows[2], shares[0], shares[1], shares[2])


@step
def _combine(x: Floats, p: Floats, w: Floats, x_share: float, p_share: float, w_share: float) -> None:
    for node in range(len(x)):
        p[node] = p_share * p[node] + w_share * w[node]
        x[node] = x_share * x[node] + p[node]


@step
def _write_residual(vector: Floats, image: Floats, residual: Floats) -> float:
    """Write Lx − θx for x of unit length, and return the Rayleigh quotient θ."""
    squares = _dot(vector, vector)
    value = _dot(vector, image) / squares
    scale = 1 / math.sqrt(squares)
    for node in range(len(vector)):
        residual[node] = scale * (image[node] - value * vector[node])
    return value
