"""Rayleigh-Ritz on the Gram matrices of a narrow block, where NumPy's calls would cost more than the arithmetic."""

import math

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import kernel, reordering_step, step

_MAX_SWEEPS = 30  # Jacobi's method converges quadratically, in about six.
_NEGLIGIBLE = 1e-17


@step
def _total(sums: Floats, matrix: int, row: int, column: int) -> float:
    total = 0.0
    for chunk in range(len(sums)):
        total += sums[chunk, matrix, row, column]
    return total


@kernel
def store_grams(sums: Floats, first_row: int, last_row: int, total_mass: float, means: Floats, grams: Floats) -> None:
    """Add up the chunks' `sums` for these rows, and store them and their mirror images as if each vector had mean 0."""
    for row in range(first_row, last_row):
        means[row] = _total(sums, 1, row, sums.shape[3] - 1) / total_mass
        for other in range(row + 1):
            grams[0, row, other] = grams[0, other, row] = _total(sums, 0, row, other)
            mass = _total(sums, 1, row, other) - total_mass * means[row] * means[other]
            grams[1, row, other] = grams[1, other, row] = mass


@step
def _rotate(matrix: Floats, p: int, q: int, cosine: float, sine: float) -> None:
    for k in range(len(matrix)):
        one, other = matrix[p, k], matrix[q, k]
        matrix[p, k], matrix[q, k] = cosine * one - sine * other, sine * one + cosine * other


@reordering_step
def _diagonalise(gram: Floats, rows: Floats, matrix: Floats) -> None:
    """Rotate `rows` until `matrix`, which becomes rows·gram·rowsᵀ, is diagonal (Jacobi's method)."""
    size = len(gram)
    for p in range(size):
        for q in range(p + 1):
            total = 0.0
            for j in range(size):
                for k in range(size):
                    total += rows[p, j] * gram[j, k] * rows[q, k]
            matrix[p, q] = matrix[q, p] = total
    for _ in range(_MAX_SWEEPS):
        is_diagonal = True
        for p in range(size):
            for q in range(p):
                own, other, between = matrix[p, p], matrix[q, q], matrix[p, q]
                if abs(between) > _NEGLIGIBLE * (abs(own) + abs(other)):
                    ratio, is_diagonal = (other - own) / (2 * between), False
                    tangent = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(ratio * ratio + 1))
                    cosine = 1 / math.sqrt(tangent * tangent + 1)
                    _rotate(rows, p, q, cosine, tangent * cosine)
                    _rotate(matrix, p, q, cosine, tangent * cosine)
                    for k in range(size):
                        matrix[k, p], matrix[k, q] = matrix[p, k], matrix[q, k]
                    matrix[p, p], matrix[q, q] = own - tangent * between, other + tangent * between
                    matrix[p, q] = matrix[q, p] = 0.0
        if is_diagonal:
            break


@kernel
def ritz_rows(stiffness: Floats, mass: Floats, drop_tolerance: float, rows: Floats, matrix: Floats) -> None:
    """Turn the zeros in `rows` into Ritz vectors, and leave the inverse of each value on the diagonal of `matrix`.

    A direction that depends on the others leaves a row of zeros.
    """
    size = len(rows)
    for row in range(size):
        rows[row, row] = 1 / math.sqrt(stiffness[row, row]) if stiffness[row, row] > 1e-290 else 0.0
    _diagonalise(stiffness, rows, matrix)
    for row in range(size):
        scale = 1 / math.sqrt(matrix[row, row]) if matrix[row, row] > drop_tolerance else 0.0
        for column in range(size):
            rows[row, column] *= scale
    _diagonalise(mass, rows, matrix)
