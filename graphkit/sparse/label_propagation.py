"""A hierarchy of clusters, up to whole components, and an order of the nodes that keeps each cluster together.

Each level is found by size-constrained label propagation (Raghavan, Albert and Kumara 2007; Meyerhenke, Sanders and
Schulz 2014) and then contracted.

The clusters depend on the graph alone, so a graph in blocks on a Dask cluster gets the same ones as on one machine.
Random draws follow a node's rank within its component, so equal components are ordered alike.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime import progress
from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.primitives import bucket_sort, gather, offsets
from graphkit.runtime.timers import timed
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import Csr, Level
from graphkit.sparse.groups import first_members, group_count, members_by_group, without_gaps
from graphkit.sparse.kernels.propagation import CONFIG, LabelState, propagate
from graphkit.sparse.pieces import connected_components
from graphkit.sparse.renumbering import inverse


class ClusterLevel(NamedTuple):
    """A level of clusters."""

    parents: Ints
    """Each node of the level below has its cluster here. The lowest level, that of the nodes, has none below."""
    sizes: Ints
    keys: Ints
    """By cluster: the rank, within its component, of one of its nodes."""
    max_size: int

    @classmethod
    def of_nodes(cls, components: Ints) -> "ClusterLevel":
        """Return the lowest level, in which each node is a cluster."""
        count = group_count(components)
        ranks = members_by_group(components, count)[2] if count > 1 else np.arange(len(components), dtype=np.uint32)
        sizes = np.ones(len(components), np.int32)
        return cls(np.empty(0, np.int32), sizes, ranks.view(np.int32), CONFIG.first_max_size // CONFIG.growth)

    def singletons(self) -> LabelState:
        """Return the state from which the level above is found."""
        return LabelState.singletons(self.sizes, self.keys, min(CONFIG.growth * self.max_size, 2**31 - 1))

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
    nodes = ClusterLevel.of_nodes(connected_components(graph)[0])
    return ordering_of([nodes, *levels_above(nodes, graph)])


def levels_above(level: ClusterLevel, graph: Csr) -> Iterator[ClusterLevel]:
    """Yield ever coarser levels, up to the components. The nodes of `graph` are the clusters of `level`."""
    while len(graph.indices):
        progress.report("Grouping neighbours")
        with timed("label propagation"):
            state = level.singletons()
            propagate(graph, state)
            level = ClusterLevel.of_state(state)
            del state
        graph = contract_graph(graph, level.parents, len(level.sizes))
        yield level


def contract_graph(graph: Csr, parents: Ints, count: int) -> Csr:
    """Return the graph of the clusters, which are numbered from 0 to `count` - 1 without gaps."""
    bare = Level(graph, loads=np.empty((graph.node_count, 0)), pins=np.zeros(graph.node_count, np.int32))
    return contract(bare, parents, count).coarse.graph


def contracted(rows: Csr, first: int, parents: Ints, count: int) -> "csr_array[np.float64]":
    """Return the weights between clusters, summed over the rows that begin at node `first`."""
    own, neighbours = parents[first : first + rows.node_count], parents.take(rows.indices)
    weights = np.where(neighbours == np.repeat(own, np.diff(rows.indptr)), 0, rows.weights)
    members = csr_array((np.ones(len(own)), own, np.arange(len(own) + 1, dtype=np.int32)), shape=(len(own), count))
    return members.T.tocsr() @ csr_array((weights, neighbours, rows.indptr.view(np.int32)), shape=(len(own), count))


def nested_order(levels: list[ClusterLevel]) -> Indices:
    """Return the first level's clusters in an order that keeps those of each higher level together."""
    order = np.arange(len(levels[-1].sizes), dtype=np.uint32)
    for level in reversed(levels[1:]):
        order = bucket_sort(gather(inverse(order).view(np.int32), level.parents), len(order)).items
    return order


def ordering_of(levels: list[ClusterLevel]) -> Ordering:
    """Return the order of the nodes, given all the levels from theirs up to that of the components."""
    return Ordering(nested_order(levels), offsets(levels[-1].sizes.astype(np.int64)))
