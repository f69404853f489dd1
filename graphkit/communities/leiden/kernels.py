"""The moves of single nodes. Joining the community C gains w(v, C) - γ·vol(v)·vol(C)/2m, in units of m·ΔQ."""

from typing import NamedTuple

import numpy as np

from graphkit.communities.leiden.config import CONFIG
from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import totals
from graphkit.sparse.kernels.contraction import prefetch_row

_LOOKAHEAD = 6


class Objective(NamedTuple):
    volumes: Floats
    """By node: the summed degrees of the original nodes that it stands for."""
    penalty: float
    """This is γ/2m."""
    least_gain: float
    """A move must gain more than this share of the node's volume."""


class Workspace(NamedTuple):
    """A task's own view of the partition of n nodes. The label n + v is where node v goes to be alone."""

    labels: Indices
    volumes: Floats
    """By community: its members' volumes."""
    unrest: Floats
    """By node: what its neighbours' moves may have added to the gain of leaving, less its lead at the last visit."""
    weights: Floats
    """By community: the weight of the visited node's edges to it. It is all zeros between visits."""
    adjacent: Indices
    """The community at the end of each of the visited node's edges."""
    moved: Indices

    @classmethod
    def of(cls, labels: Ints, volumes: Floats) -> "Workspace":
        count = len(labels)
        adjacent, moved = np.empty((2, count + 1), np.uint32)
        sums = totals(labels, volumes, 2 * count)
        return cls(labels.astype(np.uint32), sums, np.zeros(count), np.zeros(2 * count), adjacent, moved)


@step
def _prefetch_ahead(graph: Csr, nodes: Indices, place: int) -> None:
    """Fetch the start and the end of a row that comes soon."""
    later = nodes[min(place + _LOOKAHEAD, len(nodes) - 1)]
    prefetch_row(graph, signed(later))
    prefetch(graph.indices, signed(graph.indptr[later + 1]))
    prefetch(graph.weights, signed(graph.indptr[later + 1]))


@step
def _move(graph: Csr, objective: Objective, space: Workspace, node: int) -> float:
    """Move the node to the community where it gains most, and return the gain, which is 0 if it stays.

    The loops over the edges are kept apart and free of branches, so that their cache misses overlap.
    """
    labels, volumes, weights, adjacent = space.labels, space.volumes, space.weights, space.adjacent
    own, volume, start = labels[node], objective.volumes[node], graph.indptr[node]
    degree, inside, total = index(graph.indptr[node + 1] - start), 0.0, 0.0
    for slot in range(degree):
        label, weight = labels[graph.indices[start + slot]], graph.weights[start + slot]
        adjacent[slot] = label
        inside += weight * (label == own)
        total += weight
    cost = objective.penalty * volume
    staying = inside - cost * (volumes[own] - volume)
    if staying >= total - inside:  # No other community can offer more than all the other edges.
        space.unrest[node] = total - inside - staying
        return 0.0
    for slot in range(degree):
        weights[adjacent[slot]] += graph.weights[start + slot]
    best, best_gain, second_gain, weights[own] = own, staying + objective.least_gain * volume, 0.0, 0.0
    for slot in range(degree):
        label = adjacent[slot]
        gain = weights[label] - cost * volumes[label]
        weights[label], second_gain = 0.0, max(second_gain, min(gain, best_gain))
        best, best_gain = (label, gain) if gain > best_gain else (best, best_gain)
    space.unrest[node] = min(second_gain - best_gain, 0.0)
    if best_gain < 0 and best_gain < -cost * volumes[len(labels) + node]:
        best, best_gain = index(len(labels) + node), -cost * volumes[len(labels) + node]
    if best == own:
        return 0.0
    labels[node] = best
    volumes[own] -= volume
    volumes[best] += volume
    return float(best_gain - staying)


@kernel
def sweep(graph: Csr, objective: Objective, nodes: Indices, space: Workspace) -> tuple[int, float]:
    """Visit each of the nodes once. Return how many are listed in `space.moved`, and their gain."""
    count, total = 0, 0.0
    for place in range(len(nodes)):
        node = signed(nodes[place])
        _prefetch_ahead(graph, nodes, place)
        left = space.labels[node]
        gain = _move(graph, objective, space, node)
        if gain > 0:
            space.moved[count], label = node, space.labels[node]
            count, total = count + 1, total + gain
            start = graph.indptr[node]
            # A neighbour in the community that was left has lost an edge there, and any other may follow the node.
            for slot in range(index(graph.indptr[node + 1] - start)):
                beside = space.adjacent[slot]
                share = (beside == left) + CONFIG.unrest_share * (beside != label)
                space.unrest[graph.indices[start + slot]] += share * graph.weights[start + slot]
    return count, total


@kernel
def drain_queue(
    graph: Csr, objective: Objective, nodes: Indices, max_visits: int, is_queued: Flags, space: Workspace
) -> float:
    """Visit the nodes, and then those whose neighbours moved, until none is left. Return the gain."""
    queue, head, waiting, total = space.moved, 0, len(nodes), 0.0
    for place in range(waiting):
        queue[place], is_queued[nodes[place]] = nodes[place], True
    for _ in range(max_visits):
        if not waiting:
            break
        node = signed(queue[head])
        head, waiting, is_queued[node] = (head + 1) % len(queue), waiting - 1, False
        gain = _move(graph, objective, space, node)
        if gain > 0:
            total += gain
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                neighbour = graph.indices[edge]
                if not is_queued[neighbour] and space.labels[neighbour] != space.labels[node]:
                    queue[(head + waiting) % len(queue)], is_queued[neighbour] = neighbour, True
                    waiting += 1
    return total


@kernel
def copy_moves(moved: Indices, volumes: Floats, source: Indices, labels: Indices, sums: Floats) -> None:
    """Repeat another task's moves, whose labels are `source`."""
    for node in moved:
        sums[labels[node]] -= volumes[node]
        sums[source[node]] += volumes[node]
        labels[node] = source[node]


@kernel
def list_pending(graph: Csr, order: Indices, is_pending: Flags, nodes: Indices, work: Longs) -> int:
    """List the pending nodes in order, with the running total of their arcs, and return how many there are."""
    count, arcs = 0, 0
    for node in order:
        arcs += (signed(graph.indptr[node + 1]) - signed(graph.indptr[node]) + 1) * is_pending[node]
        nodes[count], work[count] = node, arcs
        count += is_pending[node]
    return count


class Subcommunities(NamedTuple):
    """A subcommunity is named after the node that it began as. Tasks share this, and each has whole communities."""

    labels: Ints
    volumes: Floats
    is_alone: Flags

    @classmethod
    def of(cls, volumes: Floats) -> "Subcommunities":
        return cls(np.arange(len(volumes), dtype=np.int32), volumes.copy(), np.ones(len(volumes), np.bool_))


@kernel
def merge_singletons(
    graph: Csr,
    objective: Objective,
    communities: Ints,
    nodes: Indices,
    parts: Subcommunities,
    weights: Floats,
    adjacent: Indices,
) -> None:
    """Let each node that is still alone join the adjacent subcommunity of its community where it gains most."""
    for place in range(len(nodes)):
        node = nodes[place]
        _prefetch_ahead(graph, nodes, place)
        if not parts.is_alone[node]:
            continue
        own, start = communities[node], graph.indptr[node]
        degree = index(graph.indptr[node + 1] - start)
        for slot in range(degree):
            # An edge that leaves the community is booked to the node itself, which is no candidate.
            neighbour = graph.indices[start + slot]
            adjacent[slot] = parts.labels[neighbour if communities[neighbour] == own else node]
        for slot in range(degree):
            weights[adjacent[slot]] += graph.weights[start + slot]
        best, best_gain, cost = node, 0.0, objective.penalty * objective.volumes[node]
        weights[node] = 0.0
        for slot in range(degree):
            label = adjacent[slot]
            gain = weights[label] - cost * parts.volumes[label]
            weights[label] = 0.0
            best, best_gain = (label, gain) if gain > best_gain else (best, best_gain)
        if best != node:
            parts.labels[node], parts.is_alone[best] = best, False
            parts.volumes[best] += objective.volumes[node]
