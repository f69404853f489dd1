"""The running program: BLAS's threads, the kernel cache, and leaving a call early."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event, current_thread

import networkx as nx
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import graphkit as gk
from graphkit.runtime import progress, threads

ONE_KERNEL = """
import numpy as np
from graphkit.runtime.jit import kernel

@kernel
def total(values):
    return values[0] + values[1]

print(total(np.array([1.0, 2.0])), "cached" if total.compiled.stats.cache_hits else "compiled")
"""

LATE_LIBRARIES = """
import numpy
from threadpoolctl import threadpool_info
from graphkit.runtime.threads import single_threaded

def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

before = counts()
with single_threaded("blas"):
    import scipy.linalg
    assert counts() == {1}
assert counts() == before
"""


def python(script, **variables):
    environment = os.environ | variables
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip()


def blas_threads():
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {pool["num_threads"] for pool in pools if pool["threading_layer"] == "pthreads"}


@pytest.mark.slow
def test_a_damaged_cache_heals_and_a_read_only_one_is_used(tmp_path):
    (tmp_path / "one_kernel.py").write_text(ONE_KERNEL)

    def run():
        return python(
            f"import sys; sys.path.append({str(tmp_path)!r}); import one_kernel", NUMBA_CACHE_DIR=str(tmp_path)
        )

    assert run() == "3.0 compiled"
    [file] = tmp_path.rglob("*.nbc")
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:500] + bytes(200) + whole[700:]):
        file.write_bytes(damaged)
        assert run() == "3.0 compiled"
    file.chmod(0o444)
    file.parent.chmod(0o555)
    assert run() == "3.0 cached"
    file.parent.chmod(0o755)


def test_blas_that_loads_during_a_call_is_held_too():
    python(LATE_LIBRARIES, OPENBLAS_NUM_THREADS="2")


def test_overlapping_calls_hold_blas_until_the_last_one_ends():
    gk.fiedler(nx.path_graph(5))
    second_began, first_ended, seen = Event(), Event(), []

    def second_call():
        def pause(*_):
            second_began.set()
            first_ended.wait(60)
            seen.append(blas_threads())

        with progress.listening(pause):
            gk.fiedler(nx.path_graph(5))

    with threadpool_limits(3, "blas"), ThreadPoolExecutor(1) as pool:
        with threads.single_threaded("blas"):
            second = pool.submit(second_call)
            second_began.wait(60)
        first_ended.set()
        second.result()
        assert set.union(*seen) == {1}
        assert blas_threads() == {3}
        with pytest.raises(gk.InvalidInput):
            gk.bisect(nx.empty_graph(1))
        assert blas_threads() == {3}


def test_default_threads_keep_to_a_cpu_quota(monkeypatch):
    monkeypatch.setattr(threads, "_cpu_quota", lambda: 0.5)
    assert threads.usable_cores() == 1


def test_an_interrupt_stops_a_helper_in_the_middle_of_its_task():
    helper_began, stopped = Event(), Event()

    def task(_):
        if current_thread() is caller:
            helper_began.wait(60)
            raise KeyboardInterrupt
        helper_began.set()
        try:
            for _ in range(6_000):
                threads.stop_if_abandoned()
                stopped.wait(0.01)
        except InterruptedError:
            stopped.set()

    caller = current_thread()
    with pytest.raises(KeyboardInterrupt), threads.Workers(2) as workers:
        workers.map(task, range(2))
    assert stopped.is_set()
