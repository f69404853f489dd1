"""Iterations of label propagation in which half of the nodes choose, and then each cluster admits them in their order.

No choice depends on how the rows are cut into chunks or blocks, nor on any other component.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import BoundLoop, Chunk, Chunks, chunks, in_sub_rounds, parallel
from graphkit.runtime.primitives import zeros
from graphkit.runtime.rng import uniform
from graphkit.runtime.simd import lowest_bit, prefetch
from graphkit.sparse.clustering.admission import (
    HOME,
    NODE,
    NONE,
    SIZE,
    SPARE,
    TARGET,
    Applications,
    Clusters,
    admit_applicants,
    file_applications,
    leave_clusters,
)
from graphkit.sparse.clustering.ratings import Ratings, own_ratings, rate_clusters, take_rating
from graphkit.sparse.csr import Csr


class PropagationConfig(NamedTuple):
    """Unless its comment gives another reason, a value was set by experiment."""

    first_max_size: int = 16  # The finest clusters fill the lanes of MCL's kernel.
    small_component: int = 256  # A component of up to this many nodes gains too little from another order.
    growth: int = 4  # The size limit grows by this factor from level to level.
    first_iterations: int = 6  # The finest level gets this many iterations, each of which moves half of the nodes.
    iterations: int = 4  # Each other level gets this many.
    jitter: float = 1e-3  # Ratings are perturbed by far more than rounding, so that no sum's order breaks a tie.
    most_chunks: int = 128  # Each chunk looks into the applications of every other.
    arcs_a_call: int = 2**25  # Iterations over so many arcs in all run with no Python between them.


CONFIG = PropagationConfig()

_ROWS_A_WORD = 62
_LOOKAHEAD = 24  # Labels are asked for this many edges in advance.


class LabelState(NamedTuple):
    """The clusters of a level's n nodes. Node v starts in cluster v, and has n + v as its spare."""

    labels: Ints
    cluster_sizes: Ints
    node_sizes: Ints
    """By node: how many of the finest level's nodes it stands for."""
    keys: Ints
    """By node: the number that its random draws are made from."""
    max_size: int

    @classmethod
    def singletons(cls, node_sizes: Ints, keys: Ints, max_size: int) -> "LabelState":
        count = len(node_sizes)
        cluster_sizes = zeros(2 * count, np.int32)
        cluster_sizes[:count] = node_sizes
        return cls(np.arange(count, dtype=np.int32), cluster_sizes, node_sizes, keys, max_size)

    @property
    def iterations(self) -> range:
        """The numbers of the level's iterations, which seed their random draws."""
        first = 8 * self.max_size.bit_length()
        is_finest = self.max_size == CONFIG.first_max_size
        return range(first, first + (CONFIG.first_iterations if is_finest else CONFIG.iterations))

    def validate(self) -> None:
        sums = np.bincount(self.labels, self.node_sizes, len(self.cluster_sizes))
        checks.require(np.array_equal(sums, self.cluster_sizes), "a cluster's size is the sum of its members' sizes")


def propagate(graph: Csr, state: LabelState) -> None:
    """Run all of a level's iterations."""
    pieces = _node_chunks(graph)
    count = len(pieces.spans)
    ratings = _ratings(graph, pieces)
    choices = np.empty(graph.node_count, np.int32)
    at_once = max(CONFIG.arcs_a_call // len(graph.indices), 1)
    for first in state.iterations[::at_once]:
        repeats = min(at_once, state.iterations.stop - first)
        in_sub_rounds(
            Chunks(np.tile(pieces.spans, (repeats, 1)), pieces.work * repeats, pieces.threads),
            np.arange(1, repeats + 1) * count,
            _choose.bind(graph, 0, state, first, count, ratings, choices),
            *_moves(choices, state, first, pieces.spans),
        )
    if checks.ENABLED:
        state.validate()


def choices_of(rows: Csr, first: int, state: LabelState, iteration: int) -> Ints:
    """Return the cluster that each node wants to be in. `rows` begin at node `first`."""
    pieces = _node_chunks(rows)
    choices = np.empty(rows.node_count, np.int32)
    _choose(pieces, rows, first, state, iteration, len(pieces.spans), _ratings(rows, pieces), choices)
    return choices


def move_nodes(choices: Ints, state: LabelState, iteration: int) -> None:
    """Finish an iteration, given the `choices_of` all the rows."""
    pieces = chunks(len(choices), CONFIG.most_chunks)
    in_sub_rounds(pieces, None, *_moves(choices, state, iteration, pieces.spans))


def _node_chunks(rows: Csr) -> Chunks:
    """Return chunks of equally many nodes, since each has room for as many applications as the longest."""
    by_work = chunks(2 * len(rows.indices) + 4 * rows.node_count, CONFIG.most_chunks)
    count = len(by_work.spans)
    return Chunks.between(np.arange(count + 1) * rows.node_count // count, by_work.work).limited_by(_longest_row(rows))


def _longest_row(rows: Csr) -> int:
    return int(np.diff(rows.indptr).max(initial=0))


def _ratings(rows: Csr, pieces: Chunks) -> Ratings:
    return Ratings.of(pieces.threads, _longest_row(rows))


def _moves(choices: Ints, state: LabelState, first_iteration: int, spans: Longs) -> list[BoundLoop]:
    """Return the loops that move the nodes to their choices."""
    applications = Applications.of(spans, len(spans))
    clusters = Clusters.of(state.labels, state.cluster_sizes, state.max_size, state.max_size)
    return [
        _file_applications.bind(choices, state, state.iterations.stop - first_iteration, applications),
        admit_applicants.bind(applications, clusters),
        leave_clusters.bind(applications, clusters),
    ]


@parallel
def _choose(
    chunk: Chunk,
    rows: Csr,
    first: int,
    state: LabelState,
    first_iteration: int,
    chunks_an_iteration: int,
    ratings: Ratings,
    choices: Ints,
) -> None:
    """Let a random half of the nodes choose, since neighbours that all chose at once would trade places.

    The other half chooses in the next iteration.
    """
    iteration = first_iteration + chunk.number // chunks_an_iteration
    own = own_ratings(ratings, chunk.thread)
    for start in range(chunk.first, chunk.stop, _ROWS_A_WORD):
        # Who chooses cannot be predicted, so the rows are first marked in the bits of a word.
        choosing = 0
        for bit in range(min(_ROWS_A_WORD, chunk.stop - start)):
            node = index(first + start + bit)
            choices[index(start + bit)] = state.labels[node]
            is_in_first_half = uniform(iteration // 2, signed(state.keys[node])) < 0.5
            choosing |= (is_in_first_half == (iteration % 2 == 0)) << bit
        while choosing:
            row = index(start + lowest_bit(choosing))
            choosing &= choosing - 1
            choices[row] = _best_cluster(rows, row, index(first + row), state, iteration << 32, own)


@step
def _best_cluster(rows: Csr, row: int, node: int, state: LabelState, seed: int, ratings: Ratings) -> int:
    """Return the cluster C with room that maximises the rating Σ w(node, v) over v in C, or else the best full one."""
    count = len(state.labels)
    best = favoured = own = signed(state.labels[node])
    best_rating = favoured_rating = 0.0
    room = state.max_size - state.node_sizes[node]
    for edge in range(rate_clusters(rows, row, state.labels, state.cluster_sizes, ratings)):
        ahead = min(signed(rows.indptr[row]) + signed(edge) + _LOOKAHEAD, len(rows.indices) - 1)
        prefetch(state.labels, signed(rows.indices[index(ahead)]))
        cluster, rating = take_rating(ratings, edge)
        if rating * (1 + CONFIG.jitter) <= best_rating:
            continue
        key = state.keys[index(cluster)] if cluster < count else ~state.keys[index(cluster - count)]
        rating *= 1 + CONFIG.jitter * uniform(seed + signed(state.keys[node]), signed(key))
        if rating > favoured_rating:
            favoured, favoured_rating = cluster, rating
        if rating > best_rating and (cluster == own or state.cluster_sizes[index(cluster)] <= room):
            best, best_rating = cluster, rating
    return best if best_rating > 0 else favoured


@parallel
def _file_applications(
    chunk: Chunk, choices: Ints, state: LabelState, iterations_left: int, applications: Applications
) -> None:
    """File the nodes' applications. Of two that want the clusters named after each other, the first one stays.

    At its last choice, a lone node offers its spare cluster, so that the leaves of a full hub merge too.
    """
    count = len(choices)
    row = chunk.number % len(applications.starts)
    is_last_choice = iterations_left - chunk.number // len(applications.starts) <= 2
    drafts = applications.drafts[row]
    applied = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        drafts[applied, NODE] = node
        applied += choices[node] != state.labels[node]
    kept = 0
    for place in range(applied):
        node = index(drafts[place, NODE])
        home = state.labels[node]
        target = choices[node]
        is_alone = state.cluster_sizes[index(home)] == state.node_sizes[node]
        drafts[kept, NODE] = node
        drafts[kept, SIZE] = state.node_sizes[node]
        drafts[kept, HOME] = home
        drafts[kept, TARGET] = target
        drafts[kept, SPARE] = count + node if is_alone and is_last_choice else NONE
        kept += not (node < target < count and choices[index(target)] == node == home)
    file_applications(applications, row, kept)
