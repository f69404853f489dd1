"""Merge neighbours into clusters, and clusters into the nodes of a smaller graph."""

from typing import NamedTuple

from graphkit.kernels.arrays import Csr, Floats, Indices, Ints, Level
from graphkit.kernels.chance import uniform
from graphkit.kernels.jit import index, kernel, signed, step

NONE = -1


class Clusters(NamedTuple):
    of_node: Ints
    """Each node's cluster; NONE at first."""
    first: Ints
    """By cluster: one member. `following` leads from it to the others."""
    following: Ints
    bulk: Floats
    """By cluster: its members' loads, summed over all constraints."""


@kernel
def breadth_first_order(graph: Csr, root: int, seen: Ints, order: Indices) -> None:
    count, size = len(order), 0
    for done in range(count):
        if done == size:
            while seen[root]:
                root = (root + 1) % count
            order[size], seen[root] = root, 1
            size += 1
        node = order[done]
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            if not seen[neighbour]:
                order[size], seen[neighbour] = neighbour, 1
                size += 1


@step
def _join(clusters: Clusters, cluster: int, node: int, bulk: float) -> None:
    clusters.of_node[node], clusters.following[node] = cluster, clusters.first[cluster]
    clusters.first[cluster] = node
    clusters.bulk[cluster] += bulk


@step
def _best_neighbours(
    graph: Csr, bulk: Floats, zones: Ints, clusters: Clusters, node: int, cap: float, seed: int
) -> tuple[int, float, int, float]:
    """The best single neighbour and the best one in a cluster, with their ratings: weight² over bulk."""
    single, single_rating, taken, taken_rating = NONE, 0.0, NONE, 0.0
    room, zone = cap - bulk[node], zones[node]
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = graph.indices[edge]
        cluster = clusters.of_node[neighbour]
        size = bulk[neighbour] if cluster == NONE else clusters.bulk[cluster]
        rating = graph.weights[edge] * graph.weights[edge] / size * (1 + 0.01 * uniform(seed, edge))
        if zones[neighbour] != zone:
            continue
        if cluster != NONE:
            if rating > taken_rating:
                taken, taken_rating = signed(cluster), rating
        elif rating > single_rating and size <= room:
            single, single_rating = signed(neighbour), rating
    return single, single_rating, taken, taken_rating


@kernel
def cluster_nodes(
    graph: Csr,
    bulk: Floats,
    zones: Ints,
    order: Indices,
    cap: float,
    loyalty: float,
    seed: int,
    clusters: Clusters,
    overflow: Ints,
) -> int:
    """Pair each node with its best free neighbour in its zone, and return the number of clusters.

    A node with no good partner left joins its best neighbour's cluster. Where that is full it joins others
    that were turned away there, so that the leaves of a hub, and lone nodes, shrink too.
    """
    count, strays = 0, NONE
    for place in range(len(order)):
        node = signed(order[place])
        if clusters.of_node[node] != NONE:
            continue
        partner, rating, favourite, favourite_rating = _best_neighbours(graph, bulk, zones, clusters, node, cap, seed)
        cluster = NONE
        if favourite != NONE and rating < loyalty * favourite_rating:
            cluster = favourite if clusters.bulk[favourite] <= min(cap - bulk[node], 4 * bulk[node]) else NONE
        is_lone = graph.indptr[node] == graph.indptr[node + 1]
        if cluster == NONE and partner == NONE:
            cluster = strays if is_lone else NONE if favourite == NONE else overflow[favourite]
            if cluster != NONE and (
                clusters.bulk[cluster] > min(cap - bulk[node], 3 * bulk[node])
                or zones[clusters.first[cluster]] != zones[node]
            ):
                cluster = NONE
        if cluster == NONE:
            cluster = count
            count += 1
            clusters.first[cluster], clusters.bulk[cluster], overflow[cluster] = NONE, 0.0, NONE
            if partner != NONE:
                _join(clusters, cluster, partner, bulk[partner])
            elif is_lone:
                strays = cluster
            elif favourite != NONE:
                overflow[favourite] = cluster
        _join(clusters, cluster, node, bulk[node])
    return count


@kernel
def contract(
    fine: Level,
    clusters: Clusters,
    first: int,
    last: int,
    slots: Indices,
    indptr: Indices,
    indices: Indices,
    weights: Floats,
    loads: Floats,
) -> int:
    """Write the rows of clusters `first` to `last`, from the start of `indices`, and return their length.

    `slots` starts as zeros, and keeps one more than the place where each cluster was last written.
    """
    graph, used = fine.graph, index(0)
    for cluster in range(first, last):
        row_start, node = used, clusters.first[cluster]
        for constraint in range(loads.shape[1]):
            loads[cluster, constraint] = 0.0
        while node != NONE:
            for constraint in range(loads.shape[1]):
                loads[cluster, constraint] += fine.loads[node, constraint]
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                other = index(clusters.of_node[graph.indices[edge]])
                # No branches here: whether a neighbour is new is too hard to predict.
                is_outside = other != cluster
                is_new = slots[other] <= row_start
                indices[used], weights[used] = other, 0.0
                place = used if is_new else index(slots[other] - index(1))
                weights[place] += graph.weights[edge]
                slots[other] = index(place + index(1)) if is_outside else index(0)
                used = index(used + index(is_new & is_outside))
            node = clusters.following[node]
        indptr[cluster + 1] = used
    return signed(used)
