"""The rows of single-precision numbers that the steps in `vectors` work on."""

import numpy as np

from graphkit.runtime.arrays import Singles

LANES = 16


def lane_rows(count: int) -> Singles:
    """Return rows of zeros that each fill one cache line exactly."""
    return aligned_rows(np.zeros((count + 1) * LANES, np.float32))


def aligned_rows(flat: Singles) -> Singles:
    """Return the numbers as rows that each fill one cache line exactly. One row's worth of them is left over."""
    return flat[-flat.ctypes.data % (4 * LANES) // 4 :][: len(flat) - LANES].reshape(-1, LANES)
