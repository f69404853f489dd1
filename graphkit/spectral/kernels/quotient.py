"""How kernels rank a cut: first by the weight that its lighter side lacks, and then by the objective."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.jit import step

# A node's WEIGHT counts towards its side's share, and its SIZE divides the cut.
WEIGHT, SIZE = 0, 1


class Quotient(NamedTuple):
    is_conductance: bool
    """The cut is divided by the lesser size if so. Otherwise its quotients by both sizes are added."""
    needed: float
    """Each side must have this weight."""


@step
def shortfall(needed: float, first_weight: float, second_weight: float) -> float:
    return max(needed - min(first_weight, second_weight), 0.0)


@step
def score(quotient: Quotient, cut: float, first_size: float, second_size: float) -> float:
    """Return the objective, which is infinite if a side has no size."""
    if min(first_size, second_size) <= 0:
        return np.inf
    return cut / min(first_size, second_size) if quotient.is_conductance else cut / first_size + cut / second_size
