"""What modularity a method finds by chance: on graphs with the same degrees and otherwise random edges.

Reference:
    R. Guimerà, M. Sales-Pardo, L. Amaral, Modularity from fluctuations in random graphs, Phys. Rev. E 70, 2004.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, triu

from graphkit.arguments.graphs import rows_of
from graphkit.model.graph import Graph
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import as_matrix, degrees
from graphkit.sparse.metrics import ratios

_EDGES_IN_ALL = 60_000  # Small graphs vary most, so they get more rewirings.
_MOST_SAMPLES = 12
_SWAPPED_EDGES = 500_000
_ROUNDS = 6, 30
_SCALINGS = 10
_DEVIATIONS = 3
_LEAST_EXCESS = 0.015


class Chance(NamedTuple):
    mean: float
    deviation: float

    def explains(self, modularity: float) -> bool:
        return modularity - self.mean <= max(_DEVIATIONS * self.deviation, _LEAST_EXCESS)

    def excess(self, modularity: float) -> float:
        """Return how far the modularity has come from chance towards 1."""
        return (modularity - self.mean) / (1 - self.mean)


@timed("rewiring")
def by_chance(graph: Graph, modularity_of: Callable[[Graph], float]) -> Chance:
    count = min(max(_EDGES_IN_ALL // graph.edge_count, 1), _MOST_SAMPLES)
    values = [modularity_of(rewired(graph, seed)) for seed in range(count)]
    return Chance(float(np.mean(values)), float(np.std(values, ddof=min(count - 1, 1))))


def rewired(graph: Graph, seed: int) -> Graph:
    """Swap the ends of random pairs of edges, unless that makes a loop or a repeated edge, and deal out the weights."""
    edges = triu(as_matrix(rows_of(graph))).tocoo()
    rng = np.random.default_rng(seed)
    keys = edges.row.astype(np.int64) << 32 | edges.col
    half = edges.nnz // 2
    for _ in range(int(np.clip(_SWAPPED_EDGES // edges.nnz, *_ROUNDS))):
        progress.report("Rewiring")
        rng.shuffle(keys)
        old = keys[: 2 * half].reshape(2, half)
        (a, c), (b, d) = old >> 32, old & 0xFFFFFFFF
        c, d = np.where(rng.random(half) < 0.5, (c, d), (d, c))
        new = np.stack([_keys(a, d), _keys(c, b)])
        every = np.sort(np.concatenate([keys, new.ravel()]))
        repeated = np.append(every[1:][every[1:] == every[:-1]], np.iinfo(np.int64).max)
        is_taken = (repeated[np.searchsorted(repeated, new)] == new).any(axis=0)
        np.copyto(old, new, where=(a != d) & (c != b) & ~is_taken)
    ends = (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)
    weights = rng.permutation(edges.data)
    if _hubs_have_heavy_edges(np.diff(graph.indptr), edges.row, edges.col, edges.data):
        weights = _scaled(weights, ends, degrees(rows_of(graph)))
    upper = csr_array((weights, ends), shape=(graph.node_count, graph.node_count))
    matrix = csr_array(upper + upper.T)
    return replace(graph, indptr=matrix.indptr, indices=matrix.indices, weights=matrix.data)


def _hubs_have_heavy_edges(edge_counts: Ints, ones: Ints, others: Ints, weights: Floats) -> bool:
    """Test if weights rise with their ends' degrees. If not, a shuffle is fair, and scaling would even them out."""
    products = edge_counts[ones].astype(np.float64) * edge_counts[others]
    if np.ptp(weights) == 0 or np.ptp(products) == 0:
        return False
    correlation = np.corrcoef(np.log(products), np.searchsorted(np.sort(weights), weights))[0, 1]
    return bool(correlation * np.sqrt(len(weights)) > _DEVIATIONS)


def _scaled(weights: Floats, ends: tuple[Ints, Ints], strengths: Floats) -> Floats:
    """Bring each node's total weight near its strength, by iterative proportional fitting.

    Real networks have their heavy edges between hubs. Shuffled onto small nodes, each would make a community of its
    own, and chance would beat true structure.
    """
    for _ in range(_SCALINGS):
        reached = sum(np.bincount(end, weights, len(strengths)) for end in ends)
        factors = np.sqrt(ratios(strengths, np.asarray(reached)))
        weights = weights * factors[ends[0]] * factors[ends[1]]
    return weights


def _keys(ones: Longs, others: Longs) -> Longs:
    return np.asarray(np.minimum(ones, others) << 32 | np.maximum(ones, others))
