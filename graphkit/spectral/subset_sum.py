"""Two-way number partitioning: greedily, largest first (Graham 1969), and by subset sum where that falls short."""

import numpy as np

from graphkit.runtime.arrays import Flags, Floats

_MAX_TABLE_BITS = 2 * 10**9


def two_way_partition(weights: Floats, needed: float) -> Flags:
    """Return which items go to the second side. For whole weights, both sides reach `needed` if any split does."""
    second, totals = np.zeros(len(weights), bool), [0.0, 0.0]
    order = np.argsort(-weights, kind="stable")
    for item, weight in zip(order.tolist(), weights[order].tolist(), strict=True):
        second[item] = lighter = totals[1] < totals[0]
        totals[lighter] += weight
    could_do_better = min(totals) < needed <= weights.sum() - weights.max()
    if could_do_better and (weights == np.floor(weights)).all():
        bundles = _bundles(weights)
        if len(bundles) * weights.sum() <= _MAX_TABLE_BITS:
            return _subset_sum(weights, bundles)
    return second


def _bundles(weights: Floats) -> list[list[int]]:
    """Return equal items in bundles of 1, 2, 4, ..., so that any number of them is a sum of few bundles."""
    bundles = []
    for weight in np.unique(weights):
        alike = np.flatnonzero(weights == weight).tolist()
        bundles += [alike[2**power - 1 : 2 ** (power + 1) - 1] for power in range(len(alike).bit_length())]
    return bundles


def _subset_sum(weights: Floats, bundles: list[list[int]]) -> Flags:
    """Return the most even split. Bit s of an integer says that the bundles so far can weigh s."""
    sizes = [int(weights[bundle].sum()) for bundle in bundles]
    reachable = [1]
    for size in sizes:
        reachable.append(reachable[-1] | reachable[-1] << size)
    goal = (reachable.pop() & ((2 << sum(sizes) // 2) - 1)).bit_length() - 1
    second = np.zeros(len(weights), bool)
    for bundle, size, without in reversed(list(zip(bundles, sizes, reachable, strict=True))):
        if not without >> goal & 1:
            second[bundle] = True
            goal -= size
    return second
