"""Bridges, articulation points and biconnected blocks, by one depth-first search (Hopcroft, Tarjan 1973)."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from graphkit.model.graph import Nodes
from graphkit.robustness.kernels.biconnected import DepthFirst, depth_first, label_blocks
from graphkit.robustness.kernels.subtrees import Subtrees, chained_bridges, subtrees_of
from graphkit.runtime.arrays import Flags, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.groups import members_by_group
from graphkit.sparse.pieces import connected_components


class Bridges(NamedTuple):
    """The bridge that cuts off most comes first; among equals, that of the larger component."""

    ends: Longs
    cut_off: Ints
    """This counts the nodes on the bridge's smaller side."""
    chains: Ints
    """Chains are numbered in the order of their worst bridges."""


class WeakLinks(NamedTuple):
    bridges: Bridges
    node_cut_off: Ints
    block_starts: Longs
    block_nodes: Longs


@timed("biconnected blocks")
def weak_links(graph: Csr, source: Nodes | None = None) -> WeakLinks:
    """`source` is the graph as it was read, which knows its parallel edges."""
    search, bridge_to_parent = depth_first(graph)
    if source is not None:
        clear_parallel_edges(source, search.parent, bridge_to_parent)
    subtrees, has_parent = subtrees_of(search), search.parent >= 0
    blocks, heads = label_blocks(search)
    nodes = np.concatenate([heads, np.flatnonzero(has_parent)])
    owners = np.concatenate([np.arange(len(heads), dtype=np.int32), blocks[has_parent]])
    starts, members, _ = members_by_group(owners, len(heads))
    return WeakLinks(ranked_bridges(search, subtrees, bridge_to_parent), subtrees.cut_off, starts, nodes[members])


def multiplicity(graph: Nodes, ends: Longs) -> Ints:
    """Return how many parallel edges each row of `ends` stands for."""
    parallel = graph.origin.parallel_edges
    return np.ones(len(ends), np.int32) if parallel is None else parallel.multiplicity(graph.ids, ends)


def clear_parallel_edges(graph: Nodes, parent: Ints, bridge_to_parent: Flags) -> None:
    """Unmark the edges that have a parallel one, since the loss of either separates nothing."""
    children = np.flatnonzero(bridge_to_parent)
    bridge_to_parent[children] = multiplicity(graph, np.column_stack([children, parent[children]])) == 1


def ranked_bridges(search: DepthFirst, subtrees: Subtrees, bridge_to_parent: Flags) -> Bridges:
    count, children = len(search.parent), np.flatnonzero(bridge_to_parent)
    lows, highs = np.minimum(children, search.parent[children]), np.maximum(children, search.parent[children])
    below, totals = subtrees.size[children], subtrees.component_size[children]
    cut_off = np.minimum(below, totals - below)
    order = np.lexsort((lows * count + highs, -(cut_off * np.int64(count + 1) + totals)))
    ranks = np.empty(count, np.int32)
    ranks[children[order]] = np.arange(len(order))
    links = ranks[np.stack(chained_bridges(search, subtrees, bridge_to_parent))]
    chains = connected_components(graph_of(links, len(order)))[0]
    return Bridges(np.column_stack([lows, highs])[order], cut_off[order], chains)


def worst_nodes(cut_off: Ints) -> Longs:
    """Return the articulation points, the one that cuts off most first."""
    nodes = np.flatnonzero(cut_off)
    return nodes[np.argsort(-cut_off[nodes], kind="stable")]


def graph_of(edges: Ints, node_count: int) -> Csr:
    """Return the unweighted graph of two rows of ends."""
    ends = edges.ravel(), edges[::-1].ravel()
    matrix = coo_array((np.ones(edges.size, bool), ends), shape=(node_count, node_count)).tocsr()
    return as_csr(matrix.indptr, matrix.indices, np.ones(matrix.nnz))
