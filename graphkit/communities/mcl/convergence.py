"""Decide when each component's MCL process ends.

Nearly every flow tends to a limit whose columns are homogeneous, so that their chaos is zero. But the process also has
equilibria and cycles in which inflation just undoes expansion (van Dongen 2000):

- An unstable one holds a column that comes so near that rounding cancels its drift, as happens in large graphs.
  A few rounds therefore have a slightly stronger inflation, which moves the equilibrium and frees the column.
- Symmetry or hard pruning can make one stable. It is then the limit, and its clusters are read as it stands.
"""

import math

import numpy as np

from graphkit.communities.mcl.config import CONFIG
from graphkit.runtime.arrays import Flags, Longs, Singles
from graphkit.runtime.jit import index, single
from graphkit.runtime.parallel import Chunk, chunks, parallel


class Convergence:
    """Follows the columns' chaos, and stops the components that have reached a limit or will not reach one in time.

    Each component stops when it would alone: in rounds that only others need, its ties could tip over. Progress is
    judged over windows of rounds. They grow, so that a cycle of any length fits one in the end (Brent 1980).
    """

    def __init__(self, component_bounds: Longs, inflation: float) -> None:
        self._starts = component_bounds[:-1]
        self._sizes = np.diff(component_bounds)
        self._inflation = inflation
        self._patience = _patience(inflation)
        self._tolerance = CONFIG.recurrence_tolerance * min(inflation - 1, 1)
        self._window_start = 0
        self._window_end = CONFIG.first_window
        self._chaos_at_start: Singles | None = None
        self._has_recurred = np.zeros(component_bounds[-1], np.bool_)
        self._has_repeated = np.zeros(len(self._starts), np.bool_)
        self._is_stopped = np.zeros(len(self._starts), np.bool_)
        self._stopped_columns = np.zeros(component_bounds[-1], np.bool_)
        self.rounds = 0
        self.has_given_up = False

    def next_inflation(self) -> float:
        """Return the next round's inflation, which is perturbed in the first round of a window."""
        is_perturbed = 0 < self._window_start == self.rounds
        return self._inflation + is_perturbed * CONFIG.perturbation * (self._inflation - 1)

    def stopped_columns(self, chaos: Singles) -> Flags:
        """Count a round, and return which columns are in a component that stops. Those have no chaos from then on."""
        self.rounds += 1
        is_stopped = np.logical_and.reduceat(chaos < CONFIG.max_chaos, self._starts)
        before = self._chaos_at_start
        # Early in a window, even a column that drifts is still near where it was.
        if before is not None and 2 * self.rounds > self._window_start + self._window_end:
            _find_recurrences(chunks(len(chaos)), before, chaos, self._tolerance, self._has_recurred)
        if self.rounds == self._window_end:
            if before is not None:
                # One window is no proof: chaos that rises and falls passes each value twice.
                repeats = np.logical_and.reduceat(self._has_recurred, self._starts)
                is_stopped |= repeats & self._has_repeated
                self._has_repeated = repeats
                is_hopeless = ~is_stopped & ~repeats & self._is_too_slow(before, chaos)
                self.has_given_up |= bool(is_hopeless.any())
                is_stopped |= is_hopeless
            self._start_window(chaos)
        if self.rounds == CONFIG.max_rounds and not is_stopped.all():
            self.has_given_up = True
            is_stopped[:] = True
        if is_stopped.tobytes() != self._is_stopped.tobytes():
            self._is_stopped = is_stopped
            self._stopped_columns = is_stopped.repeat(self._sizes)
        return self._stopped_columns

    def _start_window(self, chaos: Singles) -> None:
        self._window_start = self.rounds
        self._window_end = math.ceil(self.rounds * CONFIG.window_growth)
        self._chaos_at_start = chaos
        np.less(chaos, CONFIG.max_chaos, out=self._has_recurred)

    def _is_too_slow(self, before: Singles, after: Singles) -> Flags:
        """Return the components whose chaos, at this window's rate, would outlast the rounds that are left."""
        if self.rounds < self._patience:
            return np.zeros(len(self._starts), np.bool_)
        left = np.add.reduceat(after, self._starts, dtype=np.float64)
        fall = np.add.reduceat(before, self._starts, dtype=np.float64) - left
        windows_left = (CONFIG.max_rounds - self.rounds) / (self.rounds - self._window_start)
        return np.asarray(fall * windows_left < left)


@parallel
def _find_recurrences(chunk: Chunk, before: Singles, chaos: Singles, tolerance: float, has_recurred: Flags) -> None:
    for column in range(index(chunk.first), index(chunk.stop)):
        has_recurred[column] |= abs(chaos[column] - before[column]) <= single(tolerance) * before[column]


def _patience(inflation: float) -> float:
    """Return for how many rounds the chaos need not fall.

    In t rounds, inflation raises the ratio of two entries to the power rᵗ, and chaos rises while near ties part. An
    inflation that could not part them in all the rounds gets only those that expansion needs.
    """
    rate = math.log(inflation)
    if rate * CONFIG.max_rounds < math.log(CONFIG.least_total_inflation):
        return CONFIG.expansion_rounds
    return CONFIG.expansion_rounds + math.log(CONFIG.ample_total_inflation) / rate
