"""Steps that compile to single instructions, most of them on a row of LANES single-precision numbers.

The bodies here say what each computes. They run in place of the instructions where Numba is off, and under the debug
checks, which then see their indices.
"""

from typing import Any

from numpy.typing import NDArray

from graphkit.runtime.arrays import Singles
from graphkit.runtime.jit import intrinsic, single
from graphkit.runtime.lanes import COUNT, FLOOR, LANES, MASS, PEAK


@intrinsic
def prefetch(array: NDArray[Any], position: int) -> None:
    """Start loading `array[position]` into the cache. The position may be out of range."""


@intrinsic
def add_scaled(target: Singles, row: int, source: Singles, source_row: int, factor: float) -> None:
    for lane in range(LANES):
        target[row, lane] += source[source_row, lane] * single(factor)


@intrinsic
def clear(sums: Singles, row: int) -> None:
    for lane in range(LANES):
        sums[row, lane] = 0


@intrinsic
def tally(sums: Singles, row: int, tallies: Singles) -> None:
    """Take a row into each lane's peak, and into its mass and count where it reaches the lane's floor."""
    for lane in range(LANES):
        tallies[PEAK, lane] = max(tallies[PEAK, lane], sums[row, lane])
        if sums[row, lane] >= tallies[FLOOR, lane]:
            tallies[MASS, lane] += sums[row, lane]
            tallies[COUNT, lane] += 1


@intrinsic
def above_floor(sums: Singles, row: int, tallies: Singles) -> int:
    """Return a bit for each lane of the row that reaches its floor."""
    bits = 0
    for lane in range(LANES):
        if sums[row, lane] >= tallies[FLOOR, lane]:
            bits |= 1 << lane
    return bits


@intrinsic
def lowest_bit(bits: int) -> int:
    position = 0
    while not bits >> position & 1:
        position += 1
    return position
