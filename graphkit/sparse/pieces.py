"""Connected components, and the connected pieces of groups of nodes, by a union-find in which the smaller root wins.

Threads join trees by compare-and-swap. Whatever their order, each piece ends with its first node as its root.
"""

import numpy as np

from graphkit.runtime.arrays import Ints, Longs, read_only
from graphkit.runtime.atomics import atomic_load, compare_and_swap
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.primitives import offsets
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr

_SAMPLE = 256  # This many nodes vote on which component is the largest.
_AHEAD = 16  # Memory is asked for this many rows in advance.


def connected_components(graph: Csr) -> tuple[Ints, int]:
    """Return each node's component in an undirected graph, numbered by first node, and how many there are.

    Two neighbours of each node join most of the largest component. Its nodes' other edges need no visit, since an edge
    that leaves it is seen from the other end (Afforest; Sutton, Ben-Nun, Barak 2018).
    """
    parents = np.empty(graph.node_count, np.int32)
    nodes = chunks(len(parents))
    _join_first_neighbours(nodes, graph, parents)
    for join in (_join_last_neighbours, _join_outsiders):
        if (count := int(_point_to_roots(nodes, parents).sum())) <= 1:
            return parents, count
        join(nodes, graph, _commonest(parents[:: len(parents) // _SAMPLE + 1]), parents)
    return _number_trees(parents)


def pieces_of(graph: Csr, groups: Ints) -> tuple[Ints, int]:
    """Return each node's connected piece of its group, numbered by first node, and how many pieces there are.

    An edge counts if the row of its later end holds it.
    """
    parents = np.arange(len(groups), dtype=np.int32)
    _join_edges(row_chunks(graph.indptr[: len(groups) + 1]), graph, read_only(groups), parents)
    return _number_trees(parents)


def _commonest(roots: Ints) -> int:
    roots = np.sort(roots)
    return int(roots[(roots.searchsorted(roots, "right") - roots.searchsorted(roots)).argmax()])


def _number_trees(parents: Ints) -> tuple[Ints, int]:
    """Return each node's tree, numbered in the order of the roots, and how many trees there are."""
    nodes = chunks(len(parents))
    roots_before = offsets(_point_to_roots(nodes, parents))
    if roots_before[-1] <= 1:
        return parents, int(roots_before[-1])
    labels = np.empty(len(parents), np.int32)
    _number_roots(nodes, parents, roots_before, labels)
    _label_like_roots(nodes, parents, labels)
    return labels, int(roots_before[-1])


@step
def _root(parents: Ints, node: int) -> int:
    """Return the node's root, and halve the path. Any ancestor is a valid parent, so no thread's write does harm."""
    parent = atomic_load(parents, node)
    grandparent = atomic_load(parents, parent)
    while grandparent != parent:
        parents[index(node)] = grandparent
        node = grandparent
        parent = atomic_load(parents, node)
        grandparent = atomic_load(parents, parent)
    return parent


@step
def _join(parents: Ints, one: int, other: int) -> int:
    """Join the trees of two nodes that were roots a moment ago, and return an ancestor of both."""
    while one != other and not compare_and_swap(parents, max(one, other), max(one, other), min(one, other)):
        one = _root(parents, one)
        other = _root(parents, other)
    return min(one, other)


@parallel
def _join_edges(chunk: Chunk, graph: Csr, groups: Ints, parents: Ints) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        root = signed(node)
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            if neighbour < node and parents[neighbour] != root and groups[neighbour] == groups[node]:
                root = _join(parents, root, _root(parents, signed(neighbour)))


@parallel
def _join_first_neighbours(chunk: Chunk, graph: Csr, parents: Ints) -> None:
    """Start the forest with each node below its first neighbour, if that is an earlier node."""
    for node in range(index(chunk.first), index(chunk.stop)):
        prefetch(graph.indices, signed(graph.indptr[min(node + _AHEAD, chunk.stop)]))
        parents[node] = node
        if graph.indptr[node] < graph.indptr[node + 1]:
            parents[node] = min(graph.indices[graph.indptr[node]], node)


@parallel
def _join_last_neighbours(chunk: Chunk, graph: Csr, largest: int, parents: Ints) -> None:
    """Join each node to its last neighbour, unless its parent is the node `largest`."""
    for node in range(index(chunk.first), index(chunk.stop)):
        prefetch(graph.indices, signed(graph.indptr[min(node + _AHEAD, chunk.stop)]) - 1)
        if parents[node] != largest and graph.indptr[node] < graph.indptr[node + 1]:
            last = graph.indices[index(signed(graph.indptr[node + 1]) - 1)]
            if parents[last] != parents[node]:
                _join(parents, _root(parents, signed(node)), _root(parents, signed(last)))


@parallel
def _join_outsiders(chunk: Chunk, graph: Csr, largest: int, parents: Ints) -> None:
    """Join the ends of every edge of the nodes that are not in one tree with the node `largest`."""
    for node in range(index(chunk.first), index(chunk.stop)):
        if parents[node] == largest:
            continue
        root = _root(parents, signed(node))
        if root == largest:
            continue
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            if parents[graph.indices[edge]] != root:
                root = _join(parents, root, _root(parents, signed(graph.indices[edge])))
        largest = _root(parents, largest)


@parallel
def _point_to_roots(chunk: Chunk, parents: Ints) -> float:
    """Make each node's root its parent, and count the roots.

    No path is halved, since a thread might then put back an ancestor where another has just written the root.
    """
    roots = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        root = parents[index(parents[node])]
        while parents[index(root)] != root:
            root = parents[index(root)]
        parents[node] = root
        roots += root == node
    return roots


@parallel
def _number_roots(chunk: Chunk, roots: Ints, roots_before: Longs, labels: Ints) -> None:
    number = roots_before[chunk.number]
    for node in range(index(chunk.first), index(chunk.stop)):
        labels[node] = number
        number += roots[node] == node


@parallel
def _label_like_roots(chunk: Chunk, roots: Ints, labels: Ints) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        labels[node] = labels[index(roots[node])]
