"""The greedy balancer moves nodes by relative gain: gain × relief if the gain is positive, else gain / relief.

A move's relief is how much it lowers the penalty on the parts' excess loads and shortfalls. The boundary is rated in
parallel. One thread then makes the moves, so its work grows with the load that is out of bounds.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.connections import Connections, connect, own_connections, take
from graphkit.partitioning.kernels.connectivity import Bfs, stays_connected
from graphkit.partitioning.kernels.moves import NONE, Parts, is_overfull, is_short, relabel, room
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

_HUB_DEGREE = 256  # A node with more neighbours is not rated again whenever one of them moves.


class Penalties(NamedTuple):
    """By part and constraint: the cost of each unit of load above the limit, and of each below the floor."""

    excess: Floats
    shortfall: Floats


class Offers(NamedTuple):
    """Nodes with their best moves."""

    nodes: Longs
    ratings: Floats
    targets: Ints


class FarMoves(NamedTuple):
    """What is tried when no boundary node can go."""

    nodes: Longs
    """The next of these goes to a part that it need not touch."""
    short_parts: Longs
    """That part is taken from these in turn. If there are none, it is the one with most room."""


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
    level: Level, parts: Parts, penalties: Penalties, connections: Connections, node: int
) -> tuple[float, int]:
    """Return the relative gain and the target of the node's best move to a neighbouring part that brings relief."""
    if not _may_leave(level, parts, node):
        return 0.0, NONE
    graph = level.graph
    count = index(0)
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        count = connect(connections, count, index(parts.labels[graph.indices[edge]]), graph.weights[edge])
    source = signed(parts.labels[node])
    inside = take(connections, index(source))
    taken = _relief(level, parts, penalties, node, source, -1.0)
    target = NONE
    outside = 0.0
    relief = 1.0
    for part in connections.parts[:count]:
        weight = take(connections, part)
        if weight > outside:
            net = taken + _relief(level, parts, penalties, node, signed(part), 1.0)
            if net > 0:
                target = signed(part)
                outside = weight
                relief = net
    gain = outside - inside
    return (gain * relief if gain >= 0 else gain / relief), target


@parallel
def rate_nodes(
    chunk: Chunk,
    level: Level,
    parts: Parts,
    penalties: Penalties,
    stacked: Connections,
    has_short: bool,
    offers: Offers,
) -> None:
    """Find each node's best move. Unless a part is short, only the nodes of overloaded parts have one."""
    connections = own_connections(stacked, chunk.thread)
    for number in range(chunk.first, chunk.stop):
        node = offers.nodes[number]
        offers.targets[number] = NONE
        if has_short or is_overfull(parts, signed(parts.labels[node])):
            offers.ratings[number], offers.targets[number] = _best_relief(level, parts, penalties, connections, node)


@step
def _far_target(level: Level, parts: Parts, penalties: Penalties, short_parts: Longs, node: int, turn: int) -> int:
    """Return the short part whose turn it is, or else the part with most room, if the move brings relief."""
    source = signed(parts.labels[node])
    taken = _relief(level, parts, penalties, node, source, -1.0)
    if not _may_leave(level, parts, node) or (taken <= 0 and not len(short_parts)):
        return NONE
    first = short_parts[turn % len(short_parts)] if len(short_parts) else 0
    target = NONE
    most_room = -np.inf
    for part in range(first, first + 1 if len(short_parts) else len(parts.limits)):
        is_roomier = room(parts, part) > most_room and part != source
        if is_roomier and taken + _relief(level, parts, penalties, node, part, 1.0) > 0:
            target = part
            most_room = room(parts, part)
    return target


@kernel
def balance(
    level: Level,
    parts: Parts,
    penalties: Penalties,
    stacked: Connections,
    offers: Offers,
    far_moves: FarMoves,
    heap: Heap,
    bfs: Bfs,
    maybe_boundary: Flags,
) -> tuple[float, int]:
    """Move nodes while that brings relief, and return the gain and the number moved.

    `offers` come best first. The heap takes the neighbours of nodes that moved, and offers that have become worse.
    Unless the queue of `bfs` is empty, no move splits a part.
    """
    graph = level.graph
    connections = own_connections(stacked, 0)
    gain = 0.0
    moves = size = offered = jumped = 0
    while True:
        if offered < len(offers.nodes) and not (size and heap.keys[0] >= offers.ratings[offered]):
            node = offers.nodes[offered]
            key = offers.ratings[offered]
            is_needed = is_overfull(parts, signed(parts.labels[node])) or is_short(
                parts, signed(offers.targets[offered])
            )
            offered += 1
            if not is_needed:
                continue
        elif size:
            node = signed(heap.nodes[0])
            key = heap.keys[0]
            size = drop_top(heap, size)
        elif jumped < len(far_moves.nodes):
            node = far_moves.nodes[jumped]
            key = -np.inf
            jumped += 1
        else:
            return gain, moves
        rating, target = _best_relief(level, parts, penalties, connections, node)
        if target != NONE and rating < key:
            size = push(heap, size, rating, node)
            continue
        if target == NONE and key == -np.inf:
            target = _far_target(level, parts, penalties, far_moves.short_parts, node, jumped)
        if target == NONE or (len(bfs.queue) and not stays_connected(graph, parts.labels, bfs, node)):
            continue
        source = signed(parts.labels[node])
        relabel(level, parts, node, target)
        maybe_boundary[node] = True
        moves += 1
        wants_more = is_short(parts, target)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            part = signed(parts.labels[neighbour])
            maybe_boundary[neighbour] = True
            gain += graph.weights[edge] * (signed(part == target) - signed(part == source))
            is_hub = graph.indptr[neighbour + 1] - graph.indptr[neighbour] > _HUB_DEGREE
            if not is_hub and (is_overfull(parts, part) or (wants_more and part != target)):
                size = push(heap, size, np.inf, neighbour)


@kernel
def count_steps(ones: Longs, others: Longs, steps: Floats) -> None:
    """Lower each part's `steps`, in each column, to one more than those of a part that it touches."""
    has_changed = True
    while has_changed:
        has_changed = False
        for pair in range(len(ones)):
            for column in range(steps.shape[1]):
                if steps[others[pair], column] + 1 < steps[ones[pair], column]:
                    steps[ones[pair], column] = steps[others[pair], column] + 1
                    has_changed = True
