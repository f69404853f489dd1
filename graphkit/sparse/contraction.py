"""Contract each cluster of a level's nodes into one node of a smaller graph."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import CACHE_LINE, Floats, Indices, Ints, Longs, is_repeated, read_only, repeated
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.parallel import Chunk, Chunks, parallel, row_chunks
from graphkit.runtime.primitives import Buckets, bucket_sort, offsets, prefix_sum, zeros
from graphkit.runtime.simd import prefetch
from graphkit.runtime.threads import spans
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, Level, as_csr
from graphkit.sparse.kernels.hashing import MOST_DIRECT_LABELS, first_slot, next_slot, slot_count, slot_mask, tables
from graphkit.sparse.kernels.visiting import prefetch_row

_LOOKAHEAD = 8
_SLABS = 32  # A large level's rows pass through a buffer in so many slabs, which keeps the buffer small.
_LEAST_SLAB_ARCS = 2**23
_FEWEST_SAMPLED_CHUNKS = 32  # A level with fewer chunks is always merged.
_SAMPLE_STEP = 32  # One of so many chunks shows how many arcs merging would save.
_LEAST_SHRINKING = 1.3  # Arcs that are merged need weights, so that pays only where they become this many times fewer.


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
    """This is empty if parallel arcs are not merged."""


class _Source(NamedTuple):
    """What the coarse rows are made from."""

    graph: Csr
    parents: Ints
    clusters: Buckets
    fine_arcs: Indices
    """By cluster: the number of fine arcs of those before it."""
    most_arcs: int
    """The most fine arcs that one cluster has."""


@timed("contraction")
def contract(level: Level, parents: Ints, count: int, may_repeat_arcs: bool = False) -> Coarsening:
    """Contract the clusters, which are numbered from 0 to `count` - 1 without gaps. Their inner edges are dropped.

    With `may_repeat_arcs`, an unweighted level in which few arcs become parallel stays unweighted, and a row may name a
    neighbour several times. That takes a third of the memory.
    """
    clusters = bucket_sort(parents, count)
    nodes = _Nodes(
        loads=np.empty((count, level.loads.shape[1])),
        pins=np.empty(count, np.int32),
        members=np.empty(count, np.int32),
        fine_arcs=zeros(count + 1, np.uint32),
    )
    most_arcs = int(_merge_nodes(row_chunks(clusters.starts), level, clusters, nodes).max())
    prefix_sum(nodes.fine_arcs)
    source = _Source(level.graph, read_only(parents), clusters, nodes.fine_arcs, most_arcs)
    pieces = row_chunks(nodes.fine_arcs).limited_by(most_arcs)
    merges = not (may_repeat_arcs and is_repeated(level.graph.weights)) or _is_worth_merging(source, pieces)
    coarse = Level(_coarse_graph(source, pieces, merges), nodes.loads, nodes.pins)
    coarsening = Coarsening(level, coarse, parents, nodes.members)
    if checks.ENABLED:
        coarsening.validate()
    return coarsening


def _is_worth_merging(source: _Source, pieces: Chunks) -> bool:
    """Return whether merging the parallel arcs would leave far fewer, as a sample of the chunks shows."""
    if len(pieces.spans) < _FEWEST_SAMPLED_CHUNKS:
        return True
    sample = pieces.some(slice(_SAMPLE_STEP // 2, None, _SAMPLE_STEP))
    indptr = np.empty(len(source.fine_arcs), np.uint32)
    merged, unmerged = (_spread_rows(source, sample, merges, indptr)[2].sum() for merges in (True, False))
    return bool(unmerged >= _LEAST_SHRINKING * merged)


def _coarse_graph(source: _Source, pieces: Chunks, merges: bool) -> Csr:
    """Build the rows slab by slab, and close the gaps between the chunks."""
    indptr = np.empty(len(source.fine_arcs), np.uint32)
    indptr[0] = 0
    fine_count = len(source.graph.indices)
    slab_count = min(fine_count // _LEAST_SLAB_ARCS + 1, _SLABS, len(pieces.spans))
    if len(pieces.spans) == 1 and merges:
        spread, _, sizes = _spread_rows(source, pieces, merges, indptr)
        return as_csr(indptr, spread.indices[1 : int(sizes[0]) + 1], spread.weights[1 : int(sizes[0]) + 1])
    # The system backs only the part of these arrays that is used.
    rows = _Rows(indptr, np.empty(fine_count, np.uint32), np.empty(fine_count * merges))
    arc_count = 0
    for first, stop in spans(len(pieces.spans), -(-len(pieces.spans) // slab_count)):
        slab = pieces.some(slice(first, stop))
        spread, starts, sizes = _spread_rows(source, slab, merges, indptr)
        targets = arc_count + offsets(sizes)
        _close_gaps(slab._replace(work=int(sizes.sum())), spread, starts, targets, rows)
        arc_count = int(targets[-1])
        del spread
    weights = rows.weights[:arc_count] if merges else repeated(source.graph.weights[0], arc_count)
    return as_csr(indptr, rows.indices[:arc_count], weights)


def _spread_rows(source: _Source, pieces: Chunks, merges: bool, indptr: Indices) -> tuple[_Rows, Longs, Floats]:
    """Write the chunks' rows with gaps between them. Also return where each chunk's arcs start, and their number."""
    # Each chunk has room for its fine arcs, and one more place as its spare.
    bounds = source.fine_arcs[pieces.spans]
    starts = offsets(bounds[:, 1] - bounds[:, 0] + 1) + 1
    spread = _Rows(indptr, np.empty(starts[-1], np.uint32), np.empty(starts[-1] * merges))
    if not merges:
        return spread, starts, _copy_rows(pieces, source, starts, spread)
    count = len(indptr) - 1
    is_direct = count <= MOST_DIRECT_LABELS
    table_size = count + CACHE_LINE if is_direct else slot_count(min(source.most_arcs, count))
    slots = tables(pieces.threads, table_size, np.uint32)
    return spread, starts, _merge_rows(pieces, source, starts, is_direct, slots, spread)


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


@step
def _member(source: _Source, item: int) -> int:
    """Return the node at this place among the clusters' members, and fetch the rows of later ones."""
    items = source.clusters.items
    prefetch(source.graph.indptr, signed(items[min(item + 2 * _LOOKAHEAD, len(items) - 1)]))
    prefetch_row(source.graph, signed(items[min(item + _LOOKAHEAD, len(items) - 1)]))
    return index(items[item])


@parallel
def _merge_rows(chunk: Chunk, source: _Source, starts: Longs, is_direct: bool, tables: Indices, rows: _Rows) -> float:
    """Write each cluster's row, with its end counted from the chunk's first arc. Return the number of arcs.

    A slot holds the place in `rows` of a neighbour. One that lies outside the current row is free, so no table needs
    clearing. With `is_direct`, each neighbour has the slot of its own number.
    """
    graph, parents, clusters, fine_arcs, _ = source
    slots = tables[chunk.thread]
    chunk_start = index(starts[chunk.number])
    used = chunk_start
    for cluster in range(index(chunk.first), index(chunk.stop)):
        row_start = used
        mask = slot_mask(min(signed(fine_arcs[cluster + 1]) - signed(fine_arcs[cluster]), len(fine_arcs) - 1))
        for item in range(clusters.starts[cluster], clusters.starts[cluster + 1]):
            node = _member(source, signed(item))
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
def _copy_rows(chunk: Chunk, source: _Source, starts: Longs, rows: _Rows) -> float:
    """Do as `_merge_rows` does, but keep parallel arcs apart."""
    graph, parents, clusters, _, _ = source
    chunk_start = index(starts[chunk.number])
    used = chunk_start
    for cluster in range(index(chunk.first), index(chunk.stop)):
        for item in range(clusters.starts[cluster], clusters.starts[cluster + 1]):
            node = _member(source, signed(item))
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                other = index(parents[graph.indices[edge]])
                rows.indices[used] = other
                used = index(used + index(other != cluster))
        rows.indptr[cluster + 1] = used - chunk_start
    return used - chunk_start


@parallel
def _close_gaps(chunk: Chunk, spread: _Rows, starts: Longs, targets: Longs, rows: _Rows) -> None:
    start = unsigned(starts[chunk.number])
    target = unsigned(targets[chunk.number])
    size = unsigned(targets[chunk.number + 1]) - target
    for arc in range(size):
        rows.indices[target + arc] = spread.indices[start + arc]
    if len(rows.weights):
        for arc in range(size):
            rows.weights[target + arc] = spread.weights[start + arc]
    for cluster in range(index(chunk.first), index(chunk.stop)):
        rows.indptr[cluster + 1] += target
