"""A walk taken step by step."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers, spans
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix
from graphkit.walks import kernels
from graphkit.walks.config import WALK
from graphkit.walks.rates import tails_of
from graphkit.walks.scaled import Scaled

TOLERANCE = 1e-9  # This is in total variation.


def chances(graph: Csr) -> "csr_array[np.float64]":
    """Return the weights divided by their row's sum."""
    matrix = as_matrix(graph)
    matrix.data = np.empty(len(graph.weights))
    if not kernels.divide_rows(graph, matrix.data):
        matrix.data = Scaled.of(graph.weights).shares(tails_of(matrix.indptr))
    return matrix


class Walker:
    """A walker who returns to `start` with the chance `restart`, and from dead ends unless it stays there."""

    def __init__(
        self, matrix: "csr_array[np.float64]", lazy: bool, start: Floats, restart: float, stays: bool, workers: Workers
    ) -> None:
        self._matrix, self._dead_ends, self._stays = matrix, np.flatnonzero(np.diff(matrix.indptr) == 0), stays
        self._lazy, self._start, self._restart, self._workers = lazy, np.array(start), restart, workers

    @timed("steps")
    def after(self, count: int, limit: Callable[[Floats, int], Floats]) -> Floats:
        """Return the distribution after `count` steps.

        `limit(now, steps)` is the limit cycle nearest to `now`, moved on by `steps`. A walker never moves away from
        such a cycle, so once it is there the remaining steps are known. A small change in one step proves nothing.
        """
        now, size = self._start.copy(), len(self._start)
        squaring_cost = count.bit_length() * size**3 // (30 * (self._matrix.nnz + 10_000))  # This is in steps.
        for step in range(count):
            progress.report("Walking", step / count)
            if step % WALK.steps_per_check == WALK.steps_per_check - 1:
                now /= now.sum()
                if np.abs(now - limit(now, 0)).sum() <= 4 * TOLERANCE:
                    return limit(now, count - step)
                if size <= WALK.max_squared_states and count - step > squaring_cost < 4 * step:
                    return self._by_squaring(now, count - step)
            now = self._step(now, count > WALK.steps_before_transposing)
        return now

    @cached_property
    def _arrivals(self) -> Csr:
        transposed = self._matrix.tocsc()
        return as_csr(transposed.indptr, transposed.indices, transposed.data)

    def _step(self, before: Floats, is_long_walk: bool) -> Floats:
        if is_long_walk:
            now, arrivals = np.empty(len(before)), self._arrivals
            self._workers.map(
                lambda span: kernels.advance(arrivals, before, now, *span), spans(len(now), WALK.states_per_task)
            )
        else:
            now = np.asarray(self._matrix.T @ before)
        dead_ends = self._dead_ends
        if self._stays:
            now[dead_ends] += before[dead_ends]
        elif len(dead_ends):
            now += before[dead_ends].sum() * self._start
        if self._lazy:
            now = (now + before) / 2
        return (1 - self._restart) * now + self._restart * self._start if self._restart else now

    def _by_squaring(self, now: Floats, count: int) -> Floats:
        power, dead_ends = self._matrix.toarray(), self._dead_ends
        if self._stays:
            power[dead_ends, dead_ends] = 1
        else:
            power[dead_ends] = self._start
        if self._lazy:
            power = (power + np.eye(len(now))) / 2
        power *= 1 - self._restart
        power += self._restart * self._start
        for bit in range(count.bit_length()):
            progress.report("Walking", bit / count.bit_length())
            if bit:
                power = np.vstack(self._workers.map(power.__rmatmul__, np.array_split(power, -(-len(now) // 128))))
            power /= power.sum(axis=1, keepdims=True)  # Rounding would otherwise double with every squaring.
            if count >> bit & 1:
                now = now @ power
        return now
