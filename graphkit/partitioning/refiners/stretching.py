"""Balance several constraints with connected parts, which may have to stretch far to get their share of each weight."""

from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.contiguity import absorb_fragments, join_pins
from graphkit.partitioning.refiners.multipliers import Multipliers
from graphkit.runtime.arrays import Floats
from graphkit.runtime.timers import timed
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.csr import FREE, as_matrix

_ANNEALING = Multipliers(sweeps=200, temperature=0.6, penalties=(0.05, 2), settling_sweeps=100, keeps_connected=True)
_NODES_A_PART = 60  # Stretching takes few moves on a level with about so many nodes in each part.
_JOIN_THRESHOLD = 0.6
_CORRIDOR_ROUNDS = 12  # There, parts that lack a weight are led to it at most this often,
_CORRIDOR_FILL = 0.85  # while one has less than this much of its share.
_INTERIOR_STEP = 10.0  # A corridor through a part may split it, so a step there counts as this many along a border.


@dataclass(frozen=True)
class Stretching:
    """A V-cycle of moves that split no part."""

    @timed("contiguity")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        if partitioned.piece_count() == partitioned.balance.parts and not partitioned.excess:
            return partitioned
        return partitioned.relabelled(_v_cycle(absorb_fragments(join_pins(partitioned)), seed).labels)


def _v_cycle(start: PartitionedGraph, seed: int) -> PartitionedGraph:
    level = start.level
    balance = start.balance
    one_group = np.zeros(balance.parts, np.int32)
    zones = np.where(level.pins == FREE, start.labels, -2 - level.pins)
    if step := coarsen(level, zones, _NODES_A_PART * balance.parts, _JOIN_THRESHOLD, seed):
        coarse = _v_cycle(
            absorb_fragments(PartitionedGraph(step.coarse, start.labels.take(step.members), balance)), seed
        )
        return _ANNEALING.anneal(absorb_fragments(coarse.projected(step, balance)), one_group, seed)
    best = current = _ANNEALING.anneal(start, one_group, seed)
    for number in range(_CORRIDOR_ROUNDS):
        if (current.parts.loads >= _CORRIDOR_FILL * balance.shares - level.loads.max(axis=0)).all():
            break
        led = _with_corridors(current, balance.shares, _CORRIDOR_FILL)
        current = start.relabelled(_ANNEALING.anneal(led, one_group, seed + number + 1).labels)
        best = min(best, current, key=PartitionedGraph.objective)
    return best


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
    labels, pins = absorb_fragments(partitioned.relabelled(labels)).labels, level.pins.copy()
    # A part that is too heavy would shed its new corridor first, so the node nearest to its end is pinned for a round.
    for part, corridor in paths.items():
        pins[corridor[labels[corridor] == part][:1]] = part
    return PartitionedGraph(level._replace(pins=pins), labels, partitioned.balance)
