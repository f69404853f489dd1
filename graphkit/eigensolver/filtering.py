"""Starting vectors by Chebyshev filtering (Zhou, Saad 2007), for problems that no preconditioner helps.

It works in single precision on 16 vectors at once, which costs little more than one product in double precision.
"""

import math

import numpy as np

from graphkit.eigensolver.kernels import matvec
from graphkit.runtime import progress, simd
from graphkit.runtime.arrays import Floats, Singles
from graphkit.runtime.simd import lane_rows
from graphkit.runtime.threads import Workers, spans
from graphkit.sparse.csr import Csr

_SPARE_VECTORS = 6
_MOST_ROUNDS = 12
_HIGHEST_DEGREE = 40
_GREATEST_GAIN = 1e3  # of one round; more would drown the weaker vectors in rounding
_EVEN_DIAGONAL = 1.5
_ARCS_A_TASK = 2**18


def suits(diagonal: Floats, count: int) -> bool:
    """Whether several vectors are sought, and the masses already do what Jacobi's method would.

    `diagonal` is the degrees over the masses.
    """
    return count > 2 and len(diagonal) > 50 * count and diagonal.max() <= _EVEN_DIAGONAL * diagonal.mean()


def rough_vectors(
    graph: Csr, masses: Floats, diagonal: Floats, count: int, error: float, seed: int, workers: Workers
) -> Floats:
    """A row for each of `count` pairs above the zero one, aiming at a relative residual of `error`; then spare rows."""
    matrix, lanes = _ScaledLaplacian(graph, masses, diagonal, workers), simd.LANES
    stack, floor = _zeros((math.ceil((count + _SPARE_VECTORS) / lanes), graph.node_count, lanes)), 0.25
    stack += np.random.default_rng(seed).random(stack.shape, np.float32) - 0.5
    for number in range(_MOST_ROUNDS):
        progress.report("Finding eigenvectors", number / _MOST_ROUNDS)
        stack = matrix.filtered(stack, floor)
        values, vectors, residuals = _ritz_pairs(np.hstack(tuple(stack)), np.hstack(tuple(matrix.times(stack))))
        if (residuals <= error * values)[1 : count + 1].all():
            break
        stack[:], floor = np.hsplit(vectors, len(stack)), min(float(values[-1]), 0.9)
    return np.asarray(vectors.T[1:] / np.sqrt(masses))


class _ScaledLaplacian:
    """M^-½ L M^-½, divided so that its eigenvalues lie in [0, 1]. Vectors come as a stack of node × lane arrays."""

    def __init__(self, graph: Csr, masses: Floats, diagonal: Floats, workers: Workers) -> None:
        scales = (2 * diagonal.max() * masses) ** -0.5
        self._graph, self._workers, self._diagonal = graph, workers, diagonal / (2 * diagonal.max())
        self._links = (graph.weights * np.repeat(scales, np.diff(graph.indptr)) * scales[graph.indices]).astype(
            np.float32
        )
        self._spans = spans(graph.node_count, graph.node_count * _ARCS_A_TASK // len(graph.indices) + 1)

    def times(self, stack: Singles) -> Singles:
        return self._add_product(stack, 0.0, 1.0, _zeros(stack.shape))

    def filtered(self, stack: Singles, floor: float) -> Singles:
        """Damp all that lies above `floor`, by the polynomial that grows fastest below it. `stack` is spoilt."""
        centre, radius = (1 + floor) / 2, (1 - floor) / 2
        degree = min(math.acosh(_GREATEST_GAIN) / math.acosh(max(centre / radius, 1 + 1e-9)), _HIGHEST_DEGREE)
        before, last = stack, self._add_product(stack, centre, 1 / radius, _zeros(stack.shape))
        for step in range(1, int(degree)):
            # With signs that alternate, the recurrence only adds, and a vector's sign does not matter.
            before, last = last, self._add_product(last, centre, (-1) ** step * 2 / radius, before)
        return last

    def _add_product(self, stack: Singles, shift: float, factor: float, target: Singles) -> Singles:
        def task(piece: tuple[int, tuple[int, int]]) -> None:
            layer, span = piece
            matvec.add_lane_products(
                self._graph, self._links, self._diagonal, shift, factor, stack[layer], target[layer], *span
            )

        self._workers.map(task, [(layer, span) for layer in range(len(stack)) for span in self._spans])
        return target


def _zeros(shape: tuple[int, ...]) -> Singles:
    return lane_rows(shape[0] * shape[1]).reshape(shape)


def _ritz_pairs(basis: Singles, images: Singles) -> tuple[Floats, Singles, Floats]:
    """Values, a column for each, and the residuals' lengths."""
    precise, precise_images = basis.astype(float), images.astype(float)
    lengths, axes = np.linalg.eigh(precise.T @ precise)
    frame = axes / np.sqrt(np.maximum(lengths, 1e-14 * lengths[-1]))
    values, turn = np.linalg.eigh(frame.T @ (precise.T @ precise_images) @ frame)
    mixture = frame @ turn
    squares = np.diag(mixture.T @ (precise_images.T @ precise_images) @ mixture)
    return values, (precise @ mixture).astype(np.float32), np.sqrt(np.abs(squares - values**2))
