"""Keep the best of several multilevel runs. Strong effort also combines them, as KaFFPaE does.

Sanders and Schulz (2012), Distributed evolutionary graph partitioning.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE

_ARC_WORK = 20  # A run takes about so many steps for each arc.
_HUB_DEGREE_VARIATION = 0.75  # A graph has hubs if its degrees' coefficient of variation reaches this.


@timed("multilevel")
def best_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    """Return the best partition of the pipeline's search."""
    search = problem.pipeline.search
    random = np.random.default_rng(seed)
    work = _ARC_WORK * len(problem.finest.graph.indices)
    population = side_by_side(problem.solve, random.integers(2**62, size=search.population).tolist(), work)
    population += side_by_side(partial(_with_hubs_pinned, problem, seed), _hub_sets(problem), work)
    for generation in range(search.generations):
        progress.report("Combining partitions", generation / search.generations)
        population.sort(key=PartitionedGraph.objective)
        # The best two individuals are combined with the others in turn, and every third time with each other.
        others = search.population - 2
        mates = [population[2 + (generation + shift) % others] for shift in (0, search.population // 2)]
        mates = population[1::-1] if generation % 3 == 2 else mates
        plans = [(population[line], mates[line], int(random.integers(2**62))) for line in (0, 1)]
        for line, child in enumerate(side_by_side(lambda plan: _combine(problem, *plan), plans, work)):
            population[line] = min(child, population[line], key=PartitionedGraph.objective)
    return min(population, key=PartitionedGraph.objective)


def _combine(
    problem: MultilevelPartitioner, better: PartitionedGraph, other: PartitionedGraph, seed: int
) -> PartitionedGraph:
    """Improve the better parent by a V-cycle that contracts no edge that either parent cuts."""
    zones = (better.labels.astype(np.int64) * problem.balance.parts + other.labels) % (2**31 - 1)
    with progress.listening(None):
        return problem.improve(better.labels, zones.astype(np.int32), seed)


def _hub_sets(problem: MultilevelPartitioner) -> list[Flags]:
    """Return masks of the highest-degree nodes. The best cut often keeps them in one part, which coarsening misses."""
    level = problem.finest
    shares = problem.pipeline.search.hub_shares
    if not shares or (level.pins != FREE).any():
        return []
    degrees = np.diff(level.graph.indptr)
    if degrees.std() < _HUB_DEGREE_VARIATION * degrees.mean():
        return []
    order = np.argsort(-degrees.astype(np.int64), kind="stable")
    filled = np.empty(len(order))
    filled[order] = (np.cumsum(level.loads[order], axis=0) / np.maximum(problem.balance.shares[0], 1)).max(axis=1)
    hub_sets = [filled <= share for share in shares]
    return [is_hub for is_hub in hub_sets if np.count_nonzero(~is_hub) >= problem.balance.parts]


def _with_hubs_pinned(problem: MultilevelPartitioner, seed: int, is_hub: Flags) -> PartitionedGraph:
    pinned = problem.finest._replace(pins=np.where(is_hub, 0, FREE).astype(np.int32))
    labels = replace(problem, finest=pinned).solve(seed).labels
    return problem.improve(labels, labels, seed)
