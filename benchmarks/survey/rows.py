"""A row of the survey, and how its two sides are timed."""

import gc
import math
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.measure import Measurement, measure, measure_here
from graphkit.runtime.threads import usable_cores

SIZES = "small", "large"
CORES = usable_cores()

_PEER_CAP = 3
_PATIENCE = 0.05
_LONG_RUN = 0.25


@dataclass(frozen=True)
class Row:
    job: str
    input: str
    ours: Measurement
    peer_name: str
    peer: Measurement
    peer_threads: int = 1

    @property
    def ratio(self):
        return self.ours.seconds / self.peer.seconds

    def ratio_cells(self):
        in_cpu_time = self.ours.cpu_seconds / self.peer.cpu_seconds
        return f"{'' if self.peer.finished else '< '}{self.ratio:.3g}", "" if math.isnan(
            in_cpu_time
        ) else f"{in_cpu_time:.3g}"

    def cells(self):
        return self.job, self.input, self.ours, CORES, self.peer_name, self.peer, self.peer_threads


@dataclass(frozen=True)
class Pair:
    """Two jobs on one input, ready to be timed."""

    input: object
    ours: Callable
    peer_name: str
    peer: Callable
    peer_threads: int = 1


def time_warm(job, size):
    """The first run is a warm-up, unless a large input makes it long: the small one has then done the imports."""
    gc.freeze()  # The survey's inputs are not the job's to collect.
    first = measure_here(lambda: _drop(job()), repeats=1, patience=0)
    if size == "large" and first.seconds > _LONG_RUN:
        return first
    return measure_here(lambda: _drop(job()), repeats=5, patience=_PATIENCE)


def time_capped(job):
    return measure(lambda: _drop(job()), repeats=5, patience=4 * _PATIENCE, timeout=_PEER_CAP)


def _drop(_result):
    """A job's value would be kept, or sent back to the parent process."""
