"""Dense algebra on a few long vectors, a row each. Unlike BLAS, it sums in an order that never varies."""

from graphkit.kernels.arrays import Floats
from graphkit.kernels.jit import kernel, reordering_step

_TILE = 256  # columns at a time, so that all rows stay in the first-level cache


@reordering_step
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@reordering_step
def _weighted_dot(left: Floats, right: Floats, masses: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i] * masses[i]
    return total


@reordering_step
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def dot(left: Floats, right: Floats) -> float:
    return _dot(left, right)


@kernel
def centre(vector: Floats, masses: Floats, total_mass: float) -> None:
    """Remove the part along the constant vector, which is L's null space."""
    mean = _dot(vector, masses) / total_mass
    for i in range(len(vector)):
        vector[i] -= mean


@kernel
def residual(vector: Floats, image: Floats, masses: Floats, out: Floats) -> tuple[float, float, float]:
    """out = Lx − θMx for the Rayleigh quotient θ. Returns θ, xᵀMx and outᵀM⁻¹out."""
    norm = _weighted_dot(vector, vector, masses)
    quotient = _dot(vector, image) / norm
    squares = 0.0
    for i in range(len(vector)):
        out[i] = image[i] - quotient * masses[i] * vector[i]
        squares += out[i] * out[i] / masses[i]
    return quotient, norm, squares


@kernel
def add_grams(basis: Floats, images: Floats, masses: Floats, first: int, last: int, grams: Floats) -> None:
    """Add the lower triangles of SLSᵀ and SMSᵀ, over the given columns, to `grams[0]` and `grams[1]`."""
    for start in range(first, last, _TILE):
        stop = min(start + _TILE, last)
        for row in range(len(basis)):
            vector = basis[row][start:stop]
            for other in range(row + 1):
                grams[0, row, other] += _dot(vector, images[other][start:stop])
                grams[1, row, other] += _weighted_dot(vector, basis[other][start:stop], masses[start:stop])


@kernel
def combine(mixture: Floats, rows: Floats, first: int, last: int, out: Floats) -> None:
    """The leading rows of `out` become mixture·rows, over the given columns."""
    for start in range(first, last, _TILE):
        stop = min(start + _TILE, last)
        for row in range(len(mixture)):
            target = out[row][start:stop]
            for i in range(len(target)):
                target[i] = 0.0
            for source in range(len(rows)):
                if mixture[row, source] != 0.0:
                    _add_multiple(target, mixture[row, source], rows[source][start:stop])
