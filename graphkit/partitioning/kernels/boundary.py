"""What crosses the boundaries between parts. A part's halo is the nodes that it needs from the other parts."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import CACHE_LINE, Indices, Ints, Longs, read_only
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, chunks, parallel
from graphkit.runtime.primitives import bucket_sort, gather
from graphkit.sparse.csr import Csr

_VISIT_WORK = 8  # Reaching a node's row takes as long as this many of its arcs.


class Halos(NamedTuple):
    cut: float
    sizes: Longs
    """By part: how many nodes outside it are next to it."""
    pairs: Longs
    """One part × parts + another that it touches, in rising order."""


class _Tallies(NamedTuple):
    """Each has a row for each thread, and a column for each part."""

    sizes: Longs
    last_nodes: Longs
    """The last node that was counted in the part's halo."""
    is_listed: Longs
    listed: Longs
    """The parts that the nodes of one part, within one chunk, touch."""


def node_chunks(graph: Csr, count: int) -> Chunks:
    """Cut a list of so many of the graph's nodes into chunks for a loop that visits their edges."""
    work = len(graph.indices) // max(graph.node_count, 1) + _VISIT_WORK
    pieces = chunks(work * count)
    return Chunks(pieces.spans // work, pieces.work)


def halos_of(graph: Csr, labels: Ints, nodes: Longs, parts: int) -> Halos:
    """Return the share that these nodes have in the cut and in the halos, and the parts that touch at them."""
    narrow = nodes.astype(np.int32)
    by_part = gather(narrow, bucket_sort(gather(labels, narrow), parts).items.view(np.int32)).view(np.uint32)
    pieces = node_chunks(graph, len(nodes)).limited_by(parts)
    tallies = _Tallies(*np.zeros((4, pieces.threads, parts + CACHE_LINE), np.int64))
    pairs = np.empty(1 + min(len(graph.indices), (parts + len(pieces.spans)) * parts), np.int64)
    pairs[0] = 0
    cut = float(_visit(pieces, graph, read_only(labels), by_part, parts, tallies, pairs).sum()) / 2
    ordered = np.sort(pairs[1 : 1 + pairs[0]])  # np.unique hashes integers, which takes many times as long.
    return Halos(cut, tallies.sizes.sum(axis=0)[:parts], ordered[np.diff(ordered, prepend=-1) > 0])


@parallel
def _visit(
    chunk: Chunk, graph: Csr, labels: Ints, nodes: Indices, parts: int, tallies: _Tallies, pairs: Longs
) -> float:
    """Count the nodes in the halos, list the pairs of parts, and return the weight of the cut arcs."""
    sizes = tallies.sizes[chunk.thread]
    last_nodes = tallies.last_nodes[chunk.thread]
    is_listed = tallies.is_listed[chunk.thread]
    listed = tallies.listed[chunk.thread]
    cut = 0.0
    count = 0
    for place in range(chunk.first, chunk.stop):
        node = nodes[place]
        own = index(labels[node])
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            part = index(labels[graph.indices[edge]])
            is_cut = part != own
            cut += graph.weights[edge] * is_cut
            sizes[part] += is_cut & (last_nodes[part] != place + 1)
            last_nodes[part] = place + 1
            listed[count] = part
            count += is_cut & (is_listed[part] == 0)
            is_listed[part] |= is_cut
        if place + 1 == chunk.stop or labels[nodes[place + 1]] != own:
            _append_pairs(pairs, signed(own) * parts, listed[:count], is_listed)
            count = 0
    return cut


@step
def _append_pairs(pairs: Longs, base: int, touched: Longs, is_listed: Longs) -> None:
    """Append base + each of the touched parts. The first entry of `pairs` counts the others."""
    first = 1 + atomic_add(pairs, 0, len(touched))
    for place in range(len(touched)):
        pairs[first + place] = base + touched[place]
        is_listed[touched[place]] = 0
