"""The greedy balancer moves nodes by relative gain: gain × relief if the gain is positive, else gain / relief.

A move's relief is how much it lowers the total excess load.
"""

import numpy as np

from graphkit.partitioning.kernels.moves import NONE, GainCache, Parts, cache_gains, move, room
from graphkit.runtime.arrays import Flags, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push


@step
def _excess_taken(level: Level, parts: Parts, node: int) -> float:
    """Return how much of its part's excess load would leave with the node."""
    part, total = parts.labels[node], 0.0
    if level.pins[node] != FREE or parts.spare_nodes[part] <= 0:
        return 0.0
    for constraint in range(level.loads.shape[1]):
        excess = parts.loads[part, constraint] - parts.limits[part, constraint]
        total += min(max(excess, 0.0), level.loads[node, constraint])
    return total


@step
def _excess_brought(level: Level, parts: Parts, node: int, part: int) -> float:
    total = 0.0
    for constraint in range(level.loads.shape[1]):
        spare = parts.limits[part, constraint] - parts.loads[part, constraint]
        total += max(level.loads[node, constraint] - max(spare, 0.0), 0.0)
    return total


@step
def _best_relief(level: Level, parts: Parts, cache: GainCache, node: int) -> tuple[float, int]:
    """Return the relative gain and the target of the node's best move to a neighbouring part that lowers the excess."""
    taken = _excess_taken(level, parts, node)
    if taken == 0:
        return 0.0, NONE
    cache_gains(level.graph, parts, cache, node)
    inside, outside, target, relief = 0.0, 0.0, NONE, 0.0
    for entry in range(cache.start[node], cache.start[node] + cache.length[node]):
        part, weight = signed(cache.parts[entry]), cache.weights[entry]
        if part == parts.labels[node]:
            inside = weight
        elif weight > outside:
            net = taken - _excess_brought(level, parts, node, part)
            if net > 0:
                outside, target, relief = weight, part, net
    gain = outside - inside
    return (gain * relief if gain >= 0 else gain / relief), target


@step
def _roomiest(level: Level, parts: Parts, node: int) -> int:
    """Return the part of the group with most room, neighbouring or not, where the node would lower the excess."""
    taken, target, most_room = _excess_taken(level, parts, node), NONE, -np.inf
    if taken <= 0:
        return NONE
    own = part = signed(parts.labels[node])
    while part > 0 and parts.groups[part - 1] == parts.groups[own]:
        part -= 1
    while part < len(parts.groups) and parts.groups[part] == parts.groups[own]:
        if room(parts, part) > most_room and part != own and _excess_brought(level, parts, node, part) < taken:
            target, most_room = part, room(parts, part)
        part += 1
    return target


@kernel
def unload(
    level: Level, parts: Parts, cache: GainCache, heap: Heap, starts: Flags, fallbacks: Longs, touched: Flags
) -> float:
    """Move nodes, `starts` first, out of overloaded parts, mark them and their neighbours, and return the gain.

    When no boundary node can go, the next of `fallbacks` is tried in a far part. From a partition with every node on
    one side, this grows the other side greedily around the first of `fallbacks`.
    """
    graph, size, gain = level.graph, 0, 0.0
    listed, jumped = 0, 0
    while True:
        if listed < len(starts):
            node, key = listed, np.inf
            listed += 1
            if not starts[node]:
                continue
        elif size > 0:
            node, key = signed(heap.nodes[0]), heap.keys[0]
            size = drop_top(heap, size)
        elif jumped < len(fallbacks):
            node, key = fallbacks[jumped], -np.inf
            jumped += 1
        else:
            return gain
        rating, target = _best_relief(level, parts, cache, node)
        if target != NONE and rating < key:
            size = push(heap, size, rating, node)
            continue
        if target == NONE and key == -np.inf:
            target = _roomiest(level, parts, node)
        if target == NONE:
            continue
        source = parts.labels[node]
        move(level, parts, cache, node, target)
        touched[node] = True
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            part, touched[neighbour] = parts.labels[neighbour], True
            gain += graph.weights[edge] * (signed(part == target) - signed(part == source))
            offer, offer_target = _best_relief(level, parts, cache, neighbour)
            if offer_target != NONE:
                size = push(heap, size, offer, neighbour)
