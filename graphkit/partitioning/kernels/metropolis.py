"""Metropolis sweeps over the boundary, with exact gains in the cut or in the communication volume.

The volume is the connectivity metric of a hypergraph that has a net for each node: the node and its neighbours.
Çatalyürek and Aykanat (1999), Hypergraph-partitioning-based decomposition for parallel sparse-matrix vector
multiplication.
"""

import math
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.ejection_chains import Bfs, _stays_connected
from graphkit.partitioning.kernels.moves import NONE, Parts, can_spare, fits, relabel
from graphkit.runtime.arrays import Flags, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level

_DIRECT = -1
_SHORT_NET = 32


class Nets(NamedTuple):
    of_node: Csr
    """A row for each node, with the nets that it is in. An entry's weight is that of its net."""
    starts: Longs
    """By net: where its entries are in `PinCounts`. One that has an entry for every part is indexed directly."""

    @classmethod
    def of(cls, of_node: Csr, parts: int) -> "Nets":
        sizes = np.bincount(of_node.indices)
        is_hub = (sizes > _SHORT_NET) & (8 * sizes >= parts)  # A search through its parts would be slow.
        return cls(of_node, np.append(0, np.where(is_hub, parts, np.minimum(sizes, parts)).cumsum()))


class PinCounts(NamedTuple):
    """How many of each net's nodes lie in each part."""

    lengths: Ints
    parts: Ints
    counts: Ints

    @classmethod
    def of(cls, nets: Nets, labels: Ints, parts: int) -> "tuple[PinCounts, float]":
        """Return the counts, and the sum over the nets of weight × the number of parts that each spans."""
        lengths = np.where(np.diff(nets.starts) == parts, _DIRECT, 0).astype(np.int32)
        pins = cls(lengths, np.empty(nets.starts[-1], np.int32), np.zeros(nets.starts[-1], np.int32))
        return pins, count_pins(nets, pins, labels)


class Costs(NamedTuple):
    """The terms of the energy, besides the nets."""

    edge: float
    """For each unit of edge weight in the cut."""
    contact: float
    """For each edge between two parts that are not in `contacts`."""
    contacts: Csr
    """A sorted row for each part, with those that it may touch."""
    migration: float
    """For each node that is not in its part of `homes`."""
    homes: Ints


class Rules(NamedTuple):
    """What a move must keep, besides the pins and the balance."""

    groups: Ints
    """By part. A node stays in its group of parts."""
    contiguous: bool


@step
def _place(nets: Nets, pins: PinCounts, net: int, part: int) -> int:
    start = signed(nets.starts[net])
    if pins.lengths[net] == _DIRECT:
        return start + part
    place, end = start, start + pins.lengths[net]
    while place < end and pins.parts[place] != part:
        place += 1
    return place if place < end else NONE


@step
def _count(nets: Nets, pins: PinCounts, net: int, part: int) -> int:
    place = _place(nets, pins, net, part)
    return 0 if place == NONE else signed(pins.counts[place])


@step
def _add_pin(nets: Nets, pins: PinCounts, net: int, part: int) -> int:
    """Return the new count."""
    place = _place(nets, pins, net, part)
    if place == NONE:
        place = signed(nets.starts[net] + pins.lengths[net])
        pins.parts[place], pins.counts[place] = part, 0
        pins.lengths[net] += 1
    pins.counts[place] += 1
    return signed(pins.counts[place])


@step
def _remove_pin(nets: Nets, pins: PinCounts, net: int, part: int) -> None:
    place = _place(nets, pins, net, part)
    pins.counts[place] -= 1
    if pins.counts[place] == 0 and pins.lengths[net] != _DIRECT:
        pins.lengths[net] -= 1
        last = nets.starts[net] + pins.lengths[net]
        pins.parts[place], pins.counts[place] = pins.parts[last], pins.counts[last]


@kernel
def count_pins(nets: Nets, pins: PinCounts, labels: Ints) -> float:
    rows, spanned = nets.of_node, 0.0
    for node in range(len(labels)):
        for entry in range(rows.indptr[node], rows.indptr[node + 1]):
            if _add_pin(nets, pins, signed(rows.indices[entry]), signed(labels[node])) == 1:
                spanned += rows.weights[entry]
    return spanned


@step
def _volume_change(nets: Nets, pins: PinCounts, node: int, source: int, target: int) -> float:
    rows, change = nets.of_node, 0.0
    for entry in range(rows.indptr[node], rows.indptr[node + 1]):
        net = signed(rows.indices[entry])
        enters, leaves = _count(nets, pins, net, target) == 0, _count(nets, pins, net, source) == 1
        change += rows.weights[entry] * (signed(enters) - signed(leaves))
    return change


@step
def _is_barred(contacts: Csr, part: int, other: int) -> int:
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
def _edge_change(graph: Csr, labels: Ints, costs: Costs, node: int, source: int, target: int) -> float:
    cut, barred, last, last_change = 0.0, 0, NONE, 0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        part = signed(labels[graph.indices[edge]])
        cut += graph.weights[edge] * (signed(part == source) - signed(part == target))
        if costs.contact and part != last:
            last = part
            last_change = _is_barred(costs.contacts, target, part) - _is_barred(costs.contacts, source, part)
        barred += last_change
    return costs.edge * cut + costs.contact * barred


@step
def _random_target(graph: Csr, labels: Ints, node: int, chance: float) -> int:
    """Return the first other part among the node's neighbours, from a random one on."""
    first, last = signed(graph.indptr[node]), signed(graph.indptr[node + 1])
    edge = first + int(chance * (last - first))
    for _ in range(last - first):
        if labels[graph.indices[edge]] != labels[node]:
            return signed(labels[graph.indices[edge]])
        edge = edge + 1 if edge + 1 < last else first
    return NONE


@kernel
def sweep(
    level: Level,
    parts: Parts,
    nets: Nets,
    pins: PinCounts,
    costs: Costs,
    rules: Rules,
    bfs: Bfs,
    nodes: Longs,
    maybe_boundary: Flags,
    temperature: float,
    seed: int,
) -> float:
    """Offer each of `nodes` one move to a neighbour's part, and return the change in energy."""
    graph, rows, total = level.graph, nets.of_node, 0.0
    for node in nodes:
        source, target = signed(parts.labels[node]), _random_target(graph, parts.labels, node, uniform(seed, 2 * node))
        if target == NONE:
            maybe_boundary[node] = False
            continue
        if rules.groups[source] != rules.groups[target]:
            continue
        if not (fits(level, parts, node, target) and level.pins[node] == FREE and can_spare(level, parts, node)):
            continue
        change = _volume_change(nets, pins, node, source, target)
        if costs.edge or costs.contact:
            change += _edge_change(graph, parts.labels, costs, node, source, target)
        if costs.migration:
            change += costs.migration * (signed(costs.homes[node] == source) - signed(costs.homes[node] == target))
        if change > 0 and (change >= 12 * temperature or uniform(seed, 2 * node + 1) > math.exp(-change / temperature)):
            continue
        if rules.contiguous and not _stays_connected(graph, parts.labels, bfs, node):
            continue
        total += change
        relabel(level, parts, node, target)
        for entry in range(rows.indptr[node], rows.indptr[node + 1]):
            _remove_pin(nets, pins, signed(rows.indices[entry]), source)
            _add_pin(nets, pins, signed(rows.indices[entry]), target)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            maybe_boundary[graph.indices[edge]] = True
    return total
