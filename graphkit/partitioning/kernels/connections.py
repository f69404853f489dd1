"""The weight of one node's edges to each part next to it, added up afresh at each visit."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import CACHE_LINE, Floats, Indices
from graphkit.runtime.jit import index, step


class Connections(NamedTuple):
    """`Connections.of` stacks these arrays for each thread."""

    weights: Floats
    """By part. All are zero between visits."""
    parts: Indices
    """The parts whose weights are not zero."""

    @classmethod
    def of(cls, threads: int, parts: int) -> "Connections":
        shape = threads, parts + CACHE_LINE
        return cls(np.zeros(shape), np.empty(shape, np.uint32))


@step
def own_connections(connections: Connections, thread: int) -> Connections:
    return Connections(connections.weights[thread], connections.parts[thread])


@step
def connect(connections: Connections, count: int, part: int, weight: float) -> int:
    """Add an edge to a part, given how many parts are listed. Return how many are listed then."""
    connections.parts[count] = part
    is_new = (connections.weights[part] == 0) & (weight > 0)
    connections.weights[part] += weight
    return index(count + index(is_new))


@step
def take(connections: Connections, part: int) -> float:
    """Return the weight of the edges to the part, and clear it."""
    weight = connections.weights[part]
    connections.weights[part] = 0.0
    return float(weight)
