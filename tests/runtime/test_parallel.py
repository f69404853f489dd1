"""The parallel loop gives one result on any number of threads, and leaves no thread behind."""

import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import numpy as np
import pytest

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.runtime.threads import Workers, side_by_side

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


def test_idle_threads_help_each_task_that_runs_beside_another():
    both_run = threading.Barrier(2)

    def most_threads(_):
        both_run.wait(60)
        totals, counts = zip(*(total_and_threads() for _ in range(60)), strict=True)
        both_run.wait(60)
        assert set(totals) == {expected}
        return max(counts)

    expected = total_on(1)
    with Workers(5) as workers:
        assert all(2 <= count <= 4 for count in workers.map(most_threads, range(2)))


def test_a_block_within_another_shares_its_threads():
    with Workers(3) as outer, Workers(None) as unstated, Workers(3) as equal, Workers(1) as fewer:
        assert outer is unstated is equal
        assert fewer.threads == 1


def test_a_failure_stops_the_other_tasks_and_leaves_the_threads_usable():
    both_run = threading.Barrier(2)
    caller = threading.current_thread()

    def task(_):
        both_run.wait(60)
        while threading.current_thread() is not caller:
            total_and_threads()
        raise ValueError("in the caller")

    with Workers(3) as workers:
        with pytest.raises(ValueError, match="in the caller"):
            workers.map(task, range(2))
        assert workers.map(abs, [-1, -2, -3]) == [1, 2, 3]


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


def test_a_context_that_was_copied_during_a_call_works_after_it():
    with Workers(4):
        side_by_side(abs, range(8))
        context = copy_context()
    assert context.run(side_by_side, abs, range(-4, 0)) == [4, 3, 2, 1]
