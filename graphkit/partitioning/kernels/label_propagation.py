"""Move nodes to the part that most of their edges lead to, and evict the cheapest nodes from overloaded parts.

Neither keeps a gain cache or a heap, whose upkeep is what makes FM slow where nodes have many neighbours.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import NONE, Parts, can_spare, fits, relabel, room
from graphkit.runtime.arrays import Flags, Floats, Indices, Longs
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level


class Propagation(NamedTuple):
    node_weights: Floats
    """By node: its loads, summed over all constraints."""
    is_active: Flags
    losses: Floats
    """By node: roughly what the cut would grow by if it left its part."""
    prices: Floats
    """By part: what the last eviction from it lost, for each unit of weight."""
    ratings: Floats
    """By part: the weight of the visited node's edges to it. It is all zeros between visits."""
    adjacent: Indices
    """The parts whose ratings are not zero."""

    @classmethod
    def of(cls, level: Level, parts: Parts, maybe_boundary: Flags) -> "Propagation":
        count, node_weights = len(parts.groups), np.maximum(level.loads.sum(axis=1), 1e-9)
        losses, adjacent = np.full(len(node_weights), np.inf), np.empty(count + 1, np.uint32)
        return cls(node_weights, maybe_boundary.copy(), losses, np.zeros(count), np.zeros(count), adjacent)


@step
def _rate_parts(graph: Csr, parts: Parts, state: Propagation, node: int) -> int:
    """Fill `ratings` and `adjacent`, and return the number of adjacent parts."""
    count = index(0)
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        part = index(parts.labels[graph.indices[edge]])
        state.adjacent[count] = part
        count = index(count + index((state.ratings[part] == 0) & (graph.weights[edge] > 0)))
        state.ratings[part] += graph.weights[edge]
    return count


@step
def _move(level: Level, parts: Parts, state: Propagation, node: int, target: int) -> None:
    graph = level.graph
    relabel(level, parts, node, target)
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = graph.indices[edge]
        is_joined = parts.labels[neighbour] == target
        state.is_active[neighbour] |= not is_joined
        state.losses[neighbour] += graph.weights[edge] * is_joined


@step
def _may_leave(level: Level, parts: Parts, node: int) -> bool:
    return bool(level.pins[node] == FREE and can_spare(level, parts, node))


@kernel
def propagate(level: Level, parts: Parts, loose: Parts, state: Propagation, temperature: float, seed: int) -> float:
    """Visit each active node once, and return the gain.

    A node enters a full part, up to the limits of `loose`, if it gains more than evicting its weight would lose.
    It forgets a random share of its edges to its own part, at most `temperature`, and so leaves local minima.
    """
    gain = 0.0
    for node in range(len(parts.labels)):
        if not state.is_active[node]:
            continue
        count, own = _rate_parts(level.graph, parts, state, node), signed(parts.labels[node])
        inside, state.ratings[own] = state.ratings[own], 0.0
        target, reached, outside = own, inside, 0.0
        best = inside * (1 - temperature * uniform(seed, node))
        for place in range(count):
            part = signed(state.adjacent[place])
            rating, state.ratings[part] = state.ratings[part], 0.0
            outside = max(outside, rating)
            if rating >= best and rating > 0 and fits(level, loose, node, part):
                price = 0.0 if fits(level, parts, node, part) else state.prices[part]
                offer = rating - price * state.node_weights[node]
                if offer > best or (offer == best and room(parts, part) > room(parts, target)):
                    target, best, reached = part, offer, rating
        state.is_active[node], state.losses[node] = outside >= inside * (1 - temperature), inside - outside
        if target != own and _may_leave(level, loose, node):
            _move(level, parts, state, node, target)
            gain += reached - inside
            state.losses[node] = reached - inside
    return gain


@step
def _relieves(level: Level, parts: Parts, node: int) -> bool:
    part, relieves = parts.labels[node], False
    for constraint in range(level.loads.shape[1]):
        is_over = parts.loads[part, constraint] > parts.limits[part, constraint]
        relieves |= is_over and level.loads[node, constraint] > 0
    return relieves


@kernel
def evict(level: Level, parts: Parts, state: Propagation, candidates: Longs, refuges: Longs) -> float:
    """Move `candidates` in turn out of parts that are still overloaded, and return the gain.

    A node with no room in an adjacent part goes to its group's refuge: a part of the group, which passes the role on
    to the next when it is full.
    """
    gain = 0.0
    for node in candidates:
        if not (_relieves(level, parts, node) and _may_leave(level, parts, node)):
            continue
        count, own = _rate_parts(level.graph, parts, state, node), signed(parts.labels[node])
        inside, target, outside = state.ratings[own], NONE, 0.0
        for place in range(count):
            part = signed(state.adjacent[place])
            rating, state.ratings[part] = state.ratings[part], 0.0
            if rating > outside and part != own and fits(level, parts, node, part):
                target, outside = part, rating
        if target == NONE:
            target = _refuge(level, parts, refuges, node)
        if target != NONE:
            _move(level, parts, state, node, target)
            gain += outside - inside
            state.losses[node], state.is_active[node] = outside - inside, True
            state.prices[own] = max(state.prices[own], (inside - outside) / state.node_weights[node])
    return gain


@step
def _refuge(level: Level, parts: Parts, refuges: Longs, node: int) -> int:
    group = parts.groups[parts.labels[node]]
    for _ in range(min(len(parts.groups), 64)):
        part = signed(refuges[group])
        if fits(level, parts, node, part):
            return part
        is_last = part + 1 == len(parts.groups) or parts.groups[part + 1] != group
        refuges[group] = refuges[len(refuges) // 2 + group] if is_last else part + 1
    return NONE
