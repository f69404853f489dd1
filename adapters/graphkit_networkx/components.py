"""Connected, weak and strong components, in networkx's order."""

from collections.abc import Hashable, Iterator

import networkx as nx
import numpy as np

from graphkit.runtime.arrays import Ints
from graphkit.sparse import pieces
from graphkit.sparse.groups import group_count
from graphkit.walks.strong_components import StrongComponents
from graphkit_networkx.adjacency import Adjacency, NxGraph, read


def connected_components(graph: NxGraph) -> Iterator[set[Hashable]]:
    adjacency, labels = _weak_labels(graph)
    return (group for group in adjacency.groups(labels))


def number_connected_components(graph: NxGraph) -> int:
    return group_count(_weak_labels(graph)[1])


def is_connected(graph: NxGraph) -> bool:
    return _is_one(number_connected_components(graph))


def node_connected_component(graph: NxGraph, n: Hashable) -> set[Hashable]:
    if n not in graph:
        raise KeyError(n)
    adjacency, labels = _weak_labels(graph)
    return set(adjacency.nodes_at(np.flatnonzero(labels == labels[adjacency.position_of(n)])))


weakly_connected_components = connected_components
number_weakly_connected_components = number_connected_components
is_weakly_connected = is_connected


def strongly_connected_components(graph: NxGraph) -> Iterator[set[Hashable]]:
    adjacency, labels = _strong_labels(graph)
    return (group for group in adjacency.groups(labels))


def number_strongly_connected_components(graph: NxGraph) -> int:
    return group_count(_strong_labels(graph)[1])


def is_strongly_connected(graph: NxGraph) -> bool:
    return _is_one(number_strongly_connected_components(graph))


def _weak_labels(graph: NxGraph) -> tuple[Adjacency, Ints]:
    """Components are numbered in the order of their first nodes."""
    adjacency = read(graph)
    rows = adjacency.simple_rows(add_reverse=True) if graph.is_directed() else adjacency.rows()
    return adjacency, pieces.connected_components(rows)[0]


def _strong_labels(graph: NxGraph) -> tuple[Adjacency, Ints]:
    """Components are numbered in the order in which Tarjan's search completes them."""
    adjacency = read(graph)
    return adjacency, StrongComponents.of(adjacency.rows()).labels


def _is_one(count: int) -> bool:
    if not count:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return count == 1
