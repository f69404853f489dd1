"""Starting vectors by Chebyshev filtering (Zhou, Saad 2007), for problems that no preconditioner helps.

It works in single precision on 16 vectors at once, which costs little more than one product in double precision.
"""

import math

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import matvec
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Singles
from graphkit.runtime.lanes import LANES, lane_rows
from graphkit.runtime.parallel import row_chunks
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr


def suits(degrees: Floats, masses: Floats, count: int) -> bool:
    """Return whether several vectors are sought, and the diagonal M⁻¹D is so even that Jacobi would not help."""
    if count <= 2 or len(masses) <= 50 * count:
        return False
    diagonal = degrees / masses
    return bool(diagonal.max() <= CONFIG.filter_diagonal_spread * diagonal.mean())


@timed("Chebyshev filtering")
def starting_vectors(graph: Csr, masses: Floats, diagonal: Floats, count: int, error: float, seed: int) -> Floats:
    """Return rows for `count` pairs above the zero one, aiming at the relative residual `error`; then guard vectors."""
    matrix, lanes = _ScaledLaplacian(graph, masses, diagonal), LANES
    stack, cutoff = _zeros((math.ceil((count + CONFIG.filter_guard_vectors) / lanes), graph.node_count, lanes)), 0.25
    stack += np.random.default_rng(seed).random(stack.shape, np.float32) - 0.5
    worst = math.inf
    for number in range(CONFIG.filter_rounds):
        progress.report("Finding eigenvectors", number / CONFIG.filter_rounds)
        stack = matrix.filtered(stack, cutoff)
        values, vectors, residuals = _ritz_pairs(np.hstack(tuple(stack)), np.hstack(tuple(matrix.times(stack))))
        earlier, worst = worst, float((residuals / np.maximum(values, 1e-30))[1 : count + 1].max())
        if worst <= error or earlier <= worst < CONFIG.filter_rounding:  # Single precision falls short at a large hub.
            break
        stack[:], cutoff = np.hsplit(vectors, len(stack)), min(float(values[-1]), 0.9)
    return np.asarray(vectors.T[1:] / np.sqrt(masses))


class _ScaledLaplacian:
    """M^-½ L M^-½, divided so that its eigenvalues lie in [0, 1]. Vectors come as a stack of node × lane arrays."""

    def __init__(self, graph: Csr, masses: Floats, diagonal: Floats) -> None:
        scales = (2 * diagonal.max() * masses) ** -0.5
        self._graph = graph
        self._diagonal = diagonal / (2 * diagonal.max())
        scaled = graph.weights * np.repeat(scales, np.diff(graph.indptr)) * scales[graph.indices]
        self._scaled_weights = scaled.astype(np.float32)
        self._chunks = row_chunks(graph.indptr)

    def times(self, stack: Singles) -> Singles:
        return self._add_product(stack, 0.0, 1.0, _zeros(stack.shape))

    def filtered(self, stack: Singles, cutoff: float) -> Singles:
        """Apply the Chebyshev polynomial that damps [cutoff, 1], by Tₖ₊₁ = 2xTₖ − Tₖ₋₁. `stack` is overwritten."""
        centre, radius = (1 + cutoff) / 2, (1 - cutoff) / 2
        degree = math.acosh(CONFIG.filter_max_gain) / math.acosh(max(centre / radius, 1 + 1e-9))
        before, last = stack, self._add_product(stack, centre, 1 / radius, _zeros(stack.shape))
        for step in range(1, int(min(degree, CONFIG.filter_max_degree))):
            # With signs that alternate, the recurrence only adds, and a vector's sign does not matter.
            before, last = last, self._add_product(last, centre, (-1) ** step * 2 / radius, before)
        return last

    def _add_product(self, stack: Singles, shift: float, factor: float, target: Singles) -> Singles:
        for source, sums in zip(stack, target, strict=True):
            matvec.add_lane_products(
                self._chunks, self._graph, self._scaled_weights, self._diagonal, shift, factor, source, sums
            )
        return target


def _zeros(shape: tuple[int, ...]) -> Singles:
    return lane_rows(shape[0] * shape[1]).reshape(shape)


def _ritz_pairs(basis: Singles, l_basis: Singles) -> tuple[Floats, Singles, Floats]:
    """Return the Ritz values, a column for each, and the norms of the residuals."""
    precise, precise_l_basis = basis.astype(float), l_basis.astype(float)
    lengths, eigenvectors = np.linalg.eigh(precise.T @ precise)
    whitening = eigenvectors / np.sqrt(np.maximum(lengths, 1e-14 * lengths[-1]))
    values, rotation = np.linalg.eigh(whitening.T @ (precise.T @ precise_l_basis) @ whitening)
    coefficients = whitening @ rotation
    squares = np.diag(coefficients.T @ (precise_l_basis.T @ precise_l_basis) @ coefficients)
    return values, (precise @ coefficients).astype(np.float32), np.sqrt(np.abs(squares - values**2))
