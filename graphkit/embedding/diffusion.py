"""The lazy random walk's geometry (Coifman, Lafon 2006)."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphkit.embedding.config import DIFFUSION
from graphkit.runtime.arrays import Floats
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix, degrees

_LARGEST_EXPONENT = 990


def density_corrected(graph: Csr, alpha: float) -> tuple[Csr, Floats]:
    """Return Wᵢⱼ/(dᵢdⱼ)^α, and each node's factor, both up to a constant."""
    if not alpha or not len(graph.weights):
        return graph, np.ones(graph.node_count)
    degree = degrees(graph)
    # The reciprocal of a far outlier's degree could overflow, so the products are taken as sums of logarithms.
    logs = alpha * (np.log2(degree.max()) - np.log2(np.where(degree > 0, degree, degree.max())))
    log_weights = np.log2(graph.weights) + (np.repeat(logs, np.diff(graph.indptr)) + logs[graph.indices])
    return as_csr(graph.indptr, graph.indices, _scaled_powers(log_weights)), _scaled_powers(logs)


def _scaled_powers(exponents: Floats) -> Floats:
    """Return 2 to each exponent, all scaled down if need be, so that their sum is finite. None becomes 0."""
    excess = max(exponents.max() - _LARGEST_EXPONENT, 0)
    return np.asarray(np.maximum(np.exp2(exponents - excess), np.finfo(float).smallest_subnormal))


def squared_distance(graph: Csr, one: int, other: int, steps: int) -> float:
    """Return Σₖ (Pᵗᵢₖ − Pᵗⱼₖ)²/πₖ."""
    matrix, degree, difference = as_matrix(graph), degrees(graph), np.zeros(graph.node_count)
    difference[one] += 1
    difference[other] -= 1
    for _ in range(steps):
        difference = (difference + matrix @ (difference / degree)) / 2
    return float((difference**2 * (degree.sum() / degree)).sum())


@timed("retained share")
def retained_share(graph: Csr, values: Floats, vectors: Floats, time: float, seed: int) -> float:
    """Return Σλ²ᵗ over the kept axes, as a share of that over all but the constant one: the share of the mean squared
    diffusion distance. It is exact for a small graph or t = 1; otherwise Lanczos quadrature estimates the rest."""
    kept, roots = float((values ** (2 * time)).sum()), np.sqrt(degrees(graph))
    scale = diags_array(1 / roots)
    walk = csr_array(scale @ as_matrix(graph) @ scale)
    if time == 1:
        total = (graph.node_count + float((walk.data**2).sum())) / 4 - 1
    elif graph.node_count <= DIFFUSION.dense_nodes:
        total = float((np.clip((1 + np.linalg.eigvalsh(walk.toarray())[:-1]) / 2, 0, 1) ** (2 * time)).sum())
    else:
        known = np.linalg.qr(np.column_stack([roots, vectors * roots[:, None]]))[0]
        total = kept + _trace_outside(walk, known, time, seed)
    return min(kept / total, 1.0) if total > 1e-300 else 1.0


def _trace_outside(walk: "csr_array[np.float64]", known: Floats, time: float, seed: int) -> float:
    now = np.random.default_rng(seed).choice([-1.0, 1.0], (len(known), DIFFUSION.probes))
    now -= known @ (known.T @ now)
    squares, before, lengths = (now**2).sum(axis=0), np.zeros_like(now), np.zeros(DIFFUSION.probes)
    now /= np.sqrt(squares)
    tridiagonals = np.zeros((DIFFUSION.probes, DIFFUSION.lanczos_steps + 1, DIFFUSION.lanczos_steps))
    for step in range(DIFFUSION.lanczos_steps):
        ahead = walk @ now - lengths * before
        tridiagonals[:, step, step] = (ahead * now).sum(axis=0)
        ahead -= tridiagonals[:, step, step] * now + known @ (known.T @ ahead)
        tridiagonals[:, step + 1, step] = lengths = np.linalg.norm(ahead, axis=0)
        before, now = now, ahead / np.maximum(lengths, 1e-12)
    values, axes = np.linalg.eigh(tridiagonals[:, :-1])
    return float((squares * (axes[:, 0] ** 2 * np.clip((1 + values) / 2, 0, 1) ** (2 * time)).sum(axis=1)).mean())
