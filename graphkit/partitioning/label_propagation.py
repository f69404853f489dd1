"""Coarsening and refinement by label propagation, for irregular graphs such as social networks.

Meyerhenke, Sanders and Schulz (2014), Partitioning complex networks via size-constrained clustering.
Gilbert, Madduri, Boman and Rajamanickam (2024), Jet: multilevel graph partitioning on graphics processing units.
"""

import numpy as np

from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.kernels import label_propagation as kernels
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.coarsening import coarsen, coarsen_by_propagation
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import Level


def coarsened(level: Level, zones: Ints, limit: int, config: PartitionConfig, seed: int) -> Coarsening | None:
    if config.irregular:
        return coarsen_by_propagation(level, zones, limit, config.cluster_growth, config.cluster_rounds, seed)
    return coarsen(level, zones, limit, config.join_threshold, seed)


@timed("label propagation")
def propagated(partitioned: PartitionedGraph, config: PartitionConfig, seed: int) -> PartitionedGraph:
    """Return the best partition met in some rounds, each of which overloads parts and then evicts nodes from them."""
    level, parts, rounds = partitioned.level, partitioned.parts, config.propagation_rounds
    loose = parts._replace(limits=np.floor(parts.limits * (1 + config.propagation_overload)))
    state = kernels.Propagation.of(level, parts, np.ones_like(partitioned.maybe_boundary))
    refuges = np.tile(np.flatnonzero(np.diff(parts.groups, prepend=-1)), 2)
    partitioned.maybe_boundary[:] = True
    if partitioned.shortfall:
        partitioned.rebalance()
    best = partitioned.copy(parts.limits)
    for number in range(rounds):
        stop_if_abandoned()
        temperature = config.propagation_temperature * max(1 - (number + 1) / (rounds - 1), 0)
        is_last = number == rounds - 1
        partitioned.cut -= kernels.propagate(
            level, parts, parts if is_last else loose, state, temperature, seed + number
        )
        state.prices[:] *= config.price_memory
        if (is_over := (parts.loads > parts.limits).any(axis=1)).any():
            candidates = _cheapest_first(state, np.flatnonzero(is_over.take(parts.labels)))
            partitioned.cut -= kernels.evict(level, parts, state, candidates, refuges)
        if partitioned.objective() < best.objective():
            best = partitioned.copy(parts.limits)
    best.rebalance()
    return best


def _cheapest_first(state: kernels.Propagation, nodes: Longs) -> Longs:
    """Sort by loss for each unit of weight. A float's leading 16 bits are exact enough, and allow a radix sort."""
    ratios = np.maximum(state.losses.take(nodes) / state.node_weights.take(nodes), 0)
    return nodes.take(np.argsort((ratios.view(np.int64) >> 48).astype(np.int16), kind="stable"))
