"""Factorisations that eliminate the nodes in the order of their numbers.

That order being known, each edge is kept at its earlier end only, and no queue is needed.
"""

from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.kernels.factorisation import NONE, Factor, Star, sample_heavier, sort_star
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import Csr

_GOLDEN_RATIO = 0.6180339887498949  # Steps of this spread a star's draws evenly, which lowers the variance.


class Fill(NamedTuple):
    """The edges that elimination has added, in a linked list at the earlier end of each."""

    head: Ints
    following: Ints
    target: Ints
    weight: Floats
    spare: Longs
    """Two numbers: the first of a list of freed edges, and the first edge that was never used."""


def workspace(graph: Csr) -> tuple[Fill, Star, Factor]:
    """Allocate what `eliminate` writes. No step adds more edges than it removes."""
    nodes, arcs = graph.node_count, len(graph.indices)
    head, slot, neighbours = np.full((3, nodes), NONE, np.int32)
    following, target = np.empty((2, arcs // 2), np.int32)
    return (
        Fill(head, following, target, np.empty(arcs // 2), np.array([NONE, 0], np.int64)),
        Star(slot, neighbours, np.empty(nodes), np.empty(nodes + 1), np.empty(0, np.int32)),
        Factor.empty(nodes, 2 * arcs + nodes),
    )


@step
def _add_edge(fill: Fill, one: int, other: int, weight: float) -> None:
    edge, earlier = fill.spare[0], min(one, other)
    if edge == NONE:
        edge = fill.spare[1]
        fill.spare[1] += 1
    else:
        fill.spare[0] = fill.following[edge]
    fill.following[edge], fill.target[edge], fill.weight[edge] = fill.head[earlier], max(one, other), weight
    fill.head[earlier] = edge


@step
def _gather_star(graph: Csr, fill: Fill, star: Star, node: int) -> int:
    """Collect the node's later neighbours, merging parallel edges, and free its added edges."""
    count = 0
    for entry in range(graph.indptr[node], graph.indptr[node + 1]):
        star.halves[count], star.weights[count] = graph.indices[entry], graph.weights[entry]
        count += signed(graph.indices[entry]) > node  # An earlier one is overwritten, which spares a branch.
    for place in range(count):
        star.slot[star.halves[place]] = place
    edge = signed(fill.head[node])
    while edge != NONE:
        neighbour, following = fill.target[edge], signed(fill.following[edge])
        if star.slot[neighbour] != NONE:
            star.weights[star.slot[neighbour]] += fill.weight[edge]
        elif fill.weight[edge] > 0.0:
            star.slot[neighbour], star.halves[count], star.weights[count] = count, neighbour, fill.weight[edge]
            count += 1
        fill.following[edge], fill.spare[0] = fill.spare[0], edge
        edge = following
    return count


@kernel
def eliminate(graph: Csr, fill: Fill, star: Star, factor: Factor, first: int, last: int, seed: int) -> int:
    """Do as `factorisation.eliminate` does. A star of up to three edges is eliminated exactly."""
    for node in range(first, last):
        start = factor.starts[node]
        if start + len(factor.order) - node > len(factor.multipliers):
            return node
        count = _gather_star(graph, fill, star, node)
        sort_star(star, count)
        pivot, draw = star.suffix_sums[0], uniform(seed, node)
        factor.order[node] = node
        factor.pivots[node] = pivot
        factor.starts[node + 1] = start + count
        for place in range(count):
            neighbour, weight = signed(star.halves[place]), star.weights[place]
            factor.neighbours[start + place], factor.multipliers[start + place] = neighbour, weight / pivot
            star.slot[neighbour] = NONE
            if count <= 3:
                for later in range(place + 1, count):
                    _add_edge(fill, neighbour, signed(star.halves[later]), weight * (star.weights[later] / pivot))
            elif place < count - 1:
                partner = signed(star.halves[sample_heavier(star, place, count, (draw + place * _GOLDEN_RATIO) % 1.0)])
                _add_edge(fill, neighbour, partner, weight * (star.suffix_sums[place + 1] / pivot))
    return last
