"""Bridges, articulation points and biconnected blocks, by one depth-first search (Hopcroft, Tarjan 1973)."""

from typing import NamedTuple

import numpy as np

from graphkit.robustness.kernels.biconnected import depth_first, label_blocks
from graphkit.runtime.arrays import Flags, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import members_by_group


class WeakLinks(NamedTuple):
    bridges: Longs
    """Each bridge has a row, and the rows are sorted."""
    is_articulation: Flags
    block_starts: Longs
    block_nodes: Longs


@timed("biconnected blocks")
def weak_links(graph: Csr) -> WeakLinks:
    search, articulation, bridge_to_parent = depth_first(graph)
    count, parent = graph.node_count, search.parent
    children = np.flatnonzero(bridge_to_parent)
    keys = np.sort(np.minimum(children, parent[children]) * count + np.maximum(children, parent[children]))

    blocks, heads = label_blocks(search)
    nodes = np.concatenate([heads, np.flatnonzero(parent >= 0)])
    owners = np.concatenate([np.arange(len(heads), dtype=np.int32), blocks[parent >= 0]])
    starts, members, _ = members_by_group(owners, len(heads))
    return WeakLinks(np.column_stack(np.divmod(keys, max(count, 1))), articulation, starts, nodes[members])
