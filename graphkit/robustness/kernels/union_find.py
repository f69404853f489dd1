"""Components by a union-find that skips most edges (Afforest; Sutton, Ben-Nun, Barak 2018).

Two neighbours of each node join most of the largest component. Its nodes' other edges need no visit, since an edge
that leaves it is seen from the other end. A parent always comes before its child.
"""

import numpy as np

from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr

_SAMPLE = 256  # This many nodes vote on which component is the largest.
_AHEAD = 16  # Memory is asked for this many rows in advance.


def label_components(graph: Csr) -> tuple[Ints, Longs]:
    """Return each node's component, numbered by first node, and the components' sizes."""
    count = graph.node_count
    parents, sizes = np.empty(count, np.uint32), np.zeros(count, np.int64)
    if count:
        _join_samples(graph, parents)
        roots, votes = np.unique(parents[:: count // _SAMPLE + 1], return_counts=True)
        _join_others(graph, parents, int(roots[votes.argmax()]))
    return parents.view(np.int32), sizes[: _number(parents, sizes)]


@step
def _root(parents: Indices, node: int) -> int:
    parent = parents[node]
    while parents[parent] != parent:
        parents[node] = parents[parent]
        node, parent = signed(parent), parents[parent]
    return signed(parent)


@step
def _join(parents: Indices, root: int, node: int) -> int:
    """Return the root of the joined trees."""
    other = _root(parents, node)
    parents[index(max(root, other))] = min(root, other)
    return min(root, other)


@kernel
def _join_samples(graph: Csr, parents: Indices) -> None:
    """Join each node to its first and last neighbour, and leave each pointing to its root."""
    count = len(parents)
    for node in range(count):
        prefetch(graph.indices, signed(graph.indptr[min(node + _AHEAD, count)]))
        parents[node] = node
        if graph.indptr[node] < graph.indptr[node + 1]:
            parents[node] = parents[min(graph.indices[graph.indptr[node]], index(node))]
    for node in range(count):
        prefetch(graph.indices, signed(graph.indptr[min(node + _AHEAD, count)]) - 1)
        if graph.indptr[node] < graph.indptr[node + 1]:
            last = graph.indices[index(signed(graph.indptr[node + 1]) - 1)]
            if parents[last] != parents[node]:
                _join(parents, _root(parents, node), signed(last))
    for node in range(count):
        parents[node] = parents[parents[node]]


@kernel
def _join_others(graph: Csr, parents: Indices, largest: int) -> None:
    for node in range(len(parents)):
        if parents[node] == largest:
            continue
        root = _root(parents, node)
        if root == largest:
            continue
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            if parents[graph.indices[edge]] != root:
                root = _join(parents, root, signed(graph.indices[edge]))
        largest = _root(parents, largest)


@kernel
def _number(parents: Indices, sizes: Longs) -> int:
    """Overwrite the parents with component numbers, and return how many there are."""
    count = 0
    for node in range(len(parents)):
        is_root = parents[node] == node
        parents[node] = index(count) if is_root else parents[parents[node]]
        sizes[parents[node]] += 1
        count += is_root
    return count
