"""Metropolis sweeps on the augmented Lagrangian of the cut under the balance constraints."""

import math
from typing import NamedTuple

from graphkit.partitioning.kernels.ejection_chains import Bfs, _stays_connected
from graphkit.partitioning.kernels.metropolis import _random_target
from graphkit.partitioning.kernels.moves import NONE, Parts, relabel
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Level

_HOPELESS = 8  # A move that loses this many times the temperature is refused without a random draw.


class Lagrangian(NamedTuple):
    multipliers: Floats
    """By part and constraint: the price of load. It is positive at a limit, and negative at a floor."""
    scales: Floats
    """By constraint: 1 over a typical node's load."""
    partners: Ints
    """By part: where a node with no neighbour outside may go, or NONE."""
    far_share: float
    """This share of the offers go to any part, since one may need a kind of load that lies far from it."""
    contiguous: bool
    """No move may split a part."""


@step
def _violation(parts: Parts, state: Lagrangian, penalty: float, part: int, constraint: int, change: float) -> float:
    """Return how far, in typical nodes, the changed load lies outside its bounds once the multiplier has shifted it."""
    scale, load = state.scales[constraint], parts.loads[part, constraint] + change
    shift = state.multipliers[part, constraint] / penalty
    over = (load - parts.limits[part, constraint]) * scale + shift
    under = (load - parts.floors[part, constraint]) * scale + shift
    return max(over, 0.0) + min(under, 0.0)


@step
def _penalty_change(
    level: Level, parts: Parts, state: Lagrangian, penalty: float, node: int, part: int, sign: float
) -> float:
    total = 0.0
    for constraint in range(level.loads.shape[1]):
        total += _violation(parts, state, penalty, part, constraint, sign * level.loads[node, constraint]) ** 2
        total -= _violation(parts, state, penalty, part, constraint, 0.0) ** 2
    return penalty * total / 2


@kernel
def sweep(
    level: Level,
    parts: Parts,
    state: Lagrangian,
    bfs: Bfs,
    active: Flags,
    temperatures: Floats,
    penalties: Floats,
    seed: int,
) -> None:
    """Offer each active node one move at each temperature. `active` keeps covering the boundary."""
    graph, labels, draws = level.graph, parts.labels, 0
    for number in range(len(temperatures)):
        temperature, penalty = temperatures[number], penalties[number]
        for node in range(len(labels)):
            if not active[node]:
                continue
            own, draws = signed(labels[node]), draws + 3
            target = _random_target(graph, labels, node, uniform(seed, draws))
            if target == NONE:
                target = signed(state.partners[own])
                active[node] = target != NONE
            chance = uniform(seed, draws + 2)
            if chance < state.far_share:
                target = int(chance / state.far_share * len(parts.groups)) % len(parts.groups)
            if target < 0 or target == own or level.pins[node] != FREE or parts.spare_nodes[own] <= 0:
                continue
            loss = _penalty_change(level, parts, state, penalty, node, own, -1.0)
            loss += _penalty_change(level, parts, state, penalty, node, target, 1.0)
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                part = labels[graph.indices[edge]]
                loss += graph.weights[edge] * (signed(part == own) - signed(part == target))
            if loss > 0 and (
                loss >= _HOPELESS * temperature or uniform(seed, draws + 1) > math.exp(-loss / temperature)
            ):
                continue
            if state.contiguous and not _stays_connected(graph, labels, bfs, node):
                continue
            relabel(level, parts, node, target)
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                active[graph.indices[edge]] = True
        for part in range(len(parts.groups)):
            for constraint in range(level.loads.shape[1]):
                state.multipliers[part, constraint] = penalty * _violation(parts, state, penalty, part, constraint, 0.0)
