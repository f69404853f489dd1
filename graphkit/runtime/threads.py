"""The threads of one call. Tasks never depend on the thread count, so neither do results."""

import ctypes
import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from threading import Event, Lock
from typing import Any, Literal, TypeVar

from graphkit.runtime.arrays import Longs
from graphkit.runtime.container import cpu_limit
from graphkit.runtime.team import Jobs, Team

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_WORTH_A_THREAD = 50_000  # steps of work that outweigh waking one
_MOST_THREADS = 256  # more would only exhaust what the system allows a process

_failures: ContextVar[tuple[Event, ...]] = ContextVar("failures", default=())  # One for each enclosing `map`.
_current: ContextVar["Workers | None"] = ContextVar("workers", default=None)


def usable_cores() -> int:
    """Return how many cores the process may run on, or fewer where its container has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(_cpu_quota() or cores))


@cache
def _cpu_quota() -> float | None:
    """Return the container's CPU quota. It is read once, as that takes as long as a call on a small graph."""
    return cpu_limit()


def current_workers() -> "Workers | None":
    """Return the workers of the innermost `with` block, on which parallel loops run."""
    workers = _current.get()
    # A callback may have copied the context, which then outlives the block.
    return workers if workers and workers.is_open else None


def has_threads() -> bool:
    """Return whether the current call may use more than one thread."""
    workers = current_workers()
    return workers is not None and workers.threads > 1


class Workers:
    """The threads of one call. They run Python tasks through `map`, and the parallel loops within the `with` block.

    Within another block, `threads` defaults to that block's number, and an equal number means the same threads.
    """

    def __init__(self, threads: int | None) -> None:
        outer = current_workers()
        self.threads: int = min(threads or (outer.threads if outer else usable_cores()), _MOST_THREADS)
        self._owner = outer if outer and outer.threads == self.threads else self
        self.is_open = True
        self._pool: ThreadPoolExecutor | None = None
        self._team: Team | None = None
        self._lock = Lock()
        self._leaders = 1  # So many threads run Python tasks, and leave that many fewer to help with loops.

    def __enter__(self) -> "Workers":
        self._token = _current.set(self._owner)
        return self._owner

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self.is_open = False
        if self._team:
            self._team.dismiss()

    def share(self, jobs: Jobs, ends: Longs, threads: int, workspaces: int) -> bool:
        """Run compiled loops on at most so many threads. Return False, with nothing done, if no thread is free."""
        stop_if_abandoned()
        helpers = self.threads - max(self._leaders, 1)
        if threads < 2 or helpers < 1:
            return False
        with self._lock:
            self._team = self._team or Team(self.threads, may_spin=self.threads <= usable_cores())
        return self._team.run(jobs, ends, threads, helpers, is_wide=workspaces == self.threads)

    def map(
        self, task: Callable[[_Item], _Outcome], items: Iterable[_Item], work: int = _WORTH_A_THREAD
    ) -> list[_Outcome]:
        """Run `task` on each item. The caller works too, so tasks may call `map` themselves.

        `work` is a rough count of steps in all; little work stays on the calling thread. Each task runs in a copy of
        the caller's context, so its timed phases nest under the caller's.
        """
        waiting = deque(enumerate(items))
        outcomes: dict[int, _Outcome] = {}

        def drain() -> None:
            while True:
                stop_if_abandoned()
                try:
                    position, item = waiting.popleft()
                except IndexError:
                    return
                try:
                    outcomes[position] = task(item)
                except BaseException:
                    waiting.clear()
                    raise

        assistants = min(self.threads, len(waiting)) - 1 if work >= _WORTH_A_THREAD else 0
        if assistants > 0:
            self._with_assistants(drain, assistants)
        else:
            drain()
        return [outcomes[position] for position in range(len(outcomes))]

    def _with_assistants(self, drain: Callable[[], None], count: int) -> None:
        """Call `drain` here and on so many other threads. If this one fails, the others stop at their next step."""
        failed = Event()

        def assist() -> None:
            _failures.set((*_failures.get(), failed))
            with self._counting_leaders(1):
                drain()

        with self._lock:
            self._pool = self._pool or ThreadPoolExecutor(self.threads - 1, "graphkit", initializer=_limit_own_blas)
        assistants = []
        try:
            for _ in range(count):
                assistants.append(self._pool.submit(copy_context().run, assist))
            drain()
            with self._counting_leaders(-1):
                for assistant in assistants:
                    if not assistant.cancel():
                        assistant.result()
        except BaseException:
            failed.set()
            wait([assistant for assistant in assistants if not assistant.cancel()])
            raise

    @contextmanager
    def _counting_leaders(self, change: int) -> Iterator[None]:
        with self._lock:
            self._leaders += change
        try:
            yield
        finally:
            with self._lock:
                self._leaders -= change


def side_by_side(
    task: Callable[[_Item], _Outcome], items: Iterable[_Item], work: int = _WORTH_A_THREAD
) -> list[_Outcome]:
    """Run a Python task on each item, on the threads of the current call. See `Workers.map`."""
    workers = current_workers()
    return workers.map(task, items, work) if workers else [task(item) for item in items]


def stop_if_abandoned() -> None:
    """Raise if this task's caller has failed. A long task calls it between steps, as Ctrl-C reaches one thread."""
    for failed in _failures.get():
        if failed.is_set():
            raise InterruptedError


@contextmanager
def single_threaded(library: Literal["blas", "openmp"]) -> Iterator[None]:
    """Hold a library to one thread: its own would fight ours, and would sum in an order that depends on the machine.

    It may be nested, entered by several threads at once, and used as a decorator.
    """
    pools = [pool for pool in _thread_pools(len(sys.modules)) if pool.user_api == library]
    own = [(pool, pool.num_threads) for pool in pools if _is_limited_by_thread(pool)]
    try:
        for pool, _ in own:
            pool.set_num_threads(1)
        with _SHARED_LIMIT.held(pool for pool in pools if not _is_limited_by_thread(pool)):
            yield
    finally:
        for pool, threads in own:
            pool.set_num_threads(threads)


def _limit_own_blas() -> None:
    """Some libraries keep a limit for each thread, which a new thread does not inherit."""
    for pool in _thread_pools(len(sys.modules)):
        if pool.user_api == "blas" and _is_limited_by_thread(pool):
            pool.set_num_threads(1)


class _SharedLimit:
    """A limit on the pools that serve the whole process. The last holder to leave restores their settings."""

    def __init__(self) -> None:
        self._lock, self._holders = Lock(), set[object]()
        self._settings: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def held(self, pools: Iterable[Any]) -> Iterator[None]:
        holder = object()
        try:
            with self._lock:
                self._holders.add(holder)
                for pool in pools:
                    if pool.filepath not in self._settings:
                        self._settings[pool.filepath] = pool, pool.num_threads
                        self._set(pool, 1)
            yield
        finally:
            with self._lock:
                self._holders.discard(holder)
                while self._settings and not self._holders:
                    self._set(*self._settings.popitem()[1])

    @staticmethod
    def _set(pool: Any, threads: int) -> None:
        """threadpoolctl lets only one thread set OpenBLAS, but the first to enter need not be the last to leave."""
        from threadpoolctl import OpenBLASController

        if pool.num_threads != threads:
            OpenBLASController.clear_controlling_thread(force=True)
            pool.set_num_threads(threads)
            OpenBLASController.clear_controlling_thread()


_SHARED_LIMIT = _SharedLimit()


def _is_limited_by_thread(pool: Any) -> bool:
    api = pool.internal_api
    return api in ("openmp", "mkl") or (api == "openblas" and pool.threading_layer == "openmp")


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> list[Any]:
    """Return the libraries' thread pools. Finding them is slow, and only an import brings new ones."""
    from threadpoolctl import ThreadpoolController

    _load_scipy_blas()
    return list(ThreadpoolController().lib_controllers)


@cache
def _load_scipy_blas() -> None:
    """SciPy's own BLAS, which scikit-learn shares, would else load later, unlimited. scipy.linalg is slow to import."""
    import scipy

    extension: Any = PathFinder.find_spec("cython_blas", [str(Path(scipy.__file__).with_name("linalg"))])
    ctypes.CDLL(extension.origin)


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut range(count) into equal spans of at most `size`."""
    pieces = -(-count // size)
    return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
