"""The array types that kernels take. Importing this loads no Numba."""

from abc import ABC
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
"""Unsigned, which spares Numba's wrap-around check on every access."""

_Array = TypeVar("_Array", bound=NDArray[Any])

CACHE_LINE = 16  # Entries of different threads lie this far apart, so that no two share a cache line.


def read_only(array: _Array) -> _Array:
    """Return a view that cannot be written. Numba would compile a kernel once for such arrays and once for others."""
    view = array.view()
    view.flags.writeable = False
    return view


def repeated(value: float, count: int) -> Floats:
    """Return a read-only array of `count` equal values, which stores one."""
    return np.ndarray(count, np.float64, np.float64(value).tobytes(), strides=(0,))


def is_repeated(values: Floats) -> bool:
    """Return whether the array stores a single value for all its entries, as `repeated` makes it."""
    return len(values) > 0 and values.strides == (0,)


def stored(values: Floats) -> Floats:
    """Return the values that the array stores, which are enough to find their range."""
    return values[:1] if is_repeated(values) else values


def repeated_if_ones(values: Floats) -> Floats:
    """Return the values as `repeated` if all are 1, and else with a place in memory for each."""
    if len(values) and values[0] == 1 and (stored(values) == 1).all():
        return repeated(1.0, len(values))
    return values.copy() if is_repeated(values) else values


class StridedWeights(ABC):  # noqa: B024
    """A kernel reads the `weights` of a record that is registered here with any stride, so they may be `repeated`."""
