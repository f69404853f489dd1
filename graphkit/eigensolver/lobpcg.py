"""The lowest eigenpairs of Lx = λMx on a connected graph, by LOBPCG (Knyazev 2001).

Each iteration preconditions the residuals, W = T(LX − MXΘ) with T ≈ L⁺, and takes the new Ritz vectors X from the span
of X, the search directions P and W by Rayleigh-Ritz. Converged vectors are soft-locked (Knyazev, Argentati, Lashuk,
Ovtchinnikov 2007). On an ill-conditioned problem, LX is recomputed in each iteration. The iteration gives up as soon
as it stalls, or finds the eigenvalues too small or too far apart for its rounding errors.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.hubs import count_below_crowd
from graphkit.eigensolver.operator import LocalOperator, Operator
from graphkit.eigensolver.paired import PairedPreconditioner
from graphkit.eigensolver.preconditioners import Method
from graphkit.eigensolver.search_space import SearchSpace
from graphkit.eigensolver.stopping import Stall, are_orthonormal, has_converged, share_done
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed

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
    method: Method | None = None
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


@timed("LOBPCG")
def pairs_of(
    laplacian: Operator,
    masses: Floats,
    method: Method,
    count: int,
    seed: int,
    accuracy: Accuracy,
    starts: Floats | None = None,
) -> Eigenpairs:
    """Return the `count` pairs above the zero one, beginning with this preconditioner and any rows of `starts`."""
    unit = unit_of(masses.max())
    # Past double precision, the result is simply not converged.
    with np.errstate(all="ignore"):
        pairs = _Lobpcg(laplacian, masses if unit == 1 else masses / unit, method, accuracy, seed).solve(count, starts)
    return pairs if unit == 1 else pairs._replace(values=pairs.values / unit, vectors=pairs.vectors / math.sqrt(unit))


def block_width(count: int) -> int:
    """Return how many vectors iterate together when `count` are sought. The others speed up the last of those."""
    return count + 1 + count // 6


def unit_of(largest: float) -> float:
    """Return a power of two to divide by, which is exact and keeps squares of extreme weights within range."""
    exponent = math.frexp(largest)[1]
    return 2.0 ** min(2 * (exponent // 2), 1022) if abs(exponent) > 20 else 1.0


class _Lobpcg:
    def __init__(self, laplacian: Operator, masses: Floats, method: Method, accuracy: Accuracy, seed: int) -> None:
        self._laplacian = laplacian
        self._masses = masses
        self._error = accuracy.error
        self._residual_tolerance = accuracy.residual
        self._random = np.random.default_rng(seed)
        diagonal = laplacian.degrees / masses
        self._largest = 2 * float(diagonal.max())
        self._typical = float(diagonal.mean())
        self._least_diagonal = float(diagonal.min())
        has_light_nodes = not accuracy.error and masses.max() > 1e6 * masses.min()
        self._is_ill_conditioned = laplacian.weight_spread > 1e4 or has_light_nodes
        self._use(method, self._least_diagonal / 2)

    def solve(self, count: int, starts: Floats | None) -> Eigenpairs:
        space = SearchSpace(self._laplacian, self._masses, block_width(count))
        ending = self._iterate(space, count, starts)
        vectors = space.ritz_vectors[: count + 1] / np.sqrt(space.norms[: count + 1, None])
        converged = ending == "converged" and are_orthonormal(vectors[:count], self._masses)
        return Eigenpairs(_or_infinity(space.values[: count + 1]), vectors, converged, ending == "exhausted")

    def _use(self, method: Method, shift: float = 0.0) -> None:
        """Set up this preconditioner."""
        self._method = method
        self._shift = shift
        with timed("preconditioner setup"):
            self._precondition = self._laplacian.preconditioner(method, self._next_seed(), shift, self._masses)

    def _next_seed(self) -> int:
        return int(self._random.integers(2**62))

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
        residuals = np.full((2, space.width), np.inf)
        everything = np.ones(space.width, bool)
        is_active = everything
        if starts is None:
            self._fill_empty_rows(space)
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
            self._correct(space, is_active, residuals)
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
                self._correct(space, everything, residuals)
            if stall.is_reached(values[: wanted + 1], residuals[:, : wanted + 1], is_converged[: wanted + 1]):
                if self._method == "cholesky":
                    return "stalled"
                self._use("cholesky")
                stall = Stall()
            # A converged vector is soft-locked: it stays in the basis, but gets no correction.
            # One of a pair would save no work by that.
            is_pair = space.width == 2 and isinstance(self._precondition, PairedPreconditioner)
            is_active = everything if self._is_ill_conditioned or is_pair else ~is_well_converged
            progress.report("Finding eigenvectors", share_done(float(residuals[1, :wanted].max())))
            self._adapt(float(values[0]), iteration)
        return "exhausted"

    def _is_out_of_range(self, values: Floats) -> bool:
        """Return whether the values are too small, or too far apart, for one block to resolve them."""
        is_too_small = values[0] < CONFIG.min_value_ratio * self._largest
        return bool(is_too_small or values[-1] > CONFIG.max_block_range * values[0])

    def _true_residuals_pass(self, space: SearchSpace, sought: int, residuals: Floats) -> bool:
        """Return whether the pairs pass by their true residuals too. Those so far come from recurrences."""
        space.recompute_residuals(sought)
        relative, errors = residuals[:, :sought]
        true = space.relative_residuals[:sought]
        recomputed = residuals.copy()
        recomputed[:, :sought] = true, np.fmin(true, errors * np.fmax(true / relative, 1))
        return bool(self._has_converged(_or_infinity(space.values), sought, recomputed)[:sought].all())

    def _correct(self, space: SearchSpace, is_active: Flags, residuals: Floats) -> None:
        """Put a correction for each active Ritz vector in the search space.

        `residuals` takes the residuals relative to the values, and bounds on the values' relative errors. With Cholesky
        the bound is the residual in the norm of L⁺, which rounding does not swamp when weights differ vastly.
        """
        values = space.values
        if not values.min() > 0:
            self._fill_empty_rows(space)
            is_active = is_active & (values > 0)
        space.soft_locked = (~is_active & (values > 0)).nonzero()[0].tolist()
        (rows,) = is_active.nonzero()
        energies = self._precondition_rows(space, rows.tolist())
        relative = space.relative_residuals[rows]
        residuals[0, rows] = relative
        residuals[1, rows] = np.fmin(relative, 2 * np.sqrt(energies / (space.norms * values)[rows]))

    def _fill_empty_rows(self, space: SearchSpace) -> None:
        """Give random corrections to the rows that hold no Ritz vector.

        They are smoothed at the start, and raw later on, when smoothing has given nothing new.
        """
        rows = np.flatnonzero(~(space.values > 0)).tolist()
        # An eigenvector that lies on light nodes would otherwise be all but absent from the start.
        light_mass = CONFIG.light_mass * float(self._masses.mean())
        for row in rows:
            space.draw_noise(row, self._next_seed(), light_mass)
        if space.values[0] > 0:
            for row in rows:
                space.multiply_correction(row, self._is_ill_conditioned)
        else:
            self._precondition_rows(space, rows)

    def _precondition_rows(self, space: SearchSpace, rows: list[int]) -> Floats:
        """Turn these residuals r into corrections. Return each rᵀL⁺r, or infinity where it is unknown."""
        precondition = self._precondition
        # For a rough vector, multigrid's estimate is good enough.
        trusts_estimate = self._error and self._method == "multigrid"
        if isinstance(precondition, PairedPreconditioner):
            estimates = space.correct_in_pairs(precondition, rows)
            return np.abs(estimates) if trusts_estimate else np.full(len(rows), np.inf)

        def correct(row: int) -> float:
            energy = precondition(space.residuals[row], space.corrections[row])
            if trusts_estimate:
                energy = abs(float(np.einsum("i,i", space.residuals[row], space.corrections[row])))
            space.multiply_correction(row, self._is_ill_conditioned)
            return energy

        work = (self._laplacian.arc_count + 4 * len(self._masses)) * len(rows) // 4
        return np.array(side_by_side(correct, rows, work))

    def _shift_past_hubs(self, space: SearchSpace, below: int) -> None:
        """Precondition with a shift just under the crowded values, which follow the `below` lowest."""
        if not isinstance(self._laplacian, LocalOperator):
            return
        lower = space.ritz_vectors[:below] / np.sqrt(space.norms[:below, None])
        seed = self._next_seed()
        if solve := self._laplacian.shifted_past_hubs(self._masses, lower, space.values[below], self._error, seed):
            self._method = "cholesky"
            self._precondition = solve

    def _has_converged(self, values: Floats, sought: int, residuals: Floats) -> Flags:
        return has_converged(values, sought, residuals, self._error, self._residual_tolerance, self._largest)


def _or_infinity(values: Floats) -> Floats:
    """Replace the zeros that stand for Ritz values for which the search space has no room."""
    return np.where(values > 0, values, np.inf)
