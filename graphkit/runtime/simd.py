"""Steps that compile to single instructions.

The bodies here say what each computes. They run in place of the instructions where Numba is off, and under the debug
checks, which then see their indices.
"""

from typing import Any

from numpy.typing import NDArray

from graphkit.runtime.arrays import Singles
from graphkit.runtime.jit import intrinsic, single
from graphkit.runtime.lanes import LANES


@intrinsic
def prefetch(array: NDArray[Any], position: int) -> None:
    """Start loading `array[position]` into the cache. The position may be out of range."""


@intrinsic
def add_scaled(target: Singles, row: int, source: Singles, source_row: int, factor: float) -> None:
    for lane in range(LANES):
        target[row, lane] += source[source_row, lane] * single(factor)


@intrinsic
def lowest_bit(bits: int) -> int:
    position = 0
    while not bits >> position & 1:
        position += 1
    return position
