"""Keep the best of several multilevel runs. Strong effort also combines them, as KaFFPaE does.

Sanders and Schulz (2012), Distributed evolutionary graph partitioning.
"""

from dataclasses import replace
from itertools import cycle

import numpy as np

from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.interface import refine_in_turn
from graphkit.runtime import progress
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed

_FINALISTS = 8  # So many of the best runs get the `finalist_refiners`.
_ARC_WORK = 20  # A run takes about so many steps for each arc.


@timed("multilevel")
def best_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    """Return the best partition of the pipeline's search."""
    search = problem.pipeline.search
    random = np.random.default_rng(seed)
    work = _ARC_WORK * len(problem.finest.graph.indices)
    pipelines = [problem.pipeline, *(replace(problem.pipeline, coarsener=each) for each in search.other_coarseners)]
    runs = zip(cycle(pipelines), random.integers(2**62, size=search.population).tolist())
    population = side_by_side(lambda run: replace(problem, pipeline=run[0]).solve(run[1]), runs, work)
    if search.finalist_refiners:
        finalists = sorted(population, key=PartitionedGraph.objective)[:_FINALISTS]
        population = side_by_side(lambda each: refine_in_turn(search.finalist_refiners, each, seed), finalists, work)
    for generation in range(search.generations):
        progress.report("Combining partitions", generation / search.generations)
        population.sort(key=PartitionedGraph.objective)
        # The best two individuals are combined with the others in turn, and every third time with each other.
        others = len(population) - 2
        mates = [population[2 + (generation + shift) % others] for shift in (0, len(population) // 2)]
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
