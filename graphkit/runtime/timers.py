"""Where the time goes: the logger `graphkit` gets the time of each phase, at the level INFO."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter

_logger = logging.getLogger("graphkit")

_Times = dict[tuple[str, ...], list[float]]
_current: ContextVar[tuple[tuple[str, ...], _Times] | None] = ContextVar("phase", default=None)


@contextmanager
def timed(phase: str) -> Iterator[None]:
    """Time a block, or a function as its decorator. Phases nest, and are logged when the outermost one ends.

    A phase's time is summed over its runs, so one that runs on several threads may exceed its parent.
    """
    if not _logger.isEnabledFor(logging.INFO):
        yield
        return
    parents, times = _current.get() or ((), {})
    path = (*parents, phase)
    runs, token, start = times.setdefault(path, []), _current.set((path, times)), perf_counter()
    try:
        yield
    finally:
        runs.append(perf_counter() - start)
        _current.reset(token)
        if not parents:
            _log(dict(times), path)


def list_in_order(phases: Iterable[str]) -> None:
    """Fix the order in which these children of the current phase are logged, whichever a thread starts first."""
    if current := _current.get():
        parents, times = current
        for phase in phases:
            times.setdefault((*parents, phase), [])


def _log(times: _Times, path: tuple[str, ...]) -> None:
    runs = times[path]
    repeats = f" in {len(runs):,} runs" if len(runs) > 1 else ""
    _logger.info("%-40s %9.3f s%s", "  " * (len(path) - 1) + path[-1], sum(runs), repeats)
    for child in times:
        if child[:-1] == path and times[child]:
            _log(times, child)
