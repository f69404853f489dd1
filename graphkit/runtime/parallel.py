"""The parallel loop. A range is cut into chunks by its size alone, and the threads of the current call share them.

    @parallel
    def _square(chunk: Chunk, values: Floats) -> float:
        total = 0.0
        for place in range(chunk.first, chunk.stop):
            values[place] *= values[place]
            total += values[place]
        return total

    total = _square(chunks(len(values)), values).sum()

The result is the same on any number of threads as long as no chunk reads what another writes in the same loop, and
entries that several chunks change are integers, changed by `atomics`.
"""

from collections.abc import Callable
from functools import update_wrapper
from itertools import pairwise
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Indices, Longs, read_only
from graphkit.runtime.chunk import ARGUMENT_BYTES
from graphkit.runtime.chunk import Chunk as Chunk
from graphkit.runtime.jit import Deferred, kernel, signed
from graphkit.runtime.team import Jobs, run_alone
from graphkit.runtime.threads import current_workers

_Arguments = ParamSpec("_Arguments")

_CHUNK_WORK = 8_192  # So many steps make drawing a chunk cheap, and leave little to wait for at the end.
_MOST_CHUNKS = 4_096  # This many keep 64 threads evenly busy.
_ROW_WORK = 2  # Starting a row takes as long as this many of its entries.
_THREAD_WORK = 16_384  # So many steps outweigh waking a thread.


class Chunks(NamedTuple):
    spans: Longs
    """A row for each chunk, with its first item and its end."""
    work: int
    """A rough count of the steps in all, which decides how many threads are woken."""
    most_threads: int = _MOST_CHUNKS

    @property
    def threads(self) -> int:
        """The most threads that may run these chunks, and so the number of workspaces that a loop needs."""
        workers = current_workers()
        return min(workers.threads, len(self.spans), self.most_threads) if workers else 1

    def limited_by(self, longest_row: int) -> "Chunks":
        """Return the chunks for no more threads than can be kept busy while one handles the longest row.

        Workspaces that grow with the longest row then grow, all together, no faster than the work.
        """
        return self._replace(most_threads=self.work // max(longest_row, 1) + 1)

    def some(self, chosen: slice) -> "Chunks":
        """Return the chosen chunks, with their share of the work."""
        spans = np.ascontiguousarray(self.spans[chosen])
        return Chunks(spans, self.work * len(spans) // len(self.spans), self.most_threads)

    @classmethod
    def one(cls, count: int) -> "Chunks":
        """Return one chunk of all the items."""
        return cls(np.array(((0, count),), np.int64), 0)

    @classmethod
    def between(cls, bounds: Longs, work: int) -> "Chunks":
        """Return a chunk from each of the bounds to the next."""
        spans = np.empty((len(bounds) - 1, 2), np.int64)
        spans[:, 0] = bounds[:-1]
        spans[:, 1] = bounds[1:]
        return cls(spans, work)


def is_one_chunk(count: int) -> bool:
    """Return whether so few items make one chunk. NumPy, which needs no compiling and starts sooner, may then do."""
    return count < 2 * _CHUNK_WORK


def chunks(count: int, most: int = _MOST_CHUNKS) -> Chunks:
    """Cut `count` items of one step each into at most `most` equal chunks."""
    pieces = min(count // _CHUNK_WORK, most)
    if pieces <= 1:
        return Chunks.one(count)
    return Chunks.between(np.arange(pieces + 1) * count // pieces, count)


def row_chunks(starts: Indices, chunk_work: int | None = None) -> Chunks:
    """Cut rows into chunks of about equal work, given where each row's entries start, and where the last ends."""
    count = len(starts) - 1
    work = int(starts[-1]) - int(starts[0]) + _ROW_WORK * count
    pieces = min(work // (chunk_work or _CHUNK_WORK), _MOST_CHUNKS)
    if pieces <= 1:
        return Chunks.one(count)
    bounds = np.empty(pieces + 1, np.int64)
    return Chunks.between(bounds[: _cut_rows(read_only(starts), work, bounds)], work)


@kernel
def _cut_rows(starts: Indices, work: int, bounds: Longs) -> int:
    """Find by bisection where each equal share of the work ends. Return the number of distinct bounds."""
    pieces = len(bounds) - 1
    bounds[0] = 0
    count = 1
    for piece in range(1, pieces + 1):
        wanted = work * piece // pieces + signed(starts[0])
        low = bounds[count - 1]
        high = len(starts) - 1
        while low < high:
            middle = (low + high) // 2
            if signed(starts[middle]) + _ROW_WORK * middle < wanted:
                low = middle + 1
            else:
                high = middle
        if low > bounds[count - 1]:
            bounds[count] = low
            count += 1
    return count


class BoundLoop(NamedTuple):
    """A loop with its arguments."""

    launch: Callable[..., Any]
    arguments: tuple[Any, ...]


class Loop(Generic[_Arguments]):
    """A function of one chunk, which is called with all the chunks and returns what it gave for each."""

    def __init__(self, body: Callable[Concatenate[Chunk, _Arguments], float | None]) -> None:
        update_wrapper(self, body)
        self._body = body
        self._launcher = Deferred(body, "loop")

    def __call__(self, chunks: Chunks, /, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> Floats:
        if len(chunks.spans) == 1 and not checks.ENABLED:
            return _run_one_chunk(chunks.spans, self._launcher.compiled, arguments)
        return in_sub_rounds(chunks, None, self.bind(*arguments, **keywords))

    def bind(self, *arguments: _Arguments.args, **_: _Arguments.kwargs) -> BoundLoop:
        """Return the loop with its arguments, for `in_sub_rounds`."""
        if checks.ENABLED:
            checks.check_arguments(self._body, (Chunk(0, 0, 0, 0), *arguments))
        return BoundLoop(self._launcher.compiled, arguments)


class Prepared:
    """Loops over the same chunks, whose arguments are copied once, so that they run again and again at little cost.

    Between runs the arguments' entries may change, and so may the order of the chunks.
    """

    def __init__(self, chunks: Chunks, *loops: BoundLoop) -> None:
        self._chunks = chunks
        self._loops = loops  # These keep the arrays alive.
        copies = np.empty((len(loops), ARGUMENT_BYTES // 8), np.int64)
        outcomes = np.zeros((len(loops), len(chunks.spans)))
        functions = [
            launch(copies[number], chunks.spans, outcomes[number], 0, 0, arguments) or 0
            for number, (launch, arguments) in enumerate(loops)
        ]
        self._jobs = Jobs(np.array(functions, np.int64), copies, outcomes, chunks.spans)

    def run(self, ends: Longs | None = None) -> Floats:
        """Do as `in_sub_rounds` does. The next run overwrites what this one returns."""
        jobs = self._jobs
        ends = np.array([len(jobs.spans)], np.int64) if ends is None else ends
        if not jobs.functions[0]:  # The loops run in Python, or under the debug checks.
            for first, end in pairwise([0, *ends.tolist()]):
                for number, (launch, arguments) in enumerate(self._loops):
                    launch(jobs.arguments[number], jobs.spans, jobs.outcomes[number], first, end, arguments)
        else:
            workers = current_workers()
            workspaces = self._chunks.threads
            threads = min(workspaces, self._chunks.work // len(ends) // _THREAD_WORK)
            if not (workers and workers.share(jobs, ends, threads, workspaces)):
                run_alone(jobs, ends)
        first_outcomes: Floats = jobs.outcomes[0]
        return first_outcomes


def in_sub_rounds(chunks: Chunks, ends: Longs | None, *loops: BoundLoop) -> Floats:
    """Run the loops in turn on each sub-round's chunks, as one that decides and one that applies.

    `ends` has the number of chunks up to the end of each sub-round, or is None for a single one. Return what the
    first loop gave for each chunk.
    """
    if len(chunks.spans) == 1:
        outcomes = [_run_one_chunk(chunks.spans, *loop) for loop in loops]
        return outcomes[0]
    return Prepared(chunks, *loops).run(ends)


def _run_one_chunk(spans: Longs, launch: Callable[..., Any], arguments: tuple[Any, ...]) -> Floats:
    """Run a loop at once, which spares a small graph the cost of preparing it."""
    outcomes = np.zeros(1)
    launch(np.empty(ARGUMENT_BYTES // 8, np.int64), spans, outcomes, 0, 1, arguments)
    return outcomes


def parallel(body: Callable[Concatenate[Chunk, _Arguments], float | None]) -> Loop[_Arguments]:
    """Mark the body of a parallel loop. It is compiled and cached as a kernel is."""
    return Loop(body)
