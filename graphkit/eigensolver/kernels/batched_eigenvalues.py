"""λ2 of many small graphs of one size. The last axis of every array runs over the graphs, which suits SIMD."""

import math

import numpy as np

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.jit import kernel, step
from graphkit.sparse.csr import Csr

LANES = 32

_BISECTION_STEPS = 48


def second_eigenvalues(blocks: Csr, starts: Longs, size: int) -> tuple[Floats, Floats]:
    """Return λ2 and a bound on λmax for the blocks of `size` rows that begin at `starts`."""
    values, bounds = np.empty((2, len(starts)))
    _solve_lanes(blocks, starts, np.empty((size, size, LANES)), np.empty((3, max(size, 4), LANES)), values, bounds)
    return values, bounds


@step
def _load(blocks: Csr, starts: Longs, first: int, matrix: Floats, scales: Floats) -> None:
    """Write each Laplacian, divided by a bound on its eigenvalues. Spare lanes repeat the last graph."""
    size = len(matrix)
    flat = matrix.reshape(matrix.size)
    for place in range(len(flat)):
        flat[place] = 0.0
    for lane in range(LANES):
        start, largest = starts[min(first + lane, len(starts) - 1)], 0.0
        for node in range(size):
            degree = 0.0
            for edge in range(blocks.indptr[start + node], blocks.indptr[start + node + 1]):
                matrix[node, blocks.indices[edge], lane] = -blocks.weights[edge]
                degree += blocks.weights[edge]
            matrix[node, node, lane], largest = degree, max(largest, degree)
        scales[lane] = 2 * largest
    for row in range(size):
        for column in range(row + 1):
            for lane in range(LANES):
                matrix[row, column, lane] /= scales[lane]


@step
def _reflect(matrix: Floats, last: int, product: Floats, scratch: Floats, beta_squared: Floats) -> None:
    """Apply the Householder reflection A ← A − vwᵀ − wvᵀ that leaves only β beside row `last`'s diagonal."""
    reflector, factor, overlap = matrix[last], scratch[0], scratch[1]
    for lane in range(LANES):
        beta_squared[last, lane], overlap[lane] = 0.0, 0.0
    for row in range(last):
        for lane in range(LANES):
            beta_squared[last, lane] += reflector[row, lane] * reflector[row, lane]
            product[row, lane] = 0.0
    for lane in range(LANES):
        length = math.copysign(math.sqrt(beta_squared[last, lane]), reflector[last - 1, lane])
        reflector[last - 1, lane] += length
        factor[lane] = 1 / (length * reflector[last - 1, lane]) if beta_squared[last, lane] > 1e-200 else 0.0
    for row in range(last):
        for column in range(row):
            for lane in range(LANES):
                product[column, lane] += matrix[row, column, lane] * reflector[row, lane]
        for column in range(row + 1):
            for lane in range(LANES):
                product[row, lane] += matrix[row, column, lane] * reflector[column, lane]
    for row in range(last):
        for lane in range(LANES):
            product[row, lane] *= factor[lane]
            overlap[lane] += product[row, lane] * reflector[row, lane] * factor[lane] / 2
    for row in range(last):
        for lane in range(LANES):
            product[row, lane] -= overlap[lane] * reflector[row, lane]
        for column in range(row + 1):
            for lane in range(LANES):
                change = reflector[row, lane] * product[column, lane] + product[row, lane] * reflector[column, lane]
                matrix[row, column, lane] -= change


@step
def _bisect(matrix: Floats, beta_squared: Floats, scratch: Floats) -> None:
    """Leave λ2 in `scratch[0]` by Sturm counts: T has as many eigenvalues below x as T − xI has negative pivots."""
    low, pivots, below = scratch[0], scratch[1], scratch[2]
    for lane in range(LANES):
        low[lane], beta_squared[0, lane] = 0.0, 0.0
    width = 1.0
    for _ in range(_BISECTION_STEPS):
        width /= 2
        for lane in range(LANES):
            pivots[lane], below[lane] = 1.0, 0.0
        for row in range(len(matrix)):
            for lane in range(LANES):
                pivot = matrix[row, row, lane] - (low[lane] + width) - beta_squared[row, lane] / pivots[lane]
                pivots[lane] = pivot if pivot != 0 else 1e-200
                below[lane] += 1.0 if pivot < 0 else 0.0
        for lane in range(LANES):
            low[lane] += width if below[lane] < 2 else 0.0


@kernel
def _solve_lanes(blocks: Csr, starts: Longs, matrix: Floats, workspace: Floats, values: Floats, bounds: Floats) -> None:
    """Tridiagonalise LANES blocks at a time, and find λ2 of each by bisection."""
    product, beta_squared, scratch = workspace[0], workspace[1], workspace[2]
    for first in range(0, len(starts), LANES):
        _load(blocks, starts, first, matrix, scratch[3])
        for last in range(len(matrix) - 1, 0, -1):
            _reflect(matrix, last, product, scratch, beta_squared)
        _bisect(matrix, beta_squared, scratch)
        for lane in range(min(LANES, len(starts) - first)):
            values[first + lane], bounds[first + lane] = scratch[0, lane] * scratch[3, lane], scratch[3, lane]
