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
from graphkit.eigensolver.stopping import Accuracy as Accuracy
from graphkit.eigensolver.stopping import Estimate, Stall, are_orthonormal, has_converged, share_done
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed

_TRIAL_ITERATIONS = {
    "multigrid": CONFIG.multigrid_iterations,
    "jacobi": CONFIG.jacobi_iterations,
    "incomplete": CONFIG.incomplete_iterations,
}

_Ending = Literal["converged", "stalled", "exhausted"]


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
        pairs = _Lobpcg(laplacian, masses if unit == 1 else masses / unit, method, count, accuracy, seed).solve(starts)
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
        self, laplacian: Operator, masses: Floats, method: Method, count: int, accuracy: Accuracy, seed: int
    ) -> None:
        self._laplacian = laplacian
        self._masses = masses
        self._count = count
        self._accuracy = accuracy
        self._random = np.random.default_rng(seed)
        diagonal = laplacian.degrees / masses
        self._largest = 2 * float(diagonal.max())
        self._typical = float(diagonal.mean())
        self._least_diagonal = float(diagonal.min())
        has_light_nodes = not accuracy.error and masses.max() > 1e6 * masses.min()
        self._is_ill_conditioned = laplacian.weight_spread > 1e4 or has_light_nodes
        self._use(method, self._least_diagonal / 2)
        self._space = SearchSpace(laplacian, masses, block_width(count))
        self._pairs = [Estimate(math.inf, math.inf, math.inf)] * self._space.width
        self._earlier_error: float | None = math.inf
        """The largest error bound when crowding was last looked for, or None once it has been dealt with."""

    def solve(self, starts: Floats | None) -> Eigenpairs:
        space, count = self._space, self._count
        if starts is None:
            self._correct(list(range(space.width)))
        else:
            space.begin_with(starts)
        ending = self._iterate()
        vectors = space.ritz_vectors[: count + 1] / np.sqrt(space.norms[: count + 1])[:, None]
        converged = ending == "converged" and are_orthonormal(vectors[:count], self._masses)
        return Eigenpairs(np.array(space.values[: count + 1]), vectors, converged, ending == "exhausted")

    def _iterate(self) -> _Ending:
        """Improve the search space until the sought pairs converge, and return how the iteration ended."""
        space, count = self._space, self._count
        active = list(range(space.width))
        stall = Stall()
        for iteration in range(CONFIG.max_iterations):
            try:
                self._step(iteration)
            except np.linalg.LinAlgError:
                return "stalled"
            # Where the corrections do not help to judge the pairs, the last ones are spared.
            is_corrected = self._bounds_errors()
            self._estimate(active, self._correct(active) if is_corrected else {})
            is_converged = self._has_converged(self._pairs)
            is_done = all(is_converged)
            # In the first iterations the higher values are still falling quickly.
            if self._is_out_of_range(count if is_done or iteration >= CONFIG.patience else 1):
                return "stalled"
            if is_done:
                if self._is_ill_conditioned or self._true_residuals_pass():
                    return "converged"
                self._is_ill_conditioned = True
                is_corrected = False
            if stall.is_reached(self._pairs, is_converged):
                if self._method == "cholesky":
                    return "stalled"
                self._change_to_cholesky()
                stall = Stall()
            progress.report("Finding eigenvectors", share_done(self._largest_error()))
            self._adapt(iteration)
            active = self._active_rows()
            if not is_corrected:
                self._correct(active)
        return "exhausted"

    def _step(self, iteration: int) -> None:
        """Take new Ritz vectors from the search space, and recompute their products if those may have drifted."""
        space = self._space
        before = space.values[: self._count]
        space.rayleigh_ritz()
        # Ritz values never rise, unless the recurrences have drifted.
        if any(value > old * (1 + CONFIG.repeated_within) for old, value in zip(before, space.values, strict=False)):
            self._is_ill_conditioned = True
        if self._is_ill_conditioned or iteration % CONFIG.refresh_every == CONFIG.refresh_every - 1:
            space.refresh()

    def _bounds_errors(self) -> bool:
        """Return whether the preconditioner gives rᵀL⁺r. For a rough vector, multigrid's estimate is good enough."""
        if self._method == "multigrid":
            return bool(self._accuracy.error)
        return self._method == "cholesky"

    def _estimate(self, active: list[int], energies: dict[int, float]) -> None:
        """Renew what is known of the pairs, given rᵀL⁺r for some of their residuals r.

        That bounds a value's error more closely than the residual, and rounding does not swamp it when weights differ
        vastly. A soft-locked pair keeps its errors.
        """
        space = self._space
        self._pairs = [pair._replace(value=value) for pair, value in zip(self._pairs, space.values, strict=True)]
        for row in active:
            value = space.values[row]
            residual = space.relative_residual(row) if value < math.inf else math.inf
            error = 2 * math.sqrt(energies.get(row, math.inf) / space.norms[row] / value)
            self._pairs[row] = Estimate(value, residual, error if error < residual else residual)

    def _has_converged(self, pairs: list[Estimate], margin: float = 1.0) -> list[bool]:
        return has_converged(pairs, self._count, self._accuracy, self._largest, margin)

    def _largest_error(self) -> float:
        return max(pair.error for pair in self._pairs[: self._count])

    def _is_out_of_range(self, count: int) -> bool:
        """Return whether the first values are too small, or too far apart, for one block to resolve them."""
        values = self._space.values
        is_too_small = values[0] < CONFIG.min_value_ratio * self._largest
        return is_too_small or values[count - 1] > CONFIG.max_block_range * values[0]

    def _true_residuals_pass(self) -> bool:
        """Return whether the pairs pass by their true residuals too. Those so far come from recurrences."""
        self._space.recompute_residuals(self._count)
        pairs = self._pairs.copy()
        for row, (value, residual, error) in enumerate(pairs[: self._count]):
            true = self._space.relative_residual(row)
            growth = max(true / residual, 1) if residual else math.inf
            pairs[row] = Estimate(value, true, min(true, error * growth))
        return all(self._has_converged(pairs)[: self._count])

    def _active_rows(self) -> list[int]:
        """Return the rows that get a correction. The others are soft-locked: converged, but still in the basis."""
        rows = range(self._space.width)
        is_one_pair = len(rows) == 2 and isinstance(self._precondition, PairedPreconditioner)
        if self._is_ill_conditioned or is_one_pair:
            return list(rows)
        is_locked = self._has_converged(self._pairs, CONFIG.soft_lock_margin)
        return [row for row in rows if row > self._count or not is_locked[row] or self._pairs[row].value == math.inf]

    def _correct(self, active: list[int]) -> dict[int, float]:
        """Put corrections for these rows in the search space. Return rᵀL⁺r for their residuals r, where it is known.

        A row that holds no Ritz vector gets noise: smoothed at the start, and raw once smoothing has given nothing new.
        """
        space = self._space
        space.soft_locked = sorted(set(range(space.width)).difference(active))
        empty = [row for row in active if space.values[row] == math.inf]
        for row in empty:
            # An eigenvector that lies on light nodes would otherwise be all but absent from the start.
            space.draw_noise(row, self._next_seed(), CONFIG.light_mass * space.mean_mass)
        raw = empty if space.values[0] < math.inf else []
        for row in raw:
            space.multiply_correction(row, self._is_ill_conditioned)
        rows = [row for row in active if row not in raw]
        return dict(zip(rows, map(abs, self._precondition_residuals(rows)), strict=True))

    def _precondition_residuals(self, rows: list[int]) -> list[float]:
        space, precondition = self._space, self._precondition
        if isinstance(precondition, PairedPreconditioner):
            return space.correct_in_pairs(precondition, rows)

        def correct(row: int) -> float:
            energy = precondition(space.residuals[row], space.corrections[row])
            if self._method == "multigrid":
                energy = float(np.einsum("i,i", space.residuals[row], space.corrections[row]))
            space.multiply_correction(row, self._is_ill_conditioned)
            return energy

        work = (self._laplacian.arc_count + 4 * len(self._masses)) * len(rows) // 4
        return side_by_side(correct, rows, work)

    def _use(self, method: Method, shift: float = 0.0) -> None:
        """Set up this preconditioner."""
        self._method = method
        self._shift = shift
        with timed("preconditioner setup"):
            self._precondition = self._laplacian.preconditioner(method, self._next_seed(), shift, self._masses)

    def _change_to_cholesky(self) -> None:
        self._space.forget_preconditioner()
        self._use("cholesky")

    def _adapt(self, iteration: int) -> None:
        """Change to Cholesky where a cheaper preconditioner proves weak, and keep any shift just below λ2."""
        value = self._space.values[0]
        is_no_expander = self._method == "jacobi" and value < CONFIG.jacobi_min_value * self._typical
        if is_no_expander or iteration == _TRIAL_ITERATIONS.get(self._method):
            self._change_to_cholesky()
        elif self._method == "incomplete":
            shift = CONFIG.shift_share * value
            if value < self._least_diagonal and not 0.8 * shift <= self._shift <= 1.15 * shift:
                self._use("incomplete", shift)
        if (iteration + 1) % CONFIG.crowding_every == 0:
            self._look_for_crowding(iteration + 1)

    def _look_for_crowding(self, iterations: int) -> None:
        """Precondition with a shift just under the highest values, if hubs have lifted them together."""
        space = self._space
        if self._earlier_error is None or space.values[-1] == math.inf:
            return
        is_slow = self._largest_error() * CONFIG.least_progress > self._earlier_error
        self._earlier_error = self._largest_error()
        below = count_below_crowd(space.values)
        # Values below a crowd are common in networks, and there a shift seldom repays its cost.
        most_below = self._count - 1 if iterations >= CONFIG.long_crowding else 0
        # The shift's factors fill in as a network gets denser, and then cost as much as many cheap iterations.
        mean_degree = self._laplacian.arc_count / len(self._masses)
        is_due = self._method != "incomplete" or iterations >= CONFIG.crowding_wait * mean_degree
        if is_slow and is_due and below <= most_below and isinstance(self._laplacian, LocalOperator):
            self._earlier_error = None
            lower = space.ritz_vectors[:below] / np.sqrt(space.norms[:below])[:, None]
            value, error = space.values[below], self._accuracy.error
            if solve := self._laplacian.shifted_past_hubs(self._masses, lower, value, error, self._next_seed()):
                self._method = "cholesky"
                self._precondition = solve

    def _next_seed(self) -> int:
        return int(self._random.integers(2**62))
