"""Pairs of edges whose joint loss splits a component, though neither is a bridge.

Two edges are such a cut pair just when they lie on the same cycles. Each edge outside a depth-first forest closes one
cycle and gets a random number; a tree edge gets the sum over its cycles (Pritchard, Thurimella 2011). Edges with equal
sums form a cut class: they join the pieces between them in a ring, as the stretches of a road without junctions do.
"""

from typing import NamedTuple

import numpy as np

from graphkit.robustness.depth_first import DepthFirst
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.timers import timed


class CutPairs(NamedTuple):
    """Each array has an entry for each edge."""

    classes: Longs
    at_risk: Longs
    """This is the most nodes that the loss of the edge and one more of its class cuts off."""
    partners: Longs
    """This is the row of that other edge. It is the edge's own if there is none, or that is parallel to it."""


@timed("cut pairs")
def cut_pairs(search: DepthFirst, ends: Longs, multiplicity: Ints) -> CutPairs:
    """`ends` has a row for each edge that is no bridge. A row stands for `multiplicity` parallel edges."""
    places = search.places[ends.T]
    lower = places.max(axis=0)
    upper = places.min(axis=0)
    in_tree = search.parent[lower] == upper
    below = np.where(in_tree, search.size[lower], 0).astype(np.int64)

    # The numbers have 64 bits and wrap around, so the seed has no bearing on the classes.
    random = np.random.default_rng(0)
    sums = random.integers(2**64, size=len(ends), dtype=np.uint64)
    running = np.zeros(len(search.parent) + 1, np.uint64)
    np.add.at(running, lower[~in_tree] + 1, sums[~in_tree])
    np.subtract.at(running, upper[~in_tree] + 1, sums[~in_tree])
    running = running.cumsum()
    firsts = lower[in_tree]
    sums[in_tree] = running[firsts + below[in_tree]] - running[firsts]  # A subtree is a span of the preorder.
    # Parallel edges close a cycle of their own. Two of them are a cut pair if they lie on no other.
    doubled, parallel = np.flatnonzero((multiplicity == 2) & (sums == 0)), np.flatnonzero(multiplicity > 1)
    sums[parallel] = random.integers(2**64, size=len(parallel), dtype=np.uint64)
    _, classes, sizes = np.unique(sums, return_inverse=True, return_counts=True)

    at_risk, partners = np.zeros(len(ends), np.int64), np.arange(len(ends))
    paired = np.flatnonzero(sizes[classes] > 1)
    totals = search.component_size(lower[paired]).astype(np.int64)
    at_risk[paired], opposite = _opposite(classes[paired], below[paired], totals)
    partners[paired] = paired[opposite]
    at_risk[doubled] = np.minimum(below[doubled], search.component_size(lower[doubled]) - below[doubled])
    return CutPairs(classes, at_risk, partners)


def _opposite(classes: Longs, places: Longs, totals: Longs) -> tuple[Longs, Longs]:
    """Return for each edge the smaller side of its most even cut, and the other edge of that cut.

    A class's subtrees are nested, so the nodes between two of its edges are the difference of their `places`.
    """
    offsets = classes * totals.max(initial=0)
    order = np.argsort(offsets + places)
    keys = (offsets + places)[order]
    starts, stops = np.searchsorted(keys, offsets), np.searchsorted(keys, offsets + totals)
    halfway = np.searchsorted(keys, offsets + (places + (totals + 1) // 2) % totals)
    nearest = order[starts + (halfway - starts + np.array([[-1], [0]])) % (stops - starts)]
    between = np.abs(places[nearest] - places)
    sides = np.minimum(between, totals - between)
    return sides.max(axis=0), np.where(sides[0] >= sides[1], nearest[0], nearest[1])


def best_of_each_class(classes: Longs, order: Longs) -> Longs:
    """Return the rows of `order` that are the first of their class, in that order."""
    return order[np.sort(np.unique(classes[order], return_index=True)[1])]
