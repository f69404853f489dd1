"""Where compiled kernels are kept, and a front end's way to learn that one is missing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_cache_path

_Listener = Callable[[bool], None]

_listeners: list[_Listener] = []


def folder(chosen: str | os.PathLike[str] | None) -> Path:
    return Path(chosen or user_cache_path("graphkit"))


def check_writable(kernels: Path) -> None:
    kernels.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=kernels).close()


@contextmanager
def at_first_miss(listener: _Listener) -> Iterator[None]:
    """Call `listener` before the first kernel is compiled, in any thread, with whether the cache can be written."""
    _listeners.append(listener)
    try:
        yield
    finally:
        if listener in _listeners:
            _listeners.remove(listener)


def report_miss(kernels: Path) -> None:
    while _listeners:
        try:
            check_writable(kernels)
        except OSError:
            _listeners.pop()(False)
        else:
            _listeners.pop()(True)
