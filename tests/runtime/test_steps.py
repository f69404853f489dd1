import logging
import threading

import pytest

from graphkit.runtime import steps, timers
from graphkit.runtime.threads import Workers

LARGE = 1_000_000


def test_steps_run_side_by_side_and_give_their_outcomes_in_order():
    meeting = threading.Barrier(3, timeout=60)
    waiting = {name: lambda name=name: (meeting.wait(), name)[1] for name in "abc"}
    with Workers(3):
        assert steps.run_steps(waiting, LARGE) == ["a", "b", "c"]


@pytest.mark.parametrize(("size", "free_bytes"), [(100, 1e12), (LARGE, 1e6)])
def test_steps_take_turns_on_a_small_graph_and_where_memory_is_short(monkeypatch, size, free_bytes):
    monkeypatch.setattr(steps, "usable_bytes", lambda: free_bytes)
    monkeypatch.setattr(steps, "side_by_side", None)
    with Workers(3):
        assert steps.run_steps(dict.fromkeys("abc", threading.get_ident), size) == [threading.get_ident()] * 3


def test_steps_are_logged_in_their_order_whichever_starts_first(monkeypatch, caplog):
    monkeypatch.setattr(steps, "side_by_side", lambda task, names: [task(name) for name in reversed(names)])
    with caplog.at_level(logging.INFO, "graphkit"), timers.timed("job"):
        steps.run_steps(dict.fromkeys("abc", int), LARGE)
    assert [message.split()[0] for message in caplog.messages] == ["job", "a", "b", "c"]


def test_a_step_that_fails_raises_its_own_error():
    with Workers(3), pytest.raises(ZeroDivisionError):
        steps.run_steps({"a": int, "b": lambda: 1 / 0, "c": int}, LARGE)
