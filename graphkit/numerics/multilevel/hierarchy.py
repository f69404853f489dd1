"""A graph at ever coarser levels."""

from typing import NamedTuple

import numpy as np

from graphkit import kernels, progress
from graphkit.kernels.arrays import Ints, Level, as_csr
from graphkit.numerics.threads import Workers

_LEAST_SHRINKAGE = 0.95


class Coarsening(NamedTuple):
    fine: Level
    parents: Ints
    """Each fine node's node on the next level."""


def coarsen(
    level: Level, zones: Ints, goal: int, random: np.random.Generator, workers: Workers
) -> tuple[list[Coarsening], Level, Ints]:
    """Shrink towards `goal` nodes, merging only within zones. Returns the steps, the last level and its zones."""
    steps: list[Coarsening] = []
    if len(zones) <= goal:
        return steps, level, zones
    bulk = level.loads.sum(axis=1)
    bulk += bulk.mean() * 1e-3 or 1  # weightless nodes must not merge without end
    cap = 1.5 * float(bulk.sum()) / goal
    while len(zones) > goal:
        count = len(zones)
        progress.report("Coarsening")
        clusters = kernels.coarsen.Clusters(
            np.full(count, kernels.coarsen.NONE, np.int32),
            np.empty(count, np.int32),
            np.empty(count, np.int32),
            np.empty(count),
        )
        order = np.argsort(np.diff(level.graph.indptr), kind="stable").astype(np.uint32)
        coarse_count = kernels.coarsen.cluster_nodes(
            level.graph, bulk, zones, order, cap, 0.1, int(random.integers(2**62)), clusters, np.empty(count, np.int32)
        )
        if coarse_count > _LEAST_SHRINKAGE * count:
            break
        steps.append(Coarsening(level, clusters.of_node))
        level = _contracted(level, clusters, coarse_count, workers)
        zones, bulk = zones.take(clusters.first[:coarse_count]), clusters.bulk[:coarse_count]
    return steps, level, zones


def _contracted(fine: Level, clusters: "kernels.coarsen.Clusters", count: int, workers: Workers) -> Level:
    arcs = len(fine.graph.indices)
    indptr, loads = np.zeros(count + 1, np.uint32), np.empty((count, fine.loads.shape[1]))
    indices, weights = np.empty(arcs + 1, np.uint32), np.empty(arcs + 1)
    used = kernels.coarsen.contract(
        fine, clusters, 0, count, np.zeros(count, np.uint32), indptr, indices, weights, loads
    )
    return Level(as_csr(indptr, indices[:used], weights[:used]), loads, fine.pins.take(clusters.first[:count]))
