"""Contract each cluster of a level's nodes into one node of a smaller graph."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.runtime.primitives import Buckets, bucket_sort, offsets, prefix_sum, zeros
from graphkit.runtime.simd import prefetch
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Level, as_csr
from graphkit.sparse.kernels.contraction import prefetch_row
from graphkit.sparse.kernels.hashing import MOST_DIRECT_LABELS, first_slot, next_slot, slot_count, slot_mask, tables

_LOOKAHEAD = 8
_PADDING = 16  # This keeps the threads' tables on separate cache lines.


class Coarsening(NamedTuple):
    fine: Level
    coarse: Level
    parents: Ints
    """Each fine node's coarse node."""
    members: Ints
    """One fine node for each coarse node."""

    def validate(self) -> None:
        fine, coarse = self.fine, self.coarse
        is_between = np.repeat(self.parents, np.diff(fine.graph.indptr)) != self.parents[fine.graph.indices]
        keeps_edges = np.isclose(coarse.graph.weights.sum(), fine.graph.weights[is_between].sum(), atol=0)
        checks.require(keeps_edges, "contraction keeps the edge weight between clusters")
        keeps_nodes = np.allclose(coarse.loads.sum(axis=0), fine.loads.sum(axis=0), atol=0)
        checks.require(keeps_nodes, "contraction keeps the total node weight")


class _Nodes(NamedTuple):
    """The coarse nodes, as they are filled in."""

    loads: Floats
    pins: Ints
    members: Ints
    fine_arcs: Indices
    """First each one's number of fine arcs, and then the number before it."""


class _Rows(NamedTuple):
    indptr: Indices
    indices: Indices
    weights: Floats


@timed("contraction")
def contract(level: Level, parents: Ints, count: int) -> Coarsening:
    """Contract the clusters, which are numbered from 0 to `count` - 1 without gaps. Their inner edges are dropped."""
    clusters = bucket_sort(parents, count)
    nodes = _Nodes(
        loads=np.empty((count, level.loads.shape[1])),
        pins=np.empty(count, np.int32),
        members=np.empty(count, np.int32),
        fine_arcs=zeros(count + 1, np.uint32),
    )
    most_arcs = int(_merge_nodes(row_chunks(clusters.starts), level, clusters, nodes).max())
    prefix_sum(nodes.fine_arcs)

    # Each chunk writes its rows where its fine arcs would lie, and one more place is its spare. Then the gaps close.
    pieces = row_chunks(nodes.fine_arcs)
    room = len(level.graph.indices) + len(pieces.spans) + 1
    spread = _Rows(zeros(count + 1, np.uint32), np.empty(room, np.uint32), np.empty(room))
    is_direct = count <= MOST_DIRECT_LABELS
    table_size = count + _PADDING if is_direct else slot_count(min(most_arcs, count))
    slots = tables(pieces.threads, table_size, np.uint32)
    before = offsets(_merge_rows(pieces, level, parents, clusters, nodes.fine_arcs, is_direct, slots, spread))
    if len(pieces.spans) == 1:
        rows = _Rows(spread.indptr, spread.indices[1 : before[-1] + 1], spread.weights[1 : before[-1] + 1])
    else:
        rows = _Rows(spread.indptr, np.empty(before[-1], np.uint32), np.empty(before[-1]))
        _close_gaps(pieces._replace(work=count + int(before[-1])), nodes.fine_arcs, spread, before, rows)

    step = Coarsening(level, Level(as_csr(*rows), nodes.loads, nodes.pins), parents, nodes.members)
    if checks.ENABLED:
        step.validate()
    return step


@parallel
def _merge_nodes(chunk: Chunk, fine: Level, clusters: Buckets, nodes: _Nodes) -> float:
    """Add up each cluster's loads and arcs. Return the most arcs that one has."""
    most_arcs = 0
    for cluster in range(index(chunk.first), index(chunk.stop)):
        members = clusters.items[clusters.starts[cluster] : clusters.starts[cluster + 1]]
        nodes.members[cluster] = members[0]
        nodes.pins[cluster] = fine.pins[members[0]]
        for constraint in range(nodes.loads.shape[1]):
            load = 0.0
            for node in members:
                load += fine.loads[node, constraint]
            nodes.loads[cluster, constraint] = load
        arcs = 0
        for node in members:
            arcs += signed(fine.graph.indptr[node + 1]) - signed(fine.graph.indptr[node])
        nodes.fine_arcs[cluster] = arcs
        most_arcs = max(most_arcs, arcs)
    return most_arcs


@parallel
def _merge_rows(
    chunk: Chunk,
    fine: Level,
    parents: Ints,
    clusters: Buckets,
    fine_arcs: Indices,
    is_direct: bool,
    tables: Indices,
    rows: _Rows,
) -> float:
    """Write each cluster's row, with its end counted from the chunk's first arc. Return the number of arcs.

    A slot holds the place in `rows` of a neighbour. One that lies outside the current row is free, so no table needs
    clearing. With `is_direct`, each neighbour has the slot of its own number.
    """
    graph = fine.graph
    slots = tables[chunk.thread]
    last_item = len(clusters.items) - 1
    chunk_start = index(fine_arcs[chunk.first] + chunk.number + 1)
    used = chunk_start
    for cluster in range(index(chunk.first), index(chunk.stop)):
        row_start = used
        mask = slot_mask(min(signed(fine_arcs[cluster + 1]) - signed(fine_arcs[cluster]), len(fine_arcs) - 1))
        for item in range(clusters.starts[cluster], clusters.starts[cluster + 1]):
            prefetch(graph.indptr, signed(clusters.items[min(item + 2 * _LOOKAHEAD, last_item)]))
            prefetch_row(graph, signed(clusters.items[min(item + _LOOKAHEAD, last_item)]))
            node = clusters.items[item]
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                other = index(parents[graph.indices[edge]])
                # Whether a neighbour is new is too hard to predict, so each is first written to the spare place.
                rows.indices[used] = other
                rows.weights[used] = 0.0
                slot = other if is_direct else first_slot(other, mask)
                while True:
                    is_new = index(slots[slot] - row_start) >= index(used - row_start)
                    place = used if is_new else slots[slot]
                    if is_direct or rows.indices[place] == other:
                        break
                    slot = next_slot(slot, mask)
                is_outside = other != cluster
                rows.weights[place] += graph.weights[edge]
                slots[slot] = place if is_outside else index(0)
                used = index(used + index(is_new & is_outside))
        rows.indptr[cluster + 1] = used - chunk_start
    return used - chunk_start


@parallel
def _close_gaps(chunk: Chunk, fine_arcs: Indices, spread: _Rows, before: Longs, rows: _Rows) -> None:
    source = index(fine_arcs[chunk.first] + chunk.number + 1)
    target = index(before[chunk.number])
    for arc in range(index(before[chunk.number + 1] - target)):
        rows.indices[target + arc] = spread.indices[source + arc]
        rows.weights[target + arc] = spread.weights[source + arc]
    for cluster in range(index(chunk.first), index(chunk.stop)):
        rows.indptr[cluster + 1] += target
