"""How the components of a graph are dealt out to two sides.

Fragments are components too light to be a side of a bisection. They must not decide where the rest is cut.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.primitives import gather
from graphkit.sparse.groups import group_sizes, totals
from graphkit.spectral.config import CONFIG
from graphkit.spectral.problem import CutRule, needed_weight
from graphkit.spectral.subset_sum import two_way_partition


class Components(NamedTuple):
    labels: Ints
    node_weights: Floats
    node_volumes: Floats
    node_counts: Longs
    """This and the following fields have an entry for each component."""
    weights: Floats
    volumes: Floats
    is_whole: Flags
    """Whether all its nodes have whole weights."""

    @classmethod
    def of(cls, labels: Ints, count: int, node_weights: Floats | None, node_volumes: Floats) -> "Components":
        """Return the components' sums. Without `node_weights`, each node weighs 1."""
        node_counts = group_sizes(labels, count)
        is_whole = np.ones(count, np.bool_)
        if node_weights is None:
            node_weights = np.ones(len(labels))
            weights = node_counts.astype(np.float64)
        else:
            weights = totals(labels, node_weights, count)
            is_whole[labels[node_weights != np.floor(node_weights)]] = False
        volumes = totals(labels, node_volumes, count)
        return cls(labels, node_weights, node_volumes, node_counts, weights, volumes, is_whole)

    @property
    def heaviest(self) -> int:
        """Return the heaviest component with an edge, or 0 if there is none."""
        return int(np.argmax(np.where(self.volumes > 0, self.weights, -1)))

    def needed(self, rule: CutRule, is_counted: Flags | None = None) -> float:
        """Return a side's least weight in a cut of the marked components, or of all."""
        counted = slice(None) if is_counted is None else is_counted
        return needed_weight(float(self.weights[counted].sum()), bool(self.is_whole[counted].all()), rule)

    def spread(self, sides: NDArray[Any]) -> Ints:
        """Return each node's side, given each component's."""
        return gather(sides.astype(np.int32), self.labels)


def sides_of_components(components: Components, rule: CutRule, cut: Callable[[int], Ints]) -> tuple[Ints, int] | None:
    """Return the sides and how many nodes only fill them up, or None if a side then lacks its share.

    The components that are no fragments go whole to the two sides if each then gets its share. Otherwise `cut`
    gives the sides of the heaviest one's nodes, as if it stood alone.
    """
    weights = components.weights
    heaviest = components.heaviest
    if not components.volumes[heaviest] or not weights[heaviest]:
        return None
    is_placed = (components.volumes > 0) & (weights >= CONFIG.fragment_share * weights[heaviest])
    needed = components.needed(rule, is_placed)
    dealt = np.zeros(len(weights), np.int32)
    dealt[is_placed] = two_way_partition(weights[is_placed], needed)
    held = totals(dealt[is_placed], weights[is_placed], 2)
    volumes = totals(dealt[is_placed], components.volumes[is_placed], 2)
    inner_sides = None
    if held.min() < needed:
        is_placed = np.arange(len(weights)) == heaviest
        is_inside = components.labels == heaviest
        inner_sides = cut(heaviest)
        held = totals(inner_sides, components.node_weights[is_inside], 2)
        volumes = totals(inner_sides, components.node_volumes[is_inside], 2)
    others = np.flatnonzero(~is_placed)
    needed = components.needed(rule)
    dealt[others] = _fill_up(weights[others], held, int(volumes.argmax()), needed)
    if (held + totals(dealt[others], weights[others], 2)).min() < needed:
        return None
    sides = components.spread(dealt)
    if inner_sides is not None:
        sides[is_inside] = inner_sides
    return sides, int(components.node_counts[others].sum())


def _fill_up(weights: Floats, held: Floats, greater: int, needed: float) -> Ints:
    """Return the sides of further components, given the weight that each side holds.

    They join the side of `greater` volume, where they leave the conductance as it is. The other side takes only what
    it lacks, lightest first.
    """
    sides = np.full(len(weights), greater, np.int32)
    if (lacking := needed - held[1 - greater]) > 0:
        order = np.argsort(weights, kind="stable")
        sides[order[: np.searchsorted(weights[order].cumsum(), lacking) + 1]] = 1 - greater
    return sides
