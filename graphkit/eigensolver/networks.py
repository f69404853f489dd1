"""A network's order of elimination, and the measurement that chooses its preconditioner."""

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import transfer
from graphkit.eigensolver.rows import Rows
from graphkit.runtime.arrays import Indices
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import inner_edges


def by_rising_degree(graph: Csr, seed: int) -> tuple[Csr, Indices]:
    """Return the renumbered graph and the old numbers. Ties are broken at random, which keeps the fill low."""
    count = graph.node_count
    shuffled = np.random.default_rng(seed).permutation(count)
    keys = np.minimum(np.diff(graph.indptr), 2**16 - 1).astype(np.uint16)  # NumPy sorts these in linear time.
    order, ranks = shuffled[np.argsort(keys[shuffled], kind="stable")].astype(np.uint32), np.empty(count, np.uint32)
    ranks[order] = np.arange(count, dtype=np.uint32)
    return inner_edges(graph, np.zeros(count, np.int32), order, ranks), order


@timed("trial relaxation")
def relaxes_quickly(rows: Rows, seed: int) -> bool:
    """Return whether symmetric Gauss-Seidel on Lx = 0 wipes out random noise, by a steady factor in each sweep.

    Each eigenvector of D⁻¹L begins with a coefficient of about 1, and that of a loosely attached part hardly decays.
    Where nothing is left, there is no such part for the incomplete factor to overlook.
    """
    graph, is_unweighted, degrees = rows
    count, inverse_degrees, volume = graph.node_count, 1 / degrees, degrees.sum()
    has_low_degrees = graph.indptr[1] < 3
    slowest = CONFIG.slowest_relaxation if has_low_degrees else CONFIG.slowest_relaxation_without_fringe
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
