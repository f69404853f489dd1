"""Labellings of nodes: components, the order of labels, and each group's own subgraph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs, is_repeated, read_only
from graphkit.runtime.atomics import atomic_load, compare_and_swap
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, Chunks, chunks, is_one_chunk, parallel, row_chunks
from graphkit.runtime.primitives import add_by_key, bucket_sort, gather, offsets, prefix_sum, zeros
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.kernels import traversal
from graphkit.sparse.pieces import connected_components

_ITEMS_A_SUM = 16  # `totals` has so few chunks that adding up their sums, on one thread, is this much less work.


def by_falling_size(labels: NDArray[np.integer[Any]]) -> Ints:
    """Renumber groups from 0: the largest first, and among equals the one with the first node. No label is -1."""
    count = int(labels.max(initial=-1)) + 1
    labels = labels.astype(np.int32, copy=False)
    return _renumbered(labels, np.argsort(first_members(labels, count) - group_sizes(labels, count) * len(labels)))


def _renumbered(labels: Ints, order: Longs) -> Ints:
    """Return the labels with the groups numbered in the given order."""
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.arange(len(order), dtype=np.int32)
    return gather(numbers, labels)


def group_sizes(labels: Ints, count: int) -> Longs:
    """Return the number of nodes in each group."""
    return add_by_key(labels, np.ones(1, np.int64), count)


def first_members(labels: Ints, count: int) -> Longs:
    """Return each group's first node, or the number of nodes for an empty group."""
    firsts = np.full(count, len(labels), np.int64)
    if is_one_chunk(len(labels)):
        np.minimum.at(firsts, labels, np.arange(len(labels)))
    else:
        _find_first_members(chunks(len(labels)), read_only(labels), firsts)
    return firsts


@parallel
def _find_first_members(chunk: Chunk, labels: Ints, firsts: Longs) -> None:
    for node in range(chunk.first, chunk.stop):
        first = atomic_load(firsts, labels[node])
        while node < first and not compare_and_swap(firsts, labels[node], first, node):
            first = atomic_load(firsts, labels[node])


def without_gaps(labels: Ints, bound: int) -> tuple[Ints, int]:
    """Renumber groups from 0, in the same order, and return how many there are. The labels are below `bound`."""
    numbers = zeros(bound + 1, np.uint32)
    if is_one_chunk(len(labels)):
        numbers[labels] = 1
    else:
        _mark_used(chunks(len(labels)), labels, numbers)
    prefix_sum(numbers)
    return gather(numbers.view(np.int32), labels), int(numbers[-1])


@parallel
def _mark_used(chunk: Chunk, labels: Ints, is_used: Indices) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        if not is_used[index(labels[node])]:  # Threads that only read an entry can share its cache line.
            is_used[index(labels[node])] = 1


def group_count(labels: Ints) -> int:
    return int(labels.max(initial=-1)) + 1


def components(graph: Csr) -> Ints:
    """Number an undirected graph's components: the largest first, and among equals the one with the first node."""
    labels, count = connected_components(graph)
    return _renumbered(labels, np.argsort(-group_sizes(labels, count), kind="stable")) if count > 1 else labels


def without_crossing_edges(graph: Csr, labels: Ints) -> Csr:
    """Return the graph with only the edges inside groups. The nodes keep their numbers."""
    nodes = np.arange(graph.node_count, dtype=np.uint32)
    return inner_edges(graph, labels, nodes, nodes)


def members_by_group(labels: Ints, count: int) -> tuple[Longs, Indices, Indices]:
    """Return where each group starts, the nodes group by group, and each node's rank in its group."""
    buckets = bucket_sort(labels, int(count))
    starts = buckets.starts.astype(np.int64)
    members = buckets.items
    ranks = np.empty(len(labels), np.uint32)
    traversal.rank_members(chunks(len(labels)), read_only(labels), starts, members, ranks)
    if checks.ENABLED:
        checks.require(
            np.array_equal(members[starts[labels] + ranks], np.arange(len(labels))), "each node is listed once"
        )
    return starts, members, ranks


@dataclass(frozen=True)
class Subgraphs:
    """The subgraph of each group, one after another."""

    starts: Longs
    members: Indices
    rows: Csr
    """A row for each of `members`, with neighbours numbered within the group."""

    @classmethod
    def of(cls, graph: Csr, labels: Ints, count: int) -> "Subgraphs":
        if count == 1:
            return cls(np.array([0, graph.node_count]), np.arange(graph.node_count, dtype=np.uint32), graph)
        starts, members, ranks = members_by_group(labels, count)
        return cls(starts, members, inner_edges(graph, labels, members, ranks))

    def nodes(self, group: int) -> Indices:
        return self.members[self.starts[group] : self.starts[group + 1]]

    def subgraph(self, group: int) -> Csr:
        indptr = self.rows.indptr[self.starts[group] : self.starts[group + 1] + 1]
        entries = slice(indptr[0], indptr[-1])
        if indptr[0]:
            indptr = indptr - indptr[0]
        return as_csr(indptr, self.rows.indices[entries], self.rows.weights[entries])


def induced(graph: Csr, is_inside: Flags) -> Csr:
    """Return the subgraph of the marked nodes, which keep their order."""
    if is_inside.all():
        return graph
    ranks = is_inside.astype(np.uint32)
    prefix_sum(ranks)
    return inner_edges(graph, is_inside.astype(np.int32), np.flatnonzero(is_inside).astype(np.uint32), ranks)


def inner_edges(graph: Csr, labels: Ints, members: Indices, ranks: Indices) -> Csr:
    """Return a row for each of the members, with its edges inside its group. Neighbours are named by their `ranks`."""
    members = read_only(members)
    # Each chunk writes its rows where all its members' arcs would lie. Then the gaps close.
    room = zeros(len(members) + 1, np.uint32)
    if is_one_chunk(len(graph.indices)):
        pieces = Chunks.one(len(members))
        room[-1] = len(graph.indices)
    else:
        traversal.count_arcs(chunks(len(members)), graph.indptr, members, room)
        prefix_sum(room)
        pieces = row_chunks(room)
    is_uniform = is_repeated(graph.weights)

    def buffers(indptr: Indices, arcs: int) -> traversal.RowBuffers:
        return traversal.RowBuffers(indptr, np.empty(arcs, np.uint32), np.empty(0 if is_uniform else arcs))

    rows = buffers(zeros(len(members) + 1, np.uint32), room[-1])
    kept = traversal.copy_inner_edges(pieces, graph, read_only(labels), members, read_only(ranks), room, rows)
    arcs = int(kept.sum())
    if len(kept) > 1 and arcs < room[-1]:
        spread = rows
        rows = buffers(spread.indptr, arcs)
        traversal.close_gaps(pieces, room, spread, offsets(kept), rows)
    weights = graph.weights if is_uniform else rows.weights
    return as_csr(rows.indptr, rows.indices[:arcs], weights[:arcs])


def split_degrees(graph: Csr, labels: Ints) -> tuple[Floats, Floats]:
    """Return for each node the weight of its arcs that stay inside its group and of those that leave it."""
    inside = np.empty(len(labels))
    leaving = np.empty(len(labels))
    traversal.split_degrees(row_chunks(graph.indptr[: len(labels) + 1]), graph, read_only(labels), inside, leaving)
    return inside, leaving


def group_weights(graph: Csr, labels: Ints, count: int) -> tuple[Floats, Floats]:
    """Return for each group the weight of the arcs that stay inside it and of those that leave it."""
    inside, leaving = (totals(labels, weights, count) for weights in split_degrees(graph, labels))
    if checks.ENABLED:
        checks.require(
            np.isclose(
                inside.sum() + leaving.sum(),
                graph.weights[graph.indptr[0] : graph.indptr[len(labels)]].sum(dtype=float),
            ),
            "each arc stays inside or leaves",
        )
    return inside, leaving


def crossing_weight(graph: Csr, labels: Ints) -> float:
    """Return the weight of the arcs between groups."""
    return float(_add_crossing_arcs(row_chunks(graph.indptr), graph, labels).sum())


@parallel
def _add_crossing_arcs(chunk: Chunk, graph: Csr, labels: Ints) -> float:
    total = 0.0
    for node in range(index(chunk.first), index(chunk.stop)):
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            total += graph.weights[edge] * (labels[graph.indices[edge]] != labels[node])
    return total


def totals(labels: Ints, amounts: Floats, count: int = 0) -> Floats:
    """Return the sum of the amounts of each label, for at least `count` labels. The order of the sums is fixed."""
    if not is_one_chunk(len(labels)):
        count = max(count, group_count(labels))
        pieces = chunks(len(labels), most=len(labels) // (_ITEMS_A_SUM * max(count, 1)))
        if len(pieces.spans) > 1:
            sums = np.zeros((len(pieces.spans), count))
            labels = read_only(np.ascontiguousarray(labels, np.int32))
            traversal.add_by_label(pieces, labels, read_only(np.ascontiguousarray(amounts, np.float64)), sums)
            return np.asarray(sums.sum(axis=0))
    return np.bincount(labels, amounts, count).astype(np.float64, copy=False)


def loads_by_group(labels: Ints, loads: Floats, count: int) -> Floats:
    """Return each group's total of each column of `loads`."""
    return np.column_stack([totals(labels, column, count) for column in loads.T])
