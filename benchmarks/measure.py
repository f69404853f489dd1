"""Time and peak memory of one job, in a forked process so that jobs do not disturb each other."""

import ctypes
import gc
import math
import multiprocessing
import os
import re
import statistics
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

_TIMED_OUT = 124
_BLAS_SPIN_SECONDS = 0.2


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    """The peak above what the process held at the start; for a program, all of it."""
    value: object = None
    finished: bool = True
    cpu_seconds: float = math.nan

    def __str__(self):
        memory = "" if math.isnan(self.megabytes) else f", {self.megabytes:.0f} MB"
        return f"{'' if self.finished else '> '}{self.seconds:.3g} s{memory}"

    def __add__(self, later):
        """One job, and then another in the same process."""
        return Measurement(
            self.seconds + later.seconds,
            self.megabytes + later.megabytes,
            finished=self.finished and later.finished,
            cpu_seconds=self.cpu_seconds + later.cpu_seconds,
        )


def measure(job, repeats=5, timeout=600, patience=1.0):
    """The median of up to `repeats` runs. No further run starts after `patience` seconds."""
    gc.freeze()  # or the child would copy every page that its collector visits
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        _settle_blas()
        sender.send(None)
        sender.send(measure_here(job, repeats, patience))

    process = context.Process(target=run)
    process.start()
    sender.close()
    try:
        receiver.recv()  # The time limit starts with the job.
        return receiver.recv() if receiver.poll(timeout) else Measurement(timeout, math.nan, finished=False)
    finally:
        for each in (*psutil.Process(process.pid).children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.join()


def measure_program(*command, limit=0, **environment):
    """GNU time reports the memory: a child's own count would start at its parent's size."""
    start = time.perf_counter()
    timed = ["time", "--format=%U %S %M", "timeout", str(limit), *map(str, command)]
    run = subprocess.run(timed, capture_output=True, text=True, check=False, env=os.environ | environment)
    if run.returncode == _TIMED_OUT:
        return Measurement(limit, math.nan, finished=False)
    if run.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed: {run.stderr}")
    user, system, kilobytes = map(float, run.stderr.split()[-3:])
    return Measurement(time.perf_counter() - start, kilobytes / 1024, run.stdout, cpu_seconds=user + system or math.nan)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def measure_here(job, repeats, patience):
    """Without a fork there is no time limit, but a short job is spared the cost of copying the pages it touches."""
    ctypes.CDLL(None).malloc_trim(0)  # or the job would reuse, uncounted, what the parent freed
    Path("/proc/self/clear_refs").write_text("5")
    start_memory, times, cpu_times = _memory("VmRSS"), [], []
    while len(times) < repeats and (not times or sum(times) < patience):
        start, cpu_start = time.perf_counter(), _cpu_time()
        value = job()
        times.append(time.perf_counter() - start)
        cpu_times.append(_cpu_time() - cpu_start)
    memory = _memory("VmHWM") - start_memory
    return Measurement(statistics.median(times), memory, value, cpu_seconds=statistics.median(cpu_times))


def _settle_blas():
    """Start OpenBLAS's threads, which a fork ends, and let them fall asleep. They would else spin beside the job."""
    threadpool_limits(1, "blas").restore_original_limits()
    time.sleep(_BLAS_SPIN_SECONDS)


def _cpu_time():
    children = os.times()
    return time.process_time() + children.children_user + children.children_system


def _memory(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
