"""One call's use of a Dask client."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from operator import getitem
from typing import Any
from weakref import WeakValueDictionary

import dask
import psutil
from distributed import Client, Future, KilledWorker, as_completed, get_worker

from graphkit.model.errors import InvalidOption, StoreError
from graphkit.runtime import progress

_CONNECT_SECONDS = 10
_SPILLING_SECONDS = 3
_FAN_IN = 4


class Job:
    """A job submits tasks and remembers them, so that none outlives the call."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._futures: WeakValueDictionary[object, Future] = WeakValueDictionary()

    def submit(self, task: Callable[..., Any], *arguments: object) -> Future:
        return self.own([self.client.submit(task, *arguments, pure=False)])[0]

    def map(self, task: Callable[..., Any], *columns: Sequence[object], **shared: Any) -> list[Future]:
        return self.own(self.client.map(task, *columns, pure=False, **shared) if len(columns[0]) else [])

    def share(self, value: object) -> Future:
        """Send a value once, for many tasks."""
        return self.submit(_same, value)

    def pick(self, futures: Sequence[Future], place: int) -> list[Future]:
        return self.map(getitem, futures, [place] * len(futures))

    def fold(self, merge: Callable[..., Any], futures: list[Future], **shared: Any) -> Future:
        """Merge a few at a time, so that no worker holds all."""
        while True:
            futures = self.map(
                merge, [futures[first : first + _FAN_IN] for first in range(0, len(futures), _FAN_IN)], **shared
            )
            if len(futures) == 1:
                return futures[0]

    def gather(self, futures: Sequence[Future], stage: str | None = None) -> list[Any]:
        if stage:
            progress.report(stage, 0.0)
            for done, future in enumerate(as_completed(futures, loop=self.client.loop), start=1):
                if future.status == "error":
                    future.result()
                progress.report(stage, done / len(futures))
        return list(self.client.gather(list(futures)))

    def own(self, futures: list[Future]) -> list[Future]:
        self._futures.update((future.key, future) for future in futures)
        return futures

    def keep(self, futures: Iterable[Future]) -> None:
        """Let these futures outlive the call."""
        for future in futures:
            self._futures.pop(future.key, None)

    def release(self) -> None:
        """Release the futures explicitly, since an exception's traceback would keep them alive."""
        for future in list(self._futures.values()):
            future.release()


@contextmanager
def job_on(client: Client) -> Iterator[Job]:
    if client.status != "running":
        raise StoreError("The Dask client is closed. Connect again, and read the graph again.")
    job = Job(client)
    try:
        # Vectors travel inside tasks on purpose: scattered ones would be lost with their worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            yield job
    except KilledWorker as error:
        raise StoreError(
            f"Workers kept dying in the task {error.task}, most likely for memory. Give each worker more, "
            "or read the graph in more blocks."
        ) from None
    except CancelledError:
        raise StoreError("The cluster cancelled the work, or the connection to its scheduler was lost.") from None
    finally:
        job.release()


def connect(address: str) -> Client:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise StoreError(f"No Dask scheduler answered within {_CONNECT_SECONDS} s at that address.") from None
    except ValueError as error:
        raise InvalidOption(f"That is no scheduler's address, such as tcp://host:8786: {error}.") from None


def await_spilling() -> None:
    """Let the worker spill before a task allocates much, since Dask checks its memory only now and then."""
    memory, deadline = get_worker().memory_manager, time.monotonic() + _SPILLING_SECONDS
    if memory.memory_limit and memory.memory_spill_fraction:
        mark = memory.memory_limit * memory.memory_spill_fraction
        while psutil.Process().memory_info().rss > mark and time.monotonic() < deadline:
            time.sleep(0.02)


def _same(value: object) -> object:
    return value
