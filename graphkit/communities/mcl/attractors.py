"""Interpret the limit as clusters: each is an attractor system, with the nodes that flow to it.

Each pass sees one piece of the flow at a time, and returns about an entry a node.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphkit.communities.mcl.kernels.expansion import Flow
from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import as_csr
from graphkit.sparse.groups import by_falling_size, group_count, members_by_group, totals
from graphkit.sparse.pieces import pieces_of

OverPieces = Callable[..., list[Any]]
"""Calls task(piece, its first column, *arguments) for each piece of the flow."""


@timed("attractors")
def clusters_of(over_pieces: OverPieces, order: Indices) -> tuple[Ints, Longs]:
    """Return the labels, and each cluster's main attractor. `order` holds the node behind each of the flow's rows."""
    count, ranks = len(order), np.empty(len(order), np.int64)
    ranks[order] = np.arange(count)
    inflow, is_attractor = np.zeros(count), np.zeros(count, bool)
    for rows, amounts, attractors in over_pieces(_inflow):
        inflow[rows] += amounts
        is_attractor[attractors] = True
    links = np.hstack(over_pieces(_links_between_attractors, is_attractor))
    # Overlap is cut: a node goes to the system with the most attractors, then to that with the first attractor.
    systems = by_falling_size(joined_by(links[0], links[1], count)[ranks])
    labels = by_falling_size(np.concatenate(over_pieces(_system_of_each_node, systems[order]))[ranks])
    inflow, most, main_attractors = inflow[ranks], np.zeros(group_count(labels)), np.full(group_count(labels), count)
    np.maximum.at(most, labels, inflow)
    candidates = (inflow == most[labels]).nonzero()[0]
    np.minimum.at(main_attractors, labels[candidates], candidates)
    return labels, main_attractors


def _arcs(flow: Flow, first: int) -> tuple[Longs, Longs]:
    """Return the sources and targets of the entries that are at least half of their column's largest."""
    sources = np.repeat(np.arange(len(flow.peaks)), np.diff(flow.indptr))
    is_flow = flow.values >= flow.peaks[sources] / 2
    return first + sources[is_flow], flow.rows[is_flow].astype(np.int64)


def _inflow(flow: Flow, first: int) -> tuple[Longs, Floats, Longs]:
    amounts = totals(flow.rows.view(np.int32), flow.values.astype(np.float64))
    return amounts.nonzero()[0], amounts[amounts > 0], np.bincount(_arcs(flow, first)[1]).nonzero()[0]


def _links_between_attractors(flow: Flow, first: int, is_attractor: Flags) -> Longs:
    """Return a spanning forest of the attractor systems, so that at most one link a node is sent."""
    sources, targets = _arcs(flow, first)
    from_attractor, nodes = is_attractor[sources], np.arange(len(is_attractor))
    systems, roots = joined_by(sources[from_attractor], targets[from_attractor], len(nodes)), nodes.copy()
    roots[systems] = nodes
    return np.stack([nodes, roots[systems]]).compress(nodes != roots[systems], axis=1)


def _system_of_each_node(flow: Flow, first: int, systems: Ints) -> Ints:
    sources, targets = _arcs(flow, first)
    return np.minimum.reduceat(systems[targets], np.diff(sources, prepend=-1).nonzero()[0])


def joined_by(ones: Ints | Longs, others: Ints | Longs, count: int) -> Ints:
    """Label the components that links between `ones` and `others` make of `count` nodes."""
    # `pieces_of` follows each link from its later end only.
    starts, links, _ = members_by_group(np.maximum(ones, others).astype(np.int32), count)
    earlier = np.minimum(ones, others).astype(np.uint32).take(links)
    return pieces_of(as_csr(starts.astype(np.uint32), earlier, np.ones(len(earlier))), np.zeros(count, np.int32))[0]
