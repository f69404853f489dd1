"""The rows of single-precision numbers that the steps in `vectors` work on."""

import numpy as np

from graphkit.runtime.arrays import Singles

LANES = 16


def lane_rows(count: int) -> Singles:
    """Return rows of zeros that each fill one cache line exactly."""
    flat = np.zeros((count + 1) * LANES, np.float32)
    return flat[-flat.ctypes.data % (4 * LANES) // 4 :][: count * LANES].reshape(count, LANES)
