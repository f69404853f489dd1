"""Make every part of a connected graph one piece, and balance again without breaking any."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.connected_balancing import balance_connected_parts
from graphkit.partitioning.diffusion import diffused, hub_degrees
from graphkit.partitioning.label_propagation import coarsened
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.multipliers import traded
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_matrix
from graphkit.sparse.groups import totals, without_crossing_edges
from graphkit.sparse.pieces import pieces_of

_ABSORBING_ROUNDS = 12  # Each round absorbs one layer of fragments. Those left after this many join the nearest part.
_INTERIOR_STEP = 10.0  # A corridor through a part may split it, so a step there counts as this many along a border.


@timed("contiguity")
def made_contiguous(
    partitioned: PartitionedGraph, config: PartitionConfig, seed: int, solve: Callable[[Level], Ints] | None = None
) -> PartitionedGraph:
    """Return the best partition found. Its parts are connected unless pins prevent that, and may be overloaded.

    `solve` partitions the same nodes afresh, on other edges.
    """
    level, whole = partitioned.level, _connected(partitioned, config)
    is_hub, share = hub_degrees(level.graph) > 0, level.loads.sum() / len(whole.parts.groups)
    if solve and is_hub.any() and whole.excess > config.hubless_excess * share:
        # Parts that hang on hubs interleave, so that no border can advance. Without the hubs' edges they are compact.
        hubless = without_crossing_edges(level.graph, (np.cumsum(is_hub) * is_hub).astype(np.int32))
        other = _connected(partitioned.relabelled(solve(level._replace(graph=hubless))), config)
        if other.excess < whole.excess and other.cut <= config.hubless_cut * whole.cut:
            whole = other
    return balance_connected_parts(whole, config, seed)


@timed("contiguity")
def traded_contiguously(problem: MultilevelPartitioner, labels: Ints, seed: int) -> PartitionedGraph:
    """Balance several constraints by a V-cycle of moves that split no part.

    A part may have to stretch far to get its share of each weight, which takes few moves on a coarse level.
    """
    config, balance = problem.config, problem.balance
    annealing, limit = config.contiguous_multipliers, config.contiguous_contraction_limit * balance.parts

    def cycle(level: Level, labels: Ints) -> Ints:
        zones = np.where(level.pins == FREE, labels, -2 - level.pins)
        step = coarsened(level, zones, limit, config, seed)
        if step is not None:
            labels = cycle(step.coarse, labels.take(step.members)).take(step.parents)
        start = absorbed(PartitionedGraph(level, labels, balance.limits))
        best = current = traded(start, balance, annealing, seed)
        for number in range(config.corridor_rounds if step is None else 0):
            if (current.parts.loads >= config.corridor_fill * balance.shares - level.loads.max(axis=0)).all():
                break
            start = _with_corridors(current, balance.shares, config.corridor_fill)
            current = current.relabelled(traded(start, balance, annealing, seed + number + 1).labels)
            best = min(best, current, key=PartitionedGraph.objective)
        return best.labels

    whole = absorbed(_joining_pins(problem.partitioned(labels)))
    return problem.partitioned(cycle(whole.level, whole.labels))


def _with_corridors(partitioned: PartitionedGraph, shares: Floats, fill: float) -> PartitionedGraph:
    """Extend each part that lacks a weight by a path to a part with too much of it, along borders where possible."""
    from scipy.sparse.csgraph import dijkstra

    level, fills = partitioned.level, partitioned.parts.loads / np.maximum(shares, 1)
    steps, labels = as_matrix(level.graph).copy(), partitioned.labels.copy()
    densities = level.loads / np.maximum(level.loads.sum(axis=0), 1)
    is_rich, is_free = densities > densities.mean(axis=1, keepdims=True), level.pins == FREE
    paths = {}
    for part in np.flatnonzero(((fills < fill) & (shares > 0)).any(axis=1)).tolist():
        lacking = np.where(shares[part] > 0, fills[part], np.inf).argmin()
        costs = np.where(partitioned.maybe_boundary, 1.0, _INTERIOR_STEP)
        steps.data = np.where(is_free, costs, np.inf)[steps.indices]
        own = np.flatnonzero(labels == part)
        distances, before, _ = dijkstra(steps, indices=own, return_predecessors=True, min_only=True)
        distances[~is_rich[:, lacking] | (fills[labels, lacking] <= 1)] = np.inf
        path = [int(distances.argmin())]
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
        extended = labels.copy()
        extended[path] = part
        if np.isfinite(distances[path[0]]) and np.bincount(extended, minlength=len(shares)).all():
            labels, paths[part] = extended, np.array(path)
    labels, pins = absorbed(partitioned.relabelled(labels)).labels, level.pins.copy()
    # A part that is too heavy would shed its new corridor first, so the node nearest to its end is pinned for a round.
    for part, corridor in paths.items():
        pins[corridor[labels[corridor] == part][:1]] = part
    return PartitionedGraph(level._replace(pins=pins), labels, partitioned.parts.limits)


def _connected(partitioned: PartitionedGraph, config: PartitionConfig) -> PartitionedGraph:
    whole = absorbed(_joining_pins(partitioned))
    return whole.relabelled(diffused(whole, np.ones(len(whole.labels)), config.contiguous_flows))


def absorbed(partitioned: PartitionedGraph) -> PartitionedGraph:
    """Make each part one piece, as far as pins and components allow, whatever the balance."""
    labels = _absorbed(partitioned.level, partitioned.labels, partitioned)
    return partitioned if labels is partitioned.labels else partitioned.relabelled(labels)


def _absorbed(level: Level, labels: Ints, partitioned: PartitionedGraph) -> Ints:
    """Keep each part's pinned or heaviest piece, and hand its others to the neighbours that they touch most."""
    rounds = 0
    while True:
        pieces, count = pieces_of(level.graph, labels)
        if count == len(partitioned.parts.groups):
            return labels
        part_of = np.empty(count, np.int32)
        part_of[pieces] = labels
        has_pin, loads = totals(pieces, 1.0 * (level.pins != FREE)) > 0, totals(pieces, level.loads.sum(axis=1))
        order = np.lexsort((-loads, ~has_pin, part_of))
        is_kept = has_pin.copy()
        is_kept[order[np.diff(part_of[order], prepend=-1) > 0]] = True
        if rounds == _ABSORBING_ROUNDS:
            return _nearest_labels(level.graph, labels, np.flatnonzero(is_kept[pieces]))
        rounds += 1
        fragments = np.flatnonzero(~is_kept[pieces])
        edges = as_matrix(level.graph)[fragments].tocoo()
        touches = is_kept[pieces[edges.col]]
        if not touches.any():
            return labels
        ends = pieces[fragments[edges.row[touches]]], labels[edges.col[touches]]
        contacts = csr_array((edges.data[touches], ends), shape=(count, len(partitioned.parts.groups))).tocoo()
        has_room = (partitioned.parts.limits - partitioned.parts.loads).sum(axis=1)[contacts.col] >= loads[contacts.row]
        order = np.lexsort((-contacts.data, ~has_room, contacts.row))
        best = order[np.diff(contacts.row[order], prepend=-1) > 0]
        part_of[contacts.row[best]] = contacts.col[best]
        labels = part_of[pieces]


def _nearest_labels(graph: Csr, labels: Ints, kept: Longs) -> Ints:
    """Give each node the label of the nearest of the `kept` nodes, if it can reach one."""
    from scipy.sparse.csgraph import dijkstra

    nearest = dijkstra(as_matrix(graph), indices=kept, unweighted=True, return_predecessors=True, min_only=True)[2]
    return np.where(nearest >= 0, labels[nearest.clip(0)], labels)


def _joining_pins(partitioned: PartitionedGraph) -> PartitionedGraph:
    """Lay a pinned path between the pinned nodes of each part, through that part where possible."""
    from scipy.sparse.csgraph import dijkstra

    level, labels, pins = partitioned.level, partitioned.labels.copy(), partitioned.level.pins.copy()
    steps = as_matrix(level.graph).copy()
    for part in np.flatnonzero(np.bincount(pins[pins != FREE]) > 1).tolist():
        is_blocked = ((pins != FREE) & (pins != part)) | (np.bincount(labels)[labels] == 1) & (labels != part)
        steps.data = np.where(is_blocked, np.inf, np.where(labels == part, 1.0, 4.0))[steps.indices]
        root, *others = np.flatnonzero(pins == part).tolist()
        before = dijkstra(steps, indices=[root], return_predecessors=True)[1][0]
        for node in others:
            while before[node] >= 0 and pins[node := before[node]] != part:
                labels[node] = pins[node] = part
    if (pins == level.pins).all():
        return partitioned
    return PartitionedGraph(
        level._replace(pins=pins), labels, partitioned.parts.limits, floors=partitioned.parts.floors
    )
