"""Label propagation in two halves: nodes choose side by side, and then they are moved one by one.

No choice depends on how the rows are cut into spans or blocks, nor on any other component.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Indices, Ints
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.contraction import prefetch_row

_LOOKAHEAD = 4


class PropagationConfig(NamedTuple):
    """Unless its comment gives another reason, a value was set by experiment."""

    first_max_size: int = 16  # The finest clusters fill the lanes of MCL's kernel.
    growth: int = 4  # The size limit grows by this factor from level to level.
    first_iterations: int = 6  # The finest level gets this many iterations, each of which moves half of the nodes.
    iterations: int = 4  # Each other level gets this many.
    jitter: float = 1e-3  # Ratings are perturbed by far more than rounding, so that no sum's order breaks a tie.
    prefetch_distance: int = 24  # It is counted in edges.
    task_nodes: int = 2**18  # A thread takes at most this many nodes at once.


CONFIG = PropagationConfig()


class LabelState(NamedTuple):
    """A cluster is named after the node that it began as."""

    clusters: Ints
    sizes: Ints
    """By node: how many of the finest level's nodes it stands for."""
    cluster_sizes: Ints
    """By cluster: its members' sizes."""
    keys: Ints
    """By node: the number that its random draws are made from."""
    max_size: int

    def validate(self) -> None:
        sums = np.bincount(self.clusters, self.sizes, len(self.cluster_sizes))
        checks.require(np.array_equal(sums, self.cluster_sizes), "a cluster's size is the sum of its members' sizes")


def choices_of(rows: Csr, first: int, state: LabelState, iteration: int) -> Ints:
    """Return the cluster that each node wants to be in. `rows` begin at node `first`."""
    choices = np.empty(rows.node_count, np.int32)
    _choose(rows, first, state, iteration, np.zeros(len(state.cluster_sizes)), choices)
    return choices


def move_nodes(choices: Ints, state: LabelState) -> None:
    _move(choices, state, np.full(len(choices), -1, np.int32))
    if checks.ENABLED:
        state.validate()


@step
def _best_cluster(rows: Csr, row: int, node: int, state: LabelState, seed: int, ratings: Floats) -> int:
    """Return the cluster C with room that maximises the rating Σ w(node, v) over v in C, or else the best full one."""
    own, edges = signed(state.clusters[node]), range(rows.indptr[row], rows.indptr[row + 1])
    for edge in edges:
        prefetch(state.clusters, signed(rows.indices[min(edge + CONFIG.prefetch_distance, len(rows.indices) - 1)]))
        ratings[state.clusters[rows.indices[edge]]] += rows.weights[edge]
    best, best_rating, favoured, favoured_rating = own, 0.0, own, 0.0
    for edge in edges:
        cluster = signed(state.clusters[rows.indices[edge]])
        rating, ratings[cluster] = ratings[cluster], 0.0
        if rating * (1 + CONFIG.jitter) <= best_rating:
            continue
        rating *= 1 + CONFIG.jitter * uniform(seed + signed(state.keys[node]), signed(state.keys[cluster]))
        if rating > favoured_rating:
            favoured, favoured_rating = cluster, rating
        if rating > best_rating and (
            cluster == own or state.cluster_sizes[cluster] <= state.max_size - state.sizes[node]
        ):
            best, best_rating = cluster, rating
    return best if best_rating > 0 else favoured


@kernel
def _choose(rows: Csr, first: int, state: LabelState, iteration: int, ratings: Floats, choices: Ints) -> None:
    """A random half of the nodes choose, since neighbours that all chose at once would trade places."""
    for row in range(len(choices)):
        node = first + row
        is_active = (uniform(iteration // 2, signed(state.keys[node])) < 0.5) == (iteration % 2 == 0)
        choices[row] = (
            _best_cluster(rows, row, node, state, iteration << 32, ratings) if is_active else state.clusters[node]
        )


@step
def _join(state: LabelState, two_hop_clusters: Ints, node: int, wanted: int) -> None:
    """Move the node if its choice has room. Singletons that favour the same full cluster join one another instead
    (two-hop clustering), so that the leaves of a hub merge too."""
    own, size = signed(state.clusters[node]), state.sizes[node]
    if wanted == own or state.cluster_sizes[wanted] == 0:
        return
    if state.cluster_sizes[wanted] > state.max_size - size:
        if state.cluster_sizes[own] > size:
            return
        waiting = signed(two_hop_clusters[wanted])
        if waiting < 0 or not 0 < state.cluster_sizes[waiting] <= state.max_size - size:
            two_hop_clusters[wanted] = waiting = own
        wanted = waiting
    state.clusters[node] = wanted
    state.cluster_sizes[own] -= size
    state.cluster_sizes[wanted] += size


@kernel
def _move(choices: Ints, state: LabelState, two_hop_clusters: Ints) -> None:
    for node in range(len(choices)):
        _join(state, two_hop_clusters, node, signed(choices[node]))


@kernel
def choose_batch(graph: Csr, nodes: Indices, state: LabelState, seed: int, ratings: Floats, choices: Ints) -> None:
    """Let each of `nodes` choose. Threads may share `state`, which is only read."""
    for place in range(len(nodes)):
        node = signed(nodes[place])
        prefetch_row(graph, signed(nodes[min(place + _LOOKAHEAD, len(nodes) - 1)]))
        choices[place] = _best_cluster(graph, node, node, state, seed, ratings)


@kernel
def move_batch(nodes: Indices, choices: Ints, state: LabelState, two_hop_clusters: Ints) -> None:
    for place in range(len(nodes)):
        _join(state, two_hop_clusters, signed(nodes[place]), signed(choices[place]))
