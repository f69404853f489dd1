"""The minimum cut's two searches: for edges that no lighter cut needs, and for paths that carry more flow."""

from typing import NamedTuple

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push


class Scan(NamedTuple):
    """A maximum adjacency search, which always takes the node most heavily attached to those taken."""

    order: Ints
    is_scanned: Flags
    attachments: Floats
    is_contractible: Flags
    """By arc."""


@kernel
def mark_contractible(
    graph: Csr, degrees: Floats, bound: float, scan: Scan, heap: Heap, size: int, done: int, arc_budget: int
) -> tuple[int, int]:
    """Scan on for about `arc_budget` arcs, and return the heap's size and the count of scanned nodes.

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
                scan.attachments[other] += weight
                if scan.attachments[other] >= bound:  # At least this much can flow between the arc's ends.
                    scan.is_contractible[arc] = True
                size = push(heap, size, scan.attachments[other], other)
    return size, done


class Network(NamedTuple):
    """What a flow leaves of each arc's weight, and a breadth-first search for more flow."""

    residuals: Floats
    reverses: Longs
    """Each arc's opposite."""
    is_sink: Flags
    queue: Ints
    arcs_back: Longs
    """By node: the arc to its parent in the search, or -1."""


@kernel
def augment(graph: Csr, network: Network, source: int, demand: float) -> tuple[float, int]:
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
            elif sent == 0 and other != source and network.arcs_back[other] < 0:
                network.arcs_back[other], network.queue[size] = network.reverses[arc], other
                size += 1
    for place in range(size):
        network.arcs_back[network.queue[place]] = -1
    return sent, size


@step
def _send(graph: Csr, network: Network, last_arc: int) -> float:
    """Fill the search's path that ends with `last_arc`."""
    amount, back = network.residuals[last_arc], network.reverses[last_arc]
    while back >= 0:
        amount = min(amount, network.residuals[network.reverses[back]])
        back = network.arcs_back[graph.indices[back]]
    back = network.reverses[last_arc]
    while back >= 0:
        network.residuals[network.reverses[back]] -= amount
        network.residuals[back] += amount
        back = network.arcs_back[graph.indices[back]]
    return float(amount)
