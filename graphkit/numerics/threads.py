"""A thread pool that lasts one call. Tasks never depend on the thread count, so neither do results."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import lru_cache
from typing import Any, Literal, Self, TypeVar

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_WORTH_A_THREAD = 50_000  # steps of work that outweigh waking one


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, threads: int | None) -> None:
        self._helpers = (threads or usable_cores()) - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1), thread_name_prefix="graphkit")
        self._abandoned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True
        self._pool.shutdown(cancel_futures=True)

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
                if self._abandoned:  # after Ctrl-C, helpers stop at their next task
                    raise InterruptedError
                try:
                    position, item = waiting.popleft()
                except IndexError:
                    return
                outcomes[position] = task(item)

        wanted = min(self._helpers, len(waiting) - 1) if work >= _WORTH_A_THREAD else 0
        helpers = [self._pool.submit(copy_context().run, drain) for _ in range(wanted)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [outcomes[position] for position in range(len(outcomes))]


def single_threaded(library: Literal["blas", "openmp"]) -> AbstractContextManager[object]:
    """For tasks that call one: its own threads would fight ours, and might sum in another order.

    BLAS's limit holds for the process, and OpenMP's for the calling thread.
    """
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).select(user_api=library).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> Any:
    """Finding them is slow, and only an import brings new ones."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut range(count) into equal spans of at most `size`."""
    pieces = -(-count // size)
    return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
