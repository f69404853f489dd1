"""The gain cache holds conn(v, p), the edge weight from node v to part p. Moving v gains conn(v, p) − conn(v, own)."""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import Parts, part_of, relabel
from graphkit.partitioning.kernels.regions import Regions, region_of
from graphkit.runtime.arrays import CACHE_LINE, Floats, Indices, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import signed, step
from graphkit.runtime.primitives import zeros
from graphkit.sparse.csr import Csr, Level

_STRETCH = 256  # A region takes room for at least this many entries at a time.
_NEXT, _END = range(2)


class GainCache(NamedTuple):
    """A node is cached when it is first rated. Each region caches its own nodes, and may have a thread."""

    regions: Regions
    start: Indices
    """By node: where its entries are in `parts` and `weights`, or zero until they are cached."""
    length: Indices
    parts: Indices
    weights: Floats
    stretches: Longs
    """By region: where its free room starts and ends. A last row counts what all have taken."""

    @classmethod
    def of(cls, level: Level, regions: Regions, region_count: int) -> "GainCache":
        count = len(level.pins)
        stretches = np.zeros((region_count + 1, CACHE_LINE), np.int64)
        stretches[-1, _NEXT] = 1
        # A node takes at most an entry for each arc, and leaves less than that unused at the end of a stretch.
        entries = 2 * len(level.graph.indices) + _STRETCH * len(stretches)
        start = zeros(count, np.uint32)
        return cls(
            regions, start, np.empty(count, np.uint32), np.empty(entries, np.uint32), np.empty(entries), stretches
        )


@step
def _add_connection(cache: GainCache, node: int, part: int, weight: float) -> None:
    start = signed(cache.start[node])
    place, end = start, start + cache.length[node]
    while place < end and cache.parts[place] != part:
        place += 1
    if place == end:
        cache.parts[place], cache.weights[place] = part, 0.0
        cache.length[node] += 1
    cache.weights[place] += weight


@step
def _remove_connection(cache: GainCache, node: int, part: int, weight: float) -> None:
    place = signed(cache.start[node])
    last = place + cache.length[node] - 1
    while cache.parts[place] != part:
        place += 1
    cache.weights[place] -= weight
    if cache.weights[place] == 0:  # This is exact, since weights are in fixed point.
        cache.parts[place], cache.weights[place] = cache.parts[last], cache.weights[last]
        cache.length[node] -= 1


@step
def cache_gains(graph: Csr, parts: Parts, cache: GainCache, node: int) -> None:
    """Cache the node's connections, unless that is done."""
    if cache.start[node]:
        return
    first = signed(graph.indptr[node])
    last = signed(graph.indptr[node + 1])
    region = region_of(cache.regions, node)
    needed = min(last - first, len(parts.limits))
    if cache.stretches[region, _NEXT] + needed >= cache.stretches[region, _END]:
        cache.stretches[region, _NEXT] = atomic_add(cache.stretches[-1], _NEXT, max(needed, _STRETCH))
        cache.stretches[region, _END] = cache.stretches[region, _NEXT] + max(needed, _STRETCH)
    cache.start[node] = cache.stretches[region, _NEXT]
    cache.length[node] = 0
    cache.stretches[region, _NEXT] += needed
    for edge in range(first, last):
        neighbour = graph.indices[edge]
        is_own = region_of(cache.regions, neighbour) == region
        part = parts.labels[neighbour] if is_own else cache.regions.settled[neighbour]
        if graph.weights[edge] > 0:
            _add_connection(cache, node, signed(part), graph.weights[edge])


@step
def move(level: Level, parts: Parts, cache: GainCache, node: int, target: int) -> None:
    """Relabel the node, and update its neighbours' entries in the gain cache."""
    graph = level.graph
    source = part_of(parts, node)
    region = region_of(cache.regions, node)
    relabel(level, parts, node, target)
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = signed(graph.indices[edge])
        if region_of(cache.regions, neighbour) == region and cache.start[neighbour] and graph.weights[edge] > 0:
            _remove_connection(cache, neighbour, source, graph.weights[edge])
            _add_connection(cache, neighbour, target, graph.weights[edge])
