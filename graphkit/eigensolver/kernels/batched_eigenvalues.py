"""λ2 of many small graphs of one size. The last axis of every array runs over the graphs, which suits SIMD."""

import math

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.jit import kernel, step
from graphkit.sparse.csr import Csr

LANES = 32

_HALVINGS = 48


@step
def _load(blocks: Csr, starts: Longs, first: int, matrix: Floats, scales: Floats) -> None:
    """Each Laplacian, divided by a bound on its eigenvalues. Spare lanes repeat the last graph."""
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
def _reflect(matrix: Floats, last: int, product: Floats, scratch: Floats, couplings: Floats) -> None:
    """A Householder reflection that leaves one entry beside the diagonal in row `last` of the lower triangle."""
    mirror, factor, overlap = matrix[last], scratch[0], scratch[1]
    for lane in range(LANES):
        couplings[last, lane], overlap[lane] = 0.0, 0.0
    for row in range(last):
        for lane in range(LANES):
            couplings[last, lane] += mirror[row, lane] * mirror[row, lane]
            product[row, lane] = 0.0
    for lane in range(LANES):
        length = math.copysign(math.sqrt(couplings[last, lane]), mirror[last - 1, lane])
        mirror[last - 1, lane] += length
        factor[lane] = 1 / (length * mirror[last - 1, lane]) if couplings[last, lane] > 1e-200 else 0.0
    for row in range(last):
        for column in range(row):
            for lane in range(LANES):
                product[column, lane] += matrix[row, column, lane] * mirror[row, lane]
        for column in range(row + 1):
            for lane in range(LANES):
                product[row, lane] += matrix[row, column, lane] * mirror[column, lane]
    for row in range(last):
        for lane in range(LANES):
            product[row, lane] *= factor[lane]
            overlap[lane] += product[row, lane] * mirror[row, lane] * factor[lane] / 2
    for row in range(last):
        for lane in range(LANES):
            product[row, lane] -= overlap[lane] * mirror[row, lane]
        for column in range(row + 1):
            for lane in range(LANES):
                change = mirror[row, lane] * product[column, lane] + product[row, lane] * mirror[column, lane]
                matrix[row, column, lane] -= change


@step
def _bisect(matrix: Floats, couplings: Floats, scratch: Floats) -> None:
    """Leave λ2 in `scratch[0]`. A tridiagonal matrix has as many eigenvalues below x as T − x has negative pivots."""
    low, pivots, below = scratch[0], scratch[1], scratch[2]
    for lane in range(LANES):
        low[lane], couplings[0, lane] = 0.0, 0.0
    width = 1.0
    for _ in range(_HALVINGS):
        width /= 2
        for lane in range(LANES):
            pivots[lane], below[lane] = 1.0, 0.0
        for row in range(len(matrix)):
            for lane in range(LANES):
                pivot = matrix[row, row, lane] - (low[lane] + width) - couplings[row, lane] / pivots[lane]
                pivots[lane] = pivot if pivot != 0 else 1e-200
                below[lane] += 1.0 if pivot < 0 else 0.0
        for lane in range(LANES):
            low[lane] += width if below[lane] < 2 else 0.0


@kernel
def second_eigenvalues(
    blocks: Csr, starts: Longs, matrix: Floats, work: Floats, values: Floats, bounds: Floats
) -> None:
    """For the blocks whose rows begin at `starts`: λ2, and a bound on the largest eigenvalue."""
    product, couplings, scratch = work[0], work[1], work[2]
    for first in range(0, len(starts), LANES):
        _load(blocks, starts, first, matrix, scratch[3])
        for last in range(len(matrix) - 1, 0, -1):
            _reflect(matrix, last, product, scratch, couplings)
        _bisect(matrix, couplings, scratch)
        for lane in range(min(LANES, len(starts) - first)):
            values[first + lane], bounds[first + lane] = scratch[0, lane] * scratch[3, lane], scratch[3, lane]
