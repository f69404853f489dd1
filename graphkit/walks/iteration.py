"""An iteration whose steps are runs of one parallel loop, with no Python between them.

On many threads, Python would take as long as a step. So the chunk that ends a step adds up all chunks' sums, and
prepares the next step or stops the iteration.

    @parallel
    def _step(chunk: Chunk, iteration: Iteration, ...) -> None:
        if is_stopped(iteration):
            return
        ...
        if finish_chunk(iteration, chunk, (change, total)) and iteration.totals[0] <= tolerance:
            stop(iteration)
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import CACHE_LINE, Floats, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import signed, step
from graphkit.runtime.parallel import BoundLoop, Chunk, Chunks, in_sub_rounds
from graphkit.walks.config import STAGE

_STEPS_PER_CALL = 12  # Python looks in after so many steps at most, since those after a stop still wake the threads.
_WORK_PER_CALL = 200_000_000  # It also does after this much work, so that Ctrl-C is seen.
_STEPS, _IS_STOPPED = range(2)
_FINISHED_CHUNKS = CACHE_LINE  # Every chunk changes this counter, so it lies apart from those that chunks only read.


class Iteration(NamedTuple):
    """What the chunks share."""

    counters: Longs
    sums: Floats
    """A row for each chunk."""
    totals: Floats
    """The sum of those rows in the last step."""


class Stepper:
    """Runs the steps of one iteration over the rows, in which each chunk adds up `sum_count` numbers."""

    def __init__(self, rows: Chunks, sum_count: int) -> None:
        counters = np.zeros(_FINISHED_CHUNKS + 1, np.int64)
        self.iteration = Iteration(counters, np.empty((len(rows.spans), sum_count)), np.empty(sum_count))
        self._rows = rows
        self._steps_per_call = min(_STEPS_PER_CALL, _WORK_PER_CALL // (rows.work + 1) + 1)
        self._spans = np.tile(rows.spans, (self._steps_per_call, 1))
        self.threads = Chunks(self._spans, 0).threads

    def run(self, loop: BoundLoop, steps: int) -> bool:
        """Take so many steps, or fewer if the loop stops the iteration. Return whether it did."""
        chunk_count = len(self._rows.spans)
        end = self.steps_taken + steps
        while self.steps_taken < end:
            progress.report(STAGE)
            # The first step runs by itself, since it is often the last where it starts from a good guess.
            count = min(self._steps_per_call, end - self.steps_taken) if self.steps_taken else 1
            ends = np.arange(1, count + 1) * chunk_count
            in_sub_rounds(Chunks(self._spans[: count * chunk_count], count * self._rows.work), ends, loop)
            if self.iteration.counters[_IS_STOPPED]:
                return True
        return False

    @property
    def steps_taken(self) -> int:
        return int(self.iteration.counters[_STEPS])


@step
def is_stopped(iteration: Iteration) -> bool:
    return bool(iteration.counters[_IS_STOPPED])


@step
def stop(iteration: Iteration) -> None:
    iteration.counters[_IS_STOPPED] = 1


@step
def steps_taken(iteration: Iteration) -> int:
    return signed(iteration.counters[_STEPS])


@step
def finish_chunk(iteration: Iteration, chunk: Chunk, sums: tuple[float, ...]) -> bool:
    """Note the chunk's sums. If it is the last of its step to finish, fill in the `totals` and return True."""
    chunk_count = len(iteration.sums)
    for column in range(len(sums)):
        iteration.sums[chunk.number % chunk_count, column] = sums[column]
    if (atomic_add(iteration.counters, _FINISHED_CHUNKS, 1) + 1) % chunk_count:
        return False
    for column in range(len(sums)):
        total = 0.0
        for row in range(chunk_count):
            total += iteration.sums[row, column]
        iteration.totals[column] = total
    iteration.counters[_STEPS] += 1
    return True
