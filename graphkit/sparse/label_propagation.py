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
from graphkit.runtime.threads import Workers, spans
from graphkit.runtime.timers import timed
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.groups import group_count, members_by_group
from graphkit.sparse.kernels.propagation import CONFIG, LabelState, choices_of, move_nodes
from graphkit.sparse.pieces import pieces_of

_ARCS_FOR_TWO_TASKS = 100_000


class ClusterLevel(NamedTuple):
    """A level of clusters."""

    parents: Ints
    """Each node of the level below has its cluster here."""
    sizes: Ints
    keys: Ints
    """By cluster: the rank, within its component, of the node that it began as."""
    max_size: int

    @classmethod
    def of_nodes(cls, components: Ints) -> "ClusterLevel":
        count, ranks = len(components), members_by_group(components, group_count(components))[2]
        return cls(
            np.arange(count, dtype=np.int32),
            np.ones(count, np.int32),
            ranks.view(np.int32),
            CONFIG.first_max_size // CONFIG.growth,
        )

    def singletons(self) -> LabelState:
        """Return the state from which the level above is found."""
        count, max_size = len(self.sizes), min(CONFIG.growth * self.max_size, 2**31 - 1)
        return LabelState(np.arange(count, dtype=np.int32), self.sizes.copy(), self.sizes.copy(), self.keys, max_size)

    @classmethod
    def of_state(cls, state: LabelState) -> "ClusterLevel":
        is_used = state.cluster_sizes > 0
        return cls(
            (np.cumsum(is_used, dtype=np.int32) - 1).take(state.clusters),
            state.cluster_sizes[is_used],
            state.keys[is_used],
            state.max_size,
        )


def iterations_for(max_size: int) -> range:
    """Return the numbers of a level's iterations, which seed their random draws."""
    first = 8 * max_size.bit_length()
    return range(first, first + (CONFIG.first_iterations if max_size == CONFIG.first_max_size else CONFIG.iterations))


def contracted(rows: Csr, first: int, parents: Ints, count: int) -> "csr_array[np.float64]":
    """Return the weights between clusters, summed over the rows that begin at node `first`."""
    own, neighbours = parents[first : first + rows.node_count], parents.take(rows.indices)
    weights = np.where(neighbours == np.repeat(own, np.diff(rows.indptr)), 0, rows.weights)
    members = csr_array((np.ones(len(own)), own, np.arange(len(own) + 1, dtype=np.int32)), shape=(len(own), count))
    return members.T.tocsr() @ csr_array((weights, neighbours, rows.indptr.view(np.int32)), shape=(len(own), count))


def levels_above(level: ClusterLevel, graph: Csr, workers: Workers) -> Iterator[ClusterLevel]:
    """Yield ever coarser levels, up to the components. The nodes of `graph` are the clusters of `level`."""
    while len(graph.indices):
        level = _level_above(level, graph, workers)
        fine = Level(graph, np.ones((graph.node_count, 1)), np.full(graph.node_count, FREE, np.int32))
        graph = contract(fine, level.parents, len(level.sizes)).coarse.graph
        yield level


def nested_order(levels: list[ClusterLevel]) -> Indices:
    order = np.arange(len(levels[-1].sizes))
    for level in reversed(levels):
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order))
        order = np.sort(ranks.take(level.parents) << 32 | np.arange(len(level.parents))) & 0xFFFFFFFF
    return order.astype(np.uint32)


class Ordering(NamedTuple):
    nodes: Indices
    """The node at each position."""
    component_bounds: Longs
    """The position at which each component starts, and the last one ends."""


def ordering_of(levels: list[ClusterLevel]) -> Ordering:
    return Ordering(nested_order(levels), np.concatenate([[0], levels[-1].sizes]).cumsum())


@timed("ordering")
def similar_nodes_together(graph: Csr, workers: Workers) -> Ordering:
    nodes = ClusterLevel.of_nodes(pieces_of(graph, np.zeros(graph.node_count, np.int32))[0])
    return ordering_of([nodes, *levels_above(nodes, graph, workers)])


@timed("label propagation")
def _level_above(level: ClusterLevel, graph: Csr, workers: Workers) -> ClusterLevel:
    progress.report("Grouping neighbours")
    state = level.singletons()
    for iteration in iterations_for(state.max_size):
        move_nodes(_choices(graph, workers, state, iteration), state)
    return ClusterLevel.of_state(state)


def _choices(graph: Csr, workers: Workers, state: LabelState, iteration: int) -> Ints:
    if len(graph.indices) < _ARCS_FOR_TWO_TASKS:
        return choices_of(graph, 0, state, iteration)

    def task(span: tuple[int, int]) -> Ints:
        return choices_of(graph._replace(indptr=graph.indptr[span[0] : span[1] + 1]), span[0], state, iteration)

    pieces = spans(graph.node_count, min(CONFIG.task_nodes, graph.node_count // 2 + 1))
    return np.concatenate(workers.map(task, pieces))
