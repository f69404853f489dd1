"""Contiguous parts on a cluster. The workers hand fragments to their neighbours, and the client balances again.

It does so on a band graph, in which the nodes near the cut stay single and connected sets of the others merge. A part
that is connected there is connected in the whole graph.

Chevalier and Pellegrini (2008), PT-Scotch: a tool for efficient parallel graph ordering.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from graphkit.distributed.blocks import BlockedGraph, RowBlock, subgraph
from graphkit.distributed.cluster import Job
from graphkit.distributed.layout import Layout
from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.kway import find_parts
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.contiguity import Reconnection
from graphkit.partitioning.refiners.filling import Filling
from graphkit.partitioning.refiners.fm import Fm
from graphkit.partitioning.refiners.interface import refine_in_turn
from graphkit.partitioning.request import PartitionRequest
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import loads_by_group, totals
from graphkit.sparse.pieces import pieces_of

# These values are empirical.
_BAND_WIDTH = 3  # The band holds at most this many layers of nodes on each side of the cut.
_RUNS_A_PART = 16  # Outside it, nodes merge within runs of positions, about this many for each part.
_STRETCH = 64  # Where a layer does not fit, it is taken in stretches of this many positions.
_HUB_DEGREE = 4  # A node with more than this many times the mean degree joins the band last.
_REACH = 3  # The first part to be balanced brings in those this many steps away before the last one has its turn.
# Each band gets few rounds of branch moves, since the next band differs anyway.
_ON_A_BAND = Reconnection(branch_rounds=100), Fm(keeps_connected=True), Filling(keeps_connected=True)


@timed("contiguity")
def reconnected(
    job: Job, layout: Layout, problem: MultilevelPartitioner, labels: Ints, pairs: Longs, seed: int
) -> Ints:
    """Return contiguous parts near `labels`, better balanced around the worst. `pairs` are the parts that touch."""
    level, balance = problem.finest, problem.balance
    labels = _absorbed(job, layout, labels, level.loads.sum(axis=1))
    held = loads_by_group(labels, level.loads, balance.parts)
    groups, graph = _band_graph(job, layout, labels, _turns(held, balance, pairs, seed), seed)
    count, start = graph.node_count, by_piece(groups, labels)
    graph = as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0])
    band = Level(graph, loads_by_group(groups, level.loads, count), np.full(count, FREE, np.int32))
    if pieces_of(graph, start)[1] > balance.parts:  # A part lies in two components.
        return labels
    # A part that is one node here waits for a later band.
    is_whole = np.bincount(start)[:, None] == 1
    limits = np.where(is_whole, np.maximum(balance.limits, held), balance.limits)
    floors = np.where(is_whole, np.minimum(balance.floors, held), balance.floors)
    partitioned = PartitionedGraph(band, start, balance._replace(limits=limits, floors=floors))
    return refine_in_turn(_ON_A_BAND, partitioned, seed).labels[groups]


@timed("contiguity")
def repartitioned(
    job: Job, layout: Layout, problem: MultilevelPartitioner, request: PartitionRequest, labels: Ints, seed: int
) -> Ints:
    """Partition the band graph afresh, which also shares the parts out among the components."""
    groups, band = _band_graph(job, layout, labels, np.zeros(problem.balance.parts), seed)
    weights = loads_by_group(groups, request.node_weights, band.node_count)
    on_band = replace(request, node_weights=weights, pins=np.full(band.node_count, FREE, np.int32))
    return find_parts(band, on_band, seed).labels[groups]


@timed("pieces")
def connected_pieces(job: Job, rows: BlockedGraph, labels: Ints) -> Ints:
    """Number the connected sets of nodes that share a label."""
    from scipy.sparse.csgraph import connected_components

    shared = job.share(labels)
    found = rows.shared_by_node(job, _piece_roots, labels=shared)
    roots, *pairs = job.gather([found, *job.map(_joined_roots, rows.blocks, labels=shared, roots=found)])
    ones, others = np.hstack(pairs)
    joins = coo_array((np.ones(len(ones), bool), (ones, others)), shape=(len(roots),) * 2)
    return _numbered(connected_components(joins, directed=False)[1][roots])


def by_piece(pieces: Ints, values: Ints) -> Ints:
    """Return, for each piece, the value that its nodes share."""
    shared = np.empty(pieces.max() + 1, np.int32)
    shared[pieces] = values
    return shared


def _absorbed(job: Job, layout: Layout, labels: Ints, loads: Floats) -> Ints:
    """Keep the heaviest piece of each part and of each component, and hand the others to the part they touch most."""
    pieces = connected_pieces(job, layout.rows, labels)
    parts, weights, shared = by_piece(pieces, labels), totals(pieces, loads), job.share(pieces)
    kept = np.full(len(parts), FREE, np.int32)
    for owners in (parts, by_piece(pieces, layout.components)):
        heaviest = _greatest(owners, weights)
        kept[heaviest] = parts[heaviest]
    while (kept == FREE).any():
        contacts = job.gather(job.map(_best_contacts, layout.rows.blocks, pieces=shared, kept=job.share(kept)))
        fragments, touched, strengths = map(np.concatenate, zip(*contacts, strict=True))
        best = _greatest(fragments, strengths)
        kept[fragments[best]] = touched[best]
    return kept[pieces]


def _turns(held: Floats, balance: BalanceConstraint, pairs: Longs, seed: int) -> Floats:
    """Return when each part joins the band: those out of bounds in random order, each followed by its surroundings."""
    is_out = ((held > balance.limits) | (held < balance.floors)).any(axis=1)
    turns = np.where(is_out, _REACH * np.random.default_rng(seed).random(balance.parts), np.inf)
    ones, others = np.divmod(pairs, balance.parts)
    for _ in range(2 * _REACH):
        np.minimum.at(turns, ones, turns[others] + 1)
    return turns


def _band_graph(job: Job, layout: Layout, labels: Ints, turns: Floats, seed: int) -> tuple[Ints, Csr]:
    """Return each node's place in the band graph, and that graph. It has `gather_edges` edges, or one a node."""
    rows, count, parts = layout.rows, len(labels), len(turns)
    most_arcs, degrees, positions = 2 * max(layout.gather_edges, count), np.diff(rows.indptr), np.arange(count)
    if rows.arc_count <= most_arcs:
        return positions.astype(np.int32), subgraph(job.gather(rows.blocks), 0, count, count)
    depths = _depths(job, rows, labels)
    luck = np.random.default_rng(seed).random(count // _STRETCH + 1)[positions // _STRETCH]
    order = np.lexsort((luck, turns[labels], depths, degrees > _HUB_DEGREE * degrees.mean()))
    order = order[depths[order] < _BAND_WIDTH]
    needed, arcs, runs = degrees[order].cumsum(), most_arcs, min(_RUNS_A_PART * parts, count)
    while True:
        zones = positions * runs // count * parts + labels
        single = order[needed <= arcs]
        zones[single] = -1 - single
        groups = connected_pieces(job, rows, _numbered(zones))
        band = rows.contracted(job, groups, int(groups.max()) + 1, len(rows.blocks))
        if band.arc_count <= most_arcs or not (arcs or runs):  # At the least, each part is one node.
            return groups, subgraph(job.gather(band.blocks), 0, band.node_count, band.node_count)
        arcs, runs = (arcs * 2 // 3, runs // 4) if runs else (arcs // 2, 0)


def _depths(job: Job, rows: BlockedGraph, labels: Ints) -> Longs:
    """Return each node's distance from the boundary of its part, up to the band's width."""
    layers = [rows.shared_by_node(job, _borders, labels=job.share(labels))]
    for _ in range(_BAND_WIDTH - 1):
        layers.append(rows.shared_by_node(job, _widened, is_near=layers[-1]))
    return np.asarray(_BAND_WIDTH - np.sum(job.gather(layers), axis=0))


def _numbered(keys: Ints | Longs) -> Ints:
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def _greatest(owners: Ints, values: Floats) -> Longs:
    """Return the place of each owner's greatest value."""
    order = np.lexsort((-values, owners))
    return order[np.diff(owners[order], prepend=-1) > 0]


def _borders(block: RowBlock, labels: Ints | Flags) -> Flags:
    own, sources = labels.take(block.nodes), _sources(block)
    return np.bincount(sources[own[sources] != own[block.graph.indices]], minlength=block.size) > 0


def _widened(block: RowBlock, is_near: Flags) -> Flags:
    return is_near[block.first : block.first + block.size] | _borders(block, is_near)


def _best_contacts(block: RowBlock, pieces: Ints, kept: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the fragments that touch a kept piece, the part that each touches most, and that weight."""
    own = pieces.take(block.nodes)
    fragments, touched = own[_sources(block)], kept[own][block.graph.indices]
    counts = (kept[fragments] == FREE) & (touched != FREE)
    ends = fragments[counts], touched[counts]
    contacts = coo_array((block.graph.weights[counts], ends), shape=(len(kept), kept.max() + 1))
    contacts.sum_duplicates()
    best = _greatest(contacts.row, contacts.data)
    return contacts.row[best], contacts.col[best], contacts.data[best]


def _sources(block: RowBlock) -> Ints:
    return np.repeat(np.arange(len(block.nodes), dtype=np.int32), np.diff(block.graph.indptr))


def _piece_roots(block: RowBlock, labels: Ints) -> Ints:
    """Return, for each node, one node of its connected piece of its part within the block."""
    pieces, count = pieces_of(block.graph, labels.take(block.nodes))
    roots = np.empty(count, np.int32)
    roots[pieces] = block.nodes
    return roots.take(pieces[: block.size])


def _joined_roots(block: RowBlock, labels: Ints, roots: Ints) -> Longs:
    crossing = np.flatnonzero(block.graph.indices >= block.size)
    ones = block.nodes[np.searchsorted(block.graph.indptr, crossing, "right") - 1]
    others = block.nodes[block.graph.indices[crossing]]
    keys = (roots[ones].astype(np.int64) << 32 | roots[others])[labels[ones] == labels[others]]
    return np.stack(np.divmod(np.unique(keys), 1 << 32))
