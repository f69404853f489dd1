"""λ2 and λ3 of a connected graph by preconditioned block iteration (LOBPCG, Knyazev 2001)."""

import math
from typing import NamedTuple

import numpy as np

from graphkit import kernels, progress
from graphkit.kernels.arrays import Csr, Floats, as_csr
from graphkit.numerics.eigen.preconditioner import ApproximateCholesky
from graphkit.numerics.groups import degrees
from graphkit.numerics.threads import Workers, spans

VALUE_TOLERANCE = 1e-6
RESIDUAL_TOLERANCE = 1e-4
MAX_ITERATIONS = 5_000

_WIDTH = 2  # the second vector shows whether λ2 repeats, and keeps λ3 from passing for λ2
_ESTIMATES, _STEPS, _CORRECTIONS = (slice(block * _WIDTH, (block + 1) * _WIDTH) for block in range(3))
_COLUMNS_A_TASK = 32_768
_EPSILON = float(np.finfo(float).eps)


class Eigenpairs(NamedTuple):
    values: Floats
    vectors: Floats
    """A row for each value, with xᵀMx = 1."""
    converged: bool


class _Estimate(NamedTuple):
    value: float
    norm: float
    residual: float
    """‖Lx − θMx‖/θ."""
    error: float
    """The residual in the norm of L⁺. It bounds θ's relative error and, unlike `residual`, is not swamped by
    rounding when weights differ by many orders of magnitude."""


def lowest_pairs(graph: Csr, masses: Floats, seed: int, workers: Workers) -> Eigenpairs:
    """Solve a connected graph of three nodes or more."""
    # Powers of two rescale exactly, and keep squares of extreme weights within range.
    weight_unit, mass_unit = (2.0 ** (2 * (math.frexp(array.max())[1] // 2)) for array in (graph.weights, masses))
    scaled = as_csr(graph.indptr, graph.indices, graph.weights / weight_unit)
    search = _Search(scaled, masses / mass_unit, seed, workers)
    for iteration in range(MAX_ITERATIONS):
        estimates = search.correct()
        converged = search.is_converged(*estimates)
        if converged or iteration == MAX_ITERATIONS - 1:
            break
        progress.report("Finding the Fiedler vector", _share_done(estimates[0].error))
        search.advance()
    values = np.array([estimate.value for estimate in estimates]) * (weight_unit / mass_unit)
    norms = np.sqrt([[estimate.norm] for estimate in estimates]) * math.sqrt(mass_unit)
    return Eigenpairs(values, search.basis[_ESTIMATES] / norms, converged)


class _Search:
    """The search space: the estimates, the steps that led to them, and corrections; a row each."""

    def __init__(self, graph: Csr, masses: Floats, seed: int, workers: Workers) -> None:
        self._random = random = np.random.default_rng(seed)
        self._graph, self._masses, self._workers = graph, masses, workers
        self._total_mass = float(masses.sum())
        self._rounding = 32 * _EPSILON * float((degrees(graph) / masses).max())
        self._inverse = ApproximateCholesky(graph, int(random.integers(2**62)))
        self._spans = spans(graph.node_count, _COLUMNS_A_TASK)
        self.basis, self._images, self._next_basis, self._next_images = (
            np.zeros((3 * _WIDTH, graph.node_count)) for _ in range(4)
        )
        for vector in self.basis[_ESTIMATES]:
            vector[:] = random.random(graph.node_count)
            self._centre(vector)
            vector *= masses
            self._inverse.solve(vector)
            vector /= np.abs(vector).max()

    def correct(self) -> list[_Estimate]:
        """Measure each estimate, and add its preconditioned residual to the search space."""
        self._separate()
        return self._workers.map(self._correct, range(_WIDTH), work=4 * len(self._graph.indices))

    def _separate(self) -> None:
        """Keep the second estimate orthogonal to the first, or λ2 would seem to repeat."""
        first, second = self.basis[_ESTIMATES]
        self._centre(first)
        weighted = first * self._masses
        norm = kernels.vectors.dot(first, weighted)
        for _ in range(4):
            self._centre(second)
            before = kernels.vectors.dot(second, second)
            second -= first * (kernels.vectors.dot(second, weighted) / norm)
            after = kernels.vectors.dot(second, second)
            if after > before / 2:
                return
            if after <= before * _EPSILON**2 * 1e4:
                second[:] = self._random.random(len(second))

    def _correct(self, row: int) -> _Estimate:
        vector, image = self.basis[row], self._images[row]
        correction = self.basis[_CORRECTIONS][row]
        # Never updated by recurrence: the residual that ends the search must be the true one.
        kernels.laplacian.apply(self._graph, vector, image)
        value, norm, squares = kernels.vectors.residual(vector, image, self._masses, correction)
        energy = self._inverse.solve(correction)
        self._centre(correction)
        kernels.laplacian.apply(self._graph, correction, self._images[_CORRECTIONS][row])
        if not value > 0:
            return _Estimate(0.0, norm, math.inf, math.inf)
        return _Estimate(value, norm, math.sqrt(squares / norm) / value, math.sqrt(energy / norm / value))

    def is_converged(self, first: _Estimate, second: _Estimate) -> bool:
        if first.error > VALUE_TOLERANCE / 2:  # the preconditioner knows L⁺ only within a small factor
            return False
        residual_is_small = first.residual <= max(RESIDUAL_TOLERANCE, self._rounding / first.value)
        gap = 1 - first.value / second.value if second.value > 0 else 1.0
        # λ3 matters only as far as it is close to λ2.
        return residual_is_small and (gap > 0.999 or second.error <= max(gap / 10, 10 * VALUE_TOLERANCE))

    def advance(self) -> None:
        """Move to the best vectors in the search space (Rayleigh-Ritz)."""
        work = self.basis.size * 4
        ritz = _ritz_coefficients(*np.sum(self._workers.map(self._grams, self._spans, work), axis=0))
        steps = ritz.copy()
        steps[:, _ESTIMATES] = 0
        mixture = np.vstack([ritz, steps])
        image_mixture = np.vstack([np.zeros_like(ritz), steps])

        def combine(span: tuple[int, int]) -> None:
            kernels.vectors.combine(mixture, self.basis, *span, self._next_basis)
            kernels.vectors.combine(image_mixture, self._images, *span, self._next_images)

        self._workers.map(combine, self._spans, work)
        self.basis, self._next_basis = self._next_basis, self.basis
        self._images, self._next_images = self._next_images, self._images

    def _grams(self, span: tuple[int, int]) -> Floats:
        grams = np.zeros((2, len(self.basis), len(self.basis)))
        kernels.vectors.add_grams(self.basis, self._images, self._masses, *span, grams)
        return grams

    def _centre(self, vector: Floats) -> None:
        kernels.vectors.centre(vector, self._masses, self._total_mass)


def _ritz_coefficients(stiffness: Floats, mass: Floats) -> Floats:
    """The combinations of least Rayleigh quotient, a row each, from the lower triangles of SLSᵀ and SMSᵀ.

    They are found as the largest of the inverted problem, where a tiny λ2 keeps all its digits.
    """
    stiffness, mass = (gram + np.tril(gram, -1).T for gram in (stiffness, mass))
    energies = stiffness.diagonal()
    scale = np.divide(1, np.sqrt(np.abs(energies)), out=np.zeros(len(energies)), where=energies > 0)
    lengths, axes = np.linalg.eigh(stiffness * scale * scale[:, None])
    independent = lengths > 1e-11
    frame = scale[:, None] * axes[:, independent] / np.sqrt(lengths[independent])
    best = np.linalg.eigh(frame.T @ mass @ frame)[1][:, ::-1][:, :_WIDTH]
    # Two estimates can be parallel to the last digit; the second then starts again from its correction.
    coefficients = np.eye(len(energies))[_CORRECTIONS] * scale
    coefficients[: best.shape[1]] = (frame @ best).T
    return coefficients


def _share_done(error: float) -> float:
    return min(max(math.log(max(error, VALUE_TOLERANCE)) / math.log(VALUE_TOLERANCE), 0.0), 1.0)
