"""The lowest eigenpairs of Lx = λMx on a connected graph, by LOBPCG (Knyazev 2001).

Each iteration preconditions the residuals, W = T(LX − MXΘ) with T ≈ L⁺, and takes the new Ritz vectors X from the span
of X, the search directions P and W by Rayleigh-Ritz. Converged vectors are soft-locked (Knyazev, Argentati, Lashuk,
Ovtchinnikov 2007). On an ill-conditioned problem, LX is recomputed in each iteration. The iteration gives up as soon
as it stalls, or finds the eigenvalues too small or too far apart for its rounding errors.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from graphkit.eigensolver import filtering, lanczos, networks, preconditioners
from graphkit.eigensolver.cholesky import exact_factor
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.hubs import count_below_crowd
from graphkit.eigensolver.kernels import block_algebra
from graphkit.eigensolver.operator import LocalOperator, Operator
from graphkit.eigensolver.search_space import SearchSpace
from graphkit.eigensolver.stopping import Stall, are_orthonormal, has_converged, share_done
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.orderings import arranged_for_products

_MARGINS = np.array([[1.0], [CONFIG.soft_lock_margin]])
_TRIAL_ITERATIONS = {
    "multigrid": CONFIG.multigrid_iterations,
    "jacobi": CONFIG.jacobi_iterations,
    "incomplete": CONFIG.incomplete_iterations,
}

_Ending = Literal["converged", "stalled", "exhausted"]


class Accuracy(NamedTuple):
    error: float | None = None
    """Where rough vectors are enough, this loosely bounds the relative residual and the next value's error."""
    method: preconditioners.Method | None = None
    residual: float = CONFIG.residual_tolerance
    """Otherwise this bounds the relative residual. The values have a tolerance of their own."""


EXACT = Accuracy()
VALUES_ONLY = Accuracy(residual=math.inf)


class Eigenpairs(NamedTuple):
    values: Floats
    """These are the values asked for, and then a rough one that shows whether the last repeats."""
    vectors: Floats
    """There is a row for each value, with xᵀMx = 1."""
    converged: bool
    is_exhausted: bool = False
    """Whether the iterations ran out while they still made progress, which another method would not mend."""


def lowest_pairs(
    graph: Csr, masses: Floats, count: int, seed: int, workers: Workers, accuracy: Accuracy = EXACT
) -> Eigenpairs:
    """Return the `count` pairs above the zero one. The graph must be connected."""
    method = accuracy.method or preconditioners.choose(graph)
    is_network = method == "incomplete"
    tree_nodes = 0
    if is_network:
        graph, order, tree_nodes = networks.in_elimination_order(graph, seed)
    else:
        graph, order = arranged_for_products(graph, is_mesh=method == "multigrid")
    if (unit := unit_of(graph.weights.max())) != 1:
        graph = as_csr(graph.indptr, graph.indices, graph.weights / unit)
    laplacian, masses, starts = LocalOperator(graph, workers, is_network), masses[order], None
    if is_network and not accuracy.method and not networks.suits_incomplete_factor(laplacian.rows, tree_nodes, seed):
        method = "cholesky"
    if method == "incomplete" and filtering.suits(diagonal := laplacian.degrees / masses, count):
        error = accuracy.error or CONFIG.residual_tolerance
        starts = filtering.starting_vectors(graph, masses, diagonal, count, error, seed, workers)
    elif accuracy == EXACT and lanczos.suits(graph, count) and (factor := exact_factor(graph)):
        method, laplacian.exact_factor = "cholesky", factor
        with np.errstate(all="ignore"):
            starts = lanczos.starting_vectors(factor, masses, count, seed, workers)
    pairs = pairs_of(laplacian, masses, method, count, seed, workers, accuracy.error, starts, accuracy.residual)
    vectors = np.empty_like(pairs.vectors)
    vectors[:, order] = pairs.vectors
    return pairs._replace(values=pairs.values * unit, vectors=vectors)


@timed("LOBPCG")
def pairs_of(
    laplacian: Operator,
    masses: Floats,
    method: preconditioners.Method,
    count: int,
    seed: int,
    workers: Workers,
    error: float | None = None,
    starts: Floats | None = None,
    residual_tolerance: float = CONFIG.residual_tolerance,
) -> Eigenpairs:
    unit = unit_of(masses.max())
    # Past double precision, the result is simply not converged.
    with np.errstate(all="ignore"):
        solver = _Lobpcg(laplacian, masses / unit, method, error, residual_tolerance, seed, workers)
        pairs = solver.solve(count, starts)
    return pairs if unit == 1 else pairs._replace(values=pairs.values / unit, vectors=pairs.vectors / math.sqrt(unit))


def block_width(count: int) -> int:
    """Return how many vectors iterate together when `count` are sought. The others speed up the last of those."""
    return count + 1 + count // 6


def unit_of(largest: float) -> float:
    """Return a power of two to divide by, which is exact and keeps squares of extreme weights within range."""
    exponent = math.frexp(largest)[1]
    return 2.0 ** min(2 * (exponent // 2), 1022) if abs(exponent) > 20 else 1.0


class _Lobpcg:
    def __init__(
        self,
        laplacian: Operator,
        masses: Floats,
        method: preconditioners.Method,
        error: float | None,
        residual_tolerance: float,
        seed: int,
        workers: Workers,
    ) -> None:
        self._laplacian, self._masses, self._workers = laplacian, masses, workers
        self._random, self._error, self._residual_tolerance = np.random.default_rng(seed), error, residual_tolerance
        diagonal = laplacian.degrees / masses
        self._largest, self._typical = 2 * float(diagonal.max()), float(diagonal.mean())
        self._least_diagonal = float(diagonal.min())
        self._is_ill_conditioned = laplacian.weight_spread > 1e4 or (masses.max() > 1e6 * masses.min() and not error)
        self._use(method, self._least_diagonal / 2)

    def solve(self, count: int, starts: Floats | None) -> Eigenpairs:
        space = SearchSpace(self._laplacian, self._masses, block_width(count), self._workers)
        ending = self._iterate(space, count, starts)
        vectors = space.ritz_vectors[: count + 1] / np.sqrt(space.norms[: count + 1, None])
        converged = ending == "converged" and are_orthonormal(vectors[:count], self._masses)
        return Eigenpairs(_or_infinity(space.values[: count + 1]), vectors, converged, ending == "exhausted")

    def _use(self, method: preconditioners.Method, shift: float = 0.0) -> None:
        self._method, self._shift, seed = method, shift, int(self._random.integers(2**62))
        with timed("preconditioner setup"):
            self._precondition = self._laplacian.preconditioner(method, seed, shift * self._masses)

    def _adapt(self, value: float, iteration: int) -> None:
        """Change to Cholesky where a cheaper preconditioner proves weak, and keep the shift just below λ2."""
        is_no_expander = self._method == "jacobi" and value < CONFIG.jacobi_min_value * self._typical
        if is_no_expander or iteration == _TRIAL_ITERATIONS.get(self._method):
            self._use("cholesky")
        elif self._method == "incomplete":
            shift = CONFIG.shift_share * value
            if value < self._least_diagonal and not 0.8 * shift <= self._shift <= 1.15 * shift:
                self._use("incomplete", shift)

    def _iterate(self, space: SearchSpace, wanted: int, starts: Floats | None) -> _Ending:
        """Improve the search space until the `wanted` pairs converge, and return how the iteration ended."""
        residuals, everything = np.full((2, space.width), np.inf), np.ones(space.width, bool)
        is_active = everything
        if starts is None:
            self._precondition_residuals(space, is_active, residuals)
        else:
            space.begin_with(starts)
        may_shift = True
        worst = math.inf
        stall = Stall()
        for iteration in range(CONFIG.max_iterations):
            if may_shift and iteration and iteration % CONFIG.crowding_every == 0:
                earlier, worst = worst, float(residuals[1, :wanted].max())
                below = count_below_crowd(space.values)
                # Values below a crowd are common in networks, and there a shift seldom repays its cost.
                most_below = wanted - 1 if iteration >= CONFIG.long_crowding else 0
                if worst * CONFIG.least_progress > earlier and below <= most_below:
                    may_shift = False
                    self._shift_past_hubs(space, below)
            before = _or_infinity(space.values[:wanted])
            try:
                space.rayleigh_ritz()
            except np.linalg.LinAlgError:
                return "stalled"
            # Ritz values never rise, unless the recurrences have drifted.
            if (space.values[:wanted] > before * (1 + CONFIG.repeated_within)).any():
                self._is_ill_conditioned = True
            if self._is_ill_conditioned or iteration % CONFIG.refresh_every == CONFIG.refresh_every - 1:
                space.refresh()
            self._precondition_residuals(space, is_active, residuals)
            values = _or_infinity(space.values)
            is_converged, is_well_converged = self._has_converged(values, wanted, residuals[:, None] * _MARGINS)
            is_done = is_converged[: wanted + 1].all()
            # In the first iterations the higher values are still falling quickly.
            if self._is_out_of_range(values[: wanted if is_done or iteration >= CONFIG.patience else 1]):
                return "stalled"
            if is_done:
                if self._is_ill_conditioned or self._true_residuals_pass(space, wanted, residuals):
                    return "converged"
                self._is_ill_conditioned = True
            if stall.is_reached(values[: wanted + 1], residuals[:, : wanted + 1], is_converged[: wanted + 1]):
                if self._method == "cholesky":
                    return "stalled"
                self._use("cholesky")
                stall = Stall()
            # A converged vector is soft-locked: it stays in the basis, but gets no correction.
            is_active = everything if self._is_ill_conditioned else ~is_well_converged
            progress.report("Finding eigenvectors", share_done(float(residuals[1, :wanted].max())))
            self._adapt(float(values[0]), iteration)
        return "exhausted"

    def _is_out_of_range(self, values: Floats) -> bool:
        """Return whether the values are too small, or too far apart, for one block to resolve them."""
        is_too_small = values[0] < CONFIG.min_value_ratio * self._largest
        return bool(is_too_small or values[-1] > CONFIG.max_block_range * values[0])

    def _true_residuals_pass(self, space: SearchSpace, sought: int, residuals: Floats) -> bool:
        """Only true residuals may end the search: those so far come from recurrences."""
        values, norms = space.values, space.norms

        def residual(row: int) -> float:
            lx = np.empty(len(self._masses))
            self._laplacian.apply(space.basis[row], lx)
            squares = block_algebra.residual(space.basis[row], lx, self._masses, values[row], lx)
            return float(math.sqrt(squares / norms[row]) / values[row])

        recomputed = residuals.copy()
        recomputed[0, :sought] = self._workers.map(residual, range(sought))
        recomputed[1, :sought] = np.fmin(
            recomputed[0, :sought], residuals[1, :sought] * np.fmax(recomputed[0, :sought] / residuals[0, :sought], 1)
        )
        return bool(self._has_converged(_or_infinity(values), sought, recomputed)[:sought].all())

    def _precondition_residuals(self, space: SearchSpace, is_active: Flags, residuals: Floats) -> None:
        """Put the preconditioned residual of each active Ritz vector in the search space.

        `residuals` takes the residuals relative to the values, and bounds on the values' relative errors. With Cholesky
        the bound is the residual in the norm of L⁺, which rounding does not swamp when weights differ vastly.
        """
        values, norms, width = space.values, space.norms, space.width
        is_active = is_active | ~(values > 0)
        (rows,), (space.soft_locked,) = is_active.nonzero(), (~is_active).nonzero()
        seed = int(self._random.integers(2**62))

        def correct(row: int) -> tuple[float, float]:
            rhs, correction = space.l_basis[2 * width + row], space.corrections[row]
            if values[row] > 0:
                squares = block_algebra.residual(space.basis[row], space.l_basis[row], self._masses, values[row], rhs)
                energy = self._precondition(rhs, correction)
                if self._error and self._method == "multigrid":  # This estimate is enough for a rough vector.
                    energy = abs(float(np.einsum("i,i", rhs, correction)))
            else:
                squares = energy = math.inf
                self._randomise(correction, seed + row, is_smooth=not values[0] > 0)
            if self._is_ill_conditioned:
                correction -= np.average(correction, weights=self._masses)
                correction /= np.abs(correction).max() or 1
            space.apply_laplacian(2 * width + row)
            return squares, energy

        work = (self._laplacian.arc_count + 4 * len(self._masses)) * len(rows) // 4
        squares, energies = np.array(self._workers.map(correct, rows.tolist(), work)).reshape(-1, 2).T / norms[rows]
        relative = np.sqrt(squares) / values[rows]
        residuals[:, rows] = relative, np.fmin(relative, 2 * np.sqrt(energies / values[rows]))

    def _randomise(self, correction: Floats, seed: int, is_smooth: bool) -> None:
        """Write a random vector: a smoothed one at the start, and a raw one where smoothing gave nothing new."""
        noise = np.random.default_rng(seed).random(len(self._masses))
        # An eigenvector that lies on light nodes would otherwise be all but absent from the start.
        noise /= np.sqrt(np.minimum(self._masses / (CONFIG.light_mass * self._masses.mean()), 1))
        noise -= (noise * self._masses).sum() / self._masses.sum()
        if is_smooth:
            self._precondition(noise * self._masses, correction)
        else:
            correction[:] = noise

    def _shift_past_hubs(self, space: SearchSpace, below: int) -> None:
        """Precondition with a shift just under the crowded values, which follow the `below` lowest."""
        if not isinstance(self._laplacian, LocalOperator):
            return
        lower = space.ritz_vectors[:below] / np.sqrt(space.norms[:below, None])
        seed = int(self._random.integers(2**62))
        if solve := self._laplacian.shifted_past_hubs(self._masses, lower, space.values[below], self._error, seed):
            self._method, self._precondition = "cholesky", solve

    def _has_converged(self, values: Floats, sought: int, residuals: Floats) -> Flags:
        return has_converged(values, sought, residuals, self._error, self._residual_tolerance, self._largest)


def _or_infinity(values: Floats) -> Floats:
    """Replace the zeros that stand for Ritz values for which the search space has no room."""
    return np.where(values > 0, values, np.inf)
