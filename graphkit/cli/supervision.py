"""Run work that changes nothing, showing its progress and obeying Ctrl-C at once."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext
from threading import Thread
from typing import TypeVar

from graphkit.cli.process import INTERRUPTED
from graphkit.runtime import progress

_Outcome = TypeVar("_Outcome")

_QUIET_SECONDS = 1.0


def supervised(work: Callable[[], _Outcome], scratch_folder: str | None = None) -> _Outcome:
    """The work gets a thread of its own: neither the compiler nor a long kernel would notice a signal."""
    outcome: Future[_Outcome] = Future()
    latest: list[tuple[str, float | None]] = [("Starting", None)]

    def listen(stage: str, share_done: float | None) -> None:
        latest[0] = stage, share_done

    def run() -> None:
        try:
            with progress.listening(listen):
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        Thread(target=run, daemon=True).start()
        if not wait([outcome], _QUIET_SECONDS).done:
            with _progress_bar() if sys.stderr.isatty() else nullcontext(lambda *_: None) as show:
                while not wait([outcome], 0.1).done:
                    show(*latest[0])
    except KeyboardInterrupt:
        print("Interrupted; nothing was written.", file=sys.stderr, flush=True)
        if scratch_folder:
            shutil.rmtree(scratch_folder, ignore_errors=True)
        os._exit(INTERRUPTED)  # an orderly exit would wait for the kernels
    return outcome.result()


@contextmanager
def _progress_bar() -> Iterator[progress.Listener]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), "{task.description}", BarColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def show(stage: str, share_done: float | None) -> None:
            bar.tasks[0].total = None if share_done is None else 1.001  # a full bar would stop the clock
            bar.update(task, description=stage, completed=share_done or 0)

        yield show
