"""These steps move one node between parts, and keep the gain cache up to date."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import index, signed, step
from graphkit.sparse.csr import Csr, Level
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
    groups: Ints
    """Nodes move only between the parts of one group, so each group can have a thread of its own."""

    def with_own_totals(self) -> "Parts":
        return self._replace(loads=self.loads.copy(), spare_nodes=self.spare_nodes.copy())

    def validate(self) -> None:
        checks.require(self.loads.shape == self.limits.shape == self.floors.shape, "each load has its bounds")
        checks.require(len(self.limits) == len(self.spare_nodes) == len(self.groups), "each part has one entry")
        checks.require(((self.labels >= 0) & (self.labels < len(self.limits))).all(), "each label names a part")


class GainCache(NamedTuple):
    """It holds conn(v, p), the edge weight from node v to part p. Moving v gains conn(v, p) − conn(v, own part)."""

    start: Indices
    """By node: where its entries are in `parts` and `weights`, or zero until they are cached."""
    length: Indices
    parts: Indices
    weights: Floats
    used: Longs
    """One number: how much of `parts` is taken. Place 0 never is."""

    @classmethod
    def of(cls, level: Level) -> "GainCache":
        """`cache_gains` reserves at most one entry for each of a node's arcs."""
        start, length = np.zeros(len(level.pins), np.uint32), np.empty(len(level.pins), np.uint32)
        entries = len(level.graph.indices) + 1
        return cls(start, length, np.empty(entries, np.uint32), np.empty(entries), np.ones(1, np.int64))


def heap_for(level: Level) -> Heap:
    """Each node is queued once, and again for each neighbour that moves."""
    capacity = len(level.pins) + len(level.graph.indices)
    return Heap(np.empty(capacity), np.empty(capacity, np.int32))


@step
def part_of(parts: Parts, node: int) -> int:
    """The compiler sees that this is not negative, which spares a test wherever it is used as an index."""
    return signed(index(parts.labels[node]))


@step
def _add_connection(cache: GainCache, node: int, part: int, weight: float) -> None:
    start = signed(cache.start[node])
    place, end = start, start + cache.length[node]
    while place < end and cache.parts[place] != part:
        place += 1
    if place == end:
        cache.parts[place], cache.weights[place] = part, 0.0
        cache.length[node] += 1
    cache.weights[place] += weight


@step
def _remove_connection(cache: GainCache, node: int, part: int, weight: float) -> None:
    place = signed(cache.start[node])
    last = place + cache.length[node] - 1
    while cache.parts[place] != part:
        place += 1
    cache.weights[place] -= weight
    if cache.weights[place] == 0:  # This is exact, since weights are in fixed point.
        cache.parts[place], cache.weights[place] = cache.parts[last], cache.weights[last]
        cache.length[node] -= 1


@step
def cache_gains(graph: Csr, parts: Parts, cache: GainCache, node: int) -> None:
    if cache.start[node]:
        return
    first, last = signed(graph.indptr[node]), signed(graph.indptr[node + 1])
    cache.start[node], cache.length[node] = cache.used[0], 0
    cache.used[0] += min(last - first, len(parts.groups))
    group = parts.groups[part_of(parts, node)]
    for edge in range(first, last):
        part = part_of(parts, signed(graph.indices[edge]))
        if parts.groups[part] == group:
            _add_connection(cache, node, part, graph.weights[edge])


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


@step
def move(level: Level, parts: Parts, cache: GainCache, node: int, target: int) -> None:
    """Relabel the node, and update its neighbours' entries in the gain cache."""
    graph, source, group = level.graph, part_of(parts, node), parts.groups[target]
    relabel(level, parts, node, target)
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = signed(graph.indices[edge])
        if cache.start[neighbour] and parts.groups[part_of(parts, neighbour)] == group:
            _remove_connection(cache, neighbour, source, graph.weights[edge])
            _add_connection(cache, neighbour, target, graph.weights[edge])
