"""Several runs, bred with each other: a child keeps together whatever both its parents do (Sanders, Schulz 2012)."""

from dataclasses import replace

import numpy as np

from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags
from graphkit.sparse.csr import FREE

_FREE_WORK = 40_000  # arcs times parts; below this nobody notices another run
_MAX_FREE_RUNS = 8


def best_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    effort, random = problem.effort, np.random.default_rng(seed)
    arcs = len(problem.finest.graph.indices)
    runs = max(effort.population, min(_FREE_WORK // (arcs * problem.goal.parts + 1) // 4, _MAX_FREE_RUNS))
    population = problem.workers.map(problem.solve, random.integers(2**62, size=runs).tolist(), 20 * arcs)

    if effort.generations:
        population += problem.workers.map(lambda core: _around(core, problem, seed), _cores(problem), 20 * arcs)

    def breed(plan: tuple[PartitionedGraph, PartitionedGraph, int]) -> PartitionedGraph:
        better, other, own_seed = plan
        zones = (better.labels.astype(np.int64) * problem.goal.parts + other.labels) % (2**31 - 1)
        with progress.listening(None):
            return problem.improve(better.labels, zones.astype(np.int32), own_seed)

    for generation in range(effort.generations):
        progress.report("Combining partitions", generation / effort.generations)
        population.sort(key=PartitionedGraph.rank)
        # Two lines, from the best two runs, each take what they can from the others in turn.
        mates = [population[2 + (generation + shift) % (runs - 2)] for shift in (0, runs // 2)]
        mates = population[1::-1] if generation % 3 == 2 else mates
        plans = [(population[line], mates[line], int(random.integers(2**62))) for line in (0, 1)]
        for line, child in enumerate(problem.workers.map(breed, plans, 20 * arcs)):
            population[line] = min(child, population[line], key=PartitionedGraph.rank)
    return min(population, key=PartitionedGraph.rank)


def _cores(problem: MultilevelPartitioner) -> list[Flags]:
    """In a graph with hubs, the best cut often keeps them all in one part: a cut that coarsening hides."""
    level, degrees = problem.finest, np.diff(problem.finest.graph.indptr)
    if degrees.std() < 0.75 * degrees.mean() or (level.pins != FREE).any():
        return []
    order = np.argsort(-degrees.astype(np.int64), kind="stable")
    filled = np.empty(len(order))
    filled[order] = (np.cumsum(level.loads[order], axis=0) / np.maximum(problem.goal.shares[0], 1)).max(axis=1)
    cores = [filled <= share for share in (1 / 128, 1 / 48, 1 / 32)]
    return [core for core in cores if np.count_nonzero(~core) >= problem.goal.parts]


def _around(core: Flags, problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    pinned = problem.finest._replace(pins=np.where(core, 0, FREE).astype(np.int32))
    labels = replace(problem, finest=pinned).solve(seed).labels
    return problem.improve(labels, labels, seed)
