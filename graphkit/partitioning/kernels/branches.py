"""These kernels move whole branches out of overloaded parts, and split no part.

In a road network or a tree most nodes are articulation points, which can leave a part only together with all that
hangs on them. A part's nodes are ordered breadth first from one of its border nodes. The part may keep any connected
component of a suffix of that order, since every other node still reaches the border through earlier ones. Union-find
gives the load and the cut of all those components in one pass from the back.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import NONE, Parts, is_overfull, relabel
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Level

_SHORTFALL_PRICE = 0.5  # A unit of load below a floor costs this much. One above a limit costs 1 at first.
_PRICE_GROWTH = 1.5  # The price of a part's excess grows by this factor whenever the part finds no move.
_MOST_TARGETS = 6  # A part tries at most this many of its neighbours in a turn.


class Sweep(NamedTuple):
    """The breadth-first order of one part, and a union-find forest on the places in that order."""

    order: Ints
    places: Ints
    """By node: its place in `order`. It is stale unless `order` has the node there."""
    parents: Ints
    loads: Floats
    """By place: the load of the component whose first node is there. `cuts` and `pin_counts` are alike."""
    cuts: Floats
    """The weight of the component's edges to the rest of its part and to the target part."""
    pin_counts: Ints

    @classmethod
    def of(cls, level: Level) -> "Sweep":
        order, places, parents, pin_counts = np.zeros((4, len(level.pins)), np.int32)
        return cls(order, places, parents, np.empty(level.loads.shape), np.empty(len(level.pins)), pin_counts)


class BranchSearch(NamedTuple):
    prices: Floats
    """By part: the cost of each unit of its excess."""
    anchors: Ints
    """By part: one of its nodes."""
    targets: Ints
    """The neighbours of the part whose turn it is."""
    contacts: Ints
    """By neighbouring part: how many arcs lead there, and a random node that has one."""
    borders: Ints
    arc_visits: Longs
    """One number, which measures the work so far."""
    edge_weight: float
    """That of a typical edge."""

    @classmethod
    def of(cls, level: Level, parts: Parts) -> "BranchSearch":
        anchors, targets, contacts, borders = np.zeros((4, len(parts.limits)), np.int32)
        anchors[parts.labels] = np.arange(len(parts.labels))
        edge_weight = float(level.graph.weights.mean()) if level.graph.weights.any() else 1.0
        return cls(np.ones(len(anchors)), anchors, targets, contacts, borders, np.zeros(1, np.int64), edge_weight)


@step
def _order_from(level: Level, parts: Parts, sweep: Sweep, search: BranchSearch, start: int) -> int:
    """Order the piece of a part that holds `start` breadth first, and return its size."""
    graph, part = level.graph, parts.labels[start]
    sweep.order[0], sweep.places[start] = start, 0
    done, size = 0, 1
    while done < size:
        node = signed(sweep.order[done])
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = signed(graph.indices[edge])
            is_listed = sweep.places[other] < size and sweep.order[sweep.places[other]] == other
            if parts.labels[other] == part and not is_listed:
                sweep.order[size], sweep.places[other] = other, size
                size += 1
        search.arc_visits[0] += signed(graph.indptr[node + 1]) - signed(graph.indptr[node])
        done += 1
    return size


@step
def _list_targets(level: Level, parts: Parts, sweep: Sweep, search: BranchSearch, part: int, seed: int) -> int:
    """List the part's neighbours, draw a border node for each by reservoir sampling, and return their number."""
    graph, count = level.graph, 0
    for place in range(_order_from(level, parts, sweep, search, signed(search.anchors[part]))):
        node = signed(sweep.order[place])
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            target = signed(parts.labels[graph.indices[edge]])
            if target == part:
                continue
            if search.contacts[target] == 0:
                search.targets[count] = target
                count += 1
            search.contacts[target] += 1
            if uniform(seed, signed(edge)) * search.contacts[target] < 1:
                search.borders[target] = node
    for number in range(count):
        search.contacts[search.targets[number]] = 0
    return count


@step
def _root(sweep: Sweep, place: int) -> int:
    while sweep.parents[place] != place:
        sweep.parents[place] = sweep.parents[sweep.parents[place]]
        place = signed(sweep.parents[place])
    return place


@step
def _join(level: Level, parts: Parts, sweep: Sweep, place: int, target: int) -> None:
    """Add the node at `place` to the suffix, as the root of all the components that it touches."""
    graph, node = level.graph, signed(sweep.order[place])
    sweep.parents[place] = place
    sweep.cuts[place] = 0.0
    sweep.pin_counts[place] = level.pins[node] != FREE
    for constraint in range(level.loads.shape[1]):
        sweep.loads[place, constraint] = level.loads[node, constraint]
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        other = signed(graph.indices[edge])
        is_inside = parts.labels[other] == parts.labels[node]
        if is_inside and sweep.places[other] > place:
            sweep.cuts[place] -= graph.weights[edge]
            root = _root(sweep, signed(sweep.places[other]))
            if root != place:
                sweep.parents[root] = place
                sweep.cuts[place] += sweep.cuts[root]
                sweep.pin_counts[place] += sweep.pin_counts[root]
                for constraint in range(level.loads.shape[1]):
                    sweep.loads[place, constraint] += sweep.loads[root, constraint]
        elif is_inside or parts.labels[other] == target:
            sweep.cuts[place] += graph.weights[edge]


@step
def _penalty(parts: Parts, search: BranchSearch, part: int, constraint: int, change: float) -> float:
    load = parts.loads[part, constraint] + change
    excess = max(load - parts.limits[part, constraint], 0.0)
    shortfall = max(parts.floors[part, constraint] - load, 0.0)
    return float(search.prices[part] * excess + _SHORTFALL_PRICE * shortfall)


@step
def _best_component(parts: Parts, sweep: Sweep, search: BranchSearch, size: int, target: int) -> tuple[float, int]:
    """Return the best rating, which is relief for each edge cut, and the place of the component to keep for it."""
    part, best_rating, best = signed(parts.labels[sweep.order[0]]), 0.0, NONE
    for place in range(1, size):
        relief = 0.0
        for constraint in range(sweep.loads.shape[1]):
            moved = sweep.loads[0, constraint] - sweep.loads[place, constraint]
            relief += _penalty(parts, search, part, constraint, 0.0) - _penalty(parts, search, part, constraint, -moved)
            relief += _penalty(parts, search, target, constraint, 0.0)
            relief -= _penalty(parts, search, target, constraint, moved)
        rating = relief / (max(sweep.cuts[place] - sweep.cuts[0], 0.0) + search.edge_weight)
        if rating > best_rating and sweep.pin_counts[place] == sweep.pin_counts[0]:
            best_rating, best = rating, place
    return best_rating, best


@step
def _keep_only(level: Level, parts: Parts, sweep: Sweep, size: int, kept: int, target: int) -> None:
    """Move the ordered nodes to `target`, except for the component of the suffix that starts at the place `kept`."""
    for place in range(size - 1, kept - 1, -1):
        _join(level, parts, sweep, place, target)
    for place in range(size):
        if place < kept or _root(sweep, place) != kept:
            relabel(level, parts, signed(sweep.order[place]), target)


@kernel
def shed_branches(level: Level, parts: Parts, sweep: Sweep, search: BranchSearch, seed: int) -> None:
    """Let each overloaded part make its best move to a neighbour, or else raise the price of its excess."""
    for part in range(len(parts.limits)):
        if not is_overfull(parts, part):
            continue
        count = _list_targets(level, parts, sweep, search, part, seed)
        first = int(uniform(seed + 1, part) * count)
        best_rating, best_target, kept = 0.0, NONE, NONE
        for number in range(min(count, _MOST_TARGETS)):
            target = signed(search.targets[(first + number) % count])
            size = _order_from(level, parts, sweep, search, signed(search.borders[target]))
            for place in range(size - 1, -1, -1):
                _join(level, parts, sweep, place, target)
            rating, place = _best_component(parts, sweep, search, size, target)
            if rating > best_rating:
                best_rating, best_target, kept = rating, target, place
        if best_target == NONE:
            search.prices[part] *= _PRICE_GROWTH
            continue
        size = _order_from(level, parts, sweep, search, signed(search.borders[best_target]))
        _keep_only(level, parts, sweep, size, kept, best_target)
        search.anchors[part] = sweep.order[kept]
