"""Interpret the limit as clusters: each is an attractor system, with the nodes that flow to it.

Each pass sees one piece of the flow at a time, and returns about an entry a node. Only entries of at least half their
column's largest count as arcs.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphkit.communities.mcl.kernels.expansion import UNITS, Flow
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs, read_only, repeated
from graphkit.runtime.atomics import atomic_load, compare_and_swap
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.parallel import Chunk, Chunks, chunks, parallel
from graphkit.runtime.primitives import add_by_key, bucket_sort, gather, offsets, zeros
from graphkit.runtime.sorting import positions_in
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import as_csr
from graphkit.sparse.groups import by_falling_size, first_members, group_count, group_sizes, without_gaps
from graphkit.sparse.pieces import pieces_of

OverPieces = Callable[..., list[Any]]
"""Calls task(piece, its first column, *arguments) for each piece of the flow."""


class _Inflow(NamedTuple):
    """What some rows of the flow receive."""

    rows: Longs | None
    """This is None for all of them."""
    amounts: Longs
    is_attractor: Flags


@timed("attractors")
def clusters_of(over_pieces: OverPieces, order: Indices) -> tuple[Ints, Ints]:
    """Return the labels, and each cluster's main attractor. `order` holds the node behind each of the flow's rows."""
    count = len(order)
    nodes = order.view(np.int32)
    ranks = positions_in(order)
    inflow = _total(over_pieces(_inflow, count), count)
    links = np.hstack(over_pieces(_links_between_attractors, inflow.is_attractor))
    systems, system_count = _joined_by(gather(nodes, links[0]), gather(nodes, links[1]), count)
    chosen = over_pieces(_system_of_each_node, gather(systems, nodes), group_sizes(systems, system_count))
    labels = by_falling_size(without_gaps(gather(np.concatenate(chosen), ranks), system_count)[0])
    main_attractors = np.full(group_count(labels), -1, np.int32)
    _find_main_attractors(chunks(count), labels, ranks, inflow.amounts, main_attractors)
    return labels, main_attractors


def _column_chunks(flow: Flow) -> Chunks:
    return chunks(len(flow.peaks))._replace(work=len(flow.rows) + len(flow.peaks))


@step
def _is_arc(flow: Flow, column: int, entry: int) -> bool:
    return bool(2 * flow.values[unsigned(entry)] >= flow.peaks[unsigned(column)])


def _inflow(flow: Flow, _: int, count: int) -> _Inflow:
    """Return what each row receives from a piece, and whether by an arc. A part of the flow lists its rows."""
    units = np.empty(len(flow.rows), np.int64)
    is_attractor = zeros(count, np.bool_)
    _count_units(_column_chunks(flow), flow, units, is_attractor)
    amounts = add_by_key(flow.rows.view(np.int32), units, count)
    if len(flow.peaks) == count:
        return _Inflow(None, amounts, is_attractor)
    rows = amounts.nonzero()[0]
    return _Inflow(rows, amounts[rows], is_attractor[rows])


@parallel
def _count_units(chunk: Chunk, flow: Flow, units: Longs, is_attractor: Flags) -> None:
    for column in range(chunk.first, chunk.stop):
        for entry in range(flow.indptr[column], flow.indptr[column + 1]):
            units[entry] = np.ceil(flow.values[entry] * UNITS)
            if _is_arc(flow, column, entry) and not is_attractor[flow.rows[entry]]:
                is_attractor[flow.rows[entry]] = True


def _total(parts: list[_Inflow], count: int) -> _Inflow:
    if len(parts) == 1:
        return parts[0]
    total = _Inflow(None, np.zeros(count, np.int64), np.zeros(count, np.bool_))
    for part in parts:
        total.amounts[part.rows] += part.amounts
        total.is_attractor[part.rows] |= part.is_attractor
    return total


def _links_between_attractors(flow: Flow, first: int, is_attractor: Flags) -> Ints:
    """Return the sources and targets of the arcs between attractors, or of a spanning forest of them.

    A part of the flow gives the forest, so that at most one link a node is sent.
    """
    count = len(is_attractor)
    pieces = _column_chunks(flow)
    is_attractor = read_only(is_attractor)
    no_room = np.empty((2, 0), np.int32)
    starts = offsets(_list_links(pieces, flow, first, is_attractor, np.zeros(len(pieces.spans), np.int64), no_room))
    links = np.empty((2, starts[-1]), np.int32)
    if starts[-1]:
        _list_links(pieces, flow, first, is_attractor, starts, links)
    if len(flow.peaks) == count:
        return links
    systems, system_count = _joined_by(links[0], links[1], count)
    forest = np.stack([np.arange(count), first_members(systems, system_count)[systems]], dtype=np.int32)
    return forest.compress(forest[0] != forest[1], axis=1)


@parallel
def _list_links(chunk: Chunk, flow: Flow, first: int, is_attractor: Flags, starts: Longs, links: Ints) -> float:
    """Count the arcs from one attractor to another, and write them if `links` has room."""
    place = starts[chunk.number]
    for column in range(chunk.first, chunk.stop):
        if is_attractor[first + column]:
            for entry in range(flow.indptr[column], flow.indptr[column + 1]):
                if flow.rows[entry] != first + column and _is_arc(flow, column, entry):
                    if place < links.shape[1]:
                        links[0, place] = first + column
                        links[1, place] = flow.rows[entry]
                    place += 1
    return signed(place - starts[chunk.number])


def _joined_by(ones: Ints, others: Ints, count: int) -> tuple[Ints, int]:
    """Return the components that links make of `count` nodes, numbered by first node, and how many there are."""
    # `pieces_of` follows each link from its later end only.
    by_later_end = bucket_sort(np.maximum(ones, others), count)
    earlier_ends = gather(np.minimum(ones, others), by_later_end.items.view(np.int32))
    return pieces_of(as_csr(by_later_end.starts, earlier_ends, repeated(1.0, len(ones))), zeros(count, np.int32))


def _system_of_each_node(flow: Flow, _: int, systems: Ints, sizes: Longs) -> Ints:
    chosen = np.empty(len(flow.peaks), np.int32)
    _choose_systems(_column_chunks(flow), flow, read_only(systems), read_only(sizes), chosen)
    return chosen


@parallel
def _choose_systems(chunk: Chunk, flow: Flow, systems: Ints, sizes: Longs, chosen: Ints) -> None:
    """Cut the overlap: a node goes to the system with the most attractors, then to that with the first attractor."""
    for column in range(chunk.first, chunk.stop):
        best = -1
        for entry in range(flow.indptr[column], flow.indptr[column + 1]):
            if _is_arc(flow, column, entry):
                system = signed(systems[flow.rows[entry]])
                if best < 0 or sizes[system] > sizes[best] or (sizes[system] == sizes[best] and system < best):
                    best = system
        chosen[column] = best


@parallel
def _find_main_attractors(chunk: Chunk, labels: Ints, ranks: Ints, inflow: Longs, main_attractors: Ints) -> None:
    """Find in each cluster the first of the nodes that receive the most. The clusters start with -1."""
    for node in range(chunk.first, chunk.stop):
        own = inflow[index(ranks[node])]
        while True:
            rival = atomic_load(main_attractors, labels[node])
            most = inflow[index(ranks[rival])] if rival >= 0 else -1
            is_better = own > most or (own == most and node < rival)
            if not is_better or compare_and_swap(main_attractors, labels[node], rival, node):
                break
