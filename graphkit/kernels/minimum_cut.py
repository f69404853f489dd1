"""One round of Nagamochi and Ibaraki's minimum cut method: find edges that no lighter cut needs."""

from typing import NamedTuple

from graphkit.kernels.arrays import Csr, Flags, Floats, Ints
from graphkit.kernels.heap import Heap, drop_top, push
from graphkit.kernels.jit import kernel, signed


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
