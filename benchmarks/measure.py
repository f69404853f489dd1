"""Time and peak memory of one job, in a forked process so that jobs do not disturb each other."""

import ctypes
import math
import multiprocessing
import os
import re
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

_REPEAT_SECONDS = 1.0
_TIMED_OUT = 124


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    """The peak above what the process held at the start; for a program, all of it."""
    value: object = None
    finished: bool = True

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB" if self.finished else f"> {self.seconds:.3g} s"


def measure(job, repeats=5, timeout=600):
    """The median of up to `repeats` runs; a slow job runs once."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(_timed(job, repeats)))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(timeout) else Measurement(timeout, math.nan, finished=False)
    finally:
        process.kill()
        process.join()


def measure_program(*command, limit=0, **environment):
    """GNU time reports the memory: a child's own count would start at its parent's size."""
    start = time.perf_counter()
    timed = ["time", "--format=%M", "timeout", str(limit), *map(str, command)]
    run = subprocess.run(timed, capture_output=True, text=True, check=False, env=os.environ | environment)
    if run.returncode == _TIMED_OUT:
        return Measurement(limit, math.nan, finished=False)
    run.check_returncode()
    return Measurement(time.perf_counter() - start, int(run.stderr.split()[-1]) / 1024, run.stdout)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def _timed(job, repeats):
    ctypes.CDLL(None).malloc_trim(0)  # or the job would reuse, uncounted, what the parent freed
    Path("/proc/self/clear_refs").write_text("5")
    start_memory, times = _memory("VmRSS"), []
    while len(times) < repeats and (not times or sum(times) < _REPEAT_SECONDS):
        start = time.perf_counter()
        value = job()
        times.append(time.perf_counter() - start)
    return Measurement(statistics.median(times), _memory("VmHWM") - start_memory, value)


def _memory(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
