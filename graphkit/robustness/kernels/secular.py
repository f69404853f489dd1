"""λ2 after the change of one edge, as a root of the secular equation (Golub 1973)."""

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.jit import kernel

_BISECTION_STEPS = 55


@kernel
def solve_secular(values: Floats, vectors: Floats, ends: Longs, amounts: Floats, roots: Floats) -> None:
    """Bisect from λ2 up to λ3 for a positive amount, and down to 0 for a negative one. `values` begin at λ2."""
    for row in range(len(ends)):
        one, other = ends[row, 0], ends[row, 1]
        near, far = values[0], values[1] if amounts[row] > 0 else 0.0
        for _ in range(_BISECTION_STEPS):
            middle, form = (near + far) / 2, 0.0
            for pair in range(len(values)):
                difference = vectors[one, pair] - vectors[other, pair]
                form += difference * difference / (values[pair] - middle)
            if 1 + amounts[row] * form < 0:
                near = middle
            else:
                far = middle
        roots[row] = near
