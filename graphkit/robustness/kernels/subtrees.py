"""What the loss of a node or a bridge cuts off, from the subtree sizes of a depth-first forest."""

from typing import NamedTuple

import numpy as np

from graphkit.robustness.kernels.biconnected import DepthFirst
from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Ints
from graphkit.runtime.jit import kernel, signed, step


class Subtrees(NamedTuple):
    """Each array has an entry for each node."""

    size: Ints
    component_size: Ints
    cut_off: Ints
    """This counts the nodes that the node's loss separates from the largest remaining piece of its component."""


class _Pieces(NamedTuple):
    """The pieces that remain without the bridges, each at its topmost node. A bridge is named by its lower end."""

    top: Ints
    first: Ints
    """This is the piece's bridge with the most nodes beyond it."""
    second: Ints
    beyond_first: Ints
    beyond_second: Ints


def subtrees_of(search: DepthFirst) -> Subtrees:
    size, component_size, cut_off, largest = np.zeros((4, len(search.parent)), np.int32)
    subtrees = Subtrees(size, component_size, cut_off)
    _measure(search, subtrees, largest)
    if checks.ENABLED:
        checks.require(size[search.parent < 0].sum() == len(size), "the trees hold every node")
    return subtrees


def chained_bridges(search: DepthFirst, subtrees: Subtrees, bridge_to_parent: Flags) -> tuple[Ints, Ints]:
    """Return the pairs of bridges that follow each other in a chain, by their lower ends.

    Two bridges of one piece do so if no more nodes lie between them than beyond either.
    """
    pieces = _Pieces(*np.zeros((5, len(search.parent)), np.int32))
    _rank_bridges(search, subtrees, bridge_to_parent, pieces)
    between = subtrees.component_size - pieces.beyond_first - pieces.beyond_second
    is_chained = between <= pieces.beyond_second
    return pieces.first[is_chained], pieces.second[is_chained]


@kernel
def _measure(search: DepthFirst, subtrees: Subtrees, largest: Ints) -> None:
    """On the way up, `cut_off` adds up the subtrees that hang on a node alone, and `largest` keeps the largest."""
    size, component_size, cut_off = subtrees
    for place in range(len(size) - 1, -1, -1):
        node = search.preorder[place]
        size[node] += 1
        parent = search.parent[node]
        if parent >= 0:
            size[parent] += size[node]
            if search.lowpoint[node] >= search.discovery[parent]:
                cut_off[parent] += size[node]
                largest[parent] = max(largest[parent], size[node])
    total = 0
    for node in search.preorder:
        if search.parent[node] < 0:
            total = signed(size[node])
        component_size[node] = total
        cut_off[node] = total - 1 - max(largest[node], total - 1 - cut_off[node])


@step
def _offer(pieces: _Pieces, piece: int, bridge: int, beyond: int) -> None:
    if beyond > pieces.beyond_first[piece]:
        pieces.second[piece], pieces.beyond_second[piece] = pieces.first[piece], pieces.beyond_first[piece]
        pieces.first[piece], pieces.beyond_first[piece] = bridge, beyond
    elif beyond > pieces.beyond_second[piece]:
        pieces.second[piece], pieces.beyond_second[piece] = bridge, beyond


@kernel
def _rank_bridges(search: DepthFirst, subtrees: Subtrees, bridge_to_parent: Flags, pieces: _Pieces) -> None:
    for place in range(len(search.preorder)):
        node = signed(search.preorder[place])
        parent, size = search.parent[node], signed(subtrees.size[node])
        pieces.top[node] = node if parent < 0 or bridge_to_parent[node] else pieces.top[parent]
        if bridge_to_parent[node]:
            _offer(pieces, signed(pieces.top[parent]), node, size)
            _offer(pieces, node, node, subtrees.component_size[node] - size)
