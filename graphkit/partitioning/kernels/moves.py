"""These steps move one node between parts, and test the bounds on their loads."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.jit import index, signed, step
from graphkit.sparse.csr import Level
from graphkit.sparse.kernels.binary_heap import Heap

NONE = -1


class Parts(NamedTuple):
    """A partition while it is being improved."""

    labels: Ints
    loads: Floats
    """A row for each part, as are `limits` and `floors`."""
    limits: Floats
    floors: Floats
    spare_nodes: Ints
    """How many nodes each part can still lose."""

    def validate(self) -> None:
        checks.require(self.loads.shape == self.limits.shape == self.floors.shape, "each load has its bounds")
        checks.require(len(self.limits) == len(self.spare_nodes), "each part has one entry")
        checks.require(((self.labels >= 0) & (self.labels < len(self.limits))).all(), "each label names a part")


def heap_for(level: Level) -> Heap:
    """Each node is queued once, and again for each neighbour that moves."""
    capacity = len(level.pins) + len(level.graph.indices)
    return Heap(np.empty(capacity), np.empty(capacity, np.int32))


@step
def part_of(parts: Parts, node: int) -> int:
    """The compiler sees that this is not negative, which spares a test wherever it is used as an index."""
    return signed(index(parts.labels[node]))


@step
def fits(level: Level, parts: Parts, node: int, part: int) -> bool:
    """Here and below, the first constraint stands outside the loop, whose set-up costs more than its body."""
    has_room = parts.loads[part, 0] + level.loads[node, 0] <= parts.limits[part, 0]
    for constraint in range(1, level.loads.shape[1]):
        if parts.loads[part, constraint] + level.loads[node, constraint] > parts.limits[part, constraint]:
            return False
    return bool(has_room)


@step
def can_spare(level: Level, parts: Parts, node: int) -> bool:
    """Return whether the node's part would keep another node, and fall no further below a floor."""
    part = part_of(parts, node)
    for constraint in range(level.loads.shape[1]):
        if level.loads[node, constraint] > max(parts.loads[part, constraint] - parts.floors[part, constraint], 0.0):
            return False
    return bool(parts.spare_nodes[part] > 0)


@step
def is_overfull(parts: Parts, part: int) -> bool:
    is_over = False
    for constraint in range(parts.loads.shape[1]):
        is_over |= parts.loads[part, constraint] > parts.limits[part, constraint]
    return is_over


@step
def is_short(parts: Parts, part: int) -> bool:
    is_under = False
    for constraint in range(parts.loads.shape[1]):
        is_under |= parts.loads[part, constraint] < parts.floors[part, constraint]
    return is_under


@step
def room(parts: Parts, part: int) -> float:
    return parts.limits[part, 0] - parts.loads[part, 0]  # type: ignore[no-any-return]


@step
def relabel(level: Level, parts: Parts, node: int, target: int) -> None:
    source = part_of(parts, node)
    parts.labels[node] = target
    parts.spare_nodes[source] -= 1
    parts.spare_nodes[target] += 1
    parts.loads[source, 0] -= level.loads[node, 0]
    parts.loads[target, 0] += level.loads[node, 0]
    for constraint in range(1, level.loads.shape[1]):
        parts.loads[source, constraint] -= level.loads[node, constraint]
        parts.loads[target, constraint] += level.loads[node, constraint]
