"""A hierarchy of clusters, up to whole components, and an order of the nodes that keeps each cluster together.

Each level is found by size-constrained label propagation (Raghavan, Albert and Kumara 2007; Meyerhenke, Sanders and
Schulz 2014) and then contracted.

The clusters depend on the graph alone, so a graph in blocks on a Dask cluster gets the same ones as on one machine.
Random draws follow a node's rank within its component, so equal components are ordered alike.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.primitives import bucket_sort, gather, offsets
from graphkit.runtime.sorting import positions_in
from graphkit.runtime.timers import timed
from graphkit.sparse.clustering.synchronous_propagation import CONFIG, LabelState, propagate
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import Csr, Level
from graphkit.sparse.groups import first_members, group_count, group_sizes, members_by_group, without_gaps
from graphkit.sparse.pieces import connected_components


class ClusterLevel(NamedTuple):
    """A level of clusters."""

    parents: Ints
    """Each node of the level below has its cluster here. The lowest level, that of the nodes, has none below."""
    sizes: Ints
    keys: Ints
    """By cluster: the rank, within its component, of one of its nodes."""
    max_size: int
    first_labels: Ints | None = None
    """The labels from which the level above is found, unless all start alone."""

    @classmethod
    def of_nodes(cls, components: Ints) -> "ClusterLevel":
        """Return the lowest level, in which each node is a cluster. A small component is to merge at once."""
        nodes = np.arange(len(components), dtype=np.int32)
        max_size = CONFIG.first_max_size // CONFIG.growth
        level = cls(np.empty(0, np.int32), np.ones(len(nodes), np.int32), nodes, max_size)
        count = group_count(components)
        if count == 1 and len(nodes) > CONFIG.small_component:
            return level
        starts, members, ranks = members_by_group(components, count)
        is_small = np.diff(starts) <= CONFIG.small_component
        leaders = gather(np.where(is_small, members.view(np.int32).take(starts[:-1]), np.int32(-1)), components)
        return level._replace(keys=ranks.view(np.int32), first_labels=np.where(leaders < 0, nodes, leaders))

    def first_state(self) -> LabelState:
        """Return the state from which the level above is found."""
        max_size = min(CONFIG.growth * self.max_size, 2**31 - 1)
        if self.first_labels is None:
            return LabelState.singletons(self.sizes, self.keys, max_size)
        cluster_sizes = group_sizes(self.first_labels, 2 * len(self.sizes)).astype(np.int32)
        return LabelState(self.first_labels.copy(), cluster_sizes, self.sizes, self.keys, max_size)

    @classmethod
    def of_state(cls, state: LabelState) -> "ClusterLevel":
        """Return the level of the clusters that label propagation has found."""
        parents, count = without_gaps(state.labels, len(state.cluster_sizes))
        firsts = first_members(parents, count).astype(np.int32)
        sizes = gather(state.cluster_sizes, gather(state.labels, firsts))
        return cls(parents, sizes, gather(state.keys, firsts), state.max_size)


class Ordering(NamedTuple):
    nodes: Indices
    """The node at each position."""
    component_bounds: Longs
    """The position at which each component starts, and the last one ends."""


@timed("ordering")
def similar_nodes_together(graph: Csr) -> Ordering:
    """Return an order of an undirected graph's nodes in which each cluster of each level is a span."""
    components, count = connected_components(graph)
    if graph.node_count <= CONFIG.small_component:  # The levels would give the same order.
        starts, members = bucket_sort(components, count)
        return Ordering(members, starts.astype(np.int64))
    nodes = ClusterLevel.of_nodes(components)
    return ordering_of([nodes, *levels_above(nodes, graph)])


def levels_above(level: ClusterLevel, graph: Csr) -> Iterator[ClusterLevel]:
    """Yield ever coarser levels, up to the components. The nodes of `graph` are the clusters of `level`."""
    while len(graph.indices):
        progress.report("Grouping neighbours")
        with timed("label propagation"):
            state = level.first_state()
            propagate(graph, state)
            level = ClusterLevel.of_state(state)
            del state
        graph = contract_graph(graph, level.parents, len(level.sizes))
        yield level


def contract_graph(graph: Csr, parents: Ints, count: int) -> Csr:
    """Return the graph of the clusters, which are numbered from 0 to `count` - 1 without gaps."""
    bare = Level(graph, loads=np.empty((graph.node_count, 0)), pins=np.zeros(graph.node_count, np.int32))
    return contract(bare, parents, count).coarse.graph


def nested_order(levels: list[ClusterLevel]) -> Indices:
    """Return the first level's clusters in an order that keeps those of each higher level together."""
    order = np.arange(len(levels[-1].sizes), dtype=np.uint32)
    for level in reversed(levels[1:]):
        order = bucket_sort(gather(positions_in(order), level.parents), len(order)).items
    return order


def ordering_of(levels: list[ClusterLevel]) -> Ordering:
    """Return the order of the nodes, given all the levels from theirs up to that of the components."""
    return Ordering(nested_order(levels), offsets(levels[-1].sizes.astype(np.int64)))
