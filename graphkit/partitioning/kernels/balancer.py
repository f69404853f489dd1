"""The greedy balancer moves nodes by relative gain: gain × relief if the gain is positive, else gain / relief.

A move's relief is how much it lowers the penalty on the parts' excess loads and shortfalls.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.ejection_chains import Bfs, _stays_connected
from graphkit.partitioning.kernels.moves import NONE, GainCache, Parts, cache_gains, is_overfull, is_short, move, room
from graphkit.runtime.arrays import Flags, Floats, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push


class Penalties(NamedTuple):
    """By part and constraint: the cost of each unit of load above the limit, and of each below the floor."""

    excess: Floats
    shortfall: Floats


class Candidates(NamedTuple):
    starts: Flags
    """Every boundary node is among these."""
    fallbacks: Longs
    """When no boundary node can go, the next of these is tried in a far part."""
    short_parts: Longs
    """Those far parts are taken from these in turn. If there are none, it is the one with most room."""
    is_wanted: Flags
    """The kernel marks the nodes next to a part that is short."""
    bfs: Bfs
    """Unless its queue is empty, no move may split a part."""


@step
def _relief(level: Level, parts: Parts, penalties: Penalties, node: int, part: int, sign: float) -> float:
    """Return how much the part's penalty falls if it wins (sign 1) or loses (sign -1) the node."""
    total = 0.0
    for constraint in range(level.loads.shape[1]):
        change = sign * level.loads[node, constraint]
        over = parts.loads[part, constraint] - parts.limits[part, constraint]
        under = parts.floors[part, constraint] - parts.loads[part, constraint]
        total += penalties.excess[part, constraint] * (max(over, 0.0) - max(over + change, 0.0))
        total += penalties.shortfall[part, constraint] * (max(under, 0.0) - max(under - change, 0.0))
    return total


@step
def _may_leave(level: Level, parts: Parts, node: int) -> bool:
    return bool(level.pins[node] == FREE and parts.spare_nodes[parts.labels[node]] > 0)


@step
def _best_relief(
    level: Level, parts: Parts, penalties: Penalties, cache: GainCache, is_wanted: Flags, node: int
) -> tuple[float, int]:
    """Return the relative gain and the target of the node's best move to a neighbouring part that brings relief."""
    own = signed(parts.labels[node])
    if not ((is_wanted[node] or is_overfull(parts, own)) and _may_leave(level, parts, node)):
        return 0.0, NONE
    cache_gains(level.graph, parts, cache, node)
    taken = _relief(level, parts, penalties, node, own, -1.0)
    inside, outside, target, relief = 0.0, 0.0, NONE, 1.0
    for entry in range(cache.start[node], cache.start[node] + cache.length[node]):
        part, weight = signed(cache.parts[entry]), cache.weights[entry]
        if part == own:
            inside = weight
        elif weight > outside:
            net = taken + _relief(level, parts, penalties, node, part, 1.0)
            if net > 0:
                outside, target, relief = weight, part, net
    gain = outside - inside
    return (gain * relief if gain >= 0 else gain / relief), target


@step
def _roomiest(level: Level, parts: Parts, penalties: Penalties, node: int) -> int:
    """Return the part of the group with most room, neighbouring or not, where the node would bring relief."""
    own = part = signed(parts.labels[node])
    taken, target, most_room = _relief(level, parts, penalties, node, own, -1.0), NONE, -np.inf
    if taken <= 0:
        return NONE
    while part > 0 and parts.groups[part - 1] == parts.groups[own]:
        part -= 1
    while part < len(parts.groups) and parts.groups[part] == parts.groups[own]:
        is_roomier = room(parts, part) > most_room and part != own
        if is_roomier and taken + _relief(level, parts, penalties, node, part, 1.0) > 0:
            target, most_room = part, room(parts, part)
        part += 1
    return target


@step
def _far_target(level: Level, parts: Parts, penalties: Penalties, short_parts: Longs, node: int, turn: int) -> int:
    if not _may_leave(level, parts, node):
        return NONE
    if not len(short_parts):
        return _roomiest(level, parts, penalties, node)
    own, part = signed(parts.labels[node]), short_parts[turn % len(short_parts)]
    net = _relief(level, parts, penalties, node, own, -1.0) + _relief(level, parts, penalties, node, part, 1.0)
    return part if net > 0 and part != own and parts.groups[part] == parts.groups[own] else NONE


@kernel
def balance(
    level: Level,
    parts: Parts,
    penalties: Penalties,
    cache: GainCache,
    heap: Heap,
    candidates: Candidates,
    touched: Flags,
) -> tuple[float, int]:
    """Move nodes while that brings relief, mark them and their neighbours, and return the gain and the number moved.

    From a partition with every node on one side, this grows the other side greedily around the first fallback.
    """
    graph, starts, is_wanted = level.graph, candidates.starts, candidates.is_wanted
    size, gain, moves, listed, jumped, has_short = 0, 0.0, 0, 0, 0, False
    for part in range(len(parts.groups)):
        has_short |= is_short(parts, part)
    for node in range(len(starts) if has_short else 0):
        if starts[node] and is_short(parts, signed(parts.labels[node])):
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                is_wanted[graph.indices[edge]] |= parts.labels[graph.indices[edge]] != parts.labels[node]
    while True:
        if listed < len(starts):
            node, key = listed, np.inf
            listed += 1
            if not starts[node]:
                continue
        elif size > 0:
            node, key = signed(heap.nodes[0]), heap.keys[0]
            size = drop_top(heap, size)
        elif jumped < len(candidates.fallbacks):
            node, key = candidates.fallbacks[jumped], -np.inf
            jumped += 1
        else:
            return gain, moves
        rating, target = _best_relief(level, parts, penalties, cache, is_wanted, node)
        if target != NONE and rating < key:
            size = push(heap, size, rating, node)
            continue
        if target == NONE and key == -np.inf:
            target = _far_target(level, parts, penalties, candidates.short_parts, node, jumped)
        if target == NONE:
            continue
        if len(candidates.bfs.queue) and not _stays_connected(graph, parts.labels, candidates.bfs, node):
            continue
        source = parts.labels[node]
        move(level, parts, cache, node, target)
        touched[node], moves, wants_more = True, moves + 1, is_short(parts, target)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            part, touched[neighbour] = parts.labels[neighbour], True
            gain += graph.weights[edge] * (signed(part == target) - signed(part == source))
            is_wanted[neighbour] |= wants_more and part != target
            offer, offer_target = _best_relief(level, parts, penalties, cache, is_wanted, neighbour)
            if offer_target != NONE and size < len(heap.nodes):
                size = push(heap, size, offer, neighbour)


@kernel
def count_steps(ones: Longs, others: Longs, steps: Floats) -> None:
    """Lower each part's `steps`, in each column, to one more than those of a part that it touches."""
    has_changed = True
    while has_changed:
        has_changed = False
        for pair in range(len(ones)):
            for column in range(steps.shape[1]):
                if steps[others[pair], column] + 1 < steps[ones[pair], column]:
                    steps[ones[pair], column], has_changed = steps[others[pair], column] + 1, True
