"""From a request to parts: choose the method, then see to the guarantees."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.components import deal_parts, why_impossible
from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.contiguity import made_contiguous
from graphkit.partitioning.evolution import best_partition
from graphkit.partitioning.interfaces import Interfaces, interfaces
from graphkit.partitioning.migration import migrated
from graphkit.partitioning.multilevel import MultilevelPartitioner, without_empty_parts
from graphkit.partitioning.neighbours import with_fewer_neighbours
from graphkit.partitioning.packing import repackings
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.partitioning.spectral import spectral_partition
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import Subgraphs, pieces_of
from graphkit.sparse.orderings import localised

_SMALL_PART = 16
_CONTIGUOUS_ATTEMPTS = 4


@dataclass(frozen=True)
class Demands:
    node_weights: Floats
    """A column for each balance constraint."""
    fractions: Floats
    imbalance: float
    pins: Ints
    initial: Ints | None
    contiguous: bool
    few_neighbours: bool
    spectral: bool


class Found(NamedTuple):
    labels: Ints
    interfaces: Interfaces
    obstacle: str | None
    """Why the input rules out contiguous parts."""


def find_parts(graph: Csr, demands: Demands, effort: PartitionConfig, seed: int, workers: Workers) -> Found:
    """No part is empty and pins hold. Balance and contiguity are as good as was found: the caller checks them."""
    graph, order = localised(graph)
    if order is not None:
        initial = None if demands.initial is None else demands.initial[order]
        demands = replace(demands, node_weights=demands.node_weights[order], pins=demands.pins[order], initial=initial)
    problem = MultilevelPartitioner(*_in_fixed_point(graph, demands), effort, workers)
    obstacle = why_impossible(problem.finest, problem.goal) if demands.contiguous else None
    if demands.contiguous and not obstacle:
        partitioned = _contiguous(problem, demands, seed)
    else:
        partitioned = _balanced(problem, demands, seed)
    if demands.few_neighbours and not partitioned.excess:
        partitioned = with_fewer_neighbours(partitioned, lambda labels: _mended(problem, labels, demands.contiguous))
    labels = partitioned.labels
    if order is not None:
        labels = np.empty_like(labels)
        labels[order] = partitioned.labels
    return Found(
        labels, interfaces(graph, partitioned.labels, partitioned.may_border, problem.goal.parts, workers), obstacle
    )


def _in_fixed_point(graph: Csr, demands: Demands) -> tuple[Level, BalanceConstraint]:
    weights, pins = demands.node_weights, demands.pins
    limits = BalanceConstraint.of(weights, demands.fractions, demands.imbalance).limits
    fractions, heavy = demands.fractions, np.flatnonzero((weights > limits.max(axis=0)).any(axis=1))
    if 0 < len(heavy) < len(fractions) and (pins == FREE).all():
        # The bound is out of reach. The best result gives each such node a part, and balances the others.
        weights, pins, fractions = weights.copy(), pins.copy(), fractions.copy()
        pins[heavy] = own_parts = np.argsort(-fractions, kind="stable")[: len(heavy)]
        weights[heavy], fractions[own_parts] = 0, 1e-18
        fractions /= fractions.sum()
        limits = BalanceConstraint.of(weights, fractions, demands.imbalance).limits
        limits[own_parts] = 0
    columns, units = zip(*(to_fixed_point(column, rescale=weights.shape[1] > 1) for column in weights.T), strict=True)
    loads = np.column_stack(columns)
    total = loads.sum(axis=0)
    goal = BalanceConstraint(fractions[:, None] * total, np.minimum(np.floor(limits / units), total))
    return Level(as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0]), loads, pins), goal


def _balanced(problem: MultilevelPartitioner, demands: Demands, seed: int) -> PartitionedGraph:
    level, goal = problem.finest, problem.goal
    if goal.parts == 1:
        return PartitionedGraph(level, np.zeros(len(level.pins), np.int32), goal.limits)
    if demands.initial is not None:
        partitioned = migrated(problem, demands.initial, seed)
    else:
        partitioned = (spectral_partition if demands.spectral else best_partition)(problem, seed)
    for labels in repackings(level, partitioned.labels, *goal) if partitioned.excess else []:
        packed = PartitionedGraph(level, without_empty_parts(level, labels, goal.parts), goal.limits)
        packed.refine(problem.effort, seed, problem.workers)
        if not (partitioned := min(partitioned, packed, key=PartitionedGraph.rank)).excess:
            break
    if len(level.pins) <= _SMALL_PART * goal.parts and demands.initial is None and not demands.spectral:
        partitioned.turn_rings()
    return partitioned


def _contiguous(problem: MultilevelPartitioner, demands: Demands, seed: int) -> PartitionedGraph:
    level, goal = problem.finest, problem.goal
    components, count = pieces_of(level.graph, np.zeros(len(level.pins), np.int32))
    if count == 1:
        return _contiguous_in_one_component(problem, demands, seed)
    if demands.initial is not None and (
        partitioned := _mended(problem, _balanced(problem, demands, seed).labels, True)
    ):
        return partitioned
    owners, blocks = deal_parts(level, goal, components, count), Subgraphs.of(level.graph, components, count)
    labels = np.maximum(level.pins, 0)
    for component in np.unique(owners).tolist():
        nodes, parts = blocks.nodes(component), np.flatnonzero(owners == component)
        pins = np.where(level.pins[nodes] == FREE, FREE, np.searchsorted(parts, level.pins[nodes])).astype(np.int32)
        own = Level(blocks.subgraph(component), level.loads[nodes], pins)
        shares = goal.shares[parts] * own.loads.sum(axis=0) / np.maximum(goal.shares[parts].sum(axis=0), 1e-300)
        own_problem = replace(problem, finest=own, goal=BalanceConstraint(shares, goal.limits[parts]))
        labels[nodes] = parts[_contiguous_in_one_component(own_problem, replace(demands, initial=None), seed).labels]
    return PartitionedGraph(level, labels, goal.limits)


def _contiguous_in_one_component(problem: MultilevelPartitioner, demands: Demands, seed: int) -> PartitionedGraph:
    def attempt(number: int) -> PartitionedGraph:
        partitioned = _balanced(problem, demands, seed + number)
        return (
            partitioned
            if _is_contiguous(partitioned) and not partitioned.excess
            else made_contiguous(partitioned, seed + number)
        )

    best = attempt(0)
    for number in range(1, _CONTIGUOUS_ATTEMPTS):
        if not best.excess and _is_contiguous(best):
            break
        best = min(
            best, attempt(number), key=lambda partitioned: (not _is_contiguous(partitioned), *partitioned.rank())
        )
    return best


def _mended(problem: MultilevelPartitioner, labels: Ints, contiguous: bool) -> PartitionedGraph | None:
    partitioned = PartitionedGraph(problem.finest, labels, problem.goal.limits)
    partitioned.rebalance()
    if contiguous and not _is_contiguous(partitioned):
        partitioned = made_contiguous(partitioned, 0)
    is_sound = (
        not partitioned.excess
        and partitioned.parts.spare_nodes.min() >= 0
        and (not contiguous or _is_contiguous(partitioned))
    )
    return partitioned if is_sound else None


def _is_contiguous(partitioned: PartitionedGraph) -> bool:
    return pieces_of(partitioned.level.graph, partitioned.labels)[1] == len(partitioned.parts.teams)
