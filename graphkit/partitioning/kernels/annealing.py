"""Metropolis sweeps, on an energy made of the cut, the volume, barred contacts, migration and broken bounds."""

import math
from typing import NamedTuple

from graphkit.partitioning.kernels.connectivity import Bfs, stays_connected
from graphkit.partitioning.kernels.moves import NONE, Parts, can_spare, fits, relabel
from graphkit.partitioning.kernels.nets import Nets, PinCounts, move_pins, volume_change
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level

_HOPELESS = 10  # A move that loses this many times the temperature is refused without a random draw.


class Energy(NamedTuple):
    """What annealing lowers. A term with a cost of zero is left out."""

    edge: float
    """The cost of each unit of edge weight in the cut."""
    volume: float
    """The cost of each unit of the volume of `nets`."""
    nets: Nets
    pins: PinCounts
    contact: float
    """The cost of each edge between two parts that are not in `contacts`."""
    contacts: Csr
    """A sorted row for each part, with those that it may touch."""
    migration: float
    """The cost of each node that is not in its part of `homes`."""
    homes: Ints


class Offers(NamedTuple):
    """Which moves are tried. Most lead to the part of a random neighbour, and far ones to any part of the group."""

    groups: Ints
    """By part: the first part of its group, and the end. A node stays in its group."""
    far_share: float
    """This share of the offers are far ones, since a part may need a kind of load that it does not touch."""
    visits_interior: bool
    """Nodes away from the boundary get far offers too."""
    bfs: Bfs
    """Unless its queue is empty, no move may split a part."""


class Lagrangian(NamedTuple):
    """The prices that stand in for the bounds on the loads."""

    multipliers: Floats
    """By part and constraint: the price of load. It is positive at a limit, and negative at a floor."""
    scales: Floats
    """By constraint: 1 over a typical node's load."""


@kernel
def sweep(
    level: Level,
    parts: Parts,
    energy: Energy,
    offers: Offers,
    lagrangian: Lagrangian,
    maybe_boundary: Flags,
    temperatures: Floats,
    penalties: Floats,
    seed: int,
) -> float:
    """Offer each node one move at each temperature, and return the change in energy.

    A sweep's penalty weighs the squared violations of the bounds. If it is zero, no move may break a bound.
    """
    graph = level.graph
    total = 0.0
    draws = 0
    for number in range(len(temperatures)):
        temperature = temperatures[number]
        penalty = penalties[number]
        for node in range(len(parts.labels)):
            if not (maybe_boundary[node] or offers.visits_interior):
                continue
            draws += 3
            source = signed(parts.labels[node])
            target = _neighbouring_part(graph, parts.labels, node, uniform(seed, draws))
            maybe_boundary[node] = target != NONE
            target = _offer(offers, source, target, uniform(seed, draws + 1))
            if target == NONE or level.pins[node] != FREE or parts.spare_nodes[source] <= 0:
                continue
            if not (penalty or (fits(level, parts, node, target) and can_spare(level, parts, node))):
                continue
            change = _energy_change(graph, parts.labels, energy, node, target)
            loss = change
            if penalty:
                loss += _penalty_change(level, parts, lagrangian, penalty, node, source, -1.0)
                loss += _penalty_change(level, parts, lagrangian, penalty, node, target, 1.0)
            if loss > _HOPELESS * temperature or (
                loss > 0 and uniform(seed, draws + 2) > math.exp(-loss / temperature)
            ):
                continue
            if len(offers.bfs.queue) and not stays_connected(graph, parts.labels, offers.bfs, node):
                continue
            total += change
            relabel(level, parts, node, target)
            if energy.volume:
                move_pins(energy.nets, energy.pins, node, source, target)
            maybe_boundary[node] = True
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                maybe_boundary[graph.indices[edge]] = True
        if penalty:
            _update_multipliers(parts, lagrangian, penalty)
    return total


@step
def _neighbouring_part(graph: Csr, labels: Ints, node: int, chance: float) -> int:
    """Return the first other part among the node's neighbours, from a random one on."""
    first = signed(graph.indptr[node])
    last = signed(graph.indptr[node + 1])
    edge = first + int(chance * (last - first))
    for _ in range(last - first):
        if labels[graph.indices[edge]] != labels[node]:
            return signed(labels[graph.indices[edge]])
        edge = edge + 1 if edge + 1 < last else first
    return NONE


@step
def _offer(offers: Offers, source: int, neighbouring: int, chance: float) -> int:
    """Return the neighbouring part if it is in the source's group, or a random one of that group, or NONE."""
    first = signed(offers.groups[source, 0])
    size = signed(offers.groups[source, 1]) - first
    is_near = first <= neighbouring < first + size
    far_share = offers.far_share if is_near else 1.0 * offers.visits_interior
    if chance >= far_share or size == 1:
        return neighbouring if is_near else NONE
    return first + (source - first + 1 + int(chance / far_share * (size - 1))) % size


@step
def _energy_change(graph: Csr, labels: Ints, energy: Energy, node: int, target: int) -> float:
    source = signed(labels[node])
    cut = 0.0
    barred = 0
    last_part = NONE
    last_change = 0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        part = signed(labels[graph.indices[edge]])
        cut += graph.weights[edge] * (signed(part == source) - signed(part == target))
        if energy.contact and part != last_part:
            last_part = part
            last_change = _is_barred(energy.contacts, target, part) - _is_barred(energy.contacts, source, part)
        barred += last_change
    change = energy.edge * cut + energy.contact * barred
    if energy.volume:
        change += energy.volume * volume_change(energy.nets, energy.pins, node, source, target)
    if energy.migration:
        change += energy.migration * (signed(energy.homes[node] == source) - signed(energy.homes[node] == target))
    return change


@step
def _is_barred(contacts: Csr, part: int, other: int) -> int:
    """Return 1 if the two parts may not touch, and else 0."""
    if part == other:
        return 0
    low, high = signed(contacts.indptr[part]), signed(contacts.indptr[part + 1])
    while low < high:
        middle = (low + high) >> 1
        if contacts.indices[middle] == other:
            return 0
        if contacts.indices[middle] < other:
            low = middle + 1
        else:
            high = middle
    return 1


@step
def _violation(parts: Parts, state: Lagrangian, penalty: float, part: int, constraint: int, change: float) -> float:
    """Return how far, in typical nodes, the changed load lies outside its bounds once the multiplier has shifted it."""
    scale = state.scales[constraint]
    load = parts.loads[part, constraint] + change
    shift = state.multipliers[part, constraint] / penalty
    over = (load - parts.limits[part, constraint]) * scale + shift
    under = (load - parts.floors[part, constraint]) * scale + shift
    return max(over, 0.0) + min(under, 0.0)


@step
def _penalty_change(
    level: Level, parts: Parts, state: Lagrangian, penalty: float, node: int, part: int, sign: float
) -> float:
    """Return how much the part's penalty grows if it wins (sign 1) or loses (sign -1) the node."""
    total = 0.0
    for constraint in range(level.loads.shape[1]):
        total += _violation(parts, state, penalty, part, constraint, sign * level.loads[node, constraint]) ** 2
        total -= _violation(parts, state, penalty, part, constraint, 0.0) ** 2
    return penalty * total / 2


@step
def _update_multipliers(parts: Parts, state: Lagrangian, penalty: float) -> None:
    for part in range(parts.loads.shape[0]):
        for constraint in range(parts.loads.shape[1]):
            state.multipliers[part, constraint] = penalty * _violation(parts, state, penalty, part, constraint, 0.0)
