"""Bridges, articulation points and biconnected blocks, by one depth-first search (Hopcroft, Tarjan 1973)."""

from typing import NamedTuple

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Csr, Flags, Longs
from graphkit.numerics.groups import members_by_group


class WeakLinks(NamedTuple):
    bridges: Longs
    """A row for each, sorted."""
    is_articulation: Flags
    block_starts: Longs
    block_nodes: Longs


def weak_links(graph: Csr) -> WeakLinks:
    count = graph.node_count
    parent, lowest, blocks, heads, by_time = np.empty((5, count), np.int32)
    search = kernels.structure.DepthFirst(parent, np.zeros(count, np.int32), lowest, graph.indptr[:-1].copy(), by_time)
    articulation, bridge_to_parent = np.zeros(count, bool), np.zeros(count, bool)
    kernels.structure.find_weak_links(graph, search, articulation, bridge_to_parent)
    children = np.flatnonzero(bridge_to_parent)
    keys = np.sort(np.minimum(children, parent[children]) * count + np.maximum(children, parent[children]))

    block_count = kernels.structure.label_blocks(search, blocks, heads)
    nodes = np.concatenate([heads[:block_count], np.flatnonzero(parent >= 0)])
    owners = np.concatenate([np.arange(block_count, dtype=np.int32), blocks[parent >= 0]])
    starts, members, _ = members_by_group(owners, block_count)
    return WeakLinks(np.column_stack(np.divmod(keys, max(count, 1))), articulation, starts, nodes[members])
