"""The lowest eigenpairs of a connected graph by preconditioned block iteration (LOBPCG, Knyazev 2001)."""

import math
from typing import NamedTuple

import numpy as np

from graphkit.eigensolver import filtering, preconditioners
from graphkit.eigensolver.kernels import block_algebra
from graphkit.eigensolver.operator import LocalOperator, Operator
from graphkit.eigensolver.search_space import SearchSpace
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.orderings import arranged_for_products

VALUE_TOLERANCE = 1e-6
RESIDUAL_TOLERANCE = 1e-4
MAX_ITERATIONS = 10_000

_TRIAL_ITERATIONS = {"multigrid": 80, "jacobi": 1_500}  # then Cholesky takes over
_REFRESH_EVERY = 50
_MARGIN = 2
_JACOBI_LEAST_VALUE = 0.005  # of the mean degree; below that the graph is no expander after all
_WIDEST_RANGE = 1e6  # of the eigenvalues that one block resolves together
_EPSILON = float(np.finfo(float).eps)


class Accuracy(NamedTuple):
    error: float | None = None
    """A loose bound on the relative residual, where vectors need only be roughly right. It also bounds the next
    value's error."""
    method: preconditioners.Method | None = None


EXACT = Accuracy()


class Eigenpairs(NamedTuple):
    values: Floats
    """Those asked for, and then a rough one that shows whether the last repeats."""
    vectors: Floats
    """A row for each value, with xᵀMx = 1."""
    converged: bool


def lowest_pairs(
    graph: Csr, masses: Floats, count: int, seed: int, workers: Workers, demand: Accuracy = EXACT
) -> Eigenpairs:
    """The `count` pairs above the zero one. The graph must be connected."""
    method = demand.method or preconditioners.choose(graph)
    graph, order = arranged_for_products(graph, is_mesh=method == "multigrid")
    if (unit := unit_of(graph.weights.max())) != 1:
        graph = as_csr(graph.indptr, graph.indices, graph.weights / unit)
    laplacian, masses, starts = LocalOperator(graph, workers), masses[order], None
    if method == "jacobi" and filtering.suits(diagonal := laplacian.degrees / masses, count):
        error = demand.error or RESIDUAL_TOLERANCE
        starts = filtering.rough_vectors(graph, masses, diagonal, count, error, seed, workers)
    values, found, converged = pairs_of(laplacian, masses, method, count, seed, workers, demand.error, starts)
    vectors = np.empty_like(found)
    vectors[:, order] = found
    return Eigenpairs(values * unit, vectors, converged)


def pairs_of(
    laplacian: Operator,
    masses: Floats,
    method: preconditioners.Method,
    count: int,
    seed: int,
    workers: Workers,
    error: float | None = None,
    starts: Floats | None = None,
) -> Eigenpairs:
    unit = unit_of(masses.max())
    # Past double precision, the result is simply not converged.
    with np.errstate(all="ignore"):
        values, vectors, converged = _Solver(laplacian, masses / unit, method, error, seed, workers).solve(
            count, starts
        )
    return Eigenpairs(values / unit, vectors if unit == 1 else vectors / math.sqrt(unit), converged)


def unit_of(largest: float) -> float:
    """Powers of two rescale exactly, and keep squares of extreme weights within range."""
    exponent = math.frexp(largest)[1]
    return 2.0 ** min(2 * (exponent // 2), 1022) if abs(exponent) > 20 else 1.0


class _Solver:
    def __init__(
        self,
        laplacian: Operator,
        masses: Floats,
        method: preconditioners.Method,
        error: float | None,
        seed: int,
        workers: Workers,
    ) -> None:
        self._laplacian, self._masses, self._workers = laplacian, masses, workers
        self._random, self._error = np.random.default_rng(seed), error
        diagonal = laplacian.degrees / masses
        self._largest, self._typical = 2 * float(diagonal.max()), float(diagonal.mean())
        self._is_delicate = laplacian.weight_spread > 1e4 or (masses.max() > 1e6 * masses.min() and not error)
        self._locked = np.empty((0, len(masses)))
        self._use(method)

    def solve(self, count: int, starts: Floats | None) -> Eigenpairs:
        """Eigenvalues many orders of magnitude apart are found in turns, each turn's vectors being locked away."""
        values: list[float] = []
        while True:
            wanted = count - len(values)
            space = SearchSpace(self._laplacian, self._masses, wanted + 1 + wanted // 6, self._workers)
            done, converged = self._iterate(space, wanted, None if values else starts)
            vectors = space.estimates / np.sqrt(space.norms)[:, None]
            if done == wanted or not converged:
                found = np.vstack([self._locked, vectors[: wanted + 1]]) if values else vectors[: wanted + 1]
                return Eigenpairs(np.concatenate([values, _or_infinity(space.values[: wanted + 1])]), found, converged)
            values += space.values[:done].tolist()
            self._locked = np.vstack([self._locked, vectors[:done]])

    def _use(self, method: preconditioners.Method) -> None:
        self._method, self._precondition = (
            method,
            self._laplacian.preconditioner(method, int(self._random.integers(2**62))),
        )

    def _iterate(self, space: SearchSpace, wanted: int, starts: Floats | None) -> tuple[int, bool]:
        """Returns how many pairs this turn went for, and whether they converged."""
        misses, everything = np.full((2, space.width), np.inf), np.ones(space.width, bool)
        is_active = everything
        if starts is None:
            self._correct(space, is_active, misses)
        else:
            space.begin_with(starts)
        for iteration in range(MAX_ITERATIONS):
            try:
                space.advance()
            except np.linalg.LinAlgError:
                break
            if self._is_delicate or iteration % _REFRESH_EVERY == _REFRESH_EVERY - 1:
                space.refresh()
            self._correct(space, is_active, misses)
            values = _or_infinity(space.values)
            goal = max(int(np.count_nonzero(values[:wanted] <= _WIDEST_RANGE * values[0])), 1)
            if self._settled(values, goal, misses)[: goal + 1].all():
                if self._is_delicate or self._holds_afresh(space, goal, misses):
                    return goal, True
                self._is_delicate = True
            # A vector that is well settled rests; the others still profit from it.
            is_active = everything if self._is_delicate else ~self._settled(values, goal, _MARGIN * misses)
            progress.report("Finding eigenvectors", _share_done(float(misses[1, :goal].max())))
            is_no_expander = self._method == "jacobi" and values[0] < _JACOBI_LEAST_VALUE * self._typical
            if is_no_expander or iteration == _TRIAL_ITERATIONS.get(self._method):
                self._use("cholesky")
        return wanted, False

    def _holds_afresh(self, space: SearchSpace, goal: int, misses: Floats) -> bool:
        """Only true residuals may end the search: those so far come from recurrences."""
        values, norms = space.values, space.norms

        def residual(row: int) -> float:
            image = np.empty(len(self._masses))
            self._laplacian.apply(space.basis[row], image)
            squares = block_algebra.residual(space.basis[row], image, self._masses, values[row], image)
            return float(math.sqrt(squares / norms[row]) / values[row])

        fresh = misses.copy()
        fresh[0, :goal] = self._workers.map(residual, range(goal))
        fresh[1, :goal] = np.fmin(fresh[0, :goal], misses[1, :goal] * np.fmax(fresh[0, :goal] / misses[0, :goal], 1))
        return bool(self._settled(_or_infinity(values), goal, fresh)[:goal].all())

    def _correct(self, space: SearchSpace, is_active: Flags, misses: Floats) -> None:
        """Put each active estimate's preconditioned residual in the search space.

        `misses` takes the residuals relative to the values, and bounds on the values' relative errors. With Cholesky
        the bound is the residual in the norm of L⁺, which rounding does not swamp when weights differ vastly.
        """
        values, norms, width = space.values, space.norms, space.width
        is_active = is_active | ~(values > 0)
        rows = np.flatnonzero(is_active)
        space.rest(np.flatnonzero(~is_active))
        seed = int(self._random.integers(2**62))

        def correct(row: int) -> tuple[float, float]:
            supply, correction = space.images[2 * width + row], space.corrections[row]
            if values[row] > 0:
                squares = block_algebra.residual(space.basis[row], space.images[row], self._masses, values[row], supply)
                energy = self._precondition(self._unlocked_supply(supply), correction)
                if self._error and self._method == "multigrid":  # only an estimate, but a rough vector needs no more
                    energy = abs(float(np.einsum("i,i", supply, correction)))
            else:
                squares = energy = math.inf
                self._seed(correction, seed + row, is_smooth=not values[0] > 0)
            if len(self._locked):
                correction -= (self._locked @ (correction * self._masses)) @ self._locked
            if self._is_delicate:
                correction -= np.average(correction, weights=self._masses)
                correction /= np.abs(correction).max() or 1
            space.take_image(2 * width + row)
            return squares, energy

        work = (self._laplacian.arc_count + 4 * len(self._masses)) * len(rows) // 4
        squares, energies = np.array(self._workers.map(correct, rows.tolist(), work)).reshape(-1, 2).T / norms[rows]
        misses[0, rows] = np.sqrt(squares) / values[rows]
        misses[1, rows] = np.fmin(misses[0, rows], 2 * np.sqrt(energies / values[rows]))

    def _seed(self, correction: Floats, seed: int, is_smooth: bool) -> None:
        """A random vector: smoothed at the start, and raw where smoothing gave nothing new."""
        noise = np.random.default_rng(seed).random(len(self._masses))
        noise -= (noise * self._masses).sum() / self._masses.sum()
        if is_smooth:
            self._precondition(self._unlocked_supply(noise * self._masses), correction)
        else:
            correction[:] = noise

    def _unlocked_supply(self, supply: Floats) -> Floats:
        if len(self._locked):
            supply -= (self._locked @ supply) @ self._locked * self._masses
        return supply

    def _settled(self, values: Floats, goal: int, misses: Floats) -> Flags:
        """A value errs by at most its error bound, and by at most that squared over the gap to the next value that
        is not sought (Kato-Temple). The next one itself need only be known well enough to vouch for the gap."""
        if self._error:
            bounds = np.repeat([self._error, math.sqrt(self._error), np.inf], [goal, 1, len(values) - goal - 1])
            return np.asarray((misses[1] <= bounds) | (np.isinf(values) & (bounds > self._error)))
        (residuals, errors), gaps = misses, 1 - values / values[goal]
        last_gap = gaps[goal - 1]
        is_accurate = errors**2 <= VALUE_TOLERANCE / 2 * np.maximum(gaps, 2 * VALUE_TOLERANCE)
        settled = is_accurate & (residuals <= np.maximum(RESIDUAL_TOLERANCE, 16 * _EPSILON * self._largest / values))
        settled[goal] = last_gap > 0.999 or errors[goal] <= max(last_gap / 4, 10 * VALUE_TOLERANCE)
        settled[goal + 1 :] = False
        return np.asarray(settled)


def _or_infinity(values: Floats) -> Floats:
    """An estimate is zero where the space has no room for one more."""
    return np.where(values > 0, values, np.inf)


def _share_done(error: float) -> float:
    return min(max(math.log(error) / math.log(VALUE_TOLERANCE), 0.0), 1.0) if 0 < error < 1 else 0.0
