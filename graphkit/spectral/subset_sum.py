"""Deal whole items into two heaps of about equal weight."""

import numpy as np

from graphkit.runtime.arrays import Flags, Floats

_MAX_TABLE_BITS = 2 * 10**9


def deal(weights: Floats, needed: float) -> Flags:
    """Which items go to the second heap. For whole weights, both heaps reach `needed` if any deal does."""
    second, heaps = np.zeros(len(weights), bool), [0.0, 0.0]
    order = np.argsort(-weights, kind="stable")
    for item, weight in zip(order.tolist(), weights[order].tolist(), strict=True):
        second[item] = lighter = heaps[1] < heaps[0]
        heaps[lighter] += weight
    could_do_better = min(heaps) < needed <= weights.sum() - weights.max()
    if could_do_better and (weights == np.floor(weights)).all():
        bundles = _bundles(weights)
        if len(bundles) * weights.sum() <= _MAX_TABLE_BITS:
            return _deal_exactly(weights, bundles)
    return second


def _bundles(weights: Floats) -> list[list[int]]:
    """Equal items in bundles of 1, 2, 4, ...: any number of them is a sum of few bundles."""
    bundles = []
    for weight in np.unique(weights):
        alike = np.flatnonzero(weights == weight).tolist()
        bundles += [alike[2**power - 1 : 2 ** (power + 1) - 1] for power in range(len(alike).bit_length())]
    return bundles


def _deal_exactly(weights: Floats, bundles: list[list[int]]) -> Flags:
    """Subset sum, with bit s of an integer saying that the bundles so far can weigh s."""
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
