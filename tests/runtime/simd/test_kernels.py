"""Each SIMD intrinsic, called from a kernel, against its plain form and against NumPy."""

import numpy as np
import pytest

from graphkit.runtime.arrays import Longs, Singles
from graphkit.runtime.jit import kernel
from graphkit.runtime.lanes import COUNT, FLOOR, LANES, MASS, PEAK, lane_rows
from graphkit.runtime.simd import above_floor, add_scaled, clear, lowest_bit, prefetch, tally


@kernel
def apply_each(rows: Singles, tallies: Singles, bits: Longs) -> None:
    prefetch(bits, 10**9)
    add_scaled(rows, 0, rows, 1, 0.3)
    clear(rows, 1)
    for row in range(len(rows)):
        tally(rows, row, tallies)
    bits[0] = above_floor(rows, 2, tallies)
    bits[1] = lowest_bit(bits[0])


@pytest.mark.parametrize("lane", range(LANES))
def test_the_intrinsics_equal_their_plain_forms(lane):
    rows, tallies, bits = lane_rows(3), lane_rows(4), np.zeros(2, np.int64)
    rows[:], tallies[FLOOR] = np.random.default_rng(lane).random((3, LANES)), 0.5
    rows[2, :lane], rows[2, lane] = 0.25, 0.5  # This lane is the first to reach its floor, and does so exactly.
    plain, plain_tallies = rows.copy(), tallies.copy()
    expected = np.stack([rows[0] + rows[1] * np.float32(0.3), np.zeros(LANES, np.float32), rows[2]])

    apply_each(rows, tallies, bits)
    add_scaled.__wrapped__(plain, 0, plain, 1, 0.3)
    clear.__wrapped__(plain, 1)
    for row in range(3):
        tally.__wrapped__(plain, row, plain_tallies)
    plain_bits = above_floor.__wrapped__(plain, 2, plain_tallies)

    assert rows.tolist() == plain.tolist() == expected.tolist()
    assert tallies.tolist() == plain_tallies.tolist()
    passes = expected >= 0.5
    assert tallies[PEAK].tolist() == expected.max(axis=0).tolist()
    assert tallies[MASS].tolist() == np.where(passes, expected, 0).sum(axis=0).tolist()
    assert tallies[COUNT].tolist() == passes.sum(axis=0).tolist()
    assert bits[0] == plain_bits == sum(2 ** np.flatnonzero(passes[2]))
    assert bits[1] == lowest_bit.__wrapped__(plain_bits) == lane


@pytest.mark.parametrize("count", [1, 5])
def test_rows_start_on_a_cache_line(count):
    rows = lane_rows(count)
    assert (rows.shape, rows.ctypes.data % 64, rows.any()) == ((count, LANES), 0, False)
