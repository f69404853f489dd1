"""Fragments are components too light to be a side of a bisection. They must not decide where the rest is cut."""

from collections.abc import Callable

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.sparse.groups import totals
from graphkit.spectral.config import CONFIG
from graphkit.spectral.cuts import CutRule, needed_weight
from graphkit.spectral.subset_sum import two_way_partition


def sides_of_components(
    components: Ints, weights: Floats, volumes: Floats, rule: CutRule, cut: Callable[[int], Ints]
) -> tuple[Ints, int] | None:
    """Return the sides and how many nodes only fill them up, or None if a side then lacks its share.

    The components that are no fragments go whole to the two sides if each then gets its share. Otherwise `cut`
    gives the sides of the heaviest one's nodes, as if it stood alone.
    """
    loads, has_edges = totals(components, weights), totals(components, volumes) > 0
    heaviest = int(np.argmax(np.where(has_edges, loads, -1)))
    if not has_edges[heaviest] or not loads[heaviest]:
        return None
    is_main = has_edges & (loads >= CONFIG.fragment_share * loads[heaviest])
    is_placed, sides = is_main[components], np.zeros(len(components), np.int32)
    needed = needed_weight(weights[is_placed], rule)
    dealt = np.zeros(len(loads), np.int32)
    dealt[is_main] = two_way_partition(loads[is_main], needed)
    if totals(dealt[is_main], loads[is_main], 2).min() >= needed:
        sides = dealt[components]
    else:
        is_placed = components == heaviest
        sides[is_placed] = cut(heaviest)
    if _fill_up(sides, is_placed, components, weights, volumes, needed_weight(weights, rule)):
        return sides, int(np.count_nonzero(~is_placed))
    return None


def _fill_up(sides: Ints, is_placed: Flags, components: Ints, weights: Floats, volumes: Floats, needed: float) -> bool:
    """Place the other components, and return whether each side has its share.

    They join the side of greater volume, where they leave the conductance as it is. The other side takes only what
    it lacks, lightest first.
    """
    greater = int(totals(sides[is_placed], volumes[is_placed], 2).argmax())
    sides[~is_placed] = greater
    if (lacking := needed - totals(sides, weights, 2)[1 - greater]) > 0:
        others, loads = np.unique(components[~is_placed]), totals(components, weights)
        others = others[np.argsort(loads[others], kind="stable")]
        sides[np.isin(components, others[: np.searchsorted(loads[others].cumsum(), lacking) + 1])] = 1 - greater
    return bool(totals(sides, weights, 2).min() >= needed)
