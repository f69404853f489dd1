"""A preconditioner for eigenvalues that hubs have lifted together, as on a wheel or under regularisation.

With the hubs held still, the rest of L is an M-matrix A, and the sought values crowd just above its lowest one. Only a
shift σ close to that tells them apart. For a positive φ with Aφ ≥ σMφ, the matrix Φ(A − σM)Φ is a Laplacian again,
with ties to the ground, so approximate Cholesky applies. The inexact Noda iteration finds φ (Jia, Lin, Liu 2015).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphkit.eigensolver.cholesky import ApproximateCholesky, GroundedCholesky, with_ground
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.preconditioners import Solve
from graphkit.runtime.arrays import Flags, Floats
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix, degrees


class _Shifted(NamedTuple):
    """Φ(A − σM)Φ is the Laplacian of `weights`, with `ties` added to its diagonal."""

    weights: "csr_array[np.float64]"
    ties: Floats
    masses: Floats
    """They are Φ²M."""
    scales: Floats
    shift: float

    def graph(self) -> Csr:
        return as_csr(self.weights.indptr, self.weights.indices, self.weights.data)

    def matrix(self) -> "csr_array[np.float64]":
        return csr_array(diags_array(self.weights.sum(axis=1) + self.ties) - self.weights)

    def rescaled(self, factors: Floats, margin: float) -> "_Shifted":
        """Multiply φ by the factors, and move σ to `margin` below the lower bound that they give."""
        ratios, masses = np.asarray(self.matrix() @ factors) / (self.masses * factors), self.masses * factors**2
        step = float(ratios.min()) - margin
        weights = csr_array(self.weights * factors * factors[:, None])
        return _Shifted(weights, (ratios - step) * masses, masses, self.scales * factors, self.shift + step)


class _Inverse:
    def __init__(self, problem: _Shifted, seed: int) -> None:
        self._factor = ApproximateCholesky(with_ground(problem.graph(), problem.ties), seed)

    def __call__(self, rhs: Floats) -> Floats:
        potentials = np.append(rhs, -rhs.sum())
        self._factor.solve(potentials)
        return np.asarray(potentials[:-1] - potentials[-1])


def count_below_crowd(values: Sequence[float]) -> int:
    """Return how many of the rising Ritz values are not close to the highest."""
    return sum(value * (1 + CONFIG.crowded_within) < values[-1] for value in values)


@timed("preconditioner setup")
def shifted_cholesky(
    graph: Csr, masses: Floats, lower_vectors: Floats, value: float, error: float | None, seed: int
) -> Solve | None:
    """Return about (L − σM)⁻¹ for a σ just below `value`, the lowest crowded one, or None if hubs do not explain it.

    The nodes on which the `lower_vectors` lie are held still like the hubs. Those rows have xᵀMx = 1.
    `error` is that of `Accuracy`.
    """
    edge_counts = np.diff(graph.indptr)
    is_hub = edge_counts >= max(edge_counts.max() * CONFIG.hub_share, CONFIG.hub_degree_ratio * edge_counts.mean())
    if not is_hub.any():
        return None
    is_held = is_hub | (lower_vectors**2 * masses > CONFIG.held_share).any(axis=0)
    if len(lower_vectors) and not is_held.all():
        is_held[~is_held] = _are_loose(_without(graph, masses, is_held), value, seed)
    held, others = np.flatnonzero(is_held), np.flatnonzero(~is_held)
    held_degrees, own_masses = degrees(graph)[held], masses[others]
    if not len(others) or held_degrees.sum() < value / 2 * own_masses.sum():
        return None
    # Dividing by a tiny degree would let one node's correction drown all the rest.
    held_diagonal = np.maximum(held_degrees, value * masses[held])
    tolerance = error**2 if error else CONFIG.value_tolerance
    problem, inverse = _noda(_without(graph, masses, is_held), CONFIG.shift_margin * tolerance * value, seed)
    if not value / 2 < problem.shift < value:
        return None

    def held_still(rhs: Floats) -> Floats:
        return problem.scales * inverse(problem.scales * rhs)

    # Vectors count up to a constant, which adds σmmᵀ/Σm to the matrix. Sherman and Morrison's formula allows for that.
    response = held_still(own_masses)
    response /= math.sqrt(masses.sum() / problem.shift + own_masses @ response)

    def solve(rhs: Floats, solution: Floats) -> float:
        own = rhs[others]
        solution[others] = held_still(own) - (response @ own) * response
        solution[held] = rhs[held] / held_diagonal
        return math.inf

    return solve


def _without(graph: Csr, masses: Floats, is_held: Flags) -> _Shifted:
    """Return the unshifted problem on the nodes that are not held."""
    others = np.flatnonzero(~is_held)
    rows = as_matrix(graph)[others]
    return _Shifted(rows[:, others], rows @ is_held.astype(float), masses[others], np.ones(len(others)), 0.0)


def _are_loose(problem: _Shifted, value: float, seed: int) -> Flags:
    """Return the nodes that the held ones do not lift to near `value`, as in a large part on a light link.

    On such a part A⁻¹M1 is about the reciprocal of its low eigenvalue, though no one node has much of the vector.
    """
    potentials = GroundedCholesky(problem.graph(), problem.ties, seed).solve(problem.masses)
    return np.asarray(potentials * value > CONFIG.loose_ratio)


def _noda(problem: _Shifted, margin: float, seed: int) -> tuple[_Shifted, _Inverse]:
    """Raise σ by inverse iteration, until it is within a few margins of A's lowest eigenvalue."""
    from scipy.sparse.linalg import LinearOperator, cg

    problem = problem.rescaled(np.ones(len(problem.ties)), margin)
    inverse = _Inverse(problem, seed)
    for _ in range(CONFIG.noda_steps):
        if problem.ties.sum() <= 3 * margin * problem.masses.sum():
            break
        matrix = problem.matrix()
        preconditioner = LinearOperator(matrix.shape, inverse, dtype=np.float64)
        factors = cg(matrix, problem.masses, M=preconditioner, maxiter=CONFIG.noda_iterations)[0]
        if not ((np.asarray(matrix @ factors) > 0) & (factors > 0)).all():
            break
        problem = problem.rescaled(factors / factors.max(), margin)
        inverse = _Inverse(problem, seed)
    return problem, inverse
