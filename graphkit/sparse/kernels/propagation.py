"""Label propagation in two halves: nodes choose side by side, and then their choices are granted in turn.

No choice depends on how the rows are cut into spans or blocks, nor on any other component.
"""

from typing import NamedTuple

from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr

_JITTER = 1e-3  # far above rounding, so that no sum's order picks a winner
_AHEAD = 24


class Crowd(NamedTuple):
    """A cluster is named after the node that it began as."""

    clusters: Ints
    sizes: Ints
    """By node: how many of the finest level's nodes it stands for."""
    totals: Ints
    """By cluster: its members' sizes."""
    keys: Ints
    """By node: the number that its random draws are made from."""
    cap: int


@step
def _best_cluster(rows: Csr, row: int, node: int, crowd: Crowd, seed: int, pulls: Floats) -> int:
    own, edges = signed(crowd.clusters[node]), range(rows.indptr[row], rows.indptr[row + 1])
    for edge in edges:
        prefetch(crowd.clusters, signed(rows.indices[min(edge + _AHEAD, len(rows.indices) - 1)]))
        pulls[crowd.clusters[rows.indices[edge]]] += rows.weights[edge]
    best, best_pull, favourite, favourite_pull = own, 0.0, own, 0.0
    for edge in edges:
        cluster = signed(crowd.clusters[rows.indices[edge]])
        pull = pulls[cluster] * (1 + _JITTER * uniform(seed + crowd.keys[node], signed(crowd.keys[cluster])))
        pulls[cluster] = 0.0
        if pull > favourite_pull:
            favourite, favourite_pull = cluster, pull
        if pull > best_pull and (cluster == own or crowd.totals[cluster] <= crowd.cap - crowd.sizes[node]):
            best, best_pull = cluster, pull
    return best if best_pull > 0 else favourite


@kernel
def choose(rows: Csr, first: int, crowd: Crowd, turn: int, pulls: Floats, choices: Ints) -> None:
    """Half of the nodes choose the cluster with room that pulls most, or else a full one. Neighbours that all chose at
    once would trade places. `rows` begin at node `first`, and `pulls` holds zeros between calls."""
    for row in range(len(choices)):
        node = first + row
        is_its_turn = (uniform(turn // 2, signed(crowd.keys[node])) < 0.5) == (turn % 2 == 0)
        choices[row] = _best_cluster(rows, row, node, crowd, turn << 32, pulls) if is_its_turn else crowd.clusters[node]


@kernel
def grant(choices: Ints, crowd: Crowd, overflow: Ints) -> None:
    """A lone node that a full cluster turns away joins others that it did, so that the leaves of a hub merge too."""
    for node in range(len(choices)):
        own, wanted, size = crowd.clusters[node], choices[node], crowd.sizes[node]
        if wanted == own or crowd.totals[wanted] == 0:
            continue
        if crowd.totals[wanted] > crowd.cap - size:
            if crowd.totals[own] > size:
                continue
            waiting = overflow[wanted]
            if waiting < 0 or not 0 < crowd.totals[waiting] <= crowd.cap - size:
                overflow[wanted] = waiting = own
            wanted = waiting
        crowd.clusters[node] = wanted
        crowd.totals[own] -= size
        crowd.totals[wanted] += size
