"""Each SIMD intrinsic, called from a kernel, against its plain form."""

import numpy as np
import pytest

from graphkit.runtime.arrays import Longs
from graphkit.runtime.jit import kernel
from graphkit.runtime.lanes import LANES, lane_rows
from graphkit.runtime.simd import lowest_bit, prefetch, select


@kernel
def apply_each(bits: Longs) -> int:
    prefetch(bits, 10**9)
    return select(bits[0] > 0, lowest_bit(bits[0]), -1)


@pytest.mark.parametrize("lane", range(LANES))
def test_the_intrinsics_equal_their_plain_forms(lane):
    bits = np.array([0b1101 << lane])
    assert apply_each(bits) == lowest_bit.__wrapped__(bits[0]) == lane


@pytest.mark.parametrize("count", [1, 5])
def test_rows_start_on_a_cache_line(count):
    rows = lane_rows(count)
    assert (rows.shape, rows.ctypes.data % 64, rows.any()) == ((count, LANES), 0, False)
