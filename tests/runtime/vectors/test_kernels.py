"""Each step and operator on vectors, called from a kernel, against NumPy."""

import numpy as np
import pytest

from graphkit.runtime.arrays import Singles
from graphkit.runtime.jit import kernel
from graphkit.runtime.lanes import LANES, lane_rows
from graphkit.runtime.vectors import (
    bits_of,
    exponent_of,
    larger,
    largest_lane,
    load,
    power,
    smaller,
    spread,
    square_root,
    store,
    two_to,
    where,
    without_last_bits,
)


@kernel
def apply_each(rows: Singles, exponent: float, out: Singles) -> int:
    x, y = load(rows, 0), load(rows, 1)
    store(out, 0, (x + y) * 3 - 1 / y)
    store(out, 1, where((x <= y) & ~(x == y), square_root(x), 2))
    store(out, 2, larger(x, y) - smaller(x, 0.25))
    store(out, 3, two_to(exponent_of(x)))
    store(out, 4, spread(largest_lane(x)))
    store(out, 5, without_last_bits(x, 4))
    store(out, 6, power(x, exponent))
    return bits_of((x >= y) | (x < 0.01) | (y > 0.9))


@pytest.mark.parametrize("exponent", [1.0, 1.4, 6.0, 30.0])
def test_vectors_compute_what_numpy_does(exponent):
    rows, out = lane_rows(2), lane_rows(7)
    rows[:] = np.random.default_rng(int(10 * exponent)).random((2, LANES)) ** 4
    rows[:, 0], rows[0, 1] = 1, 1e-18
    x, y = rows
    bits = apply_each(rows, exponent, out)
    assert bits == sum(2 ** np.flatnonzero((x >= y) | (x < 0.01) | (y > 0.9)))
    assert out[0].tolist() == ((x + y) * 3 - 1 / y).tolist()
    assert out[1].tolist() == np.where(x < y, np.sqrt(x), 2).tolist()
    assert out[2].tolist() == (np.maximum(x, y) - np.minimum(x, 0.25)).tolist()
    assert out[3].tolist() == (2 ** np.floor(np.log2(x.astype(float)))).tolist()
    assert out[4].tolist() == [1] * LANES
    assert not (out[5].view(np.uint32) & 15).any()
    assert np.abs(out[5].view(np.int32) - x.view(np.int32)).max() <= 8
    exact = np.maximum(x.astype(float) ** exponent, 2.0**-100)
    assert (np.abs(out[6] / exact - 1) <= 2e-7 * (1 - np.log2(exact))).all()
    assert out[6, 0] == 1
