"""A thread pool that lasts one call. Tasks never depend on the thread count, so neither do results."""

import ctypes
import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from threading import Event, Lock, get_ident
from typing import Any, Literal, Self, TypeVar

from graphkit.runtime.arrays import Longs
from graphkit.runtime.container import cpu_limit
from graphkit.runtime.team import Job, Team

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_WORTH_A_THREAD = 50_000  # steps of work that outweigh waking one
_MOST_THREADS = 256  # more would only exhaust what the system allows a process

_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)
_current: ContextVar["Workers | None"] = ContextVar("workers", default=None)


def usable_cores() -> int:
    """Return how many cores the process may run on, or fewer where its container has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(_cpu_quota() or cores))


@cache
def _cpu_quota() -> float | None:
    """The quota is read once, as that takes as long as a call on a small graph."""
    return cpu_limit()


def current_workers() -> "Workers | None":
    """Return the workers of the innermost `with` block, on which parallel loops run."""
    return _current.get()


class Workers:
    """The threads of one call. They run Python tasks through `map`, and the parallel loops within the `with` block.

    Each task runs in a copy of its caller's context, so its timed phases nest under the caller's.
    """

    def __init__(self, threads: int | None) -> None:
        outer = current_workers()
        self.threads = min(threads or (outer.threads if outer else usable_cores()), _MOST_THREADS)
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1), "graphkit", initializer=_limit_own_blas)
        self._abandoned = Event()
        self._assisting = set[int]()
        self._team: Team | None = None
        self._team_lock = Lock()

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        self._abandoned.set()
        self._pool.shutdown(cancel_futures=True)
        if self._team:
            self._team.dismiss()

    def share(self, jobs: tuple[Job, ...], ends: Longs, threads: int) -> bool:
        """Run compiled loops on at most so many threads. Return False, with nothing done, if no thread is free."""
        threads = min(threads, self.threads - len(self._assisting))
        if threads < 2 or self._abandoned.is_set() or not self._team_lock.acquire(blocking=False):
            return False
        try:
            self._team = self._team or Team(self.threads, may_spin=self.threads <= usable_cores())
            self._team.run(jobs, ends, threads)
        finally:
            self._team_lock.release()
        return True

    def map(
        self, task: Callable[[_Item], _Outcome], items: Iterable[_Item], work: int = _WORTH_A_THREAD
    ) -> list[_Outcome]:
        """Run `task` on each item. The caller works too, so tasks may call `map` themselves.

        `work` is a rough count of steps in all; little work stays on the calling thread.
        """
        waiting = deque(enumerate(items))
        outcomes: dict[int, _Outcome] = {}

        def drain() -> None:
            while True:
                if self._abandoned.is_set():  # after Ctrl-C, helpers stop at their next task
                    raise InterruptedError
                try:
                    position, item = waiting.popleft()
                except IndexError:
                    return
                outcomes[position] = task(item)

        def assist() -> None:
            _abandoned.set(self._abandoned)
            self._assisting.add(get_ident())
            try:
                drain()
            finally:
                self._assisting.discard(get_ident())

        wanted = min(self.threads - 1, len(waiting) - 1) if work >= _WORTH_A_THREAD else 0
        helpers = [self._pool.submit(copy_context().run, assist) for _ in range(wanted)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [outcomes[position] for position in range(len(outcomes))]


def side_by_side(
    task: Callable[[_Item], _Outcome], items: Iterable[_Item], work: int = _WORTH_A_THREAD
) -> list[_Outcome]:
    """Run a Python task on each item, on the threads of the current call. See `Workers.map`."""
    workers = current_workers()
    return workers.map(task, items, work) if workers else [task(item) for item in items]


def stop_if_abandoned() -> None:
    """A long task calls this between its steps, as Ctrl-C itself reaches only the main thread."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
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
