"""Moves that keep every part in one piece."""

from typing import NamedTuple

from graphkit.partitioning.kernels.moves import NONE, Parts, fits, relabel, room
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level

ENTRIES_A_PART = 4


class Walk(NamedTuple):
    queue: Ints
    """Its length bounds how far a walk looks."""
    marks: Longs
    clock: Longs
    """One number, above all of `marks`."""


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


@step
def _holds_without(graph: Csr, labels: Ints, walk: Walk, node: int) -> bool:
    """Whether the node's neighbours in its part still reach each other without it."""
    wanted, seen = walk.clock[0], walk.clock[0] + 1
    walk.clock[0] += 2
    missing = 0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        if labels[graph.indices[edge]] == labels[node]:
            walk.marks[graph.indices[edge]], walk.queue[0] = wanted, graph.indices[edge]
            missing += 1
    if missing <= 1:
        return missing == 1
    walk.marks[node] = walk.marks[walk.queue[0]] = seen
    done, size = 0, 1
    while done < size < len(walk.queue) and missing > 1:
        for edge in range(graph.indptr[walk.queue[done]], graph.indptr[walk.queue[done] + 1]):
            other = graph.indices[edge]
            if labels[other] == labels[node] and walk.marks[other] != seen and size < len(walk.queue):
                missing -= walk.marks[other] == wanted
                walk.marks[other], walk.queue[size] = seen, other
                size += 1
        done += 1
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
    level: Level, parts: Parts, walk: Walk, chains: Chains, border: Longs, state: int, size: int, seed: int
) -> int:
    """Add a state for each part that one of `border`, the nodes of this state's part, can go on to."""
    graph, labels, entering, first_new = level.graph, parts.labels, signed(chains.nodes[state]), size
    for node in border:
        if labels[node] != chains.parts[state] or node == entering or not _may_leave(level, parts, node, entering):
            continue
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            part = signed(labels[graph.indices[edge]])
            if chains.entries[part] == ENTRIES_A_PART or _is_on_chain(chains, state, part):
                continue
            gain = _gain(graph, labels, node, part) + graph.weights[edge] * uniform(seed + state, node)
            if chains.offers[part] != NONE and gain <= chains.gains[part]:
                continue
            if not _holds_without(graph, labels, walk, node):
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
    level: Level, parts: Parts, walk: Walk, chains: Chains, starts: Longs, border: Longs, source: int, seed: int
) -> bool:
    """Pass one node's weight from an overloaded part to the nearest with room, each part on the way taking a node
    and giving one. `border` lists boundary nodes part by part, and may be out of date."""
    chains.nodes[0], chains.parts[0], chains.earlier[0] = NONE, source, NONE
    state, size, labels = 0, 1, parts.labels
    while state < size:
        entering, part = signed(chains.nodes[state]), signed(chains.parts[state])
        if entering != NONE and fits(level, parts, entering, part):
            break
        home = labels[entering]
        labels[entering] = home if entering == NONE else part
        size = _extend(level, parts, walk, chains, border[starts[part] : starts[part + 1]], state, size, seed)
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
def smooth(level: Level, parts: Parts, walk: Walk, border: Longs) -> None:
    """Move each node that lowers the cut, or evens the loads at no cost."""
    graph, labels = level.graph, parts.labels
    for node in border:
        target, best = NONE, 0.0
        for edge in range(graph.indptr[node], min(graph.indptr[node + 1], graph.indptr[node] + 64)):
            part = signed(labels[graph.indices[edge]])
            if part != labels[node] and part != target and fits(level, parts, node, part):
                gain = _gain(graph, labels, node, part)
                evens = room(parts, part) - level.loads[node, 0] > room(parts, signed(labels[node]))
                if gain > best or (gain == best and evens):
                    target, best = part, gain
        if target != NONE and level.pins[node] == FREE and _holds_without(graph, labels, walk, node):
            relabel(level, parts, node, target)
