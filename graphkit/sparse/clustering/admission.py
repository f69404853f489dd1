"""Nodes apply to clusters in sub-rounds, and each cluster admits its applicants in a fixed order up to its size limit.

Gottesbüren and Hamann (2022), Deterministic parallel hypergraph partitioning.

Every sub-round has the same number of chunks. In a first loop, each chunk sorts its applications into that many
buckets, by cluster. In a second, each chunk handles one bucket, so no two threads change the same cluster.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, parallel, row_chunks
from graphkit.runtime.primitives import zeros
from graphkit.sparse.kernels.hashing import first_slot

NONE = -1
SUB_ROUNDS = 8

# An application has the node, its size, the cluster that it is in, and the one that it wants. SPARE is an unused
# cluster that the node may open if it is turned away, or NONE.
NODE, SIZE, HOME, TARGET, SPARE = range(5)

_LEAST_CHUNK_WORK = 4_096
_MOST_BUCKETS = 128  # Each chunk of a sub-round looks into every other, so their number is bounded.
_LINE_BITS = 4  # Clusters whose sizes share a cache line go to the same bucket.


class Clusters(NamedTuple):
    labels: Ints
    """By node: its cluster. A node without one has NONE, and is the first member of the cluster of its own number."""
    sizes: Ints
    """By cluster: its members' sizes."""
    two_hop: Longs
    """By cluster: where the nodes go that it turned away. The upper half names the chunk for which that holds."""
    max_size: int
    max_growth: int
    """The cluster that a node joins may be this many times as large as the node."""

    @classmethod
    def of(cls, labels: Ints, sizes: Ints, max_size: int, max_growth: int) -> "Clusters":
        return cls(labels, sizes, zeros(len(sizes), np.int64), max_size, max_growth)


class Applications(NamedTuple):
    """The applications of a sub-round, with a row for each of its chunks."""

    drafts: Ints
    """They are in the order in which they were made."""
    filed: Ints
    """They are sorted by bucket."""
    starts: Indices
    """Where each bucket starts in `filed`, and where the last ends."""

    @classmethod
    def of(cls, spans: Longs, buckets: int) -> "Applications":
        longest = int((spans[:, 1] - spans[:, 0]).max())
        drafts, filed = np.empty((2, buckets, longest, SPARE + 1), np.int32)
        return cls(drafts, filed, np.empty((buckets, buckets + 1), np.uint32))


def sub_round_chunks(starts: Indices) -> Chunks:
    """Cut rows into chunks of about equal work. Empty ones follow, so that each sub-round can have equally many."""
    work = int(starts[-1]) + 2 * len(starts)
    chunk_work = np.clip(work // SUB_ROUNDS, 1, max(_LEAST_CHUNK_WORK, work // (SUB_ROUNDS * _MOST_BUCKETS)))
    spans = row_chunks(starts, int(chunk_work)).spans
    padding = np.zeros((-len(spans) % SUB_ROUNDS, 2), np.int64)
    return Chunks(np.concatenate([spans, padding]), 4 * work)


def sub_round_ends(chunks: Chunks) -> Longs:
    """Return the number of `sub_round_chunks` up to the end of each sub-round."""
    return np.arange(1, SUB_ROUNDS + 1) * (len(chunks.spans) // SUB_ROUNDS)


@step
def file_applications(applications: Applications, row: int, count: int) -> None:
    """Sort the first `count` drafts of a row into their buckets, by counting."""
    drafts = applications.drafts[row]
    starts = applications.starts[row]
    last_bucket = len(starts) - 2
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for place in range(count):
        starts[first_slot(drafts[place, TARGET] >> _LINE_BITS, last_bucket)] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for place in range(count - 1, -1, -1):
        own = first_slot(drafts[place, TARGET] >> _LINE_BITS, last_bucket)
        starts[own] -= 1
        for column in range(SPARE + 1):
            applications.filed[row, starts[own], column] = drafts[place, column]


@step
def has_room(clusters: Clusters, cluster: int, size: int) -> bool:
    return bool(clusters.sizes[index(cluster)] <= min(clusters.max_size - size, clusters.max_growth * size))


@step
def admit(clusters: Clusters, chunk_number: int, node: int, size: int, target: int, spare: int) -> None:
    """Put the node in the target if that has room.

    Otherwise a node with a spare cluster joins the others that were turned away there, so that the leaves of a hub
    merge too (two-hop clustering).
    """
    if spare == node and clusters.labels[index(target)] == NONE:
        clusters.labels[index(target)] = target
    elif not has_room(clusters, target, size):
        if spare == NONE:
            return
        waiting = clusters.two_hop[index(target)]
        if waiting >> 32 != chunk_number + 1 or not has_room(clusters, waiting & 0xFFFFFFFF, size):
            waiting = (chunk_number + 1) << 32 | spare
            clusters.two_hop[index(target)] = waiting
            clusters.sizes[index(spare)] = 0
        target = waiting & 0xFFFFFFFF
    clusters.labels[index(node)] = target
    clusters.sizes[index(target)] += size


@parallel
def admit_applicants(chunk: Chunk, applications: Applications, clusters: Clusters) -> None:
    """Handle one bucket of the applications of all the sub-round's chunks."""
    bucket = chunk.number % len(applications.starts)
    for row in range(len(applications.starts)):
        for place in range(applications.starts[row, bucket], applications.starts[row, bucket + 1]):
            filed = applications.filed[row, place]
            admit(clusters, chunk.number, filed[NODE], signed(filed[SIZE]), signed(filed[TARGET]), signed(filed[SPARE]))


@parallel
def leave_clusters(chunk: Chunk, applications: Applications, clusters: Clusters) -> None:
    """Take the nodes that were admitted elsewhere off the sizes of the clusters that they left."""
    row = chunk.number % len(applications.starts)
    for place in range(applications.starts[row, -1]):
        draft = applications.drafts[row, place]
        if clusters.labels[index(draft[NODE])] != draft[HOME]:
            atomic_add(clusters.sizes, draft[HOME], -draft[SIZE])
