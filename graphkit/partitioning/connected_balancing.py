"""Remove the excess load of connected parts without splitting any, in bounded work.

Ejection chains move single nodes, which keeps the cut small. Where they are stuck or slow, whole branches move. That
search escapes from local minima by raising the price of the excess that stays.

Morris (1993), The breakout method for escaping from local minima.
"""

import numpy as np

from graphkit.partitioning.config import LEAST_PROGRESS, PartitionConfig
from graphkit.partitioning.kernels import branches, ejection_chains
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Longs
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.csr import Level, as_csr
from graphkit.sparse.groups import members_by_group

_GREEDY_PASSES = 3
_HIGHEST_PRICE = 1e30  # Past this, all prices of excess start again from 1, so that none overflows.


def balance_connected_parts(start: PartitionedGraph, config: PartitionConfig, seed: int) -> PartitionedGraph:
    """Return a partition with as little excess as was found, and no more pieces. `start` is used up."""
    random = np.random.default_rng(seed)
    shifted = _shift_chains(start, config, random)
    if not shifted.excess or not config.branch_rounds:
        return shifted
    return _shift_chains(_shed_branches(shifted, config, random), config, random)


def _shift_chains(
    partitioned: PartitionedGraph, config: PartitionConfig, random: np.random.Generator
) -> PartitionedGraph:
    """Apply ejection chains until none is left or their work is used up, and then lower the cut greedily."""
    level = _without_hub_rows(partitioned.level, config.connectivity_search_nodes)
    parts = len(partitioned.parts.groups)
    bfs = ejection_chains.Bfs.of(len(level.pins), config.connectivity_search_nodes)
    chains = ejection_chains.Chains.of(parts)
    most_visits = config.chain_visits * len(level.pins) + config.chain_extra_visits
    has_moved = True
    while has_moved:
        has_moved = False
        boundary = partitioned.maybe_boundary.nonzero()[0]
        starts, members, _ = members_by_group(partitioned.labels[boundary], parts)
        listed = boundary[members]
        for part in _overloaded(partitioned).tolist():
            for _ in range(1 + (starts[part + 1] - starts[part]) // 4):  # After that, the lists are too stale.
                if bfs.clock[0] > most_visits:
                    break
                seed = int(random.integers(2**62))
                if not ejection_chains.shift_chain(level, partitioned.parts, bfs, chains, starts, listed, part, seed):
                    break
                has_moved = True
        if not has_moved:
            for _ in range(_GREEDY_PASSES):
                ejection_chains.refine_greedily(level, partitioned.parts, bfs, boundary)
        partitioned = partitioned.relabelled(partitioned.labels)
        bfs.clock[0] += len(level.pins)  # Measuring the partition again visits every node.
    return partitioned


def _shed_branches(start: PartitionedGraph, config: PartitionConfig, random: np.random.Generator) -> PartitionedGraph:
    """Move branches out of overloaded parts while that makes progress, and return the state with the least excess."""
    level, current = start.level, start.copy(start.parts.limits)
    sweep, search = branches.Sweep.of(level), branches.BranchSearch.of(level, current.parts)
    patience = config.branch_patience * len(level.graph.indices) + config.branch_extra_patience
    best, least = start.labels, start.excess
    goal, deadline = (1 - LEAST_PROGRESS) * least, patience
    for _ in range(config.branch_rounds):
        if not least or search.arc_visits[0] > deadline:
            break
        stop_if_abandoned()
        progress.report("Balancing connected parts")
        branches.shed_branches(level, current.parts, sweep, search, int(random.integers(2**62)))
        if search.prices.max() > _HIGHEST_PRICE:
            search.prices[:] = 1
        if current.excess < least:
            best, least = current.labels.copy(), current.excess
        if least < goal:
            goal, deadline = (1 - LEAST_PROGRESS) * least, search.arc_visits[0] + patience
    return start.relabelled(best)


def _without_hub_rows(level: Level, most_neighbours: int) -> Level:
    """Pin the hubs and drop their arcs outwards, or each test of connectivity next to one would scan them all."""
    graph, degrees = level.graph, np.diff(level.graph.indptr)
    if not (is_hub := degrees > most_neighbours).any():
        return level
    is_kept, indptr = np.repeat(~is_hub, degrees), np.concatenate([[0], np.cumsum(degrees * ~is_hub, dtype=np.int64)])
    pins = np.where(is_hub, np.maximum(level.pins, 0), level.pins)
    return Level(as_csr(indptr, graph.indices[is_kept], graph.weights[is_kept]), level.loads, pins)


def _overloaded(partitioned: PartitionedGraph) -> Longs:
    return np.flatnonzero((partitioned.parts.loads > partitioned.parts.limits).any(axis=1))
