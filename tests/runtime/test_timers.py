import logging
import re
from threading import Barrier

from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed


def test_phases_on_other_threads_nest_under_their_caller(caplog):
    both_threads = Barrier(2)

    def task(_):
        with timed("task"), timed("step"):
            both_threads.wait(60)

    with caplog.at_level(logging.INFO, "graphkit"), Workers(2) as workers:
        for caller in ("first", "second"):
            with timed(caller):
                workers.map(task, range(2))
    nested = ["  task in 2 runs", "    step in 2 runs"]
    assert [re.sub(r" +[\d.]+ s", "", line) for line in caplog.messages] == ["first", *nested, "second", *nested]
