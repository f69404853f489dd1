"""Bridges, articulation points and biconnected blocks, by one depth-first search (Hopcroft, Tarjan 1973)."""

from typing import NamedTuple

import numpy as np

from graphkit.robustness.kernels import biconnected
from graphkit.robustness.kernels.biconnected import DepthFirst
from graphkit.runtime.arrays import Flags, Longs
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import members_by_group


class WeakLinks(NamedTuple):
    bridges: Longs
    """A row for each, sorted."""
    is_articulation: Flags
    block_starts: Longs
    block_nodes: Longs


def depth_first(graph: Csr) -> tuple["DepthFirst", Flags, Flags]:
    """The search, the articulation points, and the nodes whose edge to their parent is a bridge."""
    count = graph.node_count
    parent, lowest, by_time = np.empty((3, count), np.int32)
    search = biconnected.DepthFirst(parent, np.zeros(count, np.int32), lowest, graph.indptr[:-1].copy(), by_time)
    articulation, bridge_to_parent = np.zeros(count, bool), np.zeros(count, bool)
    biconnected.find_weak_links(graph, search, articulation, bridge_to_parent)
    return search, articulation, bridge_to_parent


def weak_links(graph: Csr) -> WeakLinks:
    search, articulation, bridge_to_parent = depth_first(graph)
    count, parent = graph.node_count, search.parent
    blocks, heads = np.empty((2, count), np.int32)
    children = np.flatnonzero(bridge_to_parent)
    keys = np.sort(np.minimum(children, parent[children]) * count + np.maximum(children, parent[children]))

    block_count = biconnected.label_blocks(search, blocks, heads)
    nodes = np.concatenate([heads[:block_count], np.flatnonzero(parent >= 0)])
    owners = np.concatenate([np.arange(block_count, dtype=np.int32), blocks[parent >= 0]])
    starts, members, _ = members_by_group(owners, block_count)
    return WeakLinks(np.column_stack(np.divmod(keys, max(count, 1))), articulation, starts, nodes[members])
