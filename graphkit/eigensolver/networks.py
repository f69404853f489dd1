"""A network's order of elimination."""

import math
from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.runtime.primitives import bucket_sort
from graphkit.sparse.csr import Csr
from graphkit.sparse.renumbering import renumber

_PEELING_ROUNDS = 20  # Deeper trees are rare in networks, and their stumps count as core.
_CORE_LAYERS = 4  # This many of the core's lowest degrees are a layer each.
_EXACT_DEGREES = 256  # Higher degrees are sorted by their logarithms,
_KEYS_AN_OCTAVE = 8  # in steps this fine.
_KEY_COUNT = _PEELING_ROUNDS + _EXACT_DEGREES + 24 * _KEYS_AN_OCTAVE


class OrderedNetwork(NamedTuple):
    graph: Csr
    order: Indices
    """Each node's old number."""
    layer_ends: Longs
    """Where each of the first layers ends: those of the dangling trees, and then those of the core's lowest degrees.

    The low eigenvectors lie mostly there, so the incomplete factor should keep the edges between these layers."""


def in_elimination_order(graph: Csr) -> OrderedNetwork:
    """Renumber the dangling trees from their leaves inwards, which makes no fill, and then the core by rising degree.

    Ties keep their order, and with it whatever locality the numbering had.
    """
    pieces = chunks(graph.node_count)
    edge_counts = np.subtract(graph.indptr[1:], graph.indptr[:-1]).view(np.int32)
    keys = np.full(graph.node_count, _PEELING_ROUNDS, np.int32)
    keys[edge_counts == 1] = 0
    layers = 0
    while layers < _PEELING_ROUNDS and _peel(pieces, graph, layers, edge_counts, keys).any():
        layers += 1
    _add_degrees(pieces, edge_counts, keys)
    starts, order = bucket_sort(keys, _KEY_COUNT)
    return OrderedNetwork(
        renumber(graph, order)[0], order, np.unique(starts)[1 : layers + 1 + _CORE_LAYERS].astype(np.int64)
    )


@parallel
def _peel(chunk: Chunk, graph: Csr, layer: int, edge_counts: Ints, layers: Ints) -> float:
    """Remove the nodes of one layer, and put those that become leaves in the next. Return how many were removed."""
    removed = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        if layers[node] == layer:
            removed += 1
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                if atomic_add(edge_counts, signed(graph.indices[edge]), -1) == 2:
                    layers[graph.indices[edge]] = layer + 1
    return removed


@parallel
def _add_degrees(chunk: Chunk, edge_counts: Ints, keys: Ints) -> None:
    """Raise the key of each node of the core by its degree there."""
    for node in range(index(chunk.first), index(chunk.stop)):
        degree = signed(edge_counts[node])
        if degree > _EXACT_DEGREES:
            degree = _EXACT_DEGREES + signed(_KEYS_AN_OCTAVE * math.log(degree / _EXACT_DEGREES) / math.log(2))
        keys[node] += degree * (keys[node] == _PEELING_ROUNDS)
