"""The parallel loop gives one result on any number of threads, and leaves no thread behind."""

import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.runtime.threads import Workers

VALUES = np.random.default_rng(0).lognormal(sigma=9, size=400_000)


@parallel
def add_up(chunk: Chunk, values: Floats, visits: Longs, chunks_by_thread: Longs) -> float:
    total = 0.0
    for place in range(chunk.first, chunk.stop):
        total += values[place]
        atomic_add(visits, place % len(visits), 1)
    chunks_by_thread[chunk.thread] += 1
    return total


def total_and_threads():
    """Return the sum of the values, and how many threads took part."""
    pieces = chunks(len(VALUES))
    visits = np.zeros(4, np.int64)
    chunks_by_thread = np.zeros(pieces.threads, np.int64)
    total = add_up(pieces, VALUES, visits, chunks_by_thread).sum()
    assert visits.tolist() == [len(VALUES) // 4] * 4
    assert chunks_by_thread.sum() == len(pieces.spans)
    return total, np.count_nonzero(chunks_by_thread)


def total_on(threads):
    with Workers(threads):
        return total_and_threads()[0]


@pytest.mark.parametrize("threads", [2, 3, 16, 64])
def test_threads_share_the_chunks_and_change_no_bit(threads):
    expected, _ = total_and_threads()
    assert expected == pytest.approx(VALUES.sum())
    before = set(threading.enumerate())
    with Workers(threads):
        totals, counts = zip(*(total_and_threads() for _ in range(60)), strict=True)
    assert set(totals) == {expected}
    assert max(counts) > 1
    assert not [each for each in set(threading.enumerate()) - before if each.name == "graphkit"]


def test_loops_run_within_tasks_and_from_several_python_threads():
    with Workers(3) as workers:
        in_tasks = workers.map(lambda _: total_and_threads()[0], range(12))
    with ThreadPoolExecutor(4) as pool:
        in_calls = list(pool.map(total_on, [3] * 12))
    assert {*in_tasks, *in_calls} == {total_on(1)}


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="the states of threads are read from Linux's /proc")
def test_helpers_sleep_between_loops():
    def are_asleep(helpers):
        states = (Path(f"/proc/self/task/{each.native_id}/stat").read_text().rpartition(") ")[2] for each in helpers)
        return all(state.startswith("S") for state in states)

    with Workers(4):
        total_and_threads()
        helpers = [each for each in threading.enumerate() if each.name == "graphkit"]
        assert len(helpers) == 3
        deadline = time.monotonic() + 60
        while not are_asleep(helpers):
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_after_a_call_runs_loops():
    expected = total_on(3)
    context = multiprocessing.get_context("fork")
    outcome = context.Value("d")

    def in_child():
        outcome.value = total_on(3)

    child = context.Process(target=in_child)
    child.start()
    child.join(120)
    assert outcome.value == expected
