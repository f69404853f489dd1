"""Dense algebra on a few long vectors, a row each. Unlike BLAS, it is quick for so few, and holds no lock."""

import math

from graphkit.runtime.arrays import Floats, Indices, Longs
from graphkit.runtime.jit import index, kernel, reordering_step, step
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.runtime.rng import uniform

_TILE = 4_096  # With this many columns at a time, all rows stay in the second-level cache.


@reordering_step
def _add_products(basis: Floats, lx: Floats, masses: Floats, row: int, start: int, stop: int, sums: Floats) -> None:
    """Add one row's products with all six of [X; P; W] to `sums`. One loop streams them all at once."""
    x1, x2 = basis[0][start:stop], basis[1][start:stop]
    p1, p2 = basis[2][start:stop], basis[3][start:stop]
    w1, w2 = basis[4][start:stop], basis[5][start:stop]
    own, own_lx, own_masses = basis[row][start:stop], lx[start:stop], masses[start:stop]
    a0 = a1 = a2 = a3 = a4 = a5 = 0.0
    b0 = b1 = b2 = b3 = b4 = b5 = total = 0.0
    for i in range(len(own)):
        load = own[i] * own_masses[i]
        total += load
        a0, b0 = a0 + own_lx[i] * x1[i], b0 + load * x1[i]
        a1, b1 = a1 + own_lx[i] * x2[i], b1 + load * x2[i]
        a2, b2 = a2 + own_lx[i] * p1[i], b2 + load * p1[i]
        a3, b3 = a3 + own_lx[i] * p2[i], b3 + load * p2[i]
        a4, b4 = a4 + own_lx[i] * w1[i], b4 + load * w1[i]
        a5, b5 = a5 + own_lx[i] * w2[i], b5 + load * w2[i]
    stiffness = a0, a1, a2, a3, a4, a5, 0.0
    mass = b0, b1, b2, b3, b4, b5, total
    for column in range(7):
        sums[0, row, column] += stiffness[column]
        sums[1, row, column] += mass[column]


@parallel
def find_grams(chunk: Chunk, basis: Floats, l_basis: Floats, masses: Floats, rows: Longs, sums: Floats) -> None:
    """Write the chunk's share of SLSᵀ and SMSᵀ to its two matrices in `sums`, for a block of two vectors.

    `rows` has the first row to find and their end. The last column of SMSᵀ takes each row's product with the masses.
    """
    own = sums[chunk.number]
    for row in range(rows[0], rows[1]):
        for column in range(7):
            own[0, row, column] = own[1, row, column] = 0.0
    for start in range(chunk.first, chunk.stop, _TILE):
        for row in range(rows[0], rows[1]):
            _add_products(basis, l_basis[row], masses, row, start, min(start + _TILE, chunk.stop), own)


@reordering_step
def _residual(vector: Floats, lx: Floats, masses: Floats, value: float, out: Floats) -> float:
    squares = 0.0
    for i in range(len(vector)):
        out[i] = lx[i] - value * masses[i] * vector[i]
        squares += out[i] * out[i] / masses[i]
    return squares


@step
def _add_residuals(
    basis: Floats, l_basis: Floats, masses: Floats, values: Floats, start: int, stop: int, squares: Floats
) -> None:
    width = len(values)
    for row in range(width):
        out = l_basis[2 * width + row][start:stop]
        squares[row] += _residual(
            basis[row][start:stop], l_basis[row][start:stop], masses[start:stop], values[row], out
        )


@parallel
def find_residuals(chunk: Chunk, basis: Floats, l_basis: Floats, masses: Floats, values: Floats, sums: Floats) -> None:
    """Write each r = Lx − θMx in the place of LW, where `basis` is [X; P; W]. Add rᵀM⁻¹r to the chunk's `sums`."""
    _add_residuals(basis, l_basis, masses, values, chunk.first, chunk.stop, sums[chunk.number])


@step
def _combine_pair(steps: Floats, means: Floats, rows: Floats, start: int, stop: int) -> None:
    """Set P = C₂P + C₃W and X = C₁X + P, less their means, where `rows` is [X; P; W] and `steps` is [C₁ C₂ C₃]."""
    x1, x2 = rows[0][start:stop], rows[1][start:stop]
    p1, p2 = rows[2][start:stop], rows[3][start:stop]
    w1, w2 = rows[4][start:stop], rows[5][start:stop]
    a0, a1, a2, a3, a4, a5 = steps[0, 0], steps[0, 1], steps[0, 2], steps[0, 3], steps[0, 4], steps[0, 5]
    b0, b1, b2, b3, b4, b5 = steps[1, 0], steps[1, 1], steps[1, 2], steps[1, 3], steps[1, 4], steps[1, 5]
    mean_x1, mean_x2, mean_p1, mean_p2 = means[0], means[1], means[2], means[3]
    for i in range(len(x1)):
        new_p1 = a2 * p1[i] + a3 * p2[i] + a4 * w1[i] + a5 * w2[i]
        new_p2 = b2 * p1[i] + b3 * p2[i] + b4 * w1[i] + b5 * w2[i]
        old_x1, old_x2 = x1[i], x2[i]
        x1[i] = a0 * old_x1 + a1 * old_x2 + new_p1 - mean_x1
        x2[i] = b0 * old_x1 + b1 * old_x2 + new_p2 - mean_x2
        p1[i] = new_p1 - mean_p1
        p2[i] = new_p2 - mean_p2


@parallel
def update_pair(
    chunk: Chunk,
    basis: Floats,
    l_basis: Floats,
    masses: Floats,
    steps: Floats,
    means: Floats,
    values: Floats,
    sums: Floats,
) -> None:
    """Take a step with a block of two vectors, and do as `find_residuals` does while they are in the cache.

    `means` has a row to subtract from the new basis, and one of zeros for its product with L.
    """
    sums[chunk.number, 0] = sums[chunk.number, 1] = 0.0
    for start in range(chunk.first, chunk.stop, _TILE):
        stop = min(start + _TILE, chunk.stop)
        for side in range(2):
            _combine_pair(steps, means[side], l_basis if side else basis, start, stop)
        _add_residuals(basis, l_basis, masses, values, start, stop, sums[chunk.number])


@kernel
def store_block(kept: Floats, directions: Floats, means: Floats, rows: Floats, first: int) -> None:
    """Set X = kept + directions and P = directions, less their means, in the columns of [X; P; W] from `first` on."""
    width, size = kept.shape
    for row in range(width):
        x, p = rows[row][first : first + size], rows[width + row][first : first + size]
        old, new, mean_x, mean_p = kept[row], directions[row], means[row], means[width + row]
        for i in range(size):
            x[i] = old[i] + new[i] - mean_x
            p[i] = new[i] - mean_p


@parallel
def draw_noise(
    chunk: Chunk, seed: int, masses: Floats, light_mass: float, mean: float, noise: Floats, loads: Floats
) -> float:
    """Write random numbers of variance 1, less `mean`, and their products with the masses. Return the products' sum.

    At a node below `light_mass` the variance is larger by the ratio of the two masses.
    """
    total = 0.0
    for node in range(index(chunk.first), index(chunk.stop)):
        noise[node] = (uniform(seed, node) - 0.5) * math.sqrt(12 * max(light_mass / masses[node], 1.0)) - mean
        loads[node] = masses[node] * noise[node]
        total += loads[node]
    return total


@parallel
def copy_in_order(chunk: Chunk, source: Floats, order: Indices, is_undone: bool, target: Floats) -> None:
    """Set `target = source[order]`, or `target[order] = source` where the order `is_undone`."""
    for place in range(index(chunk.first), index(chunk.stop)):
        if is_undone:
            target[order[place]] = source[place]
        else:
            target[place] = source[order[place]]
