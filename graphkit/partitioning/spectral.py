"""Plain recursive spectral bisection: cut each block's Fiedler vector at its halves' shares, and refine nothing."""

import numpy as np

from graphkit.eigensolver.components import component_spectra
from graphkit.partitioning.initial import Halving
from graphkit.partitioning.multilevel import MultilevelPartitioner, without_empty_parts
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.sparse.groups import without_crossing_edges


def spectral_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    level, goal = problem.finest, problem.goal
    labels, bounds = np.zeros(len(level.pins), np.int32), np.array([0, goal.parts])
    bulk = level.loads.sum(axis=1)
    while len(bounds) <= goal.parts:
        halving = Halving.of(bounds)
        spectra = component_spectra(without_crossing_edges(level.graph, labels), seed, problem.workers)
        order = np.lexsort((spectra.vectors[0], spectra.labels, labels))
        half_ends = np.cumsum(halving.goal(level, labels, goal).shares.sum(axis=1))
        first_halves = halving.first_halves[labels[order]]
        can_split = (np.diff(bounds) > 1)[labels[order]]
        labels[order] = first_halves + (
            can_split & (np.cumsum(bulk[order]) - bulk[order] / 2 > half_ends[first_halves])
        )
        labels, bounds = halving.pinned(level, labels), halving.bounds
    partitioned = PartitionedGraph(level, without_empty_parts(level, labels, goal.parts), goal.limits)
    partitioned.rebalance()
    return partitioned
