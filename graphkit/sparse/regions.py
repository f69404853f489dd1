"""An order of the nodes in regions, which grow breadth first from many seeds at once.

A node falls to its nearest seed, and among equally near ones to the first. So the regions are the cells of a graph
Voronoi diagram (Erwig 2000), whatever the threads' timing. A search from a single seed would have thousands of levels
on a road network, each too small to share.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Flags, Indices, Longs
from graphkit.runtime.atomics import atomic_add, atomic_load, compare_and_swap
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, chunks, in_sub_rounds, parallel
from graphkit.runtime.primitives import bucket_sort, offsets, zeros
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr
from graphkit.sparse.pieces import pieces_of

_REGION_NODES = 2_048  # A region has at least this many nodes on average.
_MOST_REGIONS = 1_024
_REGIONS_A_GROUP = 8  # One thread grows this many regions in turn, so that its queue is long enough to prefetch from.
_LEVELS_A_CALL = 8  # So many levels run with no Python between them.
_MOST_LEVELS = 2**32 // _MOST_REGIONS - _LEVELS_A_CALL  # A claim has no bits for more.
_LOOKAHEAD = 8
_LEAST_SORTED_SHARE = 0.05  # A smaller share of unreached nodes is not worth a pass over all the edges.


class _Search(NamedTuple):
    claims: Indices
    """By node: the highest of the regions' claims to it, or 0. See `_claim`."""
    places: Indices
    """By node: how many nodes its region visited before it."""
    sizes: Longs
    """By region: how many nodes it has visited."""
    touches: Flags
    """By pair of regions: whether an arc was seen to lead from one to the other."""
    queue: Indices
    """The groups' frontiers. Each takes a place for every arc of the frontier before it."""
    queue_length: Longs
    frontiers: Longs
    """By group: where its frontier starts and ends in `queue`."""


def order_by_regions(graph: Csr) -> Indices:
    """Return the nodes region by region, each in breadth-first order. Those that no seed reaches come last."""
    search = _grow_regions(graph, _seeds(graph))
    count = len(search.sizes)
    regions = np.empty(count, np.int64)
    _order_regions(search.touches, np.zeros(count, np.bool_), regions)
    ends = offsets(search.sizes[regions])
    starts = np.empty(count, np.int64)
    starts[regions] = ends[:-1]
    order = np.empty(graph.node_count, np.uint32)
    pieces = chunks(graph.node_count)
    unreached_starts = ends[-1] + offsets(_count_unreached(pieces, search.claims))
    _place_nodes(pieces, search, starts, unreached_starts, order)
    unreached = order[ends[-1] :]
    if len(unreached) > _LEAST_SORTED_SHARE * graph.node_count:
        # They lie in components too small to have drawn a seed, and such a component fits in the cache.
        labels, label_count = pieces_of(graph, search.claims.view(np.int32))
        unreached[:] = unreached.take(bucket_sort(labels.take(unreached), label_count).items)
    return order


def _seeds(graph: Csr) -> Indices:
    """Draw nodes in proportion to their degrees, so that each hub has a region of its own."""
    count = min(graph.node_count // _REGION_NODES + 1, _MOST_REGIONS)
    return np.unique(graph.indices[np.random.default_rng(0).integers(len(graph.indices), size=count)])


def _grow_regions(graph: Csr, seeds: Indices) -> _Search:
    count = len(seeds)
    groups = Chunks.between(np.append(np.arange(0, count, _REGIONS_A_GROUP), count), 0).spans
    search = _Search(
        claims=zeros(graph.node_count, np.uint32),
        places=np.empty(graph.node_count, np.uint32),
        sizes=np.zeros(count, np.int64),
        touches=np.zeros((count, count), np.bool_),
        queue=np.empty(count + len(graph.indices), np.uint32),
        queue_length=np.array([count], np.int64),
        frontiers=groups.copy(),
    )
    search.queue[:count] = seeds
    search.claims[seeds] = ~np.arange(count, dtype=np.uint32)
    levels = Chunks(np.tile(groups, (_LEVELS_A_CALL, 1)), len(graph.indices))
    ends = np.arange(1, _LEVELS_A_CALL + 1) * len(groups)
    for level in range(0, _MOST_LEVELS, _LEVELS_A_CALL):
        if not in_sub_rounds(levels, ends, _advance.bind(graph, level, search))[-len(groups) :].any():
            break
    return search


@step
def _claim(level: int, region: int) -> int:
    """Return a region's claim to a node at that distance from its seed. Nearer and earlier seeds claim higher."""
    return 0xFFFFFFFF - level * _MOST_REGIONS - region


@step
def _region_of(claim: int) -> int:
    return ~signed(claim) & (_MOST_REGIONS - 1)


@step
def _raise_claim(claims: Indices, node: int, claim: int) -> bool:
    """Make this the node's claim unless it has one as high, and return whether it did."""
    standing = atomic_load(claims, node)
    while standing < claim and not compare_and_swap(claims, node, standing, claim):
        standing = atomic_load(claims, node)
    return standing < claim


@parallel
def _advance(chunk: Chunk, graph: Csr, first_level: int, search: _Search) -> float:
    """Visit the frontier of a group of regions, and queue the next one. Return that one's length."""
    claims, queue = search.claims, search.queue
    level = first_level + chunk.number // len(search.frontiers)
    frontier = search.frontiers[chunk.first // _REGIONS_A_GROUP]

    # Another group may have outbid this one for a node after it was queued.
    stop = frontier[0]
    arcs = 0
    for place in range(frontier[0], frontier[1]):
        soon = signed(queue[min(place + 2 * _LOOKAHEAD, frontier[1] - 1)])
        prefetch(claims, soon)
        prefetch(graph.indptr, soon)
        node = queue[place]
        if chunk.first <= _region_of(claims[node]) < chunk.stop:
            queue[stop] = node
            stop += 1
            arcs += signed(graph.indptr[node + 1]) - signed(graph.indptr[node])

    next_start = atomic_add(search.queue_length, 0, arcs)
    next_stop = next_start
    for place in range(frontier[0], stop):
        prefetch(graph.indices, signed(graph.indptr[queue[min(place + 2 * _LOOKAHEAD, stop - 1)]]))
        soon = signed(queue[min(place + _LOOKAHEAD, stop - 1)])
        prefetch(search.places, soon)
        for edge in range(graph.indptr[soon], graph.indptr[soon + 1]):
            prefetch(claims, signed(graph.indices[edge]))
        node = queue[place]
        region = _region_of(claims[node])
        search.places[node] = search.sizes[region]
        search.sizes[region] += 1
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            if claims[neighbour] > _claim(level + 1, 0):  # It was settled at an earlier level.
                search.touches[index(region), index(_region_of(claims[neighbour]))] = True
            elif _raise_claim(claims, signed(neighbour), _claim(level + 1, region)):
                queue[next_stop] = neighbour
                next_stop += 1
    frontier[0] = next_start
    frontier[1] = next_stop
    return next_stop - next_start


@kernel
def _order_regions(touches: Flags, is_listed: Flags, order: Longs) -> None:
    """List the regions breadth first, so that those that touch lie near each other."""
    length = 0
    root = 0
    for place in range(len(order)):
        if place == length:
            while is_listed[root]:
                root += 1
            order[length] = root
            is_listed[root] = True
            length += 1
        for other in range(len(order)):
            if not is_listed[other] and (touches[order[place], other] or touches[other, order[place]]):
                order[length] = other
                is_listed[other] = True
                length += 1


@parallel
def _count_unreached(chunk: Chunk, claims: Indices) -> float:
    count = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        count += claims[node] <= _claim(_MOST_LEVELS, 0)
    return count


@parallel
def _place_nodes(chunk: Chunk, search: _Search, starts: Longs, unreached_starts: Longs, order: Indices) -> None:
    unreached = unreached_starts[chunk.number]
    for node in range(index(chunk.first), index(chunk.stop)):
        if search.claims[node] > _claim(_MOST_LEVELS, 0):
            order[starts[_region_of(search.claims[node])] + search.places[node]] = node
        else:
            order[unreached] = node
            unreached += 1
