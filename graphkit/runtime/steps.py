"""Run the independent steps of a job side by side, so that one's serial parts overlap the others' work."""

from collections.abc import Callable, Mapping
from typing import Any

from graphkit.runtime.memory import usable_bytes
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import list_in_order, timed

_LEAST_SIZE = 200_000  # On less, the steps would mostly wait for each other's Python.
_BYTES_AN_ITEM = 250  # The steps of an analysis together take less than this for each node and arc.


def run_steps(steps: Mapping[str, Callable[[], Any]], size: int) -> list[Any]:
    """Return what each step gives. Each is timed under its name, and `size` counts the graph's nodes and arcs.

    The steps run one after another on a small graph, and where memory might not hold all their work at once.
    """

    def run(name: str) -> Any:
        with timed(name):
            return steps[name]()

    if size < _LEAST_SIZE or _BYTES_AN_ITEM * size > usable_bytes():
        return [run(name) for name in steps]
    list_in_order(steps)
    return side_by_side(run, steps)
