"""The array types that kernels take. Importing this loads no Numba."""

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


def read_only(array: _Array) -> _Array:
    """Return a view that cannot be written. Numba would compile a kernel once for such arrays and once for others."""
    view = array.view()
    view.flags.writeable = False
    return view
