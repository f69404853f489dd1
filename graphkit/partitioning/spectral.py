"""Plain recursive spectral bisection: cut each block's Fiedler vector at its halves' shares, and refine nothing."""

import numpy as np

from graphkit.eigensolver.components import component_spectra
from graphkit.partitioning.initial import BlockSplit, pinned_to_blocks
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import PartitionedGraph, without_empty_parts
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE
from graphkit.sparse.groups import without_crossing_edges


@timed("spectral bisection")
def spectral_partition(problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    level, balance = problem.finest, problem.balance
    labels, bounds = np.zeros(len(level.pins), np.int32), np.array([0, balance.parts])
    node_weights = level.loads.sum(axis=1)
    while len(bounds) <= balance.parts:
        split = BlockSplit.of(bounds)
        spectra = component_spectra(without_crossing_edges(level.graph, labels), seed)
        order = np.lexsort((spectra.vectors[0], spectra.labels, labels))
        half_ends = np.cumsum(split.balance(level, labels, balance).shares.sum(axis=1))
        first_halves = split.first_halves[labels[order]]
        can_split = (np.diff(bounds) > 1)[labels[order]]
        is_second = np.cumsum(node_weights[order]) - node_weights[order] / 2 > half_ends[first_halves]
        labels[order] = first_halves + (can_split & is_second)
        bounds = split.bounds
        labels = np.where(level.pins == FREE, labels, pinned_to_blocks(level, bounds).pins)
    partitioned = problem.partitioned(without_empty_parts(level, labels, balance.parts))
    return Balancer().refine(partitioned, seed)
