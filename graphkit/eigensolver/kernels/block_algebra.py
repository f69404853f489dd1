"""Dense algebra on a few long vectors, a row each. Unlike BLAS, it is quick for so few, and holds no lock."""

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import kernel, reordering_step

TILE = 256  # columns at a time, so that all rows stay in the first-level cache


@reordering_step
def _dots(vector: Floats, image: Floats, masses: Floats, other: Floats) -> tuple[float, float]:
    stiffness, mass = 0.0, 0.0
    for i in range(len(vector)):
        stiffness += image[i] * other[i]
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
    basis: Floats, images: Floats, masses: Floats, first_row: int, first: int, last: int, grams: Floats
) -> None:
    """Add the rows from `first_row` on of SLSᵀ and SMSᵀ, over the given columns, to `grams[0]` and `grams[1]`.

    The last column of `grams[1]` takes each row's product with the masses.
    """
    for start in range(first, last, TILE):
        stop = min(start + TILE, last)
        for row in range(first_row, len(basis)):
            vector, image = basis[row][start:stop], images[row][start:stop]
            grams[1, row, -1] += _dot(vector, masses[start:stop])
            for other in range(row + 1):
                stiffness, mass = _dots(vector, image, masses[start:stop], basis[other][start:stop])
                grams[0, row, other] += stiffness
                grams[1, row, other] += mass


@kernel
def advance_pair(ritz: Floats, means: Floats, rows: Floats, first: int, last: int) -> None:
    """One step for two estimates, in place: `rows` holds the estimates, their last steps and their corrections."""
    one, two, step_one, step_two = rows[0][first:last], rows[1][first:last], rows[2][first:last], rows[3][first:last]
    fix_one, fix_two = rows[4][first:last], rows[5][first:last]
    a0, a1, a2, a3, a4, a5 = ritz[0, 0], ritz[0, 1], ritz[0, 2], ritz[0, 3], ritz[0, 4], ritz[0, 5]
    b0, b1, b2, b3, b4, b5 = ritz[1, 0], ritz[1, 1], ritz[1, 2], ritz[1, 3], ritz[1, 4], ritz[1, 5]
    mean_one, mean_two, step_mean_one, step_mean_two = means[0], means[1], means[2], means[3]
    for i in range(len(one)):
        move_one = a2 * step_one[i] + a3 * step_two[i] + a4 * fix_one[i] + a5 * fix_two[i]
        move_two = b2 * step_one[i] + b3 * step_two[i] + b4 * fix_one[i] + b5 * fix_two[i]
        old_one, old_two = one[i], two[i]
        one[i] = a0 * old_one + a1 * old_two + move_one - mean_one
        two[i] = b0 * old_one + b1 * old_two + move_two - mean_two
        step_one[i], step_two[i] = move_one - step_mean_one, move_two - step_mean_two


@reordering_step
def _residual(vector: Floats, image: Floats, masses: Floats, value: float, out: Floats) -> float:
    squares = 0.0
    for i in range(len(vector)):
        out[i] = image[i] - value * masses[i] * vector[i]
        squares += out[i] * out[i] / masses[i]
    return squares


@kernel
def residual(vector: Floats, image: Floats, masses: Floats, value: float, out: Floats) -> float:
    """out = Lx − θMx. Returns outᵀM⁻¹out."""
    return _residual(vector, image, masses, value, out)
