"""Bin packing is the last resort for balancing very uneven node weights. It ignores the cut."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.balance import LEAST_PROGRESS
from graphkit.partitioning.partitioned import PartitionedGraph, without_empty_parts
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.partitioning.refiners.fm import Fm
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import loads_by_group

_MOST_SWAPS = 2_000
_CANDIDATES = 32  # Each swap tries at most this many distinct node weights.
_SEARCH_NODES = 400  # Backtracking packs at most this many heavy nodes,
_SEARCH_STEPS = 100_000  # in at most this many steps.


@dataclass(frozen=True)
class BinPacking:
    """Runs only where a part is still overloaded. The floors may be what stands in the way, so it drops them."""

    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        if not partitioned.excess:
            return partitioned
        level = partitioned.level
        balance = partitioned.balance
        best = partitioned.under(balance.without_floors())
        with timed("bin packing"):
            for labels in _repackings(level, best.labels, balance.shares, balance.limits):
                packed = best.relabelled(without_empty_parts(level, labels, balance.parts))
                packed = Fm().refine(Balancer().refine(packed, seed), seed)
                best = min(best, packed, key=PartitionedGraph.objective)
                if not best.excess:
                    break
        return best.under(balance)


def _repackings(level: Level, labels: Ints, shares: Floats, limits: Floats) -> Iterator[Ints]:
    """Yield labellings that may fit the limits once light nodes are moved, the least disruptive first."""
    yield _swapped(level, labels.copy(), limits)
    # A node within every part's slack fits in the lightest part, whatever the others do.
    is_heavy = (level.loads > (limits - shares).min(axis=0)).any(axis=1) & (level.pins == FREE)
    heavy = np.flatnonzero(is_heavy)
    heavy = heavy[np.argsort(-level.loads[heavy].sum(axis=1), kind="stable")]
    pinned = level.pins != FREE
    rooms = limits - loads_by_group(labels[pinned], level.loads[pinned], len(limits))
    for pack in (_pack_evenly, _pack_by_search):
        if (places := pack(level.loads[heavy], rooms.copy())) is not None:
            packed = labels.copy()
            packed[heavy] = places
            yield packed
            yield _swapped(level, packed.copy(), limits)


def _swapped(level: Level, labels: Ints, limits: Floats) -> Ints:
    """Swap nodes of overloaded parts with ones elsewhere, in passes over those parts while they make progress."""
    over = loads_by_group(labels, level.loads, len(limits)) - limits
    swaps_left, goal = _MOST_SWAPS, np.inf
    while 0 < (excess := _excess(over).sum()) < goal:
        goal = (1 - LEAST_PROGRESS) * excess
        for part in np.flatnonzero((over > 0).any(axis=1)).tolist():
            while swaps_left and (over[part] > 0).any() and (pair := _best_swap(level, labels, over, part)):
                one, other = pair
                over[labels[one]] += level.loads[other] - level.loads[one]
                over[labels[other]] += level.loads[one] - level.loads[other]
                labels[one], labels[other] = labels[other], labels[one]
                swaps_left -= 1
    return labels


def _best_swap(level: Level, labels: Ints, over: Floats, part: int) -> tuple[int, int] | None:
    is_free = level.pins == FREE
    inside = np.flatnonzero(is_free & (labels == part))
    outside = np.flatnonzero(is_free & (labels != part) & (over.min(axis=1) < 0)[labels])
    if not len(outside):
        return None
    kinds = inside[np.unique(level.loads[inside], axis=0, return_index=True)[1]]
    best_relief, best = 0.0, None
    for node in kinds[:: len(kinds) // _CANDIDATES + 1].tolist():
        shift, theirs = level.loads[node] - level.loads[outside], over[labels[outside]]
        relief = _excess(over[part]) - _excess(over[part] - shift) + _excess(theirs) - _excess(theirs + shift)
        if relief.max() > best_relief:
            best_relief, best = relief.max(), (node, int(outside[relief.argmax()]))
    return best


def _pack_evenly(loads: Floats, rooms: Floats) -> list[int]:
    places = []
    for load in loads:
        places.append(int((rooms - load).min(axis=1).argmax()))
        rooms[places[-1]] -= load
    return places


def _pack_by_search(loads: Floats, rooms: Floats) -> list[int] | None:
    """Pack by best fit with backtracking, which is exhaustive for a small problem."""
    if len(loads) > _SEARCH_NODES:
        return None
    places: list[int] = []
    untried: list[list[int]] = []
    for _ in range(_SEARCH_STEPS):
        if len(places) == len(loads):
            return places
        if len(untried) == len(places):
            fitting = np.flatnonzero((rooms >= loads[len(places)]).all(axis=1)).tolist()
            by_room = {tuple(rooms[part]): part for part in fitting}  # Parts with equal room need one try.
            untried.append([by_room[room] for room in sorted(by_room, reverse=True)])
        if untried[-1]:
            places.append(untried[-1].pop())
            rooms[places[-1]] -= loads[len(places) - 1]
        elif places:
            untried.pop()
            rooms[places[-1]] += loads[len(places) - 1]
            places.pop()
        else:
            break
    return None


def _excess(over: Floats) -> Floats:
    return np.asarray(np.maximum(over, 0).sum(axis=-1))
