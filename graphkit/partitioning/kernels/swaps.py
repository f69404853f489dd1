"""Where nodes are too heavy to move alone, a part that is short swaps one of its own for a heavier one."""

import numpy as np

from graphkit.partitioning.kernels.cyclic_exchange import Members, can_replace, swap, weight_to
from graphkit.partitioning.kernels.moves import NONE, Parts, is_short
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Level

_MEMBERS = 48  # About this many of a part's nodes are tried, at most.


@step
def _relief(level: Level, parts: Parts, leaving: int, entering: int) -> float:
    """Return the fall in the squared shortfall of the part that `leaving` is in."""
    part, total = parts.labels[leaving], 0.0
    for constraint in range(level.loads.shape[1]):
        under = parts.floors[part, constraint] - parts.loads[part, constraint]
        change = level.loads[entering, constraint] - level.loads[leaving, constraint]
        total += max(under, 0.0) ** 2 - max(under - change, 0.0) ** 2
    return total


@step
def _best_pair(level: Level, parts: Parts, members: Members, part: int, partner: int) -> tuple[int, int, int]:
    """Return the two nodes whose swap brings relief and suits the cut best, and how many pairs were tried."""
    graph, labels, starts = level.graph, parts.labels, members.starts
    best, best_one, best_other, tried = -np.inf, NONE, NONE, 1
    for place in range(starts[part], starts[part + 1], parts.spare_nodes[part] // _MEMBERS + 1):
        for other_place in range(starts[partner], starts[partner + 1], parts.spare_nodes[partner] // _MEMBERS + 1):
            one, other, tried = signed(members.nodes[place]), signed(members.nodes[other_place]), tried + 1
            relief = _relief(level, parts, one, other) + _relief(level, parts, other, one)
            if relief > 0 and can_replace(level, parts, one, other) and can_replace(level, parts, other, one):
                gain = weight_to(graph, labels, one, partner, other) - weight_to(graph, labels, one, part, one)
                gain += weight_to(graph, labels, other, part, one) - weight_to(graph, labels, other, partner, other)
                rating = gain * relief if gain >= 0 else gain / relief
                if rating > best:
                    best, best_one, best_other = rating, one, other
    return best_one, best_other, tried


@kernel
def fill_by_swaps(level: Level, parts: Parts, members: Members, budget: int) -> int:
    """Try about `budget` pairs for each short part, and return the number of swaps. No part's excess grows.

    Parts with close numbers are tried first, since recursive bisection puts them close together.
    """
    count, swaps = len(parts.limits), 0
    for part in range(count):
        turn, tried = 1, 0
        while turn < count and tried < budget and is_short(parts, part):
            partner = (part + ((turn + 1) // 2 if turn % 2 else count - turn // 2)) % count
            one, other, pairs = _best_pair(level, parts, members, part, partner)
            tried += pairs
            if one == NONE:
                turn += 1
            else:
                swap(level, parts, members, one, other)
                swaps += 1
    return swaps
