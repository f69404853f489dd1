"""Steps that read and change one entry of an array of integers as a single act, which no other thread can divide.

The bodies here say what each computes. They run where Numba is off, and a parallel loop then stays on one thread.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.jit import intrinsic, signed

_Integers = NDArray[np.integer[Any]]


@intrinsic
def atomic_load(array: _Integers, position: int) -> int:
    """Return the entry as it is now, and not as the compiler last saw it."""
    return signed(array[position])


@intrinsic
def atomic_add(array: _Integers, position: int, amount: int) -> int:
    """Add to the entry, and return what it was before."""
    before = signed(array[position])
    array[position] = before + amount
    return before


@intrinsic
def compare_and_swap(array: _Integers, position: int, expected: int, value: int) -> bool:
    """Set the entry to `value` if it is `expected`, and return whether it was."""
    if array[position] != expected:
        return False
    array[position] = value
    return True
