"""Ejection chains and greedy moves balance and refine a partition while every part stays connected."""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import NONE, Parts, can_spare, fits, relabel, room
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level

_STATES_PER_PART = 4


class Bfs(NamedTuple):
    """This breadth-first search tests whether a part stays connected."""

    queue: Ints
    """Its length bounds how far a search looks."""
    marks: Longs
    clock: Longs
    """One number, above all of `marks`. It advances with each node that is visited, so it also measures work."""

    @classmethod
    def of(cls, node_count: int, max_visited: int) -> "Bfs":
        return cls(np.empty(max_visited, np.int32), np.zeros(node_count, np.int64), np.ones(1, np.int64))


class Chains(NamedTuple):
    """A breadth-first search whose states are a node entering a part."""

    nodes: Ints
    parts: Ints
    earlier: Ints
    entries: Ints
    """By part: how many states enter it."""
    offers: Ints
    """By part: the best node for it from the part being searched, and that move's gain."""
    gains: Floats

    @classmethod
    def of(cls, parts: int) -> "Chains":
        nodes, entered, earlier = np.empty((3, _STATES_PER_PART * parts + 1), np.int32)
        return cls(nodes, entered, earlier, np.zeros(parts, np.int32), np.full(parts, NONE, np.int32), np.empty(parts))


@step
def _stays_connected(graph: Csr, labels: Ints, bfs: Bfs, node: int) -> bool:
    """Return whether the node's neighbours in its part still reach each other without it."""
    wanted, seen = bfs.clock[0], bfs.clock[0] + 1
    bfs.clock[0] += 2
    missing = 0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        if labels[graph.indices[edge]] == labels[node]:
            bfs.marks[graph.indices[edge]], bfs.queue[0] = wanted, graph.indices[edge]
            missing += 1
    if missing <= 1:
        return missing == 1
    bfs.marks[node] = bfs.marks[bfs.queue[0]] = seen
    done, size = 0, 1
    while done < size < len(bfs.queue) and missing > 1:
        for edge in range(graph.indptr[bfs.queue[done]], graph.indptr[bfs.queue[done] + 1]):
            other = graph.indices[edge]
            if labels[other] == labels[node] and bfs.marks[other] != seen and size < len(bfs.queue):
                missing -= bfs.marks[other] == wanted
                bfs.marks[other], bfs.queue[size] = seen, other
                size += 1
        done += 1
    bfs.clock[0] += size
    return missing == 1


@step
def _gain(graph: Csr, labels: Ints, node: int, part: int) -> float:
    total = 0.0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        label = labels[graph.indices[edge]]
        total += graph.weights[edge] * (signed(label == part) - signed(label == labels[node]))
    return total


@step
def _may_leave(level: Level, parts: Parts, node: int, entering: int) -> bool:
    """At a chain's start the node must relieve its part; later, it must make room for the one entering."""
    part, relieves, makes_room = parts.labels[node], False, True
    for constraint in range(level.loads.shape[1]):
        load, excess = level.loads[node, constraint], parts.loads[part, constraint] - parts.limits[part, constraint]
        relieves |= load > 0 and excess > 0
        makes_room &= entering != NONE and level.loads[entering, constraint] - load <= max(-excess, 0.0)
    return bool(level.pins[node] == FREE and (relieves if entering == NONE else makes_room))


@step
def _is_on_chain(chains: Chains, state: int, part: int) -> bool:
    while state != NONE and chains.parts[state] != part:
        state = signed(chains.earlier[state])
    return state != NONE


@step
def _extend(
    level: Level, parts: Parts, bfs: Bfs, chains: Chains, boundary: Longs, state: int, size: int, seed: int
) -> int:
    """Add a state for each part that one of `boundary`, the nodes of this state's part, can go on to."""
    graph, labels, entering, first_new = level.graph, parts.labels, signed(chains.nodes[state]), size
    bfs.clock[0] += len(boundary)
    for node in boundary:
        if labels[node] != chains.parts[state] or node == entering or not _may_leave(level, parts, node, entering):
            continue
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            part = signed(labels[graph.indices[edge]])
            if chains.entries[part] == _STATES_PER_PART or _is_on_chain(chains, state, part):
                continue
            gain = _gain(graph, labels, node, part) + graph.weights[edge] * uniform(seed + state, node)
            if chains.offers[part] != NONE and gain <= chains.gains[part]:
                continue
            if not _stays_connected(graph, labels, bfs, node):
                break
            if chains.offers[part] == NONE:
                chains.parts[size], chains.earlier[size] = part, state
                size += 1
            chains.offers[part], chains.gains[part] = node, gain
    for new in range(first_new, size):
        part = signed(chains.parts[new])
        chains.nodes[new], chains.offers[part] = chains.offers[part], NONE
        chains.entries[part] += 1
    return size


@kernel
def shift_chain(
    level: Level, parts: Parts, bfs: Bfs, chains: Chains, starts: Longs, boundary: Longs, source: int, seed: int
) -> bool:
    """Pass one node's weight from an overloaded part to the nearest with room, each part on the way taking a node
    and giving one. `boundary` lists boundary nodes part by part, and may be out of date."""
    chains.nodes[0], chains.parts[0], chains.earlier[0] = NONE, source, NONE
    state, size, labels = 0, 1, parts.labels
    while state < size:
        entering, part = signed(chains.nodes[state]), signed(chains.parts[state])
        if entering != NONE and fits(level, parts, entering, part):
            break
        home = labels[entering]
        labels[entering] = home if entering == NONE else part
        size = _extend(level, parts, bfs, chains, boundary[starts[part] : starts[part + 1]], state, size, seed)
        labels[entering] = home
        state += 1
    for each in range(size):
        chains.entries[chains.parts[each]] = 0
    is_found = state < size
    while is_found and state > 0:
        relabel(level, parts, signed(chains.nodes[state]), signed(chains.parts[state]))
        state = signed(chains.earlier[state])
    return is_found


@kernel
def refine_greedily(level: Level, parts: Parts, bfs: Bfs, boundary: Longs) -> None:
    """Move each node that lowers the cut, or evens the loads at no cost."""
    graph, labels = level.graph, parts.labels
    for node in boundary:
        target, best = NONE, 0.0
        for edge in range(graph.indptr[node], min(graph.indptr[node + 1], graph.indptr[node] + 64)):
            part = signed(labels[graph.indices[edge]])
            if part != labels[node] and part != target and fits(level, parts, node, part):
                gain = _gain(graph, labels, node, part)
                evens = room(parts, part) - level.loads[node, 0] > room(parts, signed(labels[node]))
                if gain > best or (gain == best and evens):
                    target, best = part, gain
        may_leave = target != NONE and level.pins[node] == FREE and can_spare(level, parts, node)
        if may_leave and _stays_connected(graph, labels, bfs, node):
            relabel(level, parts, node, target)
