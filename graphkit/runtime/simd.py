"""Steps that compile to single instructions. The bodies here say what each computes, and run where Numba is off."""

from typing import Any

from numpy.typing import NDArray

from graphkit.runtime.jit import intrinsic, signed


@intrinsic
def prefetch(array: NDArray[Any], position: int) -> None:
    """Start loading `array[position]` into the cache. The position may be out of range."""


@intrinsic
def lowest_bit(bits: int) -> int:
    """Return the position of the lowest bit that is set."""
    position = 0
    while not bits >> position & 1:
        position += 1
    return position


@intrinsic
def select(condition: bool, if_true: int, if_false: int) -> int:
    """Return one of two integers without a branch. LLVM turns a conditional expression in a loop into one."""
    return signed(if_true if condition else if_false)
