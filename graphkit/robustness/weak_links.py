"""Bridges, articulation points and biconnected blocks, from one depth-first search."""

from typing import NamedTuple

import numpy as np

from graphkit.model.graph import Nodes
from graphkit.robustness.bridges import Bridges, clear_parallel_edges, ranked_bridges
from graphkit.robustness.depth_first import depth_first, label_blocks
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.primitives import bucket_sort
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr


class WeakLinks(NamedTuple):
    bridges: Bridges
    node_cut_off: Ints
    articulation_points: Longs
    """The one that cuts off most comes first."""
    block_starts: Longs
    block_nodes: Longs


@timed("biconnected blocks")
def weak_links(graph: Csr, source: Nodes | None = None) -> WeakLinks:
    """Find the graph's weak links. `source` is the graph as it was read, which knows its parallel edges."""
    search = depth_first(graph)
    if source is not None:
        clear_parallel_edges(source, search)
    cut_off = search.by_node(search.cut_off)
    blocks, heads = label_blocks(search)
    starts, members = bucket_sort(search.by_node(blocks), len(heads) + 1)
    root_count = starts[1]
    starts = starts[1:].astype(np.int64) - root_count
    # Each block's topmost node is labelled with another block, or as a root, so it is put in front.
    nodes = np.insert(members[root_count:], starts[:-1], heads).astype(np.int64)
    return WeakLinks(ranked_bridges(search), cut_off, worst_nodes(cut_off), starts + np.arange(len(starts)), nodes)


def worst_nodes(cut_off: Ints) -> Longs:
    """Return the articulation points, the one that cuts off most first."""
    nodes = np.flatnonzero(cut_off > 0)
    return nodes[np.argsort(-cut_off[nodes], kind="stable")]
