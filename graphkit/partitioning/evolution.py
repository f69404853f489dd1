"""The evolutionary algorithm of KaFFPaE: its combine operator contracts no edge that either parent cuts.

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
        population += problem.workers.map(partial(_with_core_pinned, problem, seed), _cores(problem), 20 * arcs)

    def combine(plan: tuple[PartitionedGraph, PartitionedGraph, int]) -> PartitionedGraph:
        better, other, own_seed = plan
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


def _cores(problem: MultilevelPartitioner) -> list[Flags]:
    """In a graph with hubs, the best cut often keeps them all in one part: a cut that coarsening hides."""
    level, degrees = problem.finest, np.diff(problem.finest.graph.indptr)
    if degrees.std() < 0.75 * degrees.mean() or (level.pins != FREE).any():
        return []
    order = np.argsort(-degrees.astype(np.int64), kind="stable")
    filled = np.empty(len(order))
    filled[order] = (np.cumsum(level.loads[order], axis=0) / np.maximum(problem.balance.shares[0], 1)).max(axis=1)
    cores = [filled <= share for share in (1 / 128, 1 / 48, 1 / 32)]
    return [core for core in cores if np.count_nonzero(~core) >= problem.balance.parts]


def _with_core_pinned(problem: MultilevelPartitioner, seed: int, core: Flags) -> PartitionedGraph:
    pinned = problem.finest._replace(pins=np.where(core, 0, FREE).astype(np.int32))
    labels = replace(problem, finest=pinned).solve(seed).labels
    return problem.improve(labels, labels, seed)
