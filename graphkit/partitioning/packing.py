"""The last resort for balance: treat lumpy node weights as a packing problem, and mind the cut later."""

from collections.abc import Iterator

import numpy as np

from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import loads_by_group

_MAX_SWAPS = 2_000
_KINDS_A_SWAP = 32
_MAX_SEARCHED_NODES = 400
_SEARCH_STEPS = 100_000


def repackings(level: Level, labels: Ints, shares: Floats, limits: Floats) -> Iterator[Ints]:
    """Labellings that may fit the limits once light nodes are moved, the least disruptive first."""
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
    """Swap a node of an overloaded part with one elsewhere, for as long as that lowers the excess."""
    over = loads_by_group(labels, level.loads, len(limits)) - limits
    for _ in range(_MAX_SWAPS):
        swaps = (_best_swap(level, labels, over, part) for part in np.flatnonzero((over > 0).any(axis=1)).tolist())
        if (pair := next(filter(None, swaps), None)) is None:
            break
        one, other = pair
        over[labels[one]] += level.loads[other] - level.loads[one]
        over[labels[other]] += level.loads[one] - level.loads[other]
        labels[one], labels[other] = labels[other], labels[one]
    return labels


def _best_swap(level: Level, labels: Ints, over: Floats, part: int) -> tuple[int, int] | None:
    is_free = level.pins == FREE
    inside = np.flatnonzero(is_free & (labels == part))
    outside = np.flatnonzero(is_free & (labels != part) & (over.min(axis=1) < 0)[labels])
    kinds = inside[np.unique(level.loads[inside], axis=0, return_index=True)[1]]
    best_relief, best = 0.0, None
    for node in kinds[:: len(kinds) // _KINDS_A_SWAP + 1].tolist() if len(outside) else []:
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
    """Best fit first, with backtracking: exhaustive for a small problem."""
    if len(loads) > _MAX_SEARCHED_NODES:
        return None
    places: list[int] = []
    untried: list[list[int]] = []
    for _ in range(_SEARCH_STEPS):
        if len(places) == len(loads):
            return places
        if len(untried) == len(places):
            fitting = np.flatnonzero((rooms >= loads[len(places)]).all(axis=1)).tolist()
            by_room = {tuple(rooms[part]): part for part in fitting}  # equal parts need one try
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
