"""The array types that kernels take. Importing this loads no Numba."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
"""Unsigned, which spares Numba's wrap-around check on every access."""
