"""A network's order of elimination, and the measurement that chooses its preconditioner."""

from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import transfer
from graphkit.eigensolver.rows import Rows
from graphkit.runtime.arrays import Indices, Longs
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix
from graphkit.sparse.groups import inner_edges

_PEELING_ROUNDS = 20  # Deeper trees are rare in networks, and their stumps count as core.


class OrderedNetwork(NamedTuple):
    graph: Csr
    order: Indices
    """Each node's old number."""
    tree_nodes: int
    """This many nodes come first, and lie in dangling trees. The others are the core."""


def in_elimination_order(graph: Csr, seed: int) -> OrderedNetwork:
    """Renumber the dangling trees from their leaves inwards, which makes no fill, and then the core by rising degree.

    Ties are broken at random, which keeps the fill low.
    """
    count = graph.node_count
    edge_counts = np.diff(graph.indptr).astype(np.int64)
    rounds = _peel(graph, edge_counts)
    keys = np.where(rounds < _PEELING_ROUNDS, rounds, _PEELING_ROUNDS + edge_counts)
    keys = np.minimum(keys, 2**16 - 1).astype(np.uint16)  # NumPy sorts these in linear time.
    shuffled = np.random.default_rng(seed).permutation(count)
    order = shuffled[np.argsort(keys[shuffled], kind="stable")].astype(np.uint32)
    ranks = np.empty(count, np.uint32)
    ranks[order] = np.arange(count, dtype=np.uint32)
    renumbered = inner_edges(graph, np.zeros(count, np.int32), order, ranks)
    return OrderedNetwork(renumbered, order, int(np.count_nonzero(rounds < _PEELING_ROUNDS)))


def _peel(graph: Csr, edge_counts: Longs) -> Longs:
    """Remove all leaves again and again, lowering `edge_counts`. Return the round in which each node went, if any."""
    rounds = np.full(graph.node_count, _PEELING_ROUNDS)
    leaves = np.flatnonzero(edge_counts == 1)
    for number in range(_PEELING_ROUNDS):
        if not len(leaves):
            break
        rounds[leaves] = number
        neighbours = as_matrix(graph)[leaves].indices
        np.subtract.at(edge_counts, neighbours, 1)
        leaves = np.unique(neighbours[(edge_counts[neighbours] == 1) & (rounds[neighbours] == _PEELING_ROUNDS)])
    return rounds


@timed("trial relaxation")
def suits_incomplete_factor(rows: Rows, tree_nodes: int, seed: int) -> bool:
    """Return whether the network has no loosely attached part but dangling trees, on which that factor is exact."""
    graph = rows.graph
    has_low_degrees = graph.indptr[1] < 3
    slowest = CONFIG.slowest_relaxation if has_low_degrees else CONFIG.slowest_relaxation_without_fringe
    if _relaxes_quickly(rows, slowest, seed):
        return True
    if not 0 < tree_nodes < graph.node_count - 2:
        return False
    core = as_matrix(graph)[tree_nodes:, tree_nodes:]
    return _relaxes_quickly(Rows.of(as_csr(core.indptr, core.indices, core.data.astype(float))), slowest, seed)


def _relaxes_quickly(rows: Rows, slowest: float, seed: int) -> bool:
    """Return whether symmetric Gauss-Seidel on Lx = 0 wipes out random noise, keeping at most `slowest` in each sweep.

    Each eigenvector of D⁻¹L begins with a coefficient of about 1, and that of a loosely attached part hardly decays.
    Where nothing is left, there is no such part for the incomplete factor to overlook.
    """
    graph, is_unweighted, degrees = rows
    count, inverse_degrees, volume = graph.node_count, 1 / degrees, degrees.sum()
    noise = np.random.default_rng([seed, 1]).standard_normal(count) * np.sqrt(inverse_degrees)
    zeros, nodes, squares = np.zeros(count), np.arange(count, dtype=np.uint32), float(count)
    while squares > CONFIG.relaxed_norm**2:
        stop_if_abandoned()
        transfer.prolong(graph, is_unweighted, inverse_degrees, zeros, nodes, noise, 1.0, noise)
        noise -= degrees @ noise / volume
        before, squares = squares, float((degrees * noise) @ noise)
        if not squares <= slowest**2 * before:
            return False
    return True
