"""Sweeps in which each node may move to the neighbouring part that most of its edges lead to.

The chunks of a sub-round run side by side. Each sees its own moves at once, and the others' when the sub-round ends.
So chunks that fill the same part may together overshoot its bound, which eviction or a balancer then restores.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.connections import Connections, connect, own_connections, take
from graphkit.partitioning.kernels.moves import NONE
from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs, Singles
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, kernel, signed, single
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Level

SETTLED, LIVE = range(2)
LOAD, NEXT_LOAD, LIMIT, LOOSE_LIMIT, FLOOR = range(5)
NOISE_SIZE = 4_096
LOSS_CLASSES = 64

_STALE = -1.0  # This margin has a node rated at its next visit.
_CLASSES_AN_OCTAVE = 4
_MOST_REFUGES = 64  # An evicted node tries so many parts that it does not touch.


class Propagation(NamedTuple):
    labels: Ints
    """The row SETTLED has them as the sub-round began, and the row LIVE as each node's own chunk sees them."""
    losses: Singles
    """By node: how much the cut would grow if it left its part, as of its last rating."""
    margins: Singles
    """By node: the least noise that makes it worth rating. It is infinite away from the boundary."""
    totals: Longs
    """By part: LOAD as the sub-round began, NEXT_LOAD after the chunks that have ended, and its bounds."""
    prices: Floats
    """By part: what the last eviction from it lost, for each unit of load."""
    moved: Indices
    """Each chunk lists the nodes that it moved, from its own first place on."""
    move_counts: Longs
    """By chunk."""
    connections: Connections
    changes: Longs
    """By thread and part: the load that the running chunk has brought."""
    noise: Singles
    """NOISE_SIZE numbers from 0 to 1, in a random order."""


@parallel
def start(chunk: Chunk, labels: Ints, maybe_boundary: Flags, evicts: bool, state: Propagation) -> None:
    """Copy the labels. Eviction may take nodes from the interior too, so it has them all rated."""
    for node in range(index(chunk.first), index(chunk.stop)):
        state.labels[SETTLED, node] = state.labels[LIVE, node] = labels[node]
        state.margins[node] = _STALE if evicts or maybe_boundary[node] else np.inf


@parallel
def mark_boundary(chunk: Chunk, margins: Singles, maybe_boundary: Flags) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        maybe_boundary[node] = margins[node] < np.inf


@parallel
def move_nodes(chunk: Chunk, level: Level, state: Propagation, temperatures: Floats, seed: int) -> None:
    """Move each node to its best part, after it has forgotten a random share of its edges to its own.

    That share, its noise, is at most the temperature, and lets it leave local minima.
    A node enters a full part, up to the loose limit, if it gains more than evicting its load would lose.
    """
    graph = level.graph
    totals = state.totals
    connections = own_connections(state.connections, chunk.thread)
    changes = state.changes[chunk.thread]
    temperature = single(temperatures[chunk.number // len(state.move_counts)])
    shift = index(int(uniform(seed, chunk.number) * NOISE_SIZE))
    first = index(chunk.first)
    size = index(chunk.stop - chunk.first)
    moves = 0
    for node in range(first, index(chunk.stop)):
        noise = temperature * state.noise[index(node + shift) & index(NOISE_SIZE - 1)]
        if state.margins[node] > noise or level.pins[node] != FREE:
            continue
        count = index(0)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            is_own = index(neighbour - first) < size
            count = connect(connections, count, index(state.labels[index(is_own), neighbour]), graph.weights[edge])
        source = index(state.labels[LIVE, node])
        inside = take(connections, source)
        load = signed(level.loads[node, 0])
        target = source
        best_offer = -np.inf
        outside = 0.0
        for place in range(count):
            part = connections.parts[place]
            weight = take(connections, part)
            outside = max(outside, weight)
            new_load = totals[part, LOAD] + changes[part] + load
            if weight > 0 and weight >= best_offer and new_load <= totals[part, LOOSE_LIMIT]:
                offer = weight - (state.prices[part] * load if new_load > totals[part, LIMIT] else 0.0)
                if offer > best_offer or (offer == best_offer and (node + shift) & 1):
                    target = part
                    best_offer = offer
        state.losses[node] = inside - outside
        if not outside:
            state.margins[node] = np.inf
            continue
        state.margins[node] = 1 - outside / inside if inside else _STALE
        if best_offer < inside * (1 - noise):
            continue
        if totals[source, LOAD] + changes[source] - load < totals[source, FLOOR]:
            continue
        state.labels[LIVE, node] = target
        state.margins[node] = _STALE
        state.losses[node] = outside - inside
        changes[source] -= load
        changes[target] += load
        state.moved[first + moves] = node
        moves += 1
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            if index(neighbour - first) < size and state.labels[LIVE, neighbour] != target:
                state.margins[neighbour] = _STALE
    state.move_counts[chunk.number % len(state.move_counts)] = moves
    for node in state.moved[first : first + moves]:
        for row in (SETTLED, LIVE):
            part = index(state.labels[row, node])
            if changes[part]:
                atomic_add(totals[part], NEXT_LOAD, changes[part])
                changes[part] = 0


@parallel
def publish_moves(chunk: Chunk, level: Level, state: Propagation) -> None:
    """Show the chunk's moves to the other chunks. Where several write one entry, all write the same value."""
    graph = level.graph
    first = index(chunk.first)
    size = index(chunk.stop - chunk.first)
    for node in state.moved[first : first + state.move_counts[chunk.number % len(state.move_counts)]]:
        target = state.labels[LIVE, node]
        for part in (index(state.labels[SETTLED, node]), index(target)):
            if state.totals[part, LOAD] != state.totals[part, NEXT_LOAD]:  # Threads that only read share the line.
                state.totals[part, LOAD] = state.totals[part, NEXT_LOAD]
        state.labels[SETTLED, node] = target
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            if index(neighbour - first) >= size and state.labels[LIVE, neighbour] != target:
                state.margins[neighbour] = _STALE


class Evictions(NamedTuple):
    """The nodes that are to leave overloaded parts."""

    nodes: Indices
    targets: Ints
    """The neighbouring part with room that each has most edges to, or NONE."""
    losses: Floats


@parallel
def classify(chunk: Chunk, level: Level, state: Propagation, typical: float, keys: Ints) -> None:
    """Give each node of an overloaded part the key part × LOSS_CLASSES + its class of loss for each unit of load.

    The classes are spaced evenly in the logarithm, around the `typical` loss. Other nodes get the key after the last.
    """
    for node in range(index(chunk.first), index(chunk.stop)):
        part = index(state.labels[LIVE, node])
        keys[node] = len(state.totals) * LOSS_CLASSES
        if state.totals[part, LOAD] > state.totals[part, LIMIT] and level.pins[node] == FREE and level.loads[node, 0]:
            ratio = single(max(state.losses[node], 0.0) / (typical * level.loads[node, 0]))
            # A float's leading bits are its logarithm, near enough.
            octaves = (signed(np.float32(ratio).view(np.int32)) - (127 << 23)) * _CLASSES_AN_OCTAVE >> 23
            keys[node] = part * LOSS_CLASSES + min(max(octaves + LOSS_CLASSES // 2, 0), LOSS_CLASSES - 1)


@parallel
def count_evictions(chunk: Chunk, level: Level, totals: Longs, starts: Indices, nodes: Indices, counts: Longs) -> None:
    """Count how many of each part's cheapest nodes make up its excess."""
    for part in range(chunk.first, chunk.stop):
        excess = totals[part, LOAD] - totals[part, LIMIT]
        place = signed(starts[part * LOSS_CLASSES])
        while excess > 0 and place < starts[(part + 1) * LOSS_CLASSES]:
            excess -= signed(level.loads[nodes[place], 0])
            place += 1
        counts[part] = place - signed(starts[part * LOSS_CLASSES])


@parallel
def choose_targets(chunk: Chunk, level: Level, state: Propagation, evictions: Evictions) -> None:
    graph = level.graph
    connections = own_connections(state.connections, chunk.thread)
    for number in range(chunk.first, chunk.stop):
        node = evictions.nodes[number]
        count = index(0)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            count = connect(connections, count, index(state.labels[LIVE, graph.indices[edge]]), graph.weights[edge])
        inside = take(connections, index(state.labels[LIVE, node]))
        target = NONE
        outside = 0.0
        for part in connections.parts[:count]:
            weight = take(connections, part)
            if weight > outside and state.totals[part, LOAD] + level.loads[node, 0] <= state.totals[part, LIMIT]:
                target = signed(part)
                outside = weight
        evictions.targets[number] = target
        evictions.losses[number] = inside - outside


@kernel
def admit(level: Level, state: Propagation, evictions: Evictions, refuges: Longs) -> None:
    """Move the loads of the evicted nodes. One whose target is full by now goes to the first of `refuges` with room."""
    totals = state.totals
    turn = 0
    for number in range(len(evictions.nodes)):
        node = evictions.nodes[number]
        load = signed(level.loads[node, 0])
        source = state.labels[LIVE, node]
        target = signed(evictions.targets[number])
        tries = 0
        while tries < _MOST_REFUGES and (target == NONE or totals[target, LOAD] + load > totals[target, LIMIT]):
            turn += tries > 0
            tries += 1
            target = refuges[turn % len(refuges)]
        is_admitted = totals[target, LOAD] + load <= totals[target, LIMIT]
        evictions.targets[number] = target if is_admitted else NONE
        if is_admitted:
            totals[source, LOAD] -= load
            totals[target, LOAD] += load
            state.prices[source] = max(state.prices[source], evictions.losses[number] / load)


@parallel
def evict(chunk: Chunk, level: Level, state: Propagation, evictions: Evictions) -> None:
    """Relabel the nodes that were admitted, and have them and their neighbours rated again."""
    graph = level.graph
    for number in range(chunk.first, chunk.stop):
        if evictions.targets[number] != NONE:
            node = evictions.nodes[number]
            state.labels[SETTLED, node] = state.labels[LIVE, node] = evictions.targets[number]
            state.margins[node] = _STALE
            state.losses[node] = -evictions.losses[number]
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                state.margins[graph.indices[edge]] = _STALE
