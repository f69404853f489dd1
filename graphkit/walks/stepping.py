"""A walk taken step by step: PageRank's power method, and the distribution after a number of steps."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers, spans
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix, degrees
from graphkit.walks import kernels
from graphkit.walks.config import WALK
from graphkit.walks.rates import tails_of
from graphkit.walks.scaled import Scaled

_TOLERANCE = 1e-9  # This is in total variation.


def chances(graph: Csr) -> "csr_array[np.float64]":
    """Return the weights divided by their row's sum."""
    matrix, sums = as_matrix(graph), degrees(graph)
    if np.isfinite(sums).all():
        matrix.data = graph.weights / np.repeat(sums, np.diff(matrix.indptr))
    else:
        matrix.data = Scaled.of(graph.weights).shares(tails_of(matrix.indptr))
    return matrix


def _arrivals(graph: Csr, is_symmetric: bool, stay_at_dead_ends: bool) -> "csr_array[np.float64]":
    """Return the transition matrix with a row for each target."""
    if is_symmetric and np.isfinite(sums := degrees(graph)).all():
        arrivals = as_matrix(graph)
        arrivals.data = graph.weights / sums.take(arrivals.indices)
    else:
        arrivals = csr_array(chances(graph).T)
    is_dead_end = np.diff(graph.indptr) == 0
    return csr_array(arrivals + diags_array(1.0 * is_dead_end)) if stay_at_dead_ends and is_dead_end.any() else arrivals


class Walker:
    """A walker who returns to `start` with the chance `restart`, and from dead ends unless it stays there."""

    def __init__(
        self, graph: Csr, is_symmetric: bool, lazy: bool, start: Floats, restart: float, stays: bool, workers: Workers
    ) -> None:
        self._arrivals = _arrivals(graph, is_symmetric, stays)
        self._arrivals.data *= 1 - restart
        self._rows = as_csr(self._arrivals.indptr, self._arrivals.indices, self._arrivals.data)
        self._dead_ends = np.flatnonzero((np.diff(graph.indptr) == 0) & (not stays))
        self._lazy, self._start, self._restart, self._workers = lazy, np.array(start), restart, workers

    @timed("power method")
    def power_method(self) -> Floats | None:
        """Return the stationary distribution, or None where too rare a restart would make this slow.

        A step shrinks every error by 1 − restart, so the last change bounds the error that is left.
        """
        now, rate = self._start, self._restart
        for _ in range(10_000 if rate >= 0.005 else 200 if rate >= 1e-5 else 0):
            progress.report("Iterating towards the stationary distribution")
            now, change = self._step(now)
            if change * (1 - rate) / rate <= 2 * _TOLERANCE:
                return np.asarray(now / now.sum())
        return None

    @timed("steps")
    def after(self, count: int, limit: Callable[[Floats, int], Floats]) -> Floats:
        """Return the distribution after `count` steps.

        `limit(now, steps)` is the limit cycle nearest to `now`, moved on by `steps`. A walker never moves away from
        such a cycle, so once it is there the remaining steps are known. A small change in one step proves nothing.
        """
        now, size = self._start.copy(), len(self._start)
        squaring_cost = count.bit_length() * size**3 // (30 * (self._arrivals.nnz + 10_000))  # This is in steps.
        for step in range(count):
            progress.report("Walking", step / count)
            if step % WALK.steps_per_check == WALK.steps_per_check - 1:
                now /= now.sum()
                if np.abs(now - limit(now, 0)).sum() <= 4 * _TOLERANCE:
                    return limit(now, count - step)
                if size <= WALK.max_squared_states and count - step > squaring_cost < 4 * step:
                    return self._by_squaring(now, count - step)
            now = self._step(now)[0]
        return now

    def _step(self, before: Floats) -> tuple[Floats, float]:
        now, rate = np.empty(len(before)), self._restart
        returning = float(rate + (1 - rate) * before[self._dead_ends].sum())
        changes = self._workers.map(
            lambda span: kernels.advance(self._rows, before, self._start, returning, now, *span),
            spans(len(now), WALK.states_per_task),
        )
        if not self._lazy:
            return now, sum(changes)
        now = (now + (1 - rate) * before + rate * self._start) / 2
        return now, float(np.abs(now - before).sum())

    def _by_squaring(self, now: Floats, count: int) -> Floats:
        power = self._arrivals.T.toarray(order="C")
        power[self._dead_ends] += (1 - self._restart) * self._start
        if self._lazy:
            power = (power + (1 - self._restart) * np.eye(len(now))) / 2
        power += self._restart * self._start
        for bit in range(count.bit_length()):
            progress.report("Walking", bit / count.bit_length())
            if bit:
                power = np.vstack(self._workers.map(power.__rmatmul__, np.array_split(power, -(-len(now) // 128))))
            power /= power.sum(axis=1, keepdims=True)  # Rounding would otherwise double with every squaring.
            if count >> bit & 1:
                now = now @ power
        return now
