"""Scratch-remap partitions afresh, everywhere or only where the load has changed much, and reuses the old numbers.

Oliker and Biswas (1998), PLUM: parallel load balancing for adaptive unstructured meshes.
"""

from dataclasses import replace

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import without_empty_parts
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.agreement import best_matching
from graphkit.sparse.csr import FREE, Level, as_matrix
from graphkit.sparse.groups import Subgraphs, totals
from graphkit.sparse.pieces import pieces_of


def remapped(problem: MultilevelPartitioner, initial: Ints, labels: Ints) -> Ints:
    """Renumber the parts to keep the most nodes in place. Only parts of equal shares and without pins swap numbers."""
    parts, pins = problem.balance.parts, problem.finest.pins
    kinds = np.unique(problem.balance.shares, axis=0, return_inverse=True)[1].ravel()
    kinds[pins[pins != FREE]] = parts + pins[pins != FREE]
    may_stay = (initial < parts) & (kinds[np.minimum(initial, parts - 1)] == kinds[labels])
    numbers = np.full(parts, FREE, np.int32)
    if may_stay.any():
        new, old, _ = best_matching(labels[may_stay], initial[may_stay])
        numbers[new] = old
    by_kind = np.argsort(kinds, kind="stable")
    numbers[by_kind[numbers[by_kind] == FREE]] = by_kind[~np.isin(by_kind, numbers)]
    return numbers[labels]


def locally_afresh(problem: MultilevelPartitioner, initial: Ints, fresh: Ints, tolerance: float, seed: int) -> Ints:
    """Partition afresh each region of parts that miss an equal share by more than `tolerance`.

    That takes parts from where the load fell to where it rose, which diffusion could do only by shifting all between.
    """
    level, balance = problem.finest, problem.balance
    weights = level.loads.sum(axis=1) / balance.shares.sum(axis=1).mean()
    is_kept = (np.abs(totals(initial, weights) - 1) <= tolerance)[initial] & (initial < balance.parts)
    regions, count = pieces_of(level.graph, np.where(is_kept, initial, balance.parts).astype(np.int32))
    sizes = np.bincount(regions)
    # Recursive bisection gives nearby parts nearby numbers, so the fresh labels put the regions in a spatial order.
    order = np.argsort(np.bincount(regions, fresh) / sizes, kind="stable")
    counts = np.empty(count, np.int64)
    counts[order] = _apportioned(totals(regions, weights)[order], balance.parts)
    firsts = np.cumsum(counts) - counts
    labels = np.where(counts > 0, firsts, FREE).astype(np.int32)[regions]
    subgraphs = Subgraphs.of(level.graph, regions, count)
    for region in np.flatnonzero((counts > 1) & (counts <= sizes)).tolist():
        nodes = subgraphs.nodes(region)
        own = Level(subgraphs.subgraph(region), level.loads[nodes], level.pins[nodes])
        imbalance = float(balance.limits.sum() / balance.shares.sum()) - 1
        own_balance = BalanceConstraint.of(own.loads, np.full(counts[region], 1 / counts[region]), imbalance)
        labels[nodes] += replace(problem, finest=own, balance=own_balance).solve(seed).labels
    return remapped(problem, initial, completed(level, labels, fresh, balance.parts))


def completed(level: Level, labels: Ints, fallback: Ints, parts: int) -> Ints:
    """Put each node without a part in the nearest part, or else in its `fallback`, and leave no part empty."""
    from scipy.sparse.csgraph import dijkstra

    placed = np.flatnonzero(labels != FREE)
    if not len(placed):
        return fallback
    if len(placed) < len(labels):
        matrix = as_matrix(level.graph)
        nearest = dijkstra(matrix, indices=placed, unweighted=True, min_only=True, return_predecessors=True)[2]
        labels = np.where(nearest >= 0, labels[np.maximum(nearest, 0)], fallback)
    return without_empty_parts(level, labels, parts)


def _apportioned(quotas: Floats, total: int) -> Longs:
    """Round the quotas to whole numbers with that total. The corrections are spread evenly along the list."""
    counts = np.rint(quotas).astype(np.int64)
    if missing := total - int(counts.sum()):
        claims = np.cumsum(np.maximum(np.sign(missing) * (quotas - counts), 0))
        chosen = claims.searchsorted((np.arange(abs(missing)) + 0.5) * claims[-1] / abs(missing))
        np.add.at(counts, chosen, np.sign(missing))
    return counts
