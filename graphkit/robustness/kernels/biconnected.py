"""Tarjan's depth-first search for bridges, articulation points and blocks."""

from typing import NamedTuple

from graphkit.runtime.arrays import Flags, Indices, Ints
from graphkit.runtime.jit import kernel
from graphkit.sparse.csr import Csr


class DepthFirst(NamedTuple):
    """Tarjan's search, by node. `parent` doubles as the stack, so depth has no limit."""

    parent: Ints
    discovered: Ints
    """When the node was reached; zero until then."""
    lowest: Ints
    """The earliest node that the node's subtree reaches without the edge to its parent."""
    next_edge: Indices
    by_time: Ints
    """The nodes in the order in which they were reached."""


@kernel
def find_weak_links(graph: Csr, search: DepthFirst, articulation: Flags, bridge_to_parent: Flags) -> None:
    clock = 0
    for root in range(len(articulation)):
        if search.discovered[root]:
            continue
        search.by_time[clock] = root
        clock += 1
        search.parent[root], search.discovered[root], search.lowest[root] = -1, clock, clock
        node, root_children = root, 0
        while node >= 0:
            parent = search.parent[node]
            if search.next_edge[node] < graph.indptr[node + 1]:
                neighbour = graph.indices[search.next_edge[node]]
                search.next_edge[node] += 1
                if not search.discovered[neighbour]:
                    search.by_time[clock] = neighbour
                    clock += 1
                    search.parent[neighbour] = node
                    search.discovered[neighbour], search.lowest[neighbour] = clock, clock
                    root_children += node == root
                    node = neighbour
                elif neighbour != parent:
                    search.lowest[node] = min(search.lowest[node], search.discovered[neighbour])
                continue
            if parent >= 0:
                search.lowest[parent] = min(search.lowest[parent], search.lowest[node])
                articulation[parent] |= search.lowest[node] >= search.discovered[parent]
                bridge_to_parent[node] = search.lowest[node] > search.discovered[parent]
            node = parent
        articulation[root] = root_children > 1


@kernel
def label_blocks(search: DepthFirst, blocks: Ints, heads: Ints) -> int:
    """Give each node the block of the edge to its parent, and each block its topmost node. Returns their number."""
    count = 0
    for node in search.by_time:
        parent = search.parent[node]
        if parent >= 0 and search.lowest[node] >= search.discovered[parent]:
            blocks[node], heads[count] = count, parent
            count += 1
        elif parent >= 0:
            blocks[node] = blocks[parent]
    return count
