"""Clusters within clusters, up to whole components; and the order of the nodes that keeps each cluster together.

The clusters depend on the graph alone, so a graph in blocks on a Dask cluster gets the same ones as on one machine.
Random draws follow a node's rank within its component, so equal components are ordered alike.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime import progress
from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.threads import Workers, spans
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.groups import group_count, members_by_group, pieces_of
from graphkit.sparse.kernels import propagation
from graphkit.sparse.kernels.propagation import Crowd

Chooser = Callable[["Crowd", int], Ints]
"""Every node's choice of a cluster, in a turn."""

_FIRST_CAP = 16  # the lanes of MCL's kernel
_GROWTH = 4
_FIRST_TURNS = 6
_TURNS = 4
_NODES_A_TASK = 2**18


class Nest(NamedTuple):
    """A level of clusters."""

    parents: Ints
    """Each node of the level below has its cluster here."""
    sizes: Ints
    keys: Ints
    """By cluster: the rank, within its component, of the node that it began as."""
    cap: int

    @classmethod
    def of_nodes(cls, components: Ints) -> "Nest":
        count, ranks = len(components), members_by_group(components, group_count(components))[2]
        return cls(
            np.arange(count, dtype=np.int32), np.ones(count, np.int32), ranks.view(np.int32), _FIRST_CAP // _GROWTH
        )

    def above(self, choose: Chooser) -> "Nest":
        progress.report("Grouping neighbours")
        count, cap = len(self.sizes), min(_GROWTH * self.cap, 2**31 - 1)
        crowd = propagation.Crowd(
            np.arange(count, dtype=np.int32), self.sizes.copy(), self.sizes.copy(), self.keys, cap
        )
        for turn in range(_FIRST_TURNS if cap == _FIRST_CAP else _TURNS):
            propagation.grant(choose(crowd, turn + 8 * cap.bit_length()), crowd, np.full(count, -1, np.int32))
        is_used = crowd.totals > 0
        return Nest(
            (np.cumsum(is_used, dtype=np.int32) - 1).take(crowd.clusters),
            crowd.totals[is_used],
            self.keys[is_used],
            cap,
        )


def choices_of(rows: Csr, first: int, crowd: "Crowd", turn: int) -> Ints:
    choices = np.empty(rows.node_count, np.int32)
    propagation.choose(rows, first, crowd, turn, np.zeros(len(crowd.totals)), choices)
    return choices


def contracted(rows: Csr, first: int, parents: Ints, count: int) -> "csr_array[np.float64]":
    """The weights between clusters, of the rows that begin at node `first`."""
    own, neighbours = parents[first : first + rows.node_count], parents.take(rows.indices)
    weights = np.where(neighbours == np.repeat(own, np.diff(rows.indptr)), 0, rows.weights)
    members = csr_array((np.ones(len(own)), own, np.arange(len(own) + 1, dtype=np.int32)), shape=(len(own), count))
    return members.T.tocsr() @ csr_array((weights, neighbours, rows.indptr.view(np.int32)), shape=(len(own), count))


def nests_above(nest: Nest, graph: Csr, workers: Workers) -> Iterator[Nest]:
    """`graph` joins the clusters of `nest`. The last level's clusters are the components."""
    while len(graph.indices):
        nest = nest.above(partial(_choices, graph, workers))
        coarse = contracted(graph, 0, nest.parents, len(nest.sizes))
        graph = as_csr(
            coarse.indptr.astype(np.int32, copy=False), coarse.indices.astype(np.int32, copy=False), coarse.data
        )
        yield nest


def nested_order(nests: list[Nest]) -> Indices:
    order = np.arange(len(nests[-1].sizes))
    for nest in reversed(nests):
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order))
        order = np.sort(ranks.take(nest.parents) << 32 | np.arange(len(nest.parents))) & 0xFFFFFFFF
    return order.astype(np.uint32)


class Ordering(NamedTuple):
    nodes: Indices
    """The node at each position."""
    component_bounds: Longs
    """The position at which each component starts, and the last one ends."""


def ordering_of(nests: list[Nest]) -> Ordering:
    return Ordering(nested_order(nests), np.concatenate([[0], nests[-1].sizes]).cumsum())


def similar_nodes_together(graph: Csr, workers: Workers) -> Ordering:
    nodes = Nest.of_nodes(pieces_of(graph, np.zeros(graph.node_count, np.int32))[0])
    return ordering_of([nodes, *nests_above(nodes, graph, workers)])


def _choices(graph: Csr, workers: Workers, crowd: "Crowd", turn: int) -> Ints:
    def task(span: tuple[int, int]) -> Ints:
        return choices_of(graph._replace(indptr=graph.indptr[span[0] : span[1] + 1]), span[0], crowd, turn)

    pieces = spans(graph.node_count, min(_NODES_A_TASK, graph.node_count // 2 + 1))
    return np.concatenate(workers.map(task, pieces, len(graph.indices) // 2))
