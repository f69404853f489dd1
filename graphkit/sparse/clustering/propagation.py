"""Size-constrained label propagation: each node joins the cluster with room to which it has the most edge weight.

Meyerhenke, Sanders and Schulz (2014), Partitioning complex networks via size-constrained clustering.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Indices, Ints
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, chunks, in_sub_rounds, parallel
from graphkit.runtime.primitives import bucket_sort, prefix_sum, zeros
from graphkit.runtime.rng import uniform
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.clustering.admission import (
    HOME,
    NODE,
    NONE,
    SIZE,
    SPARE,
    SUB_ROUNDS,
    TARGET,
    Applications,
    Clusters,
    admit_applicants,
    file_applications,
    leave_clusters,
    sub_round_chunks,
    sub_round_ends,
)
from graphkit.sparse.clustering.ratings import Ratings, own_ratings, rate_clusters, take_rating
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.visiting import prefetch_row

_DEGREE_CLASSES = 256
_JITTER = 1e-3  # Ratings are perturbed by this share, which breaks their ties.
_LOOKAHEAD = 4


class _Round(NamedTuple):
    order: Indices
    node_sizes: Ints
    zones: Ints
    choices: Ints
    """By node: the cluster that it chose last."""
    seed: int
    is_last: bool
    """In the last round, lone nodes that a cluster turns away merge with each other."""


def propagate_labels(graph: Csr, node_sizes: Ints, zones: Ints, max_size: int, rounds: int, seed: int) -> Ints:
    """Return each node's cluster. Of n nodes, node v starts in cluster v, and has n + v as its spare."""
    count = graph.node_count
    clusters = Clusters.of(np.empty(count, np.int32), zeros(2 * count, np.int32), max_size, max_size)
    choices, classes = np.empty((2, count), np.int32)
    max_degree = int(_prepare(chunks(count), graph, node_sizes, clusters, choices, classes).max())
    # Low degrees come first, since they have the fewest clusters to choose from.
    order = bucket_sort(classes, _DEGREE_CLASSES).items
    arcs_before = zeros(count + 1, np.uint32)
    _list_degrees(chunks(count), graph, order, arcs_before)
    prefix_sum(arcs_before)
    pieces = sub_round_chunks(arcs_before).limited_by(max_degree)
    applications = Applications.of(pieces.spans, len(pieces.spans) // SUB_ROUNDS)
    ratings = Ratings.of(pieces.threads, max_degree)
    for number in range(rounds):
        stop_if_abandoned()
        this_round = _Round(order, node_sizes, zones, choices, seed + (number << 32), number == rounds - 1)
        in_sub_rounds(
            pieces,
            sub_round_ends(pieces),
            _choose_clusters.bind(graph, this_round, clusters, ratings, applications),
            _break_swaps.bind(choices, applications),
            admit_applicants.bind(applications, clusters),
            leave_clusters.bind(applications, clusters),
        )
    return clusters.labels


@parallel
def _prepare(chunk: Chunk, graph: Csr, node_sizes: Ints, clusters: Clusters, choices: Ints, classes: Ints) -> float:
    """Put each node in a cluster of its own, and note its class of degree. Return the largest degree."""
    largest = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        clusters.labels[node] = choices[node] = node
        clusters.sizes[node] = node_sizes[node]
        degree = signed(graph.indptr[node + 1]) - signed(graph.indptr[node])
        classes[node] = min(degree, _DEGREE_CLASSES - 1)
        largest = max(largest, degree)
    return largest


@parallel
def _list_degrees(chunk: Chunk, graph: Csr, order: Indices, degrees: Indices) -> None:
    for place in range(index(chunk.first), index(chunk.stop)):
        degrees[place] = graph.indptr[order[place] + 1] - graph.indptr[order[place]]


@step
def _best_cluster(graph: Csr, this_round: _Round, clusters: Clusters, ratings: Ratings, node: int) -> int:
    """Return the cluster with room to which the node has the most edge weight, or else the best full one."""
    best = favoured = own = signed(clusters.labels[node])
    best_rating = favoured_rating = 0.0
    room = clusters.max_size - this_round.node_sizes[node]
    start = graph.indptr[node]
    for edge in range(rate_clusters(graph, node, clusters.labels, clusters.sizes, ratings)):
        cluster, rating = take_rating(ratings, edge)
        if rating * (1 + _JITTER) <= best_rating:
            continue
        rating *= 1 + _JITTER * uniform(this_round.seed + signed(node), cluster)
        if rating <= best_rating or this_round.zones[graph.indices[start + edge]] != this_round.zones[node]:
            continue
        if rating > favoured_rating:
            favoured, favoured_rating = cluster, rating
        if cluster == own or clusters.sizes[index(cluster)] <= room:
            best, best_rating = cluster, rating
    return best if best_rating > 0 else favoured


@parallel
def _choose_clusters(
    chunk: Chunk, graph: Csr, this_round: _Round, clusters: Clusters, ratings: Ratings, applications: Applications
) -> None:
    own = own_ratings(ratings, chunk.thread)
    row = chunk.number % len(applications.starts)
    drafts = applications.drafts[row]
    applied = 0
    for place in range(chunk.first, chunk.stop):
        node = this_round.order[index(place)]
        prefetch_row(graph, signed(this_round.order[index(min(place + _LOOKAHEAD, chunk.stop - 1))]))
        home = clusters.labels[node]
        target = _best_cluster(graph, this_round, clusters, own, node)
        this_round.choices[node] = target
        if target != home:
            is_alone = clusters.sizes[index(home)] == this_round.node_sizes[node]
            drafts[applied, NODE] = node
            drafts[applied, SIZE] = this_round.node_sizes[node]
            drafts[applied, HOME] = home
            drafts[applied, TARGET] = target
            drafts[applied, SPARE] = len(clusters.labels) + node if is_alone and this_round.is_last else NONE
            applied += 1
    applications.starts[row, -1] = applied


@parallel
def _break_swaps(chunk: Chunk, choices: Ints, applications: Applications) -> None:
    """File the applications. Of two nodes that want the clusters named after each other, the first one stays."""
    row = chunk.number % len(applications.starts)
    drafts = applications.drafts[row]
    kept = 0
    for place in range(applications.starts[row, -1]):
        node = drafts[place, NODE]
        target = drafts[place, TARGET]
        for column in range(SPARE + 1):
            drafts[kept, column] = drafts[place, column]
        kept += not (node < target < len(choices) and choices[index(target)] == node)
    file_applications(applications, row, kept)
