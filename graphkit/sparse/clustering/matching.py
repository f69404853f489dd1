"""Heavy-edge matching that lets nodes join existing clusters, with two-hop matching for what is left.

LaSalle et al. (2015), Improving graph partitioning for modern graphs and architectures.

Chunks of consecutive nodes are dealt out to the sub-rounds. A node joins a cluster of its own chunk at once, and
applies to any other. It ignores its neighbours in the sub-round's other chunks, which change meanwhile.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Indices, Ints
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, in_sub_rounds, parallel
from graphkit.runtime.rng import uniform
from graphkit.sparse.clustering.admission import (
    NODE,
    NONE,
    SIZE,
    SPARE,
    SUB_ROUNDS,
    TARGET,
    Applications,
    Clusters,
    admit,
    admit_applicants,
    file_applications,
    has_room,
    sub_round_chunks,
    sub_round_ends,
)
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.visiting import DEGREE_CLASSES, prefetch_row, sort_by_degree

_APPLIED = -2  # This is the label of a node that waits for admission.
_LEAST_SHARED_ARCS = 100_000  # A smaller graph is one chunk, in which each node sees all earlier choices.
_LOOKAHEAD = 6
_MAX_GROWTH = 4


class Matching(NamedTuple):
    node_sizes: Ints
    zones: Ints
    """Only nodes of one zone merge."""
    join_threshold: float
    """A node joins a cluster unless a single neighbour rates at least this many times as high."""
    seed: int


class _Schedule(NamedTuple):
    order: Indices
    """Each chunk's nodes, in the chunk's own places."""
    sub_rounds: NDArray[np.uint8]
    """By node: when it is visited."""


def match(graph: Csr, matching: Matching, max_size: int) -> Ints:
    """Return each node's cluster, which is named after one of its members."""
    count = graph.node_count
    is_shared = len(graph.indices) >= _LEAST_SHARED_ARCS
    chunks = _dealt_chunks(graph, matching.seed) if is_shared else Chunks.one(count)
    buckets = max(len(chunks.spans) // SUB_ROUNDS, 1)
    labels, sizes = np.empty((2, count), np.int32)
    clusters = Clusters.of(labels, sizes, max_size, _MAX_GROWTH)
    schedule = _Schedule(np.empty(count, np.uint32), np.empty(count, np.uint8))
    bounds = np.empty((chunks.threads, 2, DEGREE_CLASSES), np.int32)
    _prepare(chunks, graph, matching, buckets, bounds, schedule, clusters)
    applications = Applications.of(chunks.spans, buckets)
    choose = _choose_partners.bind(graph, matching, schedule, clusters, applications)
    if is_shared:
        in_sub_rounds(chunks, sub_round_ends(chunks), choose, admit_applicants.bind(applications, clusters))
    else:
        in_sub_rounds(chunks, None, choose)
    return labels


def _dealt_chunks(graph: Csr, seed: int) -> Chunks:
    """Return the chunks by sub-round. Each run of consecutive ones is dealt out at random, so few that meet touch."""
    spans, work, _ = sub_round_chunks(graph.indptr)
    runs = np.arange(len(spans)).reshape(-1, SUB_ROUNDS)
    return Chunks(spans.take(np.random.default_rng(seed).permuted(runs, axis=1).T.ravel(), axis=0), work)


@parallel
def _prepare(
    chunk: Chunk, graph: Csr, matching: Matching, buckets: int, bounds: Ints, schedule: _Schedule, clusters: Clusters
) -> None:
    sort_by_degree(graph, chunk.first, chunk.stop, matching.seed | 1, bounds[chunk.thread], schedule.order)
    for node in range(index(chunk.first), index(chunk.stop)):
        schedule.sub_rounds[node] = chunk.number // buckets
        clusters.labels[node] = NONE
        clusters.sizes[node] = matching.node_sizes[node]


@step
def _is_own(chunk: Chunk, node: int) -> bool:
    return bool((signed(node) >= chunk.first) & (signed(node) < chunk.stop))


@step
def _is_visible(chunk: Chunk, schedule: _Schedule, node: int) -> bool:
    """Return whether no other chunk can change the node, or the cluster named after it, during this loop."""
    return bool(_is_own(chunk, node) | (schedule.sub_rounds[index(node)] != schedule.sub_rounds[index(chunk.first)]))


@step
def _best_neighbours(
    chunk: Chunk, graph: Csr, matching: Matching, schedule: _Schedule, clusters: Clusters, node: int
) -> tuple[int, int]:
    """Return the best free neighbour, and the best cluster unless that beats it, by the rating w(u, v)² / c(v)."""
    partner = favoured = NONE
    partner_rating = favoured_rating = 0.0
    room = clusters.max_size - matching.node_sizes[node]
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = graph.indices[edge]
        cluster = signed(clusters.labels[neighbour])
        size = matching.node_sizes[neighbour]
        is_eligible = (matching.zones[neighbour] == matching.zones[node]) & _is_visible(chunk, schedule, neighbour)
        tie_break = 1 + 0.01 * uniform(matching.seed, signed(edge))
        rating = graph.weights[edge] * graph.weights[edge] / size * tie_break
        is_partner = is_eligible & (cluster == NONE) & (rating > partner_rating) & (size <= room)
        is_favoured = is_eligible & (cluster >= 0) & (rating > favoured_rating)
        partner, partner_rating = (signed(neighbour), rating) if is_partner else (partner, partner_rating)
        favoured, favoured_rating = (cluster, rating) if is_favoured else (favoured, favoured_rating)
    return partner, favoured if partner_rating < matching.join_threshold * favoured_rating else NONE


@parallel
def _choose_partners(
    chunk: Chunk, graph: Csr, matching: Matching, schedule: _Schedule, clusters: Clusters, applications: Applications
) -> None:
    """Pair each free node with its best free neighbour, or let it join its best neighbour's cluster.

    Nodes without edges gather round the first of their zone in a row, as leaves do round a hub.
    """
    row = chunk.number % len(applications.starts)
    drafts = applications.drafts[row]
    applied = 0
    isolated = NONE
    for place in range(chunk.first, chunk.stop):
        node = signed(schedule.order[index(place)])
        prefetch_row(graph, signed(schedule.order[index(min(place + _LOOKAHEAD, chunk.stop - 1))]))
        if clusters.labels[index(node)] != NONE:
            continue
        size = signed(matching.node_sizes[index(node)])
        partner, target = _best_neighbours(chunk, graph, matching, schedule, clusters, index(node))
        if partner != NONE:
            may_join = target != NONE and _is_visible(chunk, schedule, target) and has_room(clusters, target, size)
            target = target if may_join else partner
        elif graph.indptr[node] == graph.indptr[node + 1]:
            if isolated != NONE and matching.zones[isolated] == matching.zones[node]:
                target = isolated
            else:
                isolated = node
        if target == NONE:
            clusters.labels[index(node)] = node
        elif _is_own(chunk, target):
            admit(clusters, chunk.number, node, size, target, node)
        else:
            clusters.labels[index(node)] = _APPLIED
            drafts[applied, NODE] = drafts[applied, SPARE] = node
            drafts[applied, SIZE] = size
            drafts[applied, TARGET] = target
            applied += 1
    file_applications(applications, row, applied)
