"""Bridges and articulation points: the edges and nodes whose loss splits a component."""

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Csr, Flags, Longs


def weak_links(graph: Csr) -> tuple[Longs, Flags]:
    """The bridges as sorted pairs of nodes, and whether each node is an articulation point."""
    count = graph.node_count
    search = kernels.structure.DepthFirst(
        parent=np.empty(count, np.int32),
        discovered=np.zeros(count, np.int32),
        lowest=np.empty(count, np.int32),
        next_edge=graph.indptr[:-1].copy(),
    )
    articulation, bridge_to_parent = np.zeros(count, bool), np.zeros(count, bool)
    kernels.structure.find_weak_links(graph, search, articulation, bridge_to_parent)
    children = np.flatnonzero(bridge_to_parent)
    bridges = np.sort(np.column_stack([children, search.parent[children]]), axis=1)
    return bridges[np.lexsort(bridges.T[::-1])], articulation
