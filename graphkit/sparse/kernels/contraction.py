"""Merge neighbours into clusters, and clusters into the nodes of a smaller graph.

Both work on a span of nodes at a time, so that spans can have a thread each.
"""

from typing import NamedTuple

from graphkit.runtime.arrays import Floats, Indices, Ints
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr, Level

NONE = -1
WINDOW = 2048
DEGREE_CLASSES = 64

_LOOKAHEAD = 6
_GROWTH = 4  # the cluster that a node joins may have this many times the node's own bulk


class Clusters(NamedTuple):
    """A span's clusters are numbered from its first node."""

    of_node: Ints
    """NONE at first."""
    first: Ints
    """By cluster: one member. `following` leads from it to the others."""
    following: Ints
    bulk: Floats
    """By cluster: its members' loads, summed over all constraints."""
    overflow: Ints
    """By cluster: where the nodes go that it turned away."""


class Matching(NamedTuple):
    bulk: Floats
    zones: Ints
    """Only nodes of one zone merge."""
    cap: float
    """The most bulk that a cluster may have."""
    join_threshold: float
    """A node joins a cluster unless a single neighbour rates at least this many times as high."""
    seed: int


@step
def _degree_class(graph: Csr, node: int) -> int:
    return min(signed(graph.indptr[node + 1]) - signed(graph.indptr[node]), DEGREE_CLASSES - 1)


@kernel
def order_by_degree(graph: Csr, first: int, last: int, seed: int, bounds: Ints, order: Indices) -> None:
    """Low degrees first, since they have the fewest partners, but only within a window of nearby nodes, which stays
    in the cache. Ties are shuffled, unless the seed is 0."""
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


@step
def _prefetch_row(graph: Csr, node: int) -> None:
    prefetch(graph.indices, signed(graph.indptr[node]))
    prefetch(graph.weights, signed(graph.indptr[node]))


@step
def _join(clusters: Clusters, cluster: int, node: int, bulk: float) -> None:
    clusters.of_node[node], clusters.following[node] = cluster, clusters.first[cluster]
    clusters.first[cluster] = node
    clusters.bulk[cluster] += bulk


@step
def _best_neighbours(
    graph: Csr, rules: Matching, clusters: Clusters, node: int, first: int, last: int
) -> tuple[int, int]:
    """The best single neighbour, and the best cluster unless the neighbour beats it. They rate weight² over bulk."""
    partner, partner_rating, favourite, favourite_rating = NONE, 0.0, NONE, 0.0
    room, zone = rules.cap - rules.bulk[node], rules.zones[node]
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = graph.indices[edge]
        if not first <= neighbour < last or rules.zones[neighbour] != zone:
            continue
        cluster, bulk = signed(clusters.of_node[neighbour]), rules.bulk[neighbour]
        rating = graph.weights[edge] * graph.weights[edge] / bulk * (1 + 0.01 * uniform(rules.seed, signed(edge)))
        is_partner = (cluster == NONE) & (rating > partner_rating) & (bulk <= room)
        is_favourite = (cluster != NONE) & (rating > favourite_rating)
        partner, partner_rating = (signed(neighbour), rating) if is_partner else (partner, partner_rating)
        favourite, favourite_rating = (cluster, rating) if is_favourite else (favourite, favourite_rating)
    return partner, favourite if partner_rating < rules.join_threshold * favourite_rating else NONE


@step
def _accepts(rules: Matching, clusters: Clusters, cluster: int, node: int) -> bool:
    if cluster == NONE or rules.zones[clusters.first[cluster]] != rules.zones[node]:
        return False
    return bool(clusters.bulk[cluster] <= min(rules.cap - rules.bulk[node], _GROWTH * rules.bulk[node]))


@kernel
def cluster_nodes(graph: Csr, rules: Matching, order: Indices, first: int, last: int, clusters: Clusters) -> int:
    """Pair each node with its best free neighbour, and return the number of clusters.

    A node with no good partner left joins its best neighbour's cluster. Where that is full it joins others
    that were turned away there, so that the leaves of a hub, and lone nodes, shrink too.
    """
    count, strays = first, NONE
    for place in range(first, last):
        node = signed(order[place])
        _prefetch_row(graph, signed(order[min(place + _LOOKAHEAD, last - 1)]))
        if clusters.of_node[node] != NONE:
            continue
        partner, favourite = _best_neighbours(graph, rules, clusters, node, first, last)
        is_lone = graph.indptr[node] == graph.indptr[node + 1]
        fallback = strays if is_lone else NONE if favourite == NONE else signed(clusters.overflow[favourite])
        if _accepts(rules, clusters, favourite, node):
            cluster = favourite
        elif partner == NONE and _accepts(rules, clusters, fallback, node):
            cluster = fallback
        else:
            cluster = count
            count += 1
            clusters.first[cluster], clusters.bulk[cluster], clusters.overflow[cluster] = NONE, 0.0, NONE
            if partner != NONE:
                _join(clusters, cluster, partner, rules.bulk[partner])
            elif is_lone:
                strays = cluster
            elif favourite != NONE:
                clusters.overflow[favourite] = cluster
        _join(clusters, cluster, node, rules.bulk[node])
    return count - first


class CoarseRows(NamedTuple):
    """Room for some rows of the coarse graph."""

    ends: Indices
    indices: Indices
    weights: Floats
    loads: Floats


@kernel
def contract(fine: Level, clusters: Clusters, first: int, number: int, slots: Indices, rows: CoarseRows) -> None:
    """Write a row for each cluster from `first` on. `clusters.of_node` calls the first of them `number`.

    `slots` starts as zeros, and keeps one more than the place where each coarse node was last written.
    """
    graph, used = fine.graph, index(0)
    for row in range(len(rows.ends)):
        row_start, node = used, signed(clusters.first[first + row])
        soon = signed(clusters.first[first + min(row + _LOOKAHEAD, len(rows.ends) - 1)])
        _prefetch_row(graph, soon)
        _prefetch_row(graph, max(signed(clusters.following[soon]), 0))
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
