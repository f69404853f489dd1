"""How much memory a job may count on, and arrays that suit the cache."""

import numpy as np
import psutil

from graphkit import kernels
from graphkit.kernels.arrays import Singles
from graphkit.numerics.container import memory_left

_SHARE = 0.75


def usable_bytes() -> float:
    """Return most of what is free now, on the machine and in the container."""
    free, left = psutil.virtual_memory().available, memory_left()
    return _SHARE * float(free if left is None else min(free, left))


def lane_rows(count: int) -> Singles:
    """Rows of zeros that each fill one cache line exactly."""
    width = kernels.lanes.LANES
    flat = np.zeros((count + 1) * width, np.float32)
    return flat[-flat.ctypes.data % (4 * width) // 4 :][: count * width].reshape(count, width)
