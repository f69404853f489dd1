"""Shows the progress of a long call under its cell in a Jupyter notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from html import escape
from threading import Event, Thread
from time import monotonic

from graphkit.runtime import progress

QUIET_SECONDS = 1.0
REFRESH_SECONDS = 0.25

_is_shown: ContextVar[bool] = ContextVar("is_shown", default=False)


@contextmanager
def showing_progress(title: str) -> Iterator[None]:
    """In a notebook, show a progress bar once the block has run for a second, and remove it when the block ends."""
    ipython = sys.modules.get("IPython")
    if _is_shown.get() or not hasattr(ipython and ipython.get_ipython(), "kernel"):
        yield
        return
    latest: tuple[str, float | None] = "Starting", None
    start, has_ended = monotonic(), Event()

    def listen(stage: str, share_done: float | None) -> None:
        nonlocal latest
        latest = stage, share_done

    def bar() -> dict[str, str]:
        stage, share_done = latest
        text = f"{title}: {stage} ({monotonic() - start:.0f} s)"
        value = "" if share_done is None else f' value="{share_done:.3f}"'
        return {"text/plain": text, "text/html": f"<progress{value}></progress> {escape(text)}"}

    def show() -> None:
        if has_ended.wait(QUIET_SECONDS):
            return
        output = sys.modules["IPython.display"].display(bar(), raw=True, display_id=True)
        while not has_ended.wait(REFRESH_SECONDS):
            output.update(bar(), raw=True)
        output.update({"text/plain": ""}, raw=True)

    # A thread keeps the clock running between reports. The copied context tells Jupyter which cell it belongs to.
    thread = Thread(target=copy_context().run, args=[show], daemon=True)
    token = _is_shown.set(True)
    thread.start()
    try:
        with progress.listening(listen):
            yield
    finally:
        has_ended.set()
        _is_shown.reset(token)
        thread.join()
