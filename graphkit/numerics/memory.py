"""How much memory a job may count on, and arrays that suit the cache."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from graphkit import kernels
from graphkit.kernels.arrays import Singles

_SHARE = 0.75


def usable_bytes() -> float:
    """Most of what is free now, on the machine and in the container."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or one whose limit is "max"
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_bytes()) - psutil.Process().memory_info().rss)
    return _SHARE * float(free)


def lane_rows(count: int) -> Singles:
    """Rows of zeros that each fill one cache line exactly."""
    width = kernels.lanes.LANES
    flat = np.zeros((count + 1) * width, np.float32)
    return flat[-flat.ctypes.data % (4 * width) // 4 :][: count * width].reshape(count, width)
