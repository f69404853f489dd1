"""Keep the best of several multilevel runs. Strong effort also combines them, as KaFFPaE does.

Sanders and Schulz (2012), Distributed evolutionary graph partitioning.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE


@timed("multilevel")
def best_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    config, random = problem.config, np.random.default_rng(seed)
    arcs = len(problem.finest.graph.indices)
    cheap_runs = min(config.small_graph_work // (arcs * problem.balance.parts + 1), config.small_graph_runs)
    runs = max(config.population, cheap_runs)
    population = problem.workers.map(problem.solve, random.integers(2**62, size=runs).tolist(), 20 * arcs)
    if config.generations:
        population += problem.workers.map(partial(_with_hubs_pinned, problem, seed), _hub_sets(problem), 20 * arcs)

    def combine(plan: tuple[PartitionedGraph, PartitionedGraph, int]) -> PartitionedGraph:
        better, other, own_seed = plan  # No edge that either parent cuts is contracted.
        zones = (better.labels.astype(np.int64) * problem.balance.parts + other.labels) % (2**31 - 1)
        with progress.listening(None):
            return problem.improve(better.labels, zones.astype(np.int32), own_seed)

    for generation in range(config.generations):
        progress.report("Combining partitions", generation / config.generations)
        population.sort(key=PartitionedGraph.objective)
        # The best two individuals are combined with the others in turn, and every third time with each other.
        mates = [population[2 + (generation + shift) % (runs - 2)] for shift in (0, runs // 2)]
        mates = population[1::-1] if generation % 3 == 2 else mates
        plans = [(population[line], mates[line], int(random.integers(2**62))) for line in (0, 1)]
        for line, child in enumerate(problem.workers.map(combine, plans, 20 * arcs)):
            population[line] = min(child, population[line], key=PartitionedGraph.objective)
    return min(population, key=PartitionedGraph.objective)


def _hub_sets(problem: MultilevelPartitioner) -> list[Flags]:
    """Return masks of the highest-degree nodes. The best cut often keeps them in one part, which coarsening misses."""
    level, degrees = problem.finest, np.diff(problem.finest.graph.indptr)
    if degrees.std() < problem.config.hub_degree_variation * degrees.mean() or (level.pins != FREE).any():
        return []
    order = np.argsort(-degrees.astype(np.int64), kind="stable")
    filled = np.empty(len(order))
    filled[order] = (np.cumsum(level.loads[order], axis=0) / np.maximum(problem.balance.shares[0], 1)).max(axis=1)
    hub_sets = [filled <= share for share in problem.config.hub_shares]
    return [is_hub for is_hub in hub_sets if np.count_nonzero(~is_hub) >= problem.balance.parts]


def _with_hubs_pinned(problem: MultilevelPartitioner, seed: int, is_hub: Flags) -> PartitionedGraph:
    pinned = problem.finest._replace(pins=np.where(is_hub, 0, FREE).astype(np.int32))
    labels = replace(problem, finest=pinned).solve(seed).labels
    return problem.improve(labels, labels, seed)
