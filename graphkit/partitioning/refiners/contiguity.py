"""Make every part of a connected graph one piece, and balance again without breaking any."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.partitioning.refiners.branches import BranchMoves
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_matrix
from graphkit.sparse.groups import totals
from graphkit.sparse.pieces import pieces_of

_BALANCING_ROUNDS = 16  # Single nodes hand load on through at most so many parts.
_ABSORBING_ROUNDS = 12  # Each round absorbs one layer of fragments. Those left after this many join the nearest part.


@dataclass(frozen=True)
class Reconnection:
    """Its parts are connected unless pins prevent that, and may be overloaded."""

    branch_rounds: int = 2_000
    """Where single nodes cannot restore the balance, whole branches move in at most so many rounds."""

    @timed("contiguity")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        balancer = Balancer(keeps_connected=True, rounds=_BALANCING_ROUNDS)
        whole = balancer.refine(absorb_fragments(join_pins(partitioned)), seed)
        if whole.excess:
            whole = balancer.refine(BranchMoves(self.branch_rounds).refine(whole, seed), seed)
        return whole if whole.level is partitioned.level else partitioned.relabelled(whole.labels)


def absorb_fragments(partitioned: PartitionedGraph) -> PartitionedGraph:
    """Make each part one piece, as far as pins and components allow, whatever the balance."""
    labels = _absorbed(partitioned.level, partitioned.labels, partitioned)
    return partitioned if labels is partitioned.labels else partitioned.relabelled(labels)


def _absorbed(level: Level, labels: Ints, partitioned: PartitionedGraph) -> Ints:
    """Keep each part's pinned or heaviest piece, and hand its others to the neighbours that they touch most."""
    rounds = 0
    while True:
        pieces, count = pieces_of(level.graph, labels)
        if count == partitioned.balance.parts:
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
        contacts = csr_array((edges.data[touches], ends), shape=(count, partitioned.balance.parts)).tocoo()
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


def join_pins(partitioned: PartitionedGraph) -> PartitionedGraph:
    """Lay a pinned path between the pinned nodes of each part, through that part where possible."""
    if partitioned.level.pins.max() == FREE:
        return partitioned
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
    return PartitionedGraph(level._replace(pins=pins), labels, partitioned.balance)
