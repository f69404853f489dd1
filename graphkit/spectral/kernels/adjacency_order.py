"""The minimum cut's two searches: for edges that no lighter cut needs, and for paths that carry more flow."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push


class AdjacencySearch(NamedTuple):
    """A maximum adjacency search (CAPFOREST) always takes the node most heavily attached to those taken."""

    order: Ints
    is_scanned: Flags
    connectivity: Floats
    is_contractible: Flags
    """This has an entry for each arc."""


def start_search(graph: Csr, first: int) -> tuple[AdjacencySearch, Heap]:
    """Return an empty search, and a heap that holds `first` and has room for one push along each arc."""
    nodes, arcs = graph.node_count, len(graph.indices)
    search = AdjacencySearch(np.empty(nodes, np.int32), np.zeros(nodes, bool), np.zeros(nodes), np.zeros(arcs, bool))
    heap = Heap(np.zeros(arcs + 1), np.empty(arcs + 1, np.int32))
    heap.nodes[0] = first
    return search, heap


@kernel
def mark_contractible(
    graph: Csr, degrees: Floats, bound: float, scan: AdjacencySearch, heap: Heap, size: int, done: int, arc_budget: int
) -> tuple[int, int]:
    """AdjacencySearch on for about `arc_budget` arcs, and return the heap's size and the count of scanned nodes.

    If any cut is lighter than `bound`, which no degree is, then a lightest cut crosses no marked arc.
    """
    while size > 0 and arc_budget > 0:
        node = signed(heap.nodes[0])
        size = drop_top(heap, size)
        if scan.is_scanned[node]:
            continue
        scan.is_scanned[node], scan.order[done] = True, node
        done += 1
        follows_a_neighbour = False
        for arc in range(signed(graph.indptr[node]), signed(graph.indptr[node + 1])):
            arc_budget -= 1
            other, weight = signed(graph.indices[arc]), graph.weights[arc]
            # A node loses nothing by joining one neighbour that holds half its weight (Padberg, Rinaldi 1990).
            if not follows_a_neighbour and 2 * weight >= degrees[node]:
                scan.is_contractible[arc] = follows_a_neighbour = True
            if not scan.is_scanned[other]:
                scan.connectivity[other] += weight
                if scan.connectivity[other] >= bound:  # At least this much can flow between the arc's ends.
                    scan.is_contractible[arc] = True
                size = push(heap, size, scan.connectivity[other], other)
    return size, done


class ResidualNetwork(NamedTuple):
    """What a flow leaves of each arc's weight, and a breadth-first search for more flow."""

    residuals: Floats
    reverses: Longs
    """Each arc's opposite."""
    is_sink: Flags
    queue: Ints
    parent_arcs: Longs
    """Each node has the arc to its parent in the search, or -1."""


def empty_flow(graph: Csr, reverses: Longs) -> ResidualNetwork:
    nodes = graph.node_count
    is_sink, queue = np.zeros(nodes, bool), np.empty(nodes, np.int32)
    return ResidualNetwork(graph.weights.copy(), reverses, is_sink, queue, np.full(nodes, -1))


@kernel
def augment(graph: Csr, network: ResidualNetwork, source: int, demand: float) -> tuple[float, int]:
    """Send flow to the sinks along the paths of one search. Return the amount, and how many nodes were queued.

    Where none can be sent, the queued nodes are the source's side of a minimum cut.
    """
    network.queue[0], head, size, sent = source, 0, 1, 0.0
    while head < size and sent < demand:
        node = signed(network.queue[head])
        head += 1
        for arc in range(signed(graph.indptr[node]), signed(graph.indptr[node + 1])):
            other = signed(graph.indices[arc])
            if network.residuals[arc] == 0:
                continue
            if network.is_sink[other]:
                sent += _send(graph, network, arc)
                if network.residuals[arc] > 0:  # The path to this node is full.
                    break
            elif sent == 0 and other != source and network.parent_arcs[other] < 0:
                network.parent_arcs[other], network.queue[size] = network.reverses[arc], other
                size += 1
    for place in range(size):
        network.parent_arcs[network.queue[place]] = -1
    return sent, size


@step
def _send(graph: Csr, network: ResidualNetwork, last_arc: int) -> float:
    """Saturate the augmenting path that ends with `last_arc`, and return the flow sent."""
    amount, back = network.residuals[last_arc], network.reverses[last_arc]
    while back >= 0:
        amount = min(amount, network.residuals[network.reverses[back]])
        back = network.parent_arcs[graph.indices[back]]
    back = network.reverses[last_arc]
    while back >= 0:
        network.residuals[network.reverses[back]] -= amount
        network.residuals[back] += amount
        back = network.parent_arcs[graph.indices[back]]
    return float(amount)
