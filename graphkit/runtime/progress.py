"""Long work reports how far it is; a front end may listen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, share_done: float | None = None) -> None:
    """Name the current stage, with the share of it that is done where that is known."""
    if listener := _listener.get():
        listener(stage, share_done)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send this thread's reports to `listener`; None mutes them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
