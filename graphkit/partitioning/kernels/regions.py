"""Share out the band around a partition's boundary among regions, which can be searched side by side.

The boundary nodes are sorted by the two parts that they lie between, and cut into equal runs. So both sides of an
interface fall into one region, and regions meet mostly where three parts do. Each region also takes its seeds'
neighbours.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.boundary import node_chunks
from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.atomics import atomic_load, compare_and_swap
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, chunks, parallel
from graphkit.runtime.primitives import bucket_sort, gather
from graphkit.sparse.csr import Csr

MOST_REGIONS = 128

_INTERIOR, _NEIGHBOUR, _SEED = (rank * MOST_REGIONS for rank in range(3))  # The ranks of claims on a node.
_MOST_PAIRED_PARTS = 256  # Among more parts, a region spans many, and the lower part of an interface is key enough.


class Regions(NamedTuple):
    seeds: Indices
    """The boundary nodes, region by region."""
    claims: Ints
    """By node: its region, plus the rank of that region's claim."""
    settled: Ints
    """By node: its part before the search, which is what other regions see."""

    @classmethod
    def whole(cls, labels: Ints, seeds: Longs) -> "Regions":
        """Return one region of all the nodes."""
        return cls(seeds.astype(np.uint32), np.zeros(len(labels), np.int32), labels)


def regions_of(graph: Csr, labels: Ints, seeds: Longs, spans: Chunks, parts: int, is_mirrored: bool) -> Regions:
    """Return the regions whose seeds are the `spans` of the sorted seeds. Mirroring their order moves the seams."""
    count = len(labels)
    if len(spans.spans) == 1:
        return Regions.whole(labels, seeds)
    width = parts if parts <= _MOST_PAIRED_PARTS else 1
    keys = np.empty(len(seeds), np.int32)
    _find_interfaces(node_chunks(graph, len(seeds)), graph, labels, seeds, width, is_mirrored, keys)
    starts, order = bucket_sort(keys, parts * width)
    ordered = gather(seeds.astype(np.int32), order.view(np.int32)).view(np.uint32)
    regions = Regions(ordered, np.empty(count, np.int32), np.empty(count, np.int32))
    # Away from the boundary, a part's nodes go to the region where the part stands in the order.
    homes = spans.spans[1:, 0].searchsorted(starts[:-1:width], "right").astype(np.int32)
    _start(chunks(count), labels, homes, regions)
    _claim_band(spans, graph, regions)
    return regions


@step
def region_of(regions: Regions, node: int) -> int:
    return signed(regions.claims[node] & (MOST_REGIONS - 1))


@parallel
def _find_interfaces(
    chunk: Chunk, graph: Csr, labels: Ints, seeds: Longs, width: int, is_mirrored: bool, keys: Ints
) -> None:
    """Give each seed a key for its own part and the first other one among its neighbours, in either order."""
    for place in range(chunk.first, chunk.stop):
        node = index(seeds[place])
        own = other = labels[node]
        edge = graph.indptr[node]
        while other == own and edge < graph.indptr[node + 1]:
            other = labels[graph.indices[edge]]
            edge = index(edge + 1)
        major = max(own, other) if is_mirrored else min(own, other)
        keys[place] = major * width + (own + other - major) % width


@parallel
def _start(chunk: Chunk, labels: Ints, homes: Ints, regions: Regions) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        regions.claims[node] = _INTERIOR + homes[index(labels[node])]
        regions.settled[node] = labels[node]


@parallel
def _claim_band(chunk: Chunk, graph: Csr, regions: Regions) -> None:
    """Claim one region's seeds and their neighbours. The highest claim on a node wins, whatever the order."""
    for node in regions.seeds[chunk.first : chunk.stop]:
        _claim(regions.claims, signed(node), _SEED + chunk.number)
    for node in regions.seeds[chunk.first : chunk.stop]:
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            _claim(regions.claims, signed(graph.indices[edge]), _NEIGHBOUR + chunk.number)


@step
def _claim(claims: Ints, node: int, claim: int) -> None:
    held = atomic_load(claims, node)
    while held < claim and not compare_and_swap(claims, node, held, claim):
        held = atomic_load(claims, node)
