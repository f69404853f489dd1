"""Keep the best of several multilevel runs. Strong effort also combines them, as KaFFPaE does.

Sanders and Schulz (2012), Distributed evolutionary graph partitioning.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from graphkit.partitioning.annealing import annealed
from graphkit.partitioning.config import PartitionConfig, for_mesh
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr


@timed("multilevel")
def best_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    config, random = problem.config, np.random.default_rng(seed)
    arcs = len(problem.finest.graph.indices)
    count, constraints = problem.finest.loads.shape
    if count < config.tiny_nodes and constraints == 1 and not config.generations:
        return _tiny_partition(problem, seed)
    cheap_runs = min(config.small_graph_work // (arcs * problem.balance.parts + 1), config.small_graph_runs)
    runs = max(config.population, cheap_runs)
    population = _first_population(problem, random.integers(2**62, size=runs).tolist())
    if config.generations:
        population += side_by_side(partial(_with_hubs_pinned, problem, seed), _hub_sets(problem), 20 * arcs)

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
        for line, child in enumerate(side_by_side(combine, plans, 20 * arcs)):
            population[line] = min(child, population[line], key=PartitionedGraph.objective)
    if config.bisection_sweeps:
        reheat = partial(_reheated, problem, min(population, key=PartitionedGraph.objective), seed)
        population = side_by_side(reheat, config.bisection_temperatures, config.bisection_sweeps * arcs)
    return min(population, key=PartitionedGraph.objective)


def _first_population(problem: MultilevelPartitioner, seeds: list[int]) -> list[PartitionedGraph]:
    """Label propagation suits irregular graphs, except those with small separators, where matching may do better."""
    graph, config = problem.finest.graph, problem.config
    population, work = [], 20 * len(graph.indices)
    if problem.finest.loads.shape[1] == 1 and is_irregular(graph, config):
        repetitions = min(config.repetitions, config.irregular_repetitions)
        own = replace(config, irregular=True, fm=config.irregular_fm, repetitions=repetitions)
        irregular = replace(problem, config=own)
        population = side_by_side(irregular.solve, seeds[::2], work)
        if len(seeds) > 1:
            seeds = seeds[1::2]
        elif not population[0].excess and population[0].cut >= config.small_cut_share * graph.weights.sum() / 2:
            return population
    elif problem.finest.loads.shape[1] == 1:
        problem = replace(problem, config=for_mesh(config, graph.node_count, len(graph.indices), problem.balance.parts))
    return population + side_by_side(problem.solve, seeds, work)


def is_irregular(graph: Csr, config: PartitionConfig) -> bool:
    """The highest degrees are clipped, since a mesh with a few hubs is still a mesh."""
    degrees = np.diff(graph.indptr)
    if degrees.max() <= (1 + config.irregular_degree_variation**2) * len(graph.indices) / len(degrees):
        return False  # The variance is at most (maximum - mean) × mean, which spares a mesh the sums below.
    if degrees.std() <= config.irregular_degree_variation * degrees.mean():
        return False
    degrees = np.minimum(degrees, np.quantile(degrees, 0.99))
    return bool(degrees.std() > config.irregular_degree_variation * degrees.mean())


def _tiny_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    """Here a run's time goes into Python, so one long kernel gains more than further runs would."""
    config, nodes = problem.config, len(problem.finest.pins)
    plain = replace(
        config,
        repetitions=1,
        growing_attempts=2,
        max_spectral_nodes=config.max_spectral_nodes if problem.balance.parts == 2 else 0,
        contraction_limit=nodes,
        bisection_contraction_limit=nodes,
        unconstrained_share=0,
        unconstrained_extra_arcs=0,
    )
    sweeps = min(config.tiny_sweeps, config.tiny_arc_visits // (len(problem.finest.graph.indices) + 1) + 1)
    coolings, extremes = 1, config.tiny_temperatures
    if problem.balance.parts == 2:
        coolings, extremes = config.tiny_bisection_coolings, config.tiny_bisection_temperatures
    temperatures = np.tile(np.geomspace(*extremes, sweeps // coolings + 1), coolings)
    return annealed(replace(problem, config=plain).solve(seed), temperatures, seed)


def _reheated(problem: MultilevelPartitioner, best: PartitionedGraph, seed: int, hottest: float) -> PartitionedGraph:
    """Annealing shifts long stretches of the boundary, which no search of a few dozen moves does."""
    config = problem.config
    sweeps = min(config.bisection_sweeps, config.bisection_arc_visits // (len(problem.finest.graph.indices) + 1) + 1)
    return annealed(best, np.linspace(hottest, config.final_temperature, sweeps), seed)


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
