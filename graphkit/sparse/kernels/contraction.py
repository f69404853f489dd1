"""Merge neighbours into clusters, and clusters into the nodes of a smaller graph.

Clustering is heavy-edge matching that lets nodes join existing clusters, with two-hop matching for what is left
(LaSalle et al. 2015, Improving graph partitioning for modern graphs and architectures).

Each span of nodes can have a thread, and the threads share one `Clustering`: `cluster_nodes` reads and writes only its
own span's entries, and `contract` starts after all spans are clustered and only reads it.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Indices, Ints
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr, Level

NONE = -1
WINDOW = 2048
DEGREE_CLASSES = 64

_LOOKAHEAD = 6
_GROWTH = 4  # The cluster that a node joins may weigh this many times as much as the node.


class Clustering(NamedTuple):
    """A span's clusters are numbered from its first node."""

    of_node: Ints
    """Each node's cluster is NONE at first."""
    first: Ints
    """By cluster: one member. `following` leads from it to the others."""
    following: Ints
    node_weight: Floats
    """By cluster: its members' loads, summed over all constraints."""
    two_hop: Ints
    """By cluster: where the nodes go that it turned away."""

    @classmethod
    def of(cls, count: int) -> "Clustering":
        first, following, two_hop = np.empty((3, count), np.int32)
        return cls(np.full(count, NONE, np.int32), first, following, np.empty(count), two_hop)


class Matching(NamedTuple):
    node_weight: Floats
    zones: Ints
    """Only nodes of one zone merge."""
    max_cluster_weight: float
    join_threshold: float
    """A node joins a cluster unless a single neighbour rates at least this many times as high."""
    seed: int


@step
def _degree_class(graph: Csr, node: int) -> int:
    return min(signed(graph.indptr[node + 1]) - signed(graph.indptr[node]), DEGREE_CLASSES - 1)


@step
def sort_by_degree(graph: Csr, first: int, last: int, seed: int, bounds: Ints, order: Indices) -> None:
    """Sort by degree, since low degrees have the fewest partners, within windows that fit in the cache.

    Ties are shuffled, unless the seed is 0. `bounds` is scratch space of shape (2, DEGREE_CLASSES).
    """
    begins, ends = bounds[0], bounds[1]
    for start in range(first, last, WINDOW):
        window, begin = range(start, min(start + WINDOW, last)), start
        for degree in range(DEGREE_CLASSES):
            ends[degree] = 0
        for node in window:
            ends[_degree_class(graph, node)] += 1
        for degree in range(DEGREE_CLASSES):
            begins[degree], ends[degree], begin = begin, begin, begin + ends[degree]
        for node in window:
            degree = _degree_class(graph, node)
            place = begins[degree] + int(uniform(seed, node) * (ends[degree] - begins[degree] + 1))
            place = place if seed else ends[degree]
            order[ends[degree]] = order[place]
            order[place] = node
            ends[degree] += 1


@kernel
def order_by_degree(graph: Csr, first: int, last: int, seed: int, bounds: Ints, order: Indices) -> None:
    sort_by_degree(graph, first, last, seed, bounds, order)


@step
def prefetch_row(graph: Csr, node: int) -> None:
    prefetch(graph.indices, signed(graph.indptr[node]))
    prefetch(graph.weights, signed(graph.indptr[node]))


@step
def _join(clusters: Clustering, cluster: int, node: int, node_weight: float) -> None:
    clusters.of_node[node], clusters.following[node] = cluster, clusters.first[cluster]
    clusters.first[cluster] = node
    clusters.node_weight[cluster] += node_weight


@step
def _best_neighbours(
    graph: Csr, matching: Matching, clusters: Clustering, node: int, first: int, last: int
) -> tuple[int, int]:
    """Return the best free neighbour, and the best cluster unless that beats it, by the rating w(u, v)² / c(v)."""
    partner, partner_rating, favoured, favoured_rating = NONE, 0.0, NONE, 0.0
    room, zone = matching.max_cluster_weight - matching.node_weight[node], matching.zones[node]
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = graph.indices[edge]
        if not first <= neighbour < last or matching.zones[neighbour] != zone:
            continue
        cluster, node_weight = signed(clusters.of_node[neighbour]), matching.node_weight[neighbour]
        tie_break = 1 + 0.01 * uniform(matching.seed, signed(edge))
        rating = graph.weights[edge] * graph.weights[edge] / node_weight * tie_break
        is_partner = (cluster == NONE) & (rating > partner_rating) & (node_weight <= room)
        is_favoured = (cluster != NONE) & (rating > favoured_rating)
        partner, partner_rating = (signed(neighbour), rating) if is_partner else (partner, partner_rating)
        favoured, favoured_rating = (cluster, rating) if is_favoured else (favoured, favoured_rating)
    return partner, favoured if partner_rating < matching.join_threshold * favoured_rating else NONE


@step
def _accepts(matching: Matching, clusters: Clustering, cluster: int, node: int) -> bool:
    if cluster == NONE or matching.zones[clusters.first[cluster]] != matching.zones[node]:
        return False
    weight = matching.node_weight[node]
    return bool(clusters.node_weight[cluster] <= min(matching.max_cluster_weight - weight, _GROWTH * weight))


@kernel
def cluster_nodes(graph: Csr, matching: Matching, order: Indices, first: int, last: int, clusters: Clustering) -> int:
    """Pair each node with its best free neighbour, and return the number of clusters.

    A node with no good partner left joins its best neighbour's cluster. Where that is full it joins others
    that were turned away there, so that the leaves of a hub, and lone nodes, shrink too.
    """
    count, isolated = first, NONE
    for place in range(first, last):
        node = signed(order[place])
        prefetch_row(graph, signed(order[min(place + _LOOKAHEAD, last - 1)]))
        if clusters.of_node[node] != NONE:
            continue
        partner, favoured = _best_neighbours(graph, matching, clusters, node, first, last)
        is_isolated = graph.indptr[node] == graph.indptr[node + 1]
        fallback = isolated if is_isolated else NONE if favoured == NONE else signed(clusters.two_hop[favoured])
        if _accepts(matching, clusters, favoured, node):
            cluster = favoured
        elif partner == NONE and _accepts(matching, clusters, fallback, node):
            cluster = fallback
        else:
            cluster = count
            count += 1
            clusters.first[cluster], clusters.node_weight[cluster], clusters.two_hop[cluster] = NONE, 0.0, NONE
            if partner != NONE:
                _join(clusters, cluster, partner, matching.node_weight[partner])
            elif is_isolated:
                isolated = cluster
            elif favoured != NONE:
                clusters.two_hop[favoured] = cluster
        _join(clusters, cluster, node, matching.node_weight[node])
    return count - first


class CoarseRows(NamedTuple):
    """Room for some rows of the coarse graph."""

    ends: Indices
    indices: Indices
    weights: Floats
    loads: Floats


def arc_buffers(fine: Csr, span_count: int) -> tuple[Indices, Floats]:
    """Return room for the coarse arcs. `contract` writes one place ahead, so each span needs a spare one."""
    return np.empty(len(fine.indices) + span_count, np.uint32), np.empty(len(fine.indices) + span_count)


@kernel
def contract(fine: Level, clusters: Clustering, first: int, number: int, slots: Indices, rows: CoarseRows) -> None:
    """Write a row for each cluster from `first` on. `clusters.of_node` calls the first of them `number`.

    `slots` starts as zeros, and keeps one more than the place where each coarse node was last written.
    """
    graph, used = fine.graph, index(0)
    for row in range(len(rows.ends)):
        row_start, node = used, signed(clusters.first[first + row])
        soon = signed(clusters.first[first + min(row + _LOOKAHEAD, len(rows.ends) - 1)])
        prefetch_row(graph, soon)
        prefetch_row(graph, max(signed(clusters.following[soon]), 0))
        for constraint in range(rows.loads.shape[1]):
            rows.loads[row, constraint] = 0.0
        while node != NONE:
            for constraint in range(rows.loads.shape[1]):
                rows.loads[row, constraint] += fine.loads[node, constraint]
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                other = index(clusters.of_node[graph.indices[edge]])
                # No branches here: whether a neighbour is new is too hard to predict.
                is_outside, is_new = other != number + row, slots[other] <= row_start
                rows.indices[used], rows.weights[used] = other, 0.0
                place = used if is_new else index(slots[other] - index(1))
                rows.weights[place] += graph.weights[edge]
                slots[other] = index(place + index(1)) if is_outside else index(0)
                used = index(used + index(is_new & is_outside))
            node = signed(clusters.following[node])
        rows.ends[row] = used
