"""Approximate Cholesky factorisation of a Laplacian (Kyng and Sachdeva 2016; Gao, Kyng, Spielman 2023).

Eliminating a node would join all its neighbours; a random tree with the same expected weights stands in for
that clique, unless it is small. Nodes of least degree go first, so trees and chains are eliminated exactly.
Nothing is ever subtracted, so weights may span any range.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step, unsigned
from graphkit.runtime.primitives import zeros
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import Csr

NONE = -1
KEPT = 2**30  # A node whose degree is raised by this never has room for its column, and so is never eliminated.
_LEAST_MERGED = 5  # A smaller clique is added as parallel edges, which is quicker than looking for its old ones.


class SchurComplement(NamedTuple):
    """The multigraph still to be eliminated. Edge e is the half-edges 2e and 2e + 1, in linked lists."""

    head: Ints
    following: Ints
    target: Ints
    weight: Floats
    """By edge; zero once the edge is gone."""
    used: Longs
    """Two numbers: how many edges have been in use, the others being spare, and how many cliques were sampled."""


class DegreeQueue(NamedTuple):
    """Nodes in doubly linked buckets by degree."""

    degree: Ints
    bucket: Ints
    before: Ints
    after: Ints


class Star(NamedTuple):
    """The distinct neighbours of the node being eliminated."""

    slot: Ints
    """By node: its place in `halves`, or NONE."""
    halves: Ints
    """The half-edge to each neighbour, or the neighbour itself where edges are kept at one end only."""
    weights: Floats
    suffix_sums: Floats
    """The sum of `weights` from each place on."""
    edges: Ints
    """The edge that already joins each neighbour to the one in hand, or NONE."""


class Factor(NamedTuple):
    """A column for each eliminated node: the share of its weight that goes to each neighbour."""

    order: Indices
    pivots: Floats
    starts: Longs
    neighbours: Indices
    multipliers: Floats

    @classmethod
    def empty(cls, nodes: int, room: int) -> "Factor":
        starts = np.empty(nodes + 1, np.int64)
        starts[0] = 0
        return cls(np.empty(nodes, np.uint32), np.empty(nodes), starts, np.empty(room, np.uint32), np.empty(room))

    def grown(self) -> "Factor":
        room = 2 * len(self.multipliers)
        return self._replace(neighbours=np.resize(self.neighbours, room), multipliers=np.resize(self.multipliers, room))


def workspace(graph: Csr, edges: int, has_ground: bool = False) -> tuple[SchurComplement, DegreeQueue, Star, Factor]:
    """Allocate what `load` and `eliminate` write. Of the `edges`, the spare ones are for the fill of exact steps.

    If the graph `has_ground`, that is its last node, and every other node is eliminated before it.
    """
    nodes, arcs = graph.node_count, len(graph.indices)
    head, slot, halves, joining, before, after = np.empty((6, nodes), np.int32)
    degree = zeros(nodes, np.int32)
    bucket = np.empty(edges + 1 if has_ground else nodes, np.int32)
    if has_ground:
        degree[-1] = edges  # No other node can have so many edges.
    following, target = np.empty((2, 2 * edges), np.int32)
    return (
        SchurComplement(head, following, target, np.empty(edges), np.zeros(2, np.int64)),
        DegreeQueue(degree, bucket, before, after),
        Star(slot, halves, np.empty(nodes), np.empty(nodes + 1), joining),
        Factor.empty(nodes, 2 * arcs),
    )


@step
def _link(graph: SchurComplement, node: int, half: int, target: int) -> None:
    graph.target[half] = target
    graph.following[half] = graph.head[node]
    graph.head[node] = half


@step
def _bucket_of(queue: DegreeQueue, node: int) -> int:
    return min(signed(queue.degree[node]), len(queue.bucket) - 1)


@step
def _enqueue(queue: DegreeQueue, node: int) -> None:
    bucket = _bucket_of(queue, node)
    first = queue.bucket[bucket]
    queue.before[node], queue.after[node] = NONE, first
    if first != NONE:
        queue.before[first] = node
    queue.bucket[bucket] = node


@step
def _dequeue(queue: DegreeQueue, node: int) -> None:
    before, after = queue.before[node], queue.after[node]
    if before == NONE:
        queue.bucket[_bucket_of(queue, node)] = after
    else:
        queue.after[before] = after
    if after != NONE:
        queue.before[after] = before


@kernel
def load(source: Csr, graph: SchurComplement, queue: DegreeQueue, star: Star, first: int, stop: int) -> None:
    """Load the subgraph of this range of nodes. Those that have a neighbour outside it are `KEPT`."""
    for bucket in range(len(queue.bucket)):
        queue.bucket[bucket] = NONE
    for node in range(first, stop):
        graph.head[node] = star.slot[node] = star.edges[node - first] = NONE
    edge = 0
    for node in range(first, stop):
        for entry in range(source.indptr[node], source.indptr[node + 1]):
            neighbour = signed(source.indices[entry])
            if not first <= neighbour < stop:
                queue.degree[node] |= KEPT
            elif neighbour > node:
                graph.weight[edge] = source.weights[entry]
                _link(graph, node, 2 * edge, neighbour)
                _link(graph, neighbour, 2 * edge + 1, node)
                edge += 1
        queue.degree[node] += source.indptr[node + 1] - source.indptr[node]
        _enqueue(queue, node)
    graph.used[0] = edge


@step
def _gather_star(graph: SchurComplement, queue: DegreeQueue, star: Star, node: int) -> int:
    """Collect the node's neighbours, merging parallel edges, and take them off the queue."""
    count = 0
    half = graph.head[node]
    while half != NONE:
        weight, neighbour = graph.weight[half >> 1], signed(graph.target[half])
        if weight > 0.0 and star.slot[neighbour] == NONE:
            _dequeue(queue, neighbour)
            star.slot[neighbour] = count
            star.halves[count], star.weights[count] = half, weight
            count += 1
        elif weight > 0.0:
            star.weights[star.slot[neighbour]] += weight
            graph.weight[half >> 1] = 0.0
            queue.degree[neighbour] -= 1
        half = graph.following[half]
    return count


@step
def sort_star(star: Star, count: int) -> None:
    """Sort the lightest first, which keeps the sampling's variance low. A Shell sort compiles quickly."""
    gap = count // 8 + 1
    while gap > 0:
        for unsorted in range(gap, count):
            half, weight = star.halves[unsorted], star.weights[unsorted]
            place = unsorted
            while place >= gap and star.weights[place - gap] > weight:
                star.halves[place], star.weights[place] = star.halves[place - gap], star.weights[place - gap]
                place -= gap
            star.halves[place], star.weights[place] = half, weight
        gap = 1 if gap == 2 else gap // 3
    star.suffix_sums[count] = 0.0
    for place in range(count - 1, -1, -1):
        star.suffix_sums[place] = star.suffix_sums[place + 1] + star.weights[place]


@step
def sample_heavier(star: Star, place: int, count: int, draw: float) -> int:
    """Return a later place, with a chance in proportion to its weight."""
    threshold = draw * star.suffix_sums[place + 1]
    low, size = place + 1, count - place - 1
    while size > 1:
        half = size >> 1
        low += half if star.suffix_sums[low + half] > threshold else 0
        size -= half
    return low


@step
def _replace_star_by_tree(graph: SchurComplement, queue: DegreeQueue, star: Star, count: int, seed: int) -> None:
    """Join each neighbour i but the heaviest to a random heavier one, with the weight wᵢ·(Σ wⱼ for j > i) / Σw."""
    for place in range(count - 1):
        half = signed(star.halves[place])
        partner = signed(graph.target[star.halves[sample_heavier(star, place, count, uniform(seed, place))]])
        graph.weight[half >> 1] = star.weights[place] * (star.suffix_sums[place + 1] / star.suffix_sums[0])
        graph.target[half ^ 1] = partner
        _link(graph, partner, half, signed(graph.target[half]))
        queue.degree[partner] += 1
    heaviest = star.halves[count - 1]
    graph.weight[heaviest >> 1] = 0.0
    queue.degree[graph.target[heaviest]] -= 1


@step
def _find_clique_edges(graph: SchurComplement, star: Star, node: int) -> None:
    """Note the node's edges to others of the star in `star.edges`, and unlink its edges that are gone."""
    before, half = signed(NONE), signed(graph.head[node])
    while half != NONE:
        following = signed(graph.following[half])
        if graph.weight[half >> 1] > 0.0:
            before, place = half, star.slot[graph.target[half]]
            if place > star.slot[node]:
                star.edges[place] = half >> 1
        elif before == NONE:
            graph.head[node] = following
        else:
            graph.following[before] = following
        half = following


@step
def _replace_star_by_clique(graph: SchurComplement, queue: DegreeQueue, star: Star, count: int) -> None:
    """Eliminate exactly: join every two neighbours i and j with the weight wᵢwⱼ / Σw."""
    for place in range(count):
        star.slot[graph.target[star.halves[place]]] = place
    for place in range(count):
        one = signed(graph.target[star.halves[place]])
        graph.weight[star.halves[place] >> 1] = 0.0
        queue.degree[one] -= 1
        if count >= _LEAST_MERGED and queue.degree[one] < 8 * count:  # A hub's list would take too long to search.
            _find_clique_edges(graph, star, one)
        for later in range(place + 1, count):
            weight, edge = star.weights[place] * (star.weights[later] / star.suffix_sums[0]), signed(star.edges[later])
            if edge != NONE:
                graph.weight[edge] += weight
                star.edges[later] = NONE
                continue
            other, edge = signed(graph.target[star.halves[later]]), graph.used[0]
            graph.weight[edge] = weight
            _link(graph, one, 2 * edge, other)
            _link(graph, other, 2 * edge + 1, one)
            queue.degree[one] += 1
            queue.degree[other] += 1
            graph.used[0] += 1


@kernel
def eliminate(
    graph: SchurComplement,
    queue: DegreeQueue,
    star: Star,
    exact_up_to: int,
    factor: Factor,
    first: int,
    last: int,
    seed: int,
) -> int:
    """Add the factor's columns from `first` on, until `last`, a `KEPT` node, or its arrays may be too short.

    Return the number of columns that the factor then has.
    """
    lowest = signed(0)
    for column in range(first, last):
        while queue.bucket[lowest] == NONE:
            lowest += 1
        node, start = signed(queue.bucket[lowest]), factor.starts[column]
        if start + queue.degree[node] > len(factor.multipliers):
            return column
        _dequeue(queue, node)
        count = _gather_star(graph, queue, star, node)
        sort_star(star, count)
        factor.order[column], factor.pivots[column] = node, star.suffix_sums[0]
        factor.starts[column + 1] = start + count
        if 2 < count <= exact_up_to and graph.used[0] + count * count <= len(graph.weight):
            _replace_star_by_clique(graph, queue, star, count)
        elif count > 0:
            _replace_star_by_tree(graph, queue, star, count, seed + start)
            graph.used[1] += count > 2
        for place in range(count):
            neighbour = signed(graph.target[star.halves[place]])
            factor.neighbours[start + place] = neighbour
            factor.multipliers[start + place] = star.weights[place] / star.suffix_sums[0]
            star.slot[neighbour] = NONE
            _enqueue(queue, neighbour)
            lowest = min(lowest, _bucket_of(queue, neighbour))
    return last


@kernel
def substitute_forward(factor: Factor, vector: Floats) -> float:
    """Overwrite b with D⁻¹U⁻ᵀb, where L ≈ UᵀDU. Return the sum of squares that bᵀL⁺b is."""
    energy = 0.0
    for column in range(len(factor.order)):
        node, pivot = factor.order[column], factor.pivots[column]
        rhs = vector[node]
        for entry in range(unsigned(factor.starts[column]), unsigned(factor.starts[column + 1])):
            vector[factor.neighbours[entry]] += factor.multipliers[entry] * rhs
        vector[node] = rhs / pivot if pivot > 0.0 else 0.0
        energy += rhs * vector[node]
    return energy


@step
def add_potentials(factor: Factor, vector: Floats) -> None:
    """Overwrite z with U⁻¹z."""
    for column in range(len(factor.order) - 1, -1, -1):
        potential = 0.0
        for entry in range(unsigned(factor.starts[column]), unsigned(factor.starts[column + 1])):
            potential += factor.multipliers[entry] * vector[factor.neighbours[entry]]
        vector[factor.order[column]] += potential


@kernel
def solve(factor: Factor, vector: Floats) -> float:
    """Overwrite b with an x for which Lx ≈ b, and return bᵀx as a sum of squares."""
    energy = substitute_forward(factor, vector)
    add_potentials(factor, vector)
    return energy


@kernel
def substitute_back(factor: Factor, vector: Floats) -> None:
    """Overwrite z with U⁻¹z. The factor must be a Laplacian's, whose multipliers sum to 1 in each column.

    Each entry is found as a step from the node's heaviest neighbour. A step too small to represent then leaves the two
    exactly equal, whereas a rounding error across a heavy edge could outweigh all the rest of xᵀLx.
    """
    for column in range(len(factor.order) - 1, -1, -1):
        first, last = factor.starts[column], factor.starts[column + 1] - 1
        if last < first:
            continue
        base = vector[factor.neighbours[last]]
        difference = vector[factor.order[column]]
        for entry in range(unsigned(first), unsigned(last)):
            difference += factor.multipliers[entry] * (vector[factor.neighbours[entry]] - base)
        vector[factor.order[column]] = base + difference
