"""Dense algebra on a few long vectors, a row each. Unlike BLAS, it is quick for so few, and holds no lock."""

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import kernel, reordering_step

TILE = 256  # With this many columns at a time, all rows stay in the first-level cache.


@reordering_step
def _dots(vector: Floats, lx: Floats, masses: Floats, other: Floats) -> tuple[float, float]:
    stiffness, mass = 0.0, 0.0
    for i in range(len(vector)):
        stiffness += lx[i] * other[i]
        mass += vector[i] * masses[i] * other[i]
    return stiffness, mass


@reordering_step
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def add_grams(
    basis: Floats, l_basis: Floats, masses: Floats, first_row: int, first: int, last: int, grams: Floats
) -> None:
    """Add the rows from `first_row` on of SLSᵀ and SMSᵀ, over the given columns, to `grams[0]` and `grams[1]`.

    The last column of `grams[1]` takes each row's product with the masses.
    """
    for start in range(first, last, TILE):
        stop = min(start + TILE, last)
        for row in range(first_row, len(basis)):
            vector, lx = basis[row][start:stop], l_basis[row][start:stop]
            grams[1, row, -1] += _dot(vector, masses[start:stop])
            for other in range(row + 1):
                stiffness, mass = _dots(vector, lx, masses[start:stop], basis[other][start:stop])
                grams[0, row, other] += stiffness
                grams[1, row, other] += mass


@kernel
def update_pair(ritz: Floats, means: Floats, rows: Floats, first: int, last: int) -> None:
    """Set P = C₂P + C₃W and X = C₁X + P, less their means, where `rows` is [X; P; W] and `ritz` is [C₁ C₂ C₃]."""
    x1, x2, p1, p2 = rows[0][first:last], rows[1][first:last], rows[2][first:last], rows[3][first:last]
    w1, w2 = rows[4][first:last], rows[5][first:last]
    a0, a1, a2, a3, a4, a5 = ritz[0, 0], ritz[0, 1], ritz[0, 2], ritz[0, 3], ritz[0, 4], ritz[0, 5]
    b0, b1, b2, b3, b4, b5 = ritz[1, 0], ritz[1, 1], ritz[1, 2], ritz[1, 3], ritz[1, 4], ritz[1, 5]
    mean_x1, mean_x2, mean_p1, mean_p2 = means[0], means[1], means[2], means[3]
    for i in range(len(x1)):
        new_p1 = a2 * p1[i] + a3 * p2[i] + a4 * w1[i] + a5 * w2[i]
        new_p2 = b2 * p1[i] + b3 * p2[i] + b4 * w1[i] + b5 * w2[i]
        old_x1, old_x2 = x1[i], x2[i]
        x1[i] = a0 * old_x1 + a1 * old_x2 + new_p1 - mean_x1
        x2[i] = b0 * old_x1 + b1 * old_x2 + new_p2 - mean_x2
        p1[i], p2[i] = new_p1 - mean_p1, new_p2 - mean_p2


@kernel
def store_block(kept: Floats, directions: Floats, means: Floats, rows: Floats, first: int) -> None:
    """Set X = kept + directions and P = directions, less their means, in the columns of [X; P; W] from `first` on."""
    width, size = kept.shape
    for row in range(width):
        x, p = rows[row][first : first + size], rows[width + row][first : first + size]
        old, new, mean_x, mean_p = kept[row], directions[row], means[row], means[width + row]
        for i in range(size):
            x[i], p[i] = old[i] + new[i] - mean_x, new[i] - mean_p


@reordering_step
def _residual(vector: Floats, lx: Floats, masses: Floats, value: float, out: Floats) -> float:
    squares = 0.0
    for i in range(len(vector)):
        out[i] = lx[i] - value * masses[i] * vector[i]
        squares += out[i] * out[i] / masses[i]
    return squares


@kernel
def residual(vector: Floats, lx: Floats, masses: Floats, value: float, out: Floats) -> float:
    """Write the residual r = Lx − θMx to `out`, and return rᵀM⁻¹r."""
    return _residual(vector, lx, masses, value, out)
