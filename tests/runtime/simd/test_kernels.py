"""Each SIMD intrinsic, called from a kernel, against its plain form and against NumPy."""

import numpy as np
import pytest

from graphkit.runtime.arrays import Longs, Singles
from graphkit.runtime.jit import kernel
from graphkit.runtime.lanes import LANES, lane_rows
from graphkit.runtime.simd import add_scaled, lowest_bit, prefetch


@kernel
def apply_each(rows: Singles, bits: Longs) -> int:
    prefetch(bits, 10**9)
    add_scaled(rows, 0, rows, 1, 0.3)
    return lowest_bit(bits[0])


@pytest.mark.parametrize("lane", range(LANES))
def test_the_intrinsics_equal_their_plain_forms(lane):
    rows, bits = lane_rows(2), np.array([0b1101 << lane])
    rows[:] = np.random.default_rng(lane).random((2, LANES))
    plain, expected = rows.copy(), np.stack([rows[0] + rows[1] * np.float32(0.3), rows[1]])
    assert apply_each(rows, bits) == lowest_bit.__wrapped__(bits[0]) == lane
    add_scaled.__wrapped__(plain, 0, plain, 1, 0.3)
    assert rows.tolist() == plain.tolist() == expected.tolist()


@pytest.mark.parametrize("count", [1, 5])
def test_rows_start_on_a_cache_line(count):
    rows = lane_rows(count)
    assert (rows.shape, rows.ctypes.data % 64, rows.any()) == ((count, LANES), 0, False)
