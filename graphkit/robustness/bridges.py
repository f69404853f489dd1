"""Bridges, ranked by what they cut off and gathered into chains."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from graphkit.model.graph import Nodes
from graphkit.robustness.depth_first import DepthFirst
from graphkit.runtime.arrays import Ints, Longs, repeated
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.pieces import connected_components


class Bridges(NamedTuple):
    """The bridge that cuts off most comes first; among equals, that of the larger component."""

    ends: Longs
    cut_off: Ints
    """This counts the nodes on the bridge's smaller side."""
    chains: Ints
    """Chains are numbered in the order of their worst bridges."""


class _Pieces(NamedTuple):
    """The pieces that remain without the bridges. Each has a row, for its two bridges with the most nodes beyond them.

    With b bridges, piece i is the one just below bridge i. Piece b + i is a root's, if i is its tree's first bridge.
    """

    bridges: Ints
    beyond: Ints


def multiplicity(graph: Nodes, ends: Longs) -> Ints:
    """Return how many parallel edges each row of `ends` stands for."""
    parallel = graph.origin.parallel_edges
    return np.ones(len(ends), np.int32) if parallel is None else parallel.multiplicity(graph.ids, ends)


def clear_parallel_edges(graph: Nodes, search: DepthFirst) -> None:
    """Unmark the bridges that have a parallel edge, since the loss of either separates nothing."""
    if graph.origin.parallel_edges is not None:
        places = np.flatnonzero(search.is_bridge)
        search.is_bridge[places] = multiplicity(graph, _ends(search, places)) == 1


def ranked_bridges(search: DepthFirst) -> Bridges:
    count = len(search.nodes)
    places = np.flatnonzero(search.is_bridge)
    ends = _ends(search, places)
    totals = search.component_size(places)
    cut_off = np.minimum(search.size[places], totals - search.size[places])
    order = np.argsort(ends[:, 0] * count + ends[:, 1])
    order = order[np.argsort(-(cut_off * np.int64(count + 1) + totals)[order], kind="stable")]
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    chains = connected_components(graph_of(ranks[_successive_bridges(search, places, totals)].T, len(order)))[0]
    return Bridges(ends[order], cut_off[order], chains)


def graph_of(edges: Ints, node_count: int) -> Csr:
    """Return the unweighted graph of two rows of ends."""
    ends = edges.ravel(), edges[::-1].ravel()
    matrix = coo_array((np.ones(edges.size, bool), ends), shape=(node_count, node_count)).tocsr()
    return as_csr(matrix.indptr, matrix.indices, repeated(1, matrix.nnz))


def _ends(search: DepthFirst, places: Longs) -> Longs:
    """Return a row for the edge from each place to its parent, with the lower node number first."""
    children = search.nodes[places]
    parents = search.nodes[search.parent[places]]
    return np.column_stack([np.minimum(children, parents), np.maximum(children, parents)]).astype(np.int64)


def _successive_bridges(search: DepthFirst, places: Longs, totals: Ints) -> Ints:
    """Return a row for each two bridges that follow each other in a chain, by their positions in `places`.

    Two bridges of one piece do so if no more nodes lie between them than beyond either.
    """
    pieces = _Pieces(*np.zeros((2, 2 * len(places), 2), np.int32))
    _rank_by_piece(search, places, np.empty(len(places), np.int32), pieces)
    between = np.tile(totals, 2) - pieces.beyond[:, 0] - pieces.beyond[:, 1]
    return pieces.bridges[between <= pieces.beyond[:, 1]]


@kernel
def _rank_by_piece(search: DepthFirst, places: Longs, above: Ints, pieces: _Pieces) -> None:
    """Offer each bridge to the pieces at its two ends. `above` is a stack of the bridges between it and the root."""
    depth = 0
    root_piece = 0
    for bridge in range(len(places)):
        place = places[bridge]
        if bridge == 0 or search.root[place] != search.root[places[bridge - 1]]:
            root_piece = len(places) + bridge
        while depth and places[above[depth - 1]] + search.size[places[above[depth - 1]]] <= place:
            depth -= 1
        below = signed(search.size[place])
        _offer(pieces, signed(above[depth - 1]) if depth else root_piece, bridge, below)
        _offer(pieces, bridge, bridge, search.size[search.root[place]] - below)
        above[depth] = bridge
        depth += 1


@step
def _offer(pieces: _Pieces, piece: int, bridge: int, beyond: int) -> None:
    if beyond > pieces.beyond[piece, 1]:
        rank = 0 if beyond > pieces.beyond[piece, 0] else 1
        pieces.bridges[piece, 1] = pieces.bridges[piece, rank]
        pieces.beyond[piece, 1] = pieces.beyond[piece, rank]
        pieces.bridges[piece, rank] = bridge
        pieces.beyond[piece, rank] = beyond
