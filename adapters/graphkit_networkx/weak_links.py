"""Bridges and articulation points, in networkx's order."""

from collections.abc import Hashable, Iterator

import networkx as nx
import numpy as np

from graphkit.robustness.depth_first import depth_first
from graphkit_networkx.adjacency import NxGraph, read


def bridges(graph: NxGraph, root: Hashable) -> Iterator[tuple[Hashable, Hashable]]:
    if root is not None and root not in graph:
        raise nx.NodeNotFound(f"Root node {root} is not in graph")
    adjacency = read(graph)
    sources = adjacency.sources
    targets = adjacency.targets
    search = depth_first(adjacency.rows())
    parents = search.by_node(np.where(search.is_bridge, search.nodes[search.parent], -1))
    # An edge that has a parallel one is no bridge.
    parents[np.bincount(sources[parents[sources] == targets], minlength=len(graph)) > 1] = -1
    if root is not None:
        roots = search.by_node(search.root)
        parents[roots != roots[adjacency.position_of(root)]] = -1
    is_listed = (sources < targets) & ((parents[sources] == targets) | (parents[targets] == sources))
    edges = zip(adjacency.nodes_at(sources[is_listed]), adjacency.nodes_at(targets[is_listed]), strict=True)
    return (edge for edge in edges)


def has_bridges(graph: NxGraph, root: Hashable) -> bool:
    return next(bridges(graph, root), None) is not None


def articulation_points(graph: NxGraph) -> Iterator[Hashable]:
    """A point comes when the search leaves the first subtree that it cuts off, and a root when its tree is done."""
    adjacency = read(graph)
    search = depth_first(adjacency.rows())
    parent = search.parent
    places = np.arange(len(parent))
    postorder = np.lexsort((-places, places + search.size))
    is_root = parent < 0
    is_cut_off = ~is_root & ~is_root[parent] & (search.lowpoint >= parent)
    points = search.nodes[np.where(is_root, places, parent)]
    is_reported = is_cut_off | (is_root & (search.cut_off > 0))
    reported = adjacency.nodes_at(points[postorder[is_reported[postorder]]])
    return (node for node in dict.fromkeys(reported))
