"""Bridges and articulation points, in networkx's order."""

from collections.abc import Hashable, Iterator

import networkx as nx
import numpy as np

from graphkit.robustness.kernels.biconnected import depth_first
from graphkit.robustness.kernels.subtrees import subtrees_of
from graphkit.sparse.pieces import connected_components
from graphkit_networkx.adjacency import NxGraph, read


def bridges(graph: NxGraph, root: Hashable) -> Iterator[tuple[Hashable, Hashable]]:
    if root is not None and root not in graph:
        raise nx.NodeNotFound(f"Root node {root} is not in graph")
    adjacency = read(graph)
    rows, sources, targets = adjacency.rows(), adjacency.sources, adjacency.targets
    search, bridge_to_parent = depth_first(rows)
    # An edge that has a parallel one is no bridge.
    bridge_to_parent &= np.bincount(sources[search.parent[sources] == targets], minlength=len(graph)) == 1
    if root is not None:
        labels = connected_components(rows)[0]
        bridge_to_parent &= labels == labels[adjacency.position_of(root)]
    bridged = np.where(bridge_to_parent, search.parent, -1)
    is_listed = (sources < targets) & ((bridged[sources] == targets) | (bridged[targets] == sources))
    edges = zip(adjacency.nodes_at(sources[is_listed]), adjacency.nodes_at(targets[is_listed]), strict=True)
    return (edge for edge in edges)


def has_bridges(graph: NxGraph, root: Hashable) -> bool:
    return next(bridges(graph, root), None) is not None


def articulation_points(graph: NxGraph) -> Iterator[Hashable]:
    """A point comes when the search leaves the first subtree that it cuts off, and a root when its tree is done."""
    adjacency = read(graph)
    search, _ = depth_first(adjacency.rows())
    subtrees, parent = subtrees_of(search), search.parent
    postorder = np.lexsort((-search.discovery, search.discovery + subtrees.size))
    is_root = parent < 0
    is_cut_off = ~is_root & ~is_root[parent] & (search.lowpoint >= search.discovery[parent])
    points = np.where(is_root, np.arange(len(parent)), parent)
    is_reported = is_cut_off | (is_root & (subtrees.cut_off > 0))
    reported = adjacency.nodes_at(points[postorder[is_reported[postorder]]])
    return (node for node in dict.fromkeys(reported))
