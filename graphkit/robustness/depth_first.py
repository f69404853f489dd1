"""A depth-first forest with its lowpoints, which shows where a graph falls apart (Hopcroft, Tarjan 1973).

The search runs on one thread, and mostly waits for memory. So it touches one array by node. All others are indexed by a
node's *place* in the preorder, where a subtree is a range and a parent is seldom far away.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.primitives import gather
from graphkit.runtime.simd import prefetch
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr

_NEXT_EDGE, _END = range(2)
_AHEAD = 8  # A row is asked for this many places before the search comes back to it.
_LINE = 16  # A cache line holds this many neighbours.


class DepthFirst(NamedTuple):
    """The forest. Every array but `places` has an entry for each place."""

    places: Ints
    """Each node's place."""
    nodes: Ints
    parent: Ints
    """The parent's place, or -1 for a root."""
    lowpoint: Ints
    """The earliest place that the subtree reaches without the edge to its parent, or any after the parent's if none."""
    size: Ints
    """The number of nodes in the subtree."""
    root: Ints
    """The root's place."""
    cut_off: Ints
    """The number of nodes that this one's loss separates from the largest remaining piece of its component."""
    is_bridge: Flags
    """Whether the edge to the parent is a bridge."""

    def by_node(self, values: Ints) -> Ints:
        """Put values that are given by place in the nodes' order."""
        return gather(values, self.places)

    def component_size(self, places: Ints | Longs) -> Ints:
        return self.size[self.root[places]]


@timed("depth-first search")
def depth_first(graph: Csr) -> DepthFirst:
    """Search from each node in turn that is not yet reached, and take each row's edges in order."""
    count = graph.node_count
    search = DepthFirst(
        places=np.full(count, -1, np.int32),
        nodes=np.empty(count, np.int32),
        parent=np.empty(count, np.int32),
        lowpoint=np.empty(count, np.int32),
        size=np.empty(count, np.int32),
        root=np.empty(count, np.int32),
        cut_off=np.zeros(count, np.int32),
        is_bridge=np.zeros(count, bool),
    )
    _search(graph, search, np.empty((count, 2), np.uint32))
    _measure_losses(search, np.zeros(count, np.int32))
    if checks.ENABLED:
        checks.require(np.array_equal(search.places[search.nodes], np.arange(count)), "each node is reached once")
        checks.require(search.size[search.parent < 0].sum() == count, "the trees hold every node")
    return search


def label_blocks(search: DepthFirst) -> tuple[Ints, Ints]:
    """Return for each place the biconnected block of the edge to its parent, and for each block its topmost node.

    Blocks are numbered from 1, and a root gets 0.
    """
    blocks, heads = np.empty((2, len(search.parent)), np.int32)
    return blocks, heads[: _label_blocks(search, blocks, heads)]


@kernel
def _search(graph: Csr, search: DepthFirst, rows: Indices) -> None:
    """Build the forest. `parent` doubles as the stack, and `rows` keeps what is left of each place's edges."""
    reached = 0
    for root in range(len(search.places)):
        if search.places[root] >= 0:
            continue
        root_place = reached
        place = -1
        child = root
        while child >= 0 or place >= 0:
            if child >= 0:
                _enter(graph, search, rows, child, reached, place)
                search.root[index(reached)] = root_place
                place = reached
                reached += 1
            child = _next_child(graph, search, rows, place)
            if child < 0:
                search.size[index(place)] = reached - place
                parent = signed(search.parent[index(place)])
                if parent >= 0:
                    search.lowpoint[index(parent)] = min(search.lowpoint[index(parent)], search.lowpoint[index(place)])
                # The search is likely to come back to the rows of the places just before.
                edge = signed(rows[index(max(place - _AHEAD, 0)), _NEXT_EDGE])
                prefetch(graph.indices, edge)
                prefetch(graph.indices, edge + _LINE)
                place = parent


@step
def _enter(graph: Csr, search: DepthFirst, rows: Indices, node: int, place: int, parent: int) -> None:
    first = graph.indptr[index(node)]
    end = graph.indptr[index(node + 1)]
    search.places[index(node)] = search.lowpoint[index(place)] = place
    search.nodes[index(place)] = node
    search.parent[index(place)] = parent
    rows[index(place), _NEXT_EDGE] = first
    rows[index(place), _END] = end
    prefetch(graph.indices, signed(first) + _LINE)
    for edge in range(first, min(end, index(first + _LINE))):
        prefetch(search.places, signed(graph.indices[edge]))
        prefetch(graph.indptr, signed(graph.indices[edge]))


@step
def _next_child(graph: Csr, search: DepthFirst, rows: Indices, place: int) -> int:
    """Return the next neighbour that is not yet reached, or -1. Those that are passed may lower the lowpoint."""
    parent = search.parent[index(place)]
    lowpoint = search.lowpoint[index(place)]
    child = -1
    for edge in range(rows[index(place), _NEXT_EDGE], rows[index(place), _END]):
        other = search.places[graph.indices[edge]]
        if other < 0:
            child = signed(graph.indices[edge])
            rows[index(place), _NEXT_EDGE] = edge + 1
            break
        lowpoint = min(lowpoint, other + (other == parent))  # The edge to the parent must not count as reaching it.
    search.lowpoint[index(place)] = lowpoint
    return child


@kernel
def _measure_losses(search: DepthFirst, largest: Ints) -> None:
    """Fill in `is_bridge` and `cut_off`, from the leaves up.

    Until a place's turn, `cut_off` adds up the subtrees that hang on it alone, and `largest` keeps the largest.
    """
    for place in range(len(largest) - 1, -1, -1):
        others = search.size[search.root[place]] - 1
        search.cut_off[place] = others - max(largest[place], others - search.cut_off[place])
        parent = search.parent[place]
        if parent >= 0 and search.lowpoint[place] >= parent:
            search.is_bridge[place] = search.lowpoint[place] > parent
            search.cut_off[parent] += search.size[place]
            largest[parent] = max(largest[parent], search.size[place])


@kernel
def _label_blocks(search: DepthFirst, blocks: Ints, heads: Ints) -> int:
    """Start a block at each subtree that reaches nothing before its parent, and return the number of blocks."""
    count = 0
    for place in range(len(blocks)):
        parent = search.parent[place]
        if parent < 0:
            blocks[place] = 0
        elif search.lowpoint[place] >= parent:
            heads[count] = search.nodes[parent]
            count += 1
            blocks[place] = count
        else:
            blocks[place] = blocks[parent]
    return count
