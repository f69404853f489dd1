"""How many of each net's nodes lie in each part, which gives exact gains in the communication volume.

The volume is the connectivity metric of a hypergraph that has a net for each node: the node and its neighbours.
Çatalyürek and Aykanat (1999), Hypergraph-partitioning-based decomposition for parallel sparse-matrix vector
multiplication.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import NONE
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr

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
def volume_change(nets: Nets, pins: PinCounts, node: int, source: int, target: int) -> float:
    """Return how much the volume would grow if the node moved."""
    rows, change = nets.of_node, 0.0
    for entry in range(rows.indptr[node], rows.indptr[node + 1]):
        net = signed(rows.indices[entry])
        enters, leaves = _count(nets, pins, net, target) == 0, _count(nets, pins, net, source) == 1
        change += rows.weights[entry] * (signed(enters) - signed(leaves))
    return change


@step
def move_pins(nets: Nets, pins: PinCounts, node: int, source: int, target: int) -> None:
    """Count the node for `target` in all its nets."""
    rows = nets.of_node
    for entry in range(rows.indptr[node], rows.indptr[node + 1]):
        _remove_pin(nets, pins, signed(rows.indices[entry]), source)
        _add_pin(nets, pins, signed(rows.indices[entry]), target)
