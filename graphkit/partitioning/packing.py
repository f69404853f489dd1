"""Bin packing is the last resort for balancing very uneven node weights. It ignores the cut."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from graphkit.partitioning.config import LEAST_PROGRESS, PartitionConfig
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import loads_by_group


def repackings(level: Level, labels: Ints, shares: Floats, limits: Floats, config: PartitionConfig) -> Iterator[Ints]:
    """Yield labellings that may fit the limits once light nodes are moved, the least disruptive first."""
    yield _swapped(level, labels.copy(), limits, config)
    # A node within every part's slack fits in the lightest part, whatever the others do.
    is_heavy = (level.loads > (limits - shares).min(axis=0)).any(axis=1) & (level.pins == FREE)
    heavy = np.flatnonzero(is_heavy)
    heavy = heavy[np.argsort(-level.loads[heavy].sum(axis=1), kind="stable")]
    pinned = level.pins != FREE
    rooms = limits - loads_by_group(labels[pinned], level.loads[pinned], len(limits))
    for pack in (_pack_evenly, partial(_pack_by_search, config=config)):
        if (places := pack(level.loads[heavy], rooms.copy())) is not None:
            packed = labels.copy()
            packed[heavy] = places
            yield packed
            yield _swapped(level, packed.copy(), limits, config)


def _swapped(level: Level, labels: Ints, limits: Floats, config: PartitionConfig) -> Ints:
    """Swap nodes of overloaded parts with ones elsewhere, in passes over those parts while they make progress."""
    over = loads_by_group(labels, level.loads, len(limits)) - limits
    swaps_left, goal = config.packing_swaps, np.inf
    while 0 < (excess := _excess(over).sum()) < goal:
        goal = (1 - LEAST_PROGRESS) * excess
        for part in np.flatnonzero((over > 0).any(axis=1)).tolist():
            while swaps_left and (over[part] > 0).any() and (pair := _best_swap(level, labels, over, part, config)):
                one, other = pair
                over[labels[one]] += level.loads[other] - level.loads[one]
                over[labels[other]] += level.loads[one] - level.loads[other]
                labels[one], labels[other] = labels[other], labels[one]
                swaps_left -= 1
    return labels


def _best_swap(level: Level, labels: Ints, over: Floats, part: int, config: PartitionConfig) -> tuple[int, int] | None:
    is_free = level.pins == FREE
    inside = np.flatnonzero(is_free & (labels == part))
    outside = np.flatnonzero(is_free & (labels != part) & (over.min(axis=1) < 0)[labels])
    if not len(outside):
        return None
    kinds = inside[np.unique(level.loads[inside], axis=0, return_index=True)[1]]
    best_relief, best = 0.0, None
    for node in kinds[:: len(kinds) // config.packing_candidates + 1].tolist():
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


def _pack_by_search(loads: Floats, rooms: Floats, config: PartitionConfig) -> list[int] | None:
    """Pack by best fit with backtracking, which is exhaustive for a small problem."""
    if len(loads) > config.packing_search_nodes:
        return None
    places: list[int] = []
    untried: list[list[int]] = []
    for _ in range(config.packing_search_steps):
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
