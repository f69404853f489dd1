"""Diffusion balances a partition by passing load between neighbouring parts, along a minimum-cost flow.

Schloegel, Karypis and Kumar (1997), Multilevel diffusion schemes for repartitioning of adaptive meshes.
Ou and Ranka (1997), Parallel incremental graph partitioning: the balancing flow as a linear program.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from graphkit.partitioning.balance import LEAST_PROGRESS
from graphkit.partitioning.kernels.diffusion import Flow, Ranking, follow_flow, rank_from
from graphkit.partitioning.kernels.gain_cache import GainCache
from graphkit.partitioning.kernels.moves import NONE, heap_for
from graphkit.partitioning.kernels.regions import Regions
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_matrix
from graphkit.sparse.pieces import pieces_of

_SLACK = 0.8  # A flow uses this share of the allowed imbalance, and leaves the rest to refinement.
_EASY_FLOW = 0.5  # This share of a part, spread over its borders by length, flows at the plain cost.
_STEEP_COST = 2.5  # More costs this many times as much, since it deforms the parts.
_HUB_DEGREE = 8  # A node with this many times the mean degree is a hub, and stays in its part.
_BLOCKED_COST = 8.0  # A border that did not carry half its flow costs this many times as much from then on.
_PATIENCE = 4  # Diffusion goes on after this many flows in a row that did not help.


@timed("diffusion")
def diffuse(partitioned: PartitionedGraph, sizes: Floats, flows: int) -> Ints:
    """Return the labels nearest to the bounds after at most so many flows. No part splits, and none is emptied.

    Moving a node costs its size. Several constraints are balanced in their sum.
    """
    level, current = partitioned.level, partitioned.copy()
    weights, lowest, highest = (each.sum(axis=1) for each in (level.loads, current.parts.floors, current.parts.limits))
    # The targets add up to the total load, and each lies the same fraction of the way from its floor to its limit.
    goals = lowest + (highest - lowest) * (weights.sum() - lowest.sum()) / max(highest.sum() - lowest.sum(), 1)
    slack = _SLACK * np.column_stack([np.minimum(lowest - goals, 0), np.maximum(highest - goals, 0)])
    best, least, unit, failures = current.labels, np.inf, goals.mean(), 0
    blocked = np.empty(0, np.int64)
    for number in range(flows + 1):
        progress.report("Balancing neighbouring parts")
        loads = current.parts.loads.sum(axis=1)
        missed = np.abs(loads - loads.clip(lowest, highest)).sum()
        failures = 0 if missed < (1 - LEAST_PROGRESS) * least else failures + 1
        if missed < least:
            best, least = current.labels.copy(), missed
        if not missed or number == flows or failures > _PATIENCE:
            break
        nodes, pairs = _border_arcs(level, current.labels, len(goals))
        if not len(nodes):
            break
        borders, border_of, lengths = np.unique(pairs, return_inverse=True, return_counts=True)
        sources, targets = np.divmod(borders, len(goals))
        border_weights = np.maximum(np.bincount(border_of, weights[nodes]) / weights.mean(), 1e-9)
        costs = np.clip(np.bincount(border_of, sizes[nodes]) / sizes.mean() / border_weights, 0.05, 20)
        costs[np.isin(borders, blocked)] *= _BLOCKED_COST
        easy = _EASY_FLOW * lengths / np.bincount(sources, lengths)[sources]
        amounts = unit * _balancing_flow(sources, targets, costs, easy, (loads - goals) / unit, slack / unit)
        is_used = amounts > 0
        flow = Flow(sources[is_used].searchsorted(np.arange(len(goals) + 1)), targets[is_used], amounts[is_used])
        starts = np.unique(nodes[is_used[border_of]])
        ranking = _rooted_away_from(level.graph, current.labels, starts)
        cache = GainCache.of(level, Regions.whole(current.labels, starts), 1)
        follow_flow(level, current.parts, cache, heap_for(level), ranking, flow, starts)
        blocked = np.union1d(blocked, borders[is_used][flow.amounts > (amounts[is_used] + weights.mean()) / 2])
    return best


def hub_degrees(graph: Csr) -> Longs:
    """Return the degree of each hub, and zero for the other nodes."""
    degrees = np.diff(graph.indptr).astype(np.int64)
    return np.where(degrees > _HUB_DEGREE * degrees.mean(), degrees, 0)


def _border_arcs(level: Level, labels: Ints, parts: int) -> tuple[Longs, Longs]:
    """Return each free node on a border, once for each other part that it touches, and own part × parts + other."""
    count = len(labels)
    membership = csr_array((np.ones(count), labels, np.arange(count + 1)), shape=(count, parts))
    contacts = (as_matrix(level.graph) @ membership).tocoo()
    is_free = (level.pins == FREE) & (hub_degrees(level.graph) == 0)
    crosses = (labels[contacts.row] != contacts.col) & is_free[contacts.row]
    nodes = contacts.row[crosses].astype(np.int64)
    return nodes, labels[nodes].astype(np.int64) * parts + contacts.col[crosses]


def _balancing_flow(
    sources: Longs, targets: Longs, costs: Floats, easy: Floats, surplus: Floats, slack: Floats
) -> Floats:
    """Return the cheapest flow that leaves each part within its slack, or as near as the borders allow."""
    from scipy.optimize import linprog

    parts, arcs = len(surplus), len(sources)
    ends = np.concatenate([sources, targets]), np.tile(np.arange(arcs), 2)
    outflow, kept = csr_array((np.repeat([1.0, -1.0], arcs), ends), shape=(parts, arcs)), eye_array(parts)
    # The variables are the easy and the steep flows, the surplus that may stay, and what is left over or lacking.
    steep = _STEEP_COST * costs
    prices = np.concatenate([costs, steep, np.zeros(parts), np.full(2 * parts, steep.max() * parts)])
    lower = np.concatenate([np.zeros(2 * arcs), slack[:, 0], np.zeros(2 * parts)])
    upper = np.concatenate([easy, np.full(arcs, np.inf), slack[:, 1], np.full(2 * parts, np.inf)])
    conservation, bounds = hstack([outflow, outflow, kept, kept, -kept]), np.column_stack([lower, upper])
    solution = linprog(prices, A_eq=conservation, b_eq=surplus, bounds=bounds).x  # type: ignore[call-overload]
    return np.zeros(arcs) if solution is None else np.asarray(solution[:arcs] + solution[arcs : 2 * arcs])


def _rooted_away_from(graph: Csr, labels: Ints, starts: Longs) -> Ranking:
    """A root cannot move, so each piece's is its greatest hub, or else its farthest node from `starts`."""
    pieces, count = pieces_of(graph, labels)
    merits = _ranked(graph, labels, starts).ranks + len(labels) * hub_degrees(graph)
    greatest, roots = np.full(count, NONE), np.empty(count, np.int64)
    np.maximum.at(greatest, pieces, merits)
    candidates = np.flatnonzero(merits == greatest[pieces])
    roots[pieces[candidates]] = candidates
    return _ranked(graph, labels, roots)


def _ranked(graph: Csr, labels: Ints, roots: Longs) -> Ranking:
    ranking, queue = (
        Ranking(np.full(len(labels), NONE), np.zeros(len(labels), np.int32)),
        np.empty(len(labels), np.int64),
    )
    queue[: len(roots)] = roots
    rank_from(graph, labels, queue, len(roots), ranking)
    return ranking
