"""The threads that run a parallel loop. Between loops they sleep inside a kernel, so waking them needs no Python.

The calling thread leads: it posts a job, opens the gate and wakes its first helpers, each of which wakes a few more.
All then draw chunks from one counter. When none is left, the leader closes the gate and waits only for the helpers
that are still inside, so one that wakes late delays nobody.

Waking a thread takes as long as a short loop. So where each thread has a core of its own, it spins for about 0.1 ms
before it sleeps, which bridges the Python between two loops.
"""

import ctypes
from threading import Thread
from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.atomics import atomic_add, atomic_load, compare_and_swap
from graphkit.runtime.jit import intrinsic, kernel, step

_CACHE_LINE = 16  # Counters lie this many entries apart, so that no two share a cache line.
_NEXT_CHUNK, _GATE, _JOB_NUMBER = range(0, 3 * _CACHE_LINE, _CACHE_LINE)
_OPEN = 1 << 32  # The gate holds this while it is open, plus the number of helpers inside.
_DISMISSED = -1  # This job number ends the helpers.
_SPINS = 4_000  # A waiting thread pauses this many times before it sleeps.
_FAN_OUT = 4  # Each thread wakes this many others.

_FUNCTION, _ARGUMENTS, _OUTCOMES, _SPANS, _END, _THREADS = range(6)


class Job(NamedTuple):
    """A compiled loop, ready to run."""

    function: int
    """The address of the code that runs one chunk."""
    arguments: Longs
    """A copy of the loop's arguments, as that code reads them."""
    spans: Longs
    """A row for each chunk, with its first item and its end."""
    outcomes: Floats


class _Board(NamedTuple):
    """What the threads share. Thread 0 is the leader."""

    counters: Longs
    job: Longs
    locks: Longs
    """By thread: the address of the lock on which it sleeps."""
    is_asleep: Longs
    """By thread: 1 from just before it sleeps until one thread takes on waking it."""
    spins: int


class Team:
    """A leader and its helpers, which start when a job first needs them. It runs one job at a time."""

    def __init__(self, threads: int, may_spin: bool) -> None:
        self._board = _board(threads, _SPINS if may_spin else 0)
        self._helpers: list[Thread] = []
        self._board.locks[0] = _held_lock()
        # This call returns at once. It loads the helpers' kernel, which each of them would otherwise do.
        self._board.counters[_JOB_NUMBER] = _DISMISSED
        _serve(self._board, 0)
        self._board.counters[_JOB_NUMBER] = 0

    def run(self, jobs: tuple[Job, ...], ends: Longs, threads: int) -> None:
        """Run the jobs in turn on the chunks up to each of the `ends`, on at most so many threads."""
        for thread in range(len(self._helpers) + 1, threads):
            self._board.locks[thread] = _held_lock()
            self._helpers.append(Thread(target=_serve, args=(self._board, thread), name="graphkit", daemon=True))
            self._helpers[-1].start()
        _lead(self._board, jobs, ends, threads)

    def dismiss(self) -> None:
        """End the helpers. The team cannot be used again."""
        _dismiss(self._board)
        for helper in self._helpers:
            if helper.is_alive():
                helper.join()
        for lock in self._board.locks[self._board.locks != 0].tolist():
            _free_lock(lock)


def run_alone(jobs: tuple[Job, ...], ends: Longs) -> None:
    """Do as `Team.run` does, on the calling thread."""
    _lead(_board(1, 0), jobs, ends, 1)


def _board(threads: int, spins: int) -> _Board:
    counters = np.zeros(3 * _CACHE_LINE, np.int64)
    locks, is_asleep = np.zeros((2, threads), np.int64)
    return _Board(counters, np.zeros(_THREADS + 1, np.int64), locks, is_asleep, spins)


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
def _wake(board: _Board, first: int, stop: int) -> None:
    for thread in range(first, stop):
        if compare_and_swap(board.is_asleep, thread, 1, 0):
            release_lock(board.locks[thread])


@step
def _work(board: _Board, thread: int) -> None:
    """Wake this thread's share of the helpers, and run chunks until none is left."""
    job = board.job
    first_helper = _FAN_OUT * thread + 1
    _wake(board, first_helper, min(first_helper + _FAN_OUT, job[_THREADS]))
    while True:
        number = atomic_add(board.counters, _NEXT_CHUNK, 1)
        if number >= job[_END]:
            return
        call_chunk(job[_FUNCTION], job[_ARGUMENTS], job[_SPANS], job[_OUTCOMES], number, thread)


@kernel
def _lead(board: _Board, jobs: tuple[Job, ...], ends: Longs, threads: int) -> None:
    first = 0
    for end in ends:
        for job in jobs:
            _post(board, job, first, end, min(threads, end - first))
        first = end


@step
def _post(board: _Board, job: Job, first: int, end: int, threads: int) -> None:
    """Post some of a job's chunks, work on them, and return when they are done."""
    board.job[_FUNCTION] = job.function
    board.job[_ARGUMENTS] = job.arguments.ctypes.data
    board.job[_SPANS] = job.spans.ctypes.data
    board.job[_OUTCOMES] = job.outcomes.ctypes.data
    board.job[_END] = end
    board.job[_THREADS] = threads
    board.counters[_NEXT_CHUNK] = first
    atomic_add(board.counters, _GATE, _OPEN)
    atomic_add(board.counters, _JOB_NUMBER, 1)
    _work(board, 0)
    if atomic_add(board.counters, _GATE, -_OPEN) != _OPEN:
        for _ in range(board.spins):
            if not atomic_load(board.counters, _GATE):
                break
            pause()
        acquire_lock(board.locks[0])


@kernel
def _serve(board: _Board, thread: int) -> None:
    """Help with each job until the team is dismissed."""
    counters = board.counters
    while True:
        job_number = atomic_load(counters, _JOB_NUMBER)
        if job_number == _DISMISSED:
            return
        gate = atomic_load(counters, _GATE)
        if gate >= _OPEN:
            if not compare_and_swap(counters, _GATE, gate, gate + 1):
                continue
            if thread < board.job[_THREADS]:
                _work(board, thread)
            if atomic_add(counters, _GATE, -1) == 1:
                release_lock(board.locks[0])
        for _ in range(board.spins):
            if atomic_load(counters, _JOB_NUMBER) != job_number:
                break
            pause()
        # A job that is posted from here on either finds this thread marked as asleep, or is seen by it.
        atomic_add(board.is_asleep, thread, 1)
        has_news = atomic_load(counters, _JOB_NUMBER) != job_number
        if not (has_news and compare_and_swap(board.is_asleep, thread, 1, 0)):
            acquire_lock(board.locks[thread])


@kernel
def _dismiss(board: _Board) -> None:
    atomic_add(board.counters, _JOB_NUMBER, _DISMISSED - board.counters[_JOB_NUMBER])
    _wake(board, 1, len(board.locks))
