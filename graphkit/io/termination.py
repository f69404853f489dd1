"""Cleaning up after SIGTERM and SIGHUP, which end a Python program without running its `finally` blocks."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

_cleanups: list[Callable[[], None]] = []


@contextmanager
def cleaning_up(cleanup: Callable[[], None]) -> Iterator[None]:
    """Call `cleanup` when the block ends, or before a signal ends the process. It must be safe to call twice.

    A signal that the program handles or ignores is left to it.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _SIGNALS if is_main and signal.getsignal(number) is signal.SIG_DFL]
    _cleanups.append(cleanup)
    for number in taken:
        signal.signal(number, _terminate)
    try:
        yield
    finally:
        try:
            cleanup()
        finally:
            _cleanups.remove(cleanup)
            for number in taken:
                signal.signal(number, signal.SIG_DFL)


def _terminate(number: int, _frame: object) -> None:
    try:
        for cleanup in _cleanups[::-1]:
            cleanup()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        os._exit(128 + number)  # A container's first process survives the signal's default action.
