"""Tarjan's depth-first search for bridges, articulation points and blocks."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Indices, Ints
from graphkit.runtime.jit import kernel
from graphkit.sparse.csr import Csr


class DepthFirst(NamedTuple):
    """Tarjan's search, by node. `parent` doubles as the stack, so depth has no limit."""

    parent: Ints
    discovery: Ints
    """This is when the node was reached, and zero until then."""
    lowpoint: Ints
    """This is the earliest discovery that the node's subtree reaches without the edge to its parent."""
    next_edge: Indices
    preorder: Ints
    """This lists the nodes in the order in which they were reached."""


def depth_first(graph: Csr) -> tuple[DepthFirst, Flags]:
    """Return the search, and the nodes whose edge to their parent is a bridge."""
    count = graph.node_count
    parent, lowpoint, preorder = np.empty((3, count), np.int32)
    search = DepthFirst(parent, np.zeros(count, np.int32), lowpoint, graph.indptr[:-1].copy(), preorder)
    bridge_to_parent = np.zeros(count, bool)
    _search(graph, search, bridge_to_parent)
    if checks.ENABLED:
        checks.require(np.array_equal(search.discovery[preorder], np.arange(count) + 1), "each node is reached once")
        checks.require((lowpoint <= search.discovery).all(), "no lowpoint is later than its node")
    return search, bridge_to_parent


def label_blocks(search: DepthFirst) -> tuple[Ints, Ints]:
    """Return for each node but the roots the block of the edge to its parent, and for each block its topmost node."""
    blocks, heads = np.empty((2, len(search.parent)), np.int32)
    return blocks, heads[: _label_blocks(search, blocks, heads)]


@kernel
def _search(graph: Csr, search: DepthFirst, bridge_to_parent: Flags) -> None:
    clock = 0
    for root in range(len(bridge_to_parent)):
        if search.discovery[root]:
            continue
        search.preorder[clock] = root
        clock += 1
        search.parent[root], search.discovery[root], search.lowpoint[root] = -1, clock, clock
        node = root
        while node >= 0:
            parent = search.parent[node]
            if search.next_edge[node] < graph.indptr[node + 1]:
                neighbour = graph.indices[search.next_edge[node]]
                search.next_edge[node] += 1
                if not search.discovery[neighbour]:
                    search.preorder[clock] = neighbour
                    clock += 1
                    search.parent[neighbour] = node
                    search.discovery[neighbour], search.lowpoint[neighbour] = clock, clock
                    node = neighbour
                elif neighbour != parent:
                    search.lowpoint[node] = min(search.lowpoint[node], search.discovery[neighbour])
                continue
            if parent >= 0:
                search.lowpoint[parent] = min(search.lowpoint[parent], search.lowpoint[node])
                bridge_to_parent[node] = search.lowpoint[node] > search.discovery[parent]
            node = parent


@kernel
def _label_blocks(search: DepthFirst, blocks: Ints, heads: Ints) -> int:
    """Start a block at each node with lowpoint(node) ≥ discovery(parent), and return the number of blocks."""
    count = 0
    for node in search.preorder:
        parent = search.parent[node]
        if parent >= 0 and search.lowpoint[node] >= search.discovery[parent]:
            blocks[node], heads[count] = count, parent
            count += 1
        elif parent >= 0:
            blocks[node] = blocks[parent]
    return count
