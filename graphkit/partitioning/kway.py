"""The k-way driver chooses the method for a request, and then enforces balance and contiguity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.components import assign_parts, why_impossible
from graphkit.partitioning.config import PartitionConfig, Schedule
from graphkit.partitioning.contiguity import made_contiguous, traded_contiguously
from graphkit.partitioning.evolution import best_partition
from graphkit.partitioning.filling import filled
from graphkit.partitioning.hierarchy import multisection
from graphkit.partitioning.interfaces import Interfaces, interfaces
from graphkit.partitioning.kernels.metropolis import Rules
from graphkit.partitioning.metropolis import Annealer
from graphkit.partitioning.migration import fewest_moves, migrated
from graphkit.partitioning.multilevel import MultilevelPartitioner, without_empty_parts
from graphkit.partitioning.neighbours import with_fewer_neighbours
from graphkit.partitioning.packing import repackings
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.partitioning.together import contracted, majority_parts
from graphkit.partitioning.volume import by_volume, nets_of, with_less_volume
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import Subgraphs
from graphkit.sparse.orderings import localised
from graphkit.sparse.pieces import pieces_of


@dataclass(frozen=True)
class PartitionRequest:
    node_weights: Floats
    """It has a row for each node, and a column for each balance constraint."""
    fractions: Floats
    imbalance: float | Sequence[float]
    pins: Ints
    initial: Ints | None
    contiguous: bool
    few_neighbours: bool
    spectral: bool
    migration_cost: float | None = None
    volume: Schedule | None = None
    """With this, the objective is the communication volume."""
    node_sizes: Floats | None = None
    hierarchy: tuple[int, ...] = ()
    together: Ints | None = None
    """Each node's group, which is never split."""
    min_fill: float | None = None


class KwayResult(NamedTuple):
    labels: Ints
    interfaces: Interfaces
    obstacle: str | None
    """This says why the input rules out contiguous parts, if it does."""
    moved_afresh: int | None


@timed("k-way partitioning")
def find_parts(graph: Csr, request: PartitionRequest, config: PartitionConfig, seed: int) -> KwayResult:
    """Return a partition that keeps the pins and has no empty part. The caller checks balance and contiguity."""
    graph, order = localised(graph)
    if order is not None:
        initial = None if request.initial is None else request.initial[order]
        request = replace(
            request,
            node_weights=request.node_weights.take(order, axis=0),
            pins=request.pins.take(order),
            initial=initial,
        )
        sizes = None if request.node_sizes is None else request.node_sizes[order]
        together = None if request.together is None else request.together[order]
        request = replace(request, node_sizes=sizes, together=together)
    to_cut = by_volume(graph, request.node_sizes) if request.volume else graph
    problem = MultilevelPartitioner(*in_fixed_point(to_cut, request), config)
    level, initial, moved_afresh = problem.finest, request.initial, None
    if request.together is not None:
        problem = contracted(problem, request.together)
        if request.initial is not None:
            request = replace(request, initial=majority_parts(request.together, request.initial))
    obstacle = why_impossible(problem.finest, problem.balance) if request.contiguous else None
    solve, improve = partial(_one_level, request), partial(_for_communication, graph, request, seed)
    if initial is None or request.initial is None:
        partitioned = multisection(problem, request.hierarchy, solve, improve, request.contiguous, seed)
    else:
        fresh, contiguous = solve(problem, seed).labels, request.contiguous and not obstacle
        moved_afresh = fewest_moves(initial, fresh if request.together is None else fresh[request.together])
        partitioned = migrated(problem, request.initial, fresh, request.migration_cost, contiguous, seed)
        partitioned = improve(problem, partitioned, np.zeros(problem.balance.parts, np.int32))
    if request.together is not None:
        partitioned = PartitionedGraph(level, partitioned.labels[request.together], problem.balance.limits)
    labels = partitioned.labels
    if order is not None:
        labels = np.empty_like(labels)
        labels[order] = partitioned.labels
    between = interfaces(graph, partitioned.labels, partitioned.maybe_boundary, problem.balance.parts)
    return KwayResult(labels, between, obstacle, moved_afresh)


def _one_level(request: PartitionRequest, problem: MultilevelPartitioner, seed: int) -> PartitionedGraph:
    contiguous = request.contiguous and not why_impossible(problem.finest, problem.balance)
    best = _contiguous(problem, request, seed) if contiguous else _balanced(problem, request, seed)
    return filled(best, problem.balance.floors, contiguous, problem.config)


def _without_floors(problem: MultilevelPartitioner) -> MultilevelPartitioner:
    """The limits and contiguity come first, so the floors give way where they may be what stands in the way."""
    return replace(problem, balance=problem.balance._replace(floors=np.zeros_like(problem.balance.floors)))


def _for_communication(
    graph: Csr,
    request: PartitionRequest,
    seed: int,
    problem: MultilevelPartitioner,
    partitioned: PartitionedGraph,
    blocks: Ints,
) -> PartitionedGraph:
    """Lower the volume and the number of neighbours, if the request asks for it. Nodes stay in their `blocks`."""
    balance, config = problem.balance, problem.config
    nets = nets_of(graph, request.node_sizes, request.together, balance.parts) if request.volume else None
    rules = Rules(blocks, request.contiguous or request.initial is not None)
    migration_cost = config.migration.cost if request.migration_cost is None else request.migration_cost
    annealer = Annealer(nets, rules, request.initial, migration_cost)
    if request.volume:
        partitioned = with_less_volume(partitioned, annealer, request.volume, seed)
    if balance.parts != len(request.fractions):
        return partitioned
    if request.few_neighbours:
        partitioned = with_fewer_neighbours(partitioned, annealer, config.neighbour_cut_allowance, seed)
    elif balance.limits.shape[1] > 1 and config.thorough and request.initial is None and not request.spectral:
        rounds = config.scattered_neighbour_rounds
        partitioned = with_fewer_neighbours(partitioned, annealer, config.neighbour_cut_allowance, seed, rounds)
    return partitioned


def in_fixed_point(graph: Csr, request: PartitionRequest) -> tuple[Level, BalanceConstraint]:
    weights, pins = request.node_weights, request.pins
    _, limits, floors = BalanceConstraint.of(weights, request.fractions, request.imbalance, request.min_fill)
    fractions, heavy = request.fractions, np.flatnonzero((weights > limits.max(axis=0)).any(axis=1))
    if 0 < len(heavy) < len(fractions) and (pins == FREE).all():
        # The bound is out of reach. The best result gives each such node a part, and balances the others.
        weights, pins, fractions = weights.copy(), pins.copy(), fractions.copy()
        pins[heavy] = own_parts = np.argsort(-fractions, kind="stable")[: len(heavy)]
        weights[heavy], fractions[own_parts] = 0, 1e-18
        fractions /= fractions.sum()
        _, limits, floors = BalanceConstraint.of(weights, fractions, request.imbalance, request.min_fill)
        limits[own_parts] = floors[own_parts] = 0
    columns, units = zip(*(to_fixed_point(column, rescale=weights.shape[1] > 1) for column in weights.T), strict=True)
    loads = np.column_stack(columns)
    total = loads.sum(axis=0)
    balance = BalanceConstraint(
        fractions[:, None] * total, np.minimum(np.floor(limits / units), total), np.ceil(floors / units)
    )
    return Level(as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0]), loads, pins), balance


def _balanced(
    problem: MultilevelPartitioner, request: PartitionRequest, seed: int, may_repack: bool = True
) -> PartitionedGraph:
    level, balance = problem.finest, problem.balance
    if balance.parts == 1:
        return PartitionedGraph(level, np.zeros(len(level.pins), np.int32), balance.limits)
    solve: Callable[[MultilevelPartitioner, int], PartitionedGraph] = best_partition
    if request.spectral:
        from graphkit.partitioning.spectral import spectral_partition as solve
    partitioned = solve(problem, seed)
    if partitioned.excess:
        lifted = _without_floors(problem)
        best = lifted.partitioned(partitioned.labels)
        if balance.floors.any():
            best = min(best, solve(lifted, seed), key=PartitionedGraph.objective)
        partitioned = problem.partitioned((repacked(lifted, best, seed) if best.excess and may_repack else best).labels)
    has_small_parts = len(level.pins) <= problem.config.cyclic_exchange_part_size * balance.parts
    if has_small_parts and not request.spectral:
        partitioned.exchange_cycles(problem.config.cyclic_exchange_passes)
    return partitioned


@timed("bin packing")
def repacked(problem: MultilevelPartitioner, best: PartitionedGraph, seed: int) -> PartitionedGraph:
    level, balance = problem.finest, problem.balance
    for labels in repackings(level, best.labels, balance.shares, balance.limits, problem.config):
        packed = problem.partitioned(without_empty_parts(level, labels, balance.parts))
        packed.refine(problem.config, seed)
        best = min(best, packed, key=PartitionedGraph.objective)
        if not best.excess:
            break
    return best


def _contiguous(problem: MultilevelPartitioner, request: PartitionRequest, seed: int) -> PartitionedGraph:
    level, balance = problem.finest, problem.balance
    components, count = pieces_of(level.graph, np.zeros(len(level.pins), np.int32))
    if count == 1:
        return _contiguous_component(problem, request, seed)
    owners, blocks = assign_parts(level, balance, components, count), Subgraphs.of(level.graph, components, count)
    labels = np.maximum(level.pins, 0)
    for component in np.unique(owners).tolist():
        nodes, parts = blocks.nodes(component), np.flatnonzero(owners == component)
        pins = np.where(level.pins[nodes] == FREE, FREE, np.searchsorted(parts, level.pins[nodes])).astype(np.int32)
        own = Level(blocks.subgraph(component), level.loads[nodes], pins)
        shares = balance.shares[parts] * own.loads.sum(axis=0) / np.maximum(balance.shares[parts].sum(axis=0), 1e-300)
        floors = np.minimum(balance.floors[parts], np.floor(shares))
        own_problem = replace(problem, finest=own, balance=BalanceConstraint(shares, balance.limits[parts], floors))
        labels[nodes] = parts[_contiguous_component(own_problem, request, seed).labels]
    return PartitionedGraph(level, labels, balance.limits)


def _contiguous_component(problem: MultilevelPartitioner, request: PartitionRequest, seed: int) -> PartitionedGraph:
    def solve(level: Level) -> Ints:
        return replace(problem, finest=level).solve(seed).labels

    def attempt(number: int) -> PartitionedGraph:
        # Bin packing is slow and scatters the parts, so only the last attempt resorts to it.
        is_last = number == problem.config.contiguous_attempts - 1
        partitioned = _balanced(_without_floors(problem) if number else problem, request, seed + number, is_last)
        if _is_contiguous(partitioned) and not partitioned.excess:
            return partitioned
        candidates = []
        if problem.finest.loads.shape[1] > 1:
            candidates.append(stretched := traded_contiguously(problem, partitioned.labels, seed + number))
            if _is_contiguous(stretched) and not stretched.excess:
                return stretched
        candidates.append(
            problem.partitioned(made_contiguous(partitioned, problem.config, seed + number, solve).labels)
        )
        return min(candidates, key=rank)

    def rank(each: PartitionedGraph) -> tuple[float, ...]:
        return not _is_contiguous(each), *each.objective()

    best = attempt(0)
    for number in range(1, problem.config.contiguous_attempts):
        if not best.excess and _is_contiguous(best):
            break
        best = min(best, attempt(number), key=rank)
    return best


def _is_contiguous(partitioned: PartitionedGraph) -> bool:
    return pieces_of(partitioned.level.graph, partitioned.labels)[1] == len(partitioned.parts.groups)
