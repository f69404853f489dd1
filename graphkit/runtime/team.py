"""The threads that run parallel loops. Between loops they sleep inside a kernel, so waking them needs no Python.

The calling thread leads: it posts a job, opens its gate and wakes a few helpers, each of which wakes a few more. All
then draw chunks. When none is left, the leader closes the gate and waits only for the helpers that are still inside,
so one that wakes late delays nobody. Tasks that run side by side each lead their own job, and the helpers go from one
to the next.

Chunks are drawn by affinity scheduling (Markatos, LeBlanc 1994). They are cut into consecutive queues, and a thread
empties its own before it takes from the others. It thus meets the same rows loop after loop, and few cache lines move
between cores, which is slow where those share no cache.

Waking a thread takes as long as a short loop. So where each thread has a core of its own, it spins for about 0.1 ms
before it sleeps, which bridges the Python between two loops.
"""

import ctypes
from threading import Lock, Thread
from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import CACHE_LINE, Floats, Longs
from graphkit.runtime.atomics import atomic_add, atomic_load, compare_and_swap
from graphkit.runtime.jit import intrinsic, kernel, step

_OPEN = 1 << 32  # A gate holds this while it is open, plus the number of helpers inside.
_DISMISSED = -1  # This job number ends the helpers.
_SPINS = 4_000  # A waiting thread pauses this many times before it sleeps.
_FAN_OUT = 4  # Each thread wakes this many others.
_MOST_QUEUES = 16  # Every thread looks into every queue, so further threads share them.

# The board's counters are the number of jobs so far, of helpers that may work, and of postings that were ever used.
_JOB_NUMBER, _HELPERS, _POSTINGS = range(3)
# A posting describes one leader's job. The gate and each queue change all the time, so they lie apart.
_FUNCTION, _ARGUMENTS, _OUTCOMES, _SPANS, _QUEUE_COUNT, _THREADS, _IS_WIDE, _LOCK = range(8)
_GATE, _SEATS, _QUEUES = CACHE_LINE, CACHE_LINE + 1, 2 * CACHE_LINE
_NEXT_CHUNK, _END = range(2)  # These are a queue's entries.


class Jobs(NamedTuple):
    """Compiled loops over the same chunks, ready to run in turn."""

    functions: Longs
    """By loop: the address of the code that runs one chunk."""
    arguments: Longs
    """By loop: a copy of its arguments, as that code reads them."""
    outcomes: Floats
    """By loop: what it gave for each chunk."""
    spans: Longs
    """A row for each chunk, with its first item and its end."""


class _Board(NamedTuple):
    """What the threads share. The helpers are numbered from 1."""

    counters: Longs
    postings: Longs
    """A row for each thread that may lead."""
    locks: Longs
    """By helper: the address of the lock on which it sleeps."""
    is_asleep: Longs
    """By helper: 1 from just before it sleeps until one thread takes on waking it."""
    spins: int


class Team:
    """The helpers of one call, which start when a job first needs them."""

    def __init__(self, threads: int, may_spin: bool) -> None:
        self._board = _board(threads, _SPINS if may_spin else 0)
        self._helpers: list[Thread] = []
        self._free_postings = list(reversed(range(threads)))
        self._lock = Lock()
        # This call returns at once. It loads the helpers' kernel, which each of them would otherwise do.
        self._board.counters[_JOB_NUMBER] = _DISMISSED
        _serve(self._board, 0)
        self._board.counters[_JOB_NUMBER] = 0

    def run(self, jobs: Jobs, ends: Longs, threads: int, helpers: int, is_wide: bool) -> bool:
        """Run the jobs in turn on the chunks up to each of the `ends`, on at most so many threads.

        At most `helpers` helpers work for all the leaders together. `is_wide` says that the jobs have a workspace for
        each of the team's threads. Return False, with nothing done, if there are more leaders than threads, as when
        another library's threads inherit the caller's context.
        """
        board = self._board
        with self._lock:
            if not self._free_postings:
                return False
            number = self._free_postings.pop()
            if number == board.counters[_POSTINGS]:
                board.postings[number, _LOCK] = _held_lock()
                board.counters[_POSTINGS] += 1
            self._start_helpers(min(helpers, (threads - 1) * int(board.counters[_POSTINGS])))
            board.counters[_HELPERS] = helpers
            board.postings[number, _IS_WIDE] = is_wide
        try:
            _lead(board, number, jobs, ends, threads)
        finally:
            with self._lock:
                self._free_postings.append(number)
        return True

    def _start_helpers(self, count: int) -> None:
        for helper in range(len(self._helpers) + 1, count + 1):
            self._board.locks[helper] = _held_lock()
            self._helpers.append(Thread(target=_serve, args=(self._board, helper), name="graphkit", daemon=True))
            self._helpers[-1].start()

    def dismiss(self) -> None:
        """End the helpers. The team cannot be used again."""
        _dismiss(self._board)
        for helper in self._helpers:
            if helper.is_alive():
                helper.join()
        for lock in self._board.locks.tolist() + self._board.postings[:, _LOCK].tolist():
            if lock:
                _free_lock(lock)


def run_alone(jobs: Jobs, ends: Longs) -> None:
    """Do as `Team.run` does, on the calling thread."""
    _lead(_board(1, 0), 0, jobs, ends, 1)


def _board(threads: int, spins: int) -> _Board:
    return _Board(
        counters=np.zeros(CACHE_LINE, np.int64),
        postings=np.zeros((threads, _QUEUES + _MOST_QUEUES * CACHE_LINE), np.int64),
        locks=np.zeros(threads, np.int64),
        is_asleep=np.zeros(threads, np.int64),
        spins=spins,
    )


# CPython's own locks exist on every platform, and need no GIL. Any thread may release one.
_allocate_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
_take_lock = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(("PyThread_acquire_lock", ctypes.pythonapi))
_free_lock = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_free_lock", ctypes.pythonapi))


def _held_lock() -> int:
    lock: int = _allocate_lock()
    _take_lock(lock, 1)
    return lock


@intrinsic
def acquire_lock(lock: int) -> None:
    """Sleep until the lock at this address is released, and take it. This has no plain form."""


@intrinsic
def release_lock(lock: int) -> None:
    """Release the lock at this address. This has no plain form."""


@intrinsic
def pause() -> None:
    """Tell the processor that this thread only waits."""


@intrinsic
def call_chunk(function: int, arguments: int, spans: int, outcomes: int, number: int, thread: int) -> None:
    """Call the function at this address with the other values. This has no plain form."""


@step
def _wake(board: _Board, count: int) -> None:
    """Wake up to so many of the sleeping helpers that may work."""
    for helper in range(1, board.counters[_HELPERS] + 1):
        if count <= 0:
            return
        if atomic_load(board.is_asleep, helper) and compare_and_swap(board.is_asleep, helper, 1, 0):
            release_lock(board.locks[helper])
            count -= 1


@step
def _work(board: _Board, posting: Longs, seat: int, helper: int) -> None:
    """Wake this thread's share of the helpers, and run chunks until none is left. `seat` counts the earlier threads."""
    _wake(board, min(_FAN_OUT, posting[_THREADS] - 1 - _FAN_OUT * seat))
    # Where there is a workspace for every thread, each keeps its own, which is in its cache.
    thread = helper if posting[_IS_WIDE] else seat
    queue_count = posting[_QUEUE_COUNT]
    for turn in range(queue_count):
        queue = posting[_QUEUES + (helper + turn) % queue_count * CACHE_LINE :]
        # Looking first leaves an empty queue in every core's cache.
        while atomic_load(queue, _NEXT_CHUNK) < queue[_END]:
            number = atomic_add(queue, _NEXT_CHUNK, 1)
            if number < queue[_END]:
                call_chunk(posting[_FUNCTION], posting[_ARGUMENTS], posting[_SPANS], posting[_OUTCOMES], number, thread)


@kernel
def _lead(board: _Board, number: int, jobs: Jobs, ends: Longs, threads: int) -> None:
    first = 0
    for end in ends:
        for loop in range(len(jobs.functions)):
            _post(board, board.postings[number], jobs, loop, first, end, min(threads, end - first))
        first = end


@step
def _post(board: _Board, posting: Longs, jobs: Jobs, loop: int, first: int, end: int, threads: int) -> None:
    """Post some of a loop's chunks, work on them, and return when they are done."""
    posting[_FUNCTION] = jobs.functions[loop]
    posting[_ARGUMENTS] = jobs.arguments[loop].ctypes.data
    posting[_SPANS] = jobs.spans.ctypes.data
    posting[_OUTCOMES] = jobs.outcomes[loop].ctypes.data
    posting[_THREADS] = threads
    posting[_SEATS] = 1
    queue_count = min(threads, _MOST_QUEUES)
    posting[_QUEUE_COUNT] = queue_count
    for number in range(queue_count):
        queue = posting[_QUEUES + number * CACHE_LINE :]
        queue[_NEXT_CHUNK] = first + (end - first) * number // queue_count
        queue[_END] = first + (end - first) * (number + 1) // queue_count
    atomic_add(posting, _GATE, _OPEN)
    atomic_add(board.counters, _JOB_NUMBER, 1)
    _work(board, posting, 0, 0)
    if atomic_add(posting, _GATE, -_OPEN) != _OPEN:
        for _ in range(board.spins):
            if not atomic_load(posting, _GATE):
                break
            pause()
        acquire_lock(posting[_LOCK])


@step
def _help(board: _Board, posting: Longs, helper: int) -> None:
    """Work on the posted job, if its gate is open and it has a seat left."""
    while True:
        gate = atomic_load(posting, _GATE)
        if gate < _OPEN:
            return
        if compare_and_swap(posting, _GATE, gate, gate + 1):
            break
    seat = atomic_add(posting, _SEATS, 1)
    if seat < posting[_THREADS]:
        _work(board, posting, seat, helper)
    if atomic_add(posting, _GATE, -1) == 1:
        release_lock(posting[_LOCK])


@kernel
def _serve(board: _Board, helper: int) -> None:
    """Help with each job until the team is dismissed."""
    counters = board.counters
    while True:
        job_number = atomic_load(counters, _JOB_NUMBER)
        if job_number == _DISMISSED:
            return
        if helper <= counters[_HELPERS]:
            for number in range(counters[_POSTINGS]):
                _help(board, board.postings[(helper + number) % counters[_POSTINGS]], helper)
            for _ in range(board.spins):
                if atomic_load(counters, _JOB_NUMBER) != job_number:
                    break
                pause()
        # A job that is posted from here on either finds this thread marked as asleep, or is seen by it.
        atomic_add(board.is_asleep, helper, 1)
        has_news = atomic_load(counters, _JOB_NUMBER) != job_number
        if not (has_news and compare_and_swap(board.is_asleep, helper, 1, 0)):
            acquire_lock(board.locks[helper])


@kernel
def _dismiss(board: _Board) -> None:
    board.counters[_HELPERS] = len(board.locks) - 1
    atomic_add(board.counters, _JOB_NUMBER, _DISMISSED - board.counters[_JOB_NUMBER])
    _wake(board, len(board.locks))
