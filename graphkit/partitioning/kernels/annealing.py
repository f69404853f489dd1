"""Simulated annealing by moves of single nodes, with a penalty on imbalance in place of the balance constraint."""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import Parts, relabel
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import Level

_PENALTY_STEP = 1.05  # The penalty rises by this factor after a sweep that met no balanced state, and else falls.
_FAR_SHARE = 0.15  # These offers go to any part, since a light node may have to fill one that it does not touch.
_HOPELESS = 12  # A move that loses this many times the temperature is refused without a random draw.


class Annealing(NamedTuple):
    connections: Floats
    """A row for each node, with the weight of its edges to each part."""
    best_labels: Ints
    """The balanced partition with the smallest cut so far."""
    totals: Floats
    """The cut, the load out of bounds, the penalty for each unit of excess, and the cut of `best_labels`."""


@step
def _excess_change(level: Level, parts: Parts, node: int, part: int, sign: float) -> float:
    """Return how much further out of its bounds the part would be if it won (sign 1) or lost (sign -1) the node."""
    change = 0.0
    for constraint in range(level.loads.shape[1]):
        load, shift = parts.loads[part, constraint], sign * level.loads[node, constraint]
        over, under = load - parts.limits[part, constraint], parts.floors[part, constraint] - load
        change += max(over + shift, under - shift, 0.0) - max(over, under, 0.0)
    return change


@kernel
def anneal(level: Level, parts: Parts, state: Annealing, nodes: Longs, temperatures: Floats, seed: int) -> None:
    """Sweep over `nodes` once at each temperature, and offer each node the part of a random neighbour, or any."""
    graph, connections = level.graph, state.connections
    cut, excess, penalty, best_cut = state.totals[0], state.totals[1], state.totals[2], state.totals[3]
    draws = 0
    for temperature in temperatures:
        balanced_visits = 0
        for node in nodes:
            balanced_visits += excess == 0
            own, draws = signed(parts.labels[node]), draws + 2
            target = 1 - own
            if len(parts.groups) > 2:
                degree = signed(graph.indptr[node + 1]) - signed(graph.indptr[node])
                draw = uniform(seed, draws)
                if draw < _FAR_SHARE or not degree:
                    target = int(uniform(seed + 1, -signed(draws)) * len(parts.groups))
                else:
                    place = min(int((draw - _FAR_SHARE) / (1 - _FAR_SHARE) * degree), degree - 1)
                    target = signed(parts.labels[graph.indices[signed(graph.indptr[node]) + place]])
            loss = connections[node, own] - connections[node, target]
            if target == own or loss > _HOPELESS * temperature + penalty * excess or parts.spare_nodes[own] <= 0:
                continue
            change = _excess_change(level, parts, node, own, -1.0) + _excess_change(level, parts, node, target, 1.0)
            cost = loss + penalty * change
            if cost > 0 and uniform(seed, draws + 1) >= np.exp(-cost / temperature):
                continue
            relabel(level, parts, node, target)
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                connections[graph.indices[edge], own] -= graph.weights[edge]
                connections[graph.indices[edge], target] += graph.weights[edge]
            cut, excess = cut + loss, excess + change
            if excess == 0 and cut < best_cut:
                best_cut = cut
                for other in nodes:
                    state.best_labels[other] = parts.labels[other]
        penalty *= _PENALTY_STEP if balanced_visits < 0.1 * len(nodes) else 1 / _PENALTY_STEP
    state.totals[0], state.totals[1], state.totals[2], state.totals[3] = cut, excess, penalty, best_cut
