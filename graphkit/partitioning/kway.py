"""The k-way driver settles the pipeline for a request, and runs it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphkit.partitioning import presets
from graphkit.partitioning.annealing import Annealer
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.components import assign_parts, why_impossible
from graphkit.partitioning.evolution import best_partition
from graphkit.partitioning.hierarchy import multisection
from graphkit.partitioning.interfaces import Interfaces, interfaces
from graphkit.partitioning.migration import DEFAULT_COST, Homes, repartition
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.filling import Filling
from graphkit.partitioning.refiners.interface import Refiner, refine_in_turn
from graphkit.partitioning.refiners.neighbours import FewerNeighbours
from graphkit.partitioning.refiners.volume import LessVolume, by_volume, nets_of
from graphkit.partitioning.remapping import remapped
from graphkit.partitioning.request import PartitionRequest, in_fixed_point
from graphkit.partitioning.together import contract_groups, majority_parts
from graphkit.runtime.arrays import Ints
from graphkit.runtime.primitives import gather
from graphkit.runtime.sorting import positions_in
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.groups import Subgraphs, first_members
from graphkit.sparse.orderings import localised
from graphkit.sparse.pieces import connected_components

_CONTIGUOUS_ATTEMPTS = 4  # This many partitions are tried for contiguous, balanced parts.
_NEIGHBOUR_ROUNDS = 16
_UNASKED_NEIGHBOUR_ROUNDS = 3  # Under several constraints parts lie in pieces, and get this many rounds anyway.


class KwayResult(NamedTuple):
    labels: Ints
    interfaces: Interfaces
    obstacle: str | None
    """This says why the input rules out contiguous parts, if it does."""
    moved_afresh: int | None


@timed("k-way partitioning")
def find_parts(graph: Csr, request: PartitionRequest, seed: int) -> KwayResult:
    """Return a partition that keeps the pins and has no empty part. The caller checks balance and contiguity."""
    graph, order = localised(graph)
    request = request if order is None else request.in_order(order)
    finest, balance = in_fixed_point(by_volume(graph, request.node_sizes) if request.by_volume else graph, request)
    groups = request.together
    level = finest if groups is None else contract_groups(finest, groups)
    pipeline = presets.SPECTRAL if request.spectral else presets.pipeline_for(request.effort, level, balance.parts)
    problem = MultilevelPartitioner(level, balance, pipeline)
    obstacle = why_impossible(level, balance) if request.contiguous else None
    solve = partial(_solve, request)
    homes = request.initial if groups is None or request.initial is None else majority_parts(groups, request.initial)
    improve = partial(_for_communication, graph, request, homes, seed)
    moved_afresh = None
    if homes is None or request.initial is None:
        partitioned = multisection(problem, request.hierarchy, solve, improve, request.contiguous, seed)
    else:
        parents = np.arange(graph.node_count, dtype=np.int32) if groups is None else groups
        fresh = remapped(replace(problem, finest=finest), request.initial, solve(problem, seed).labels[parents])
        moved_afresh = int(np.count_nonzero(fresh != request.initial))
        fresh = fresh[first_members(parents, len(homes))]
        sizes = np.bincount(parents).astype(np.float64)
        contiguous = request.contiguous and not obstacle
        partitioned = repartition(problem, Homes(homes, sizes), fresh, request.migration_cost, contiguous, seed)
        partitioned = improve(problem, partitioned, np.zeros(balance.parts, np.int32))
    if groups is not None:
        partitioned = PartitionedGraph(finest, partitioned.labels[groups], balance)
    between = interfaces(graph, partitioned.labels, partitioned.maybe_boundary, balance.parts)
    labels = partitioned.labels if order is None else gather(partitioned.labels, positions_in(order))
    return KwayResult(labels, between, obstacle, moved_afresh)


def _solve(request: PartitionRequest, problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    """Partition the whole graph, or one block of a hierarchy."""
    if request.contiguous and not why_impossible(problem.finest, problem.balance):
        return _contiguous(problem, request, seed)
    best = _search(problem, request, seed)
    if best.excess and problem.balance.floors.any():
        lifted = replace(problem, balance=problem.balance.without_floors())
        best = min(best.under(lifted.balance), _search(lifted, request, seed), key=PartitionedGraph.objective)
    return problem.finish(best, seed)


def _search(problem: MultilevelPartitioner, request: PartitionRequest, seed: int) -> PartitionedGraph:
    if problem.balance.parts == 1:
        return problem.partitioned(np.zeros(len(problem.finest.pins), np.int32))
    if request.spectral:
        from graphkit.partitioning.spectral import spectral_partition

        return spectral_partition(problem, seed)
    return best_partition(problem, seed)


def _for_communication(
    graph: Csr,
    request: PartitionRequest,
    homes: Ints | None,
    seed: int,
    problem: MultilevelPartitioner,
    partitioned: PartitionedGraph,
    blocks: Ints,
) -> PartitionedGraph:
    """Lower the volume and the number of neighbours, if the request asks for it. Nodes stay in their `blocks`."""
    parts, constraints = problem.balance.limits.shape
    annealer = Annealer(
        nets=nets_of(graph, request.node_sizes, request.together, parts) if request.by_volume else None,
        groups=blocks,
        keeps_connected=request.contiguous or homes is not None,
        homes=homes,
        migration_cost=DEFAULT_COST if request.migration_cost is None else request.migration_cost,
    )
    refiners: list[Refiner] = []
    if request.by_volume:
        refiners.append(LessVolume(annealer, presets.VOLUME_SCHEDULES[request.effort]))
    is_scattered = constraints > 1 and request.effort != "fast" and homes is None and not request.spectral
    if parts == len(request.fractions) and (request.few_neighbours or is_scattered):
        rounds = _NEIGHBOUR_ROUNDS if request.few_neighbours else _UNASKED_NEIGHBOUR_ROUNDS
        refiners.append(FewerNeighbours(annealer, rounds))
    return refine_in_turn(tuple(refiners), partitioned, seed)


def _contiguous(problem: MultilevelPartitioner, request: PartitionRequest, seed: int) -> PartitionedGraph:
    """Share out the parts among the components, and split each component into connected parts."""
    level = problem.finest
    balance = problem.balance
    problem = replace(problem, pipeline=presets.contiguous(problem.pipeline, level.loads.shape[1]))
    components, count = connected_components(level.graph)
    if count == 1:
        return _contiguous_component(problem, request, seed)
    owners = assign_parts(level, balance, components, count)
    blocks = Subgraphs.of(level.graph, components, count)
    labels = np.maximum(level.pins, 0)
    for component in np.unique(owners).tolist():
        nodes = blocks.nodes(component)
        parts = np.flatnonzero(owners == component)
        pins = np.where(level.pins[nodes] == FREE, FREE, np.searchsorted(parts, level.pins[nodes])).astype(np.int32)
        own = Level(blocks.subgraph(component), level.loads[nodes], pins)
        shares = balance.shares[parts] * own.loads.sum(axis=0) / np.maximum(balance.shares[parts].sum(axis=0), 1e-300)
        floors = np.minimum(balance.floors[parts], np.floor(shares))
        own_problem = replace(problem, finest=own, balance=BalanceConstraint(shares, balance.limits[parts], floors))
        labels[nodes] = parts[_contiguous_component(own_problem, request, seed).labels]
    return Filling(keeps_connected=True).refine(problem.partitioned(labels), seed)


def _contiguous_component(problem: MultilevelPartitioner, request: PartitionRequest, seed: int) -> PartitionedGraph:
    """Return the first partition that is contiguous and within its limits, or else the best."""
    lifted = replace(problem, balance=problem.balance.without_floors())
    found = []
    for number in range(_CONTIGUOUS_ATTEMPTS):
        partitioned = problem.finish(_search(lifted if number else problem, request, seed + number), seed + number)
        is_torn = partitioned.piece_count() > problem.balance.parts
        if not (is_torn or partitioned.excess):
            return partitioned
        found.append(((is_torn, *partitioned.objective()), partitioned))
    return min(found, key=lambda each: each[0])[1]
