"""Lower the cut where parts are small and full, so that no single node can move.

Nodes move in a cyclic exchange instead: each enters the next part and pushes one of its nodes on.
For parts of two nodes this is the augmenting path of a matching.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import NONE, Parts
from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import FREE, Csr, Level


class Members(NamedTuple):
    starts: Longs
    nodes: Indices
    ranks: Indices


class CycleSearch(NamedTuple):
    """A breadth-first search over nodes that were pushed out."""

    queue: Ints
    predecessor: Ints
    path_gain: Floats
    """By node: what the cycle has gained up to it."""
    entered: Ints
    """By part: the first node of the last search that entered it."""

    @classmethod
    def of(cls, parts: Parts) -> "CycleSearch":
        queue, predecessor = np.empty((2, len(parts.labels)), np.int32)
        return cls(queue, predecessor, np.empty(len(queue)), np.full(len(parts.limits), NONE, np.int32))


@step
def weight_to(graph: Csr, labels: Ints, node: int, part: int, without: int) -> float:
    total = 0.0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        if labels[graph.indices[edge]] == part and graph.indices[edge] != without:
            total += graph.weights[edge]
    return total


@step
def can_replace(level: Level, parts: Parts, entering: int, leaving: int) -> bool:
    part, has_room = parts.labels[leaving], level.pins[leaving] == FREE
    for constraint in range(level.loads.shape[1]):
        change = level.loads[entering, constraint] - level.loads[leaving, constraint]
        has_room &= change <= 0 or parts.loads[part, constraint] + change <= parts.limits[part, constraint]
    return has_room  # type: ignore[no-any-return]


@step
def _keeps_bounds(level: Level, parts: Parts, entering: int, leaving: int) -> bool:
    part, keeps = parts.labels[leaving], can_replace(level, parts, entering, leaving)
    for constraint in range(level.loads.shape[1]):
        change = level.loads[entering, constraint] - level.loads[leaving, constraint]
        keeps &= change >= 0 or parts.loads[part, constraint] + change >= parts.floors[part, constraint]
    return keeps


@step
def _find_cycle(
    level: Level, parts: Parts, members: Members, search: CycleSearch, first: int
) -> tuple[int, float, int]:
    """Return the last node of a cycle from `first` that gains, its gain, and how many nodes the search pushed."""
    graph, labels, home = level.graph, parts.labels, signed(parts.labels[first])
    loss = weight_to(graph, labels, first, home, first)
    search.queue[0], search.predecessor[first], search.path_gain[first], search.entered[home] = first, NONE, 0.0, first
    done, size = 0, 1
    while done < size:
        node = signed(search.queue[done])
        done += 1
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            part = signed(labels[graph.indices[edge]])
            if search.entered[part] == first:
                continue
            search.entered[part] = first
            for place in range(members.starts[part], members.starts[part + 1]):
                pushed = signed(members.nodes[place])
                path_gain = search.path_gain[node] + weight_to(graph, labels, node, part, pushed)
                path_gain -= weight_to(graph, labels, pushed, part, pushed)
                if path_gain < 0 or not _keeps_bounds(level, parts, node, pushed):
                    continue
                search.queue[size], search.predecessor[pushed], search.path_gain[pushed] = pushed, node, path_gain
                size += 1
                gain = path_gain + weight_to(graph, labels, pushed, home, first) - loss
                if gain > 0 and _keeps_bounds(level, parts, pushed, first):
                    return pushed, gain, size
    return NONE, 0.0, size


@step
def swap(level: Level, parts: Parts, members: Members, one: int, other: int) -> None:
    labels, ranks = parts.labels, members.ranks
    for constraint in range(level.loads.shape[1]):
        change = level.loads[other, constraint] - level.loads[one, constraint]
        parts.loads[labels[one], constraint] += change
        parts.loads[labels[other], constraint] -= change
    members.nodes[members.starts[labels[one]] + ranks[one]] = other
    members.nodes[members.starts[labels[other]] + ranks[other]] = one
    labels[one], labels[other] = labels[other], labels[one]
    ranks[one], ranks[other] = ranks[other], ranks[one]


@kernel
def exchange_cycles(level: Level, parts: Parts, members: Members, search: CycleSearch, budget: int) -> float:
    """Start a cycle at each node with more edge weight to another part than to its own, and return the gain."""
    graph, total = level.graph, 0.0
    for first in range(len(parts.labels)):
        internal, external = weight_to(graph, parts.labels, first, signed(parts.labels[first]), first), 0.0
        for edge in range(graph.indptr[first], min(graph.indptr[first + 1], graph.indptr[first] + 16)):
            part = signed(parts.labels[graph.indices[edge]])
            external = max(external, weight_to(graph, parts.labels, first, part, first))
        if external <= internal or level.pins[first] != FREE or budget <= 0:
            continue
        last, gain, work = _find_cycle(level, parts, members, search, first)
        total, budget = total + gain, budget - work
        node = last
        while node != NONE and search.predecessor[node] != NONE:  # Swaps take `last` to the first's part.
            node = signed(search.predecessor[node])
            swap(level, parts, members, node, last)
    return total
