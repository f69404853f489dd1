"""The connected pieces of groups of nodes, by a union-find in which the smaller root wins.

Threads join trees by compare-and-swap. Whatever their order, each piece ends with its first node as its root.
"""

import numpy as np

from graphkit.runtime.arrays import Indices, Ints, read_only
from graphkit.runtime.atomics import atomic_load, compare_and_swap
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.primitives import gather, prefix_sum, zeros
from graphkit.sparse.csr import Csr


def pieces_of(graph: Csr, groups: Ints) -> tuple[Ints, int]:
    """Return each node's connected piece of its group, numbered by first node, and how many pieces there are.

    An edge counts if the row of its later end holds it.
    """
    parents = np.arange(len(groups), dtype=np.int32)
    _join_edges(row_chunks(graph.indptr[: len(groups) + 1]), graph, read_only(groups), parents)
    roots = np.empty(len(groups), np.int32)
    numbers = zeros(len(groups) + 1, np.uint32)
    _find_roots(chunks(len(groups)), parents, roots, numbers)
    prefix_sum(numbers)
    return gather(numbers.view(np.int32), roots), int(numbers[-1])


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
def _find_roots(chunk: Chunk, parents: Ints, roots: Ints, is_root: Indices) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        roots[node] = _root(parents, signed(node))
        is_root[node] = roots[node] == node
