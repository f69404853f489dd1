"""Vectors of LANES single-precision numbers, which a kernel holds in registers.

Vectors take `+`, `-`, `*`, `/` and comparisons, with one another or with a number. A comparison gives a mask, which
takes `&`, `|` and `~`. The bodies here say what each step computes, and run where Numba is off. There a vector is a
NumPy array, so `+=` and its like, which would change an array in place, are left out.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Flags, Singles
from graphkit.runtime.jit import intrinsic, single, step
from graphkit.runtime.lanes import LANES

Vector = NDArray[Any]  # Its numbers are single, but NumPy's type stubs widen them in arithmetic.
Mask = Flags

_ROUNDER = 1.5 * 2**23  # Adding this leaves no bits for a fraction.
_LN_2 = math.log(2)
_TWO_OVER_LN_2 = 2 / _LN_2


@intrinsic
def load(rows: Singles, row: int) -> Vector:
    return np.array(rows[row])


@intrinsic
def store(rows: Singles, row: int, vector: Vector) -> None:
    rows[row] = vector


@intrinsic
def spread(number: float) -> Vector:
    return np.full(LANES, number, np.float32)


@intrinsic
def where(mask: Mask, if_set: Vector | float, otherwise: Vector | float) -> Vector:
    return np.where(mask, if_set, otherwise).astype(np.float32)


@intrinsic
def larger(one: Vector, other: Vector | float) -> Vector:
    return np.where(one > other, one, other).astype(np.float32)


@intrinsic
def smaller(one: Vector, other: Vector | float) -> Vector:
    return np.where(one < other, one, other).astype(np.float32)


@intrinsic
def square_root(vector: Vector) -> Vector:
    return np.sqrt(vector)


@intrinsic
def exponent_of(vector: Vector) -> Vector:
    """Return ⌊log₂ x⌋ for positive numbers, and -127 for zero."""
    return ((vector.view(np.int32) >> 23) - 127).astype(np.float32)


@intrinsic
def two_to(exponents: Vector) -> Vector:
    """Return 2ˣ for whole numbers from -126 to 127."""
    return (exponents.astype(np.int32) + 127 << 23).view(np.float32)


@intrinsic
def largest_lane(vector: Vector) -> float:
    """Return the largest of numbers that are not negative."""
    return single(vector.max())


@intrinsic
def bits_of(mask: Mask) -> int:
    """Return a bit for each lane that is set."""
    return int(mask @ (1 << np.arange(LANES)))


@step
def without_last_bits(vector: Vector, bits: int) -> Vector:
    """Round to the nearest number whose last `bits` bits are zero, by Veltkamp's splitting."""
    scaled = vector * ((1 << bits) + 1)
    rounded: Vector = scaled - (scaled - vector)
    return rounded


@step
def power(bases: Vector, exponent: float) -> Vector:
    """Return xʳ = 2^(r log₂ x) for x from 0 to 1, but at least 2⁻¹⁰⁰, to about 1e-7 (1 + r |log₂ x|) of itself.

    Both series run over short ranges: log₂ m = 2 artanh((m - 1) / (m + 1)) / ln 2 for m within √2 of 1, and e^y for
    |y| ≤ ln 2 / 2.
    """
    octaves = exponent_of(bases * 2**0.5)
    mantissas = bases * two_to(0 - octaves)
    ratios = (mantissas - 1) / (mantissas + 1)
    squares = ratios * ratios
    artanh = ratios * (1 + squares * (1 / 3 + squares * (1 / 5 + squares * (1 / 7))))
    logarithms = larger((octaves + artanh * _TWO_OVER_LN_2) * exponent, -100)
    whole = logarithms + _ROUNDER - _ROUNDER
    y = (logarithms - whole) * _LN_2
    series: Vector = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    powers: Vector = two_to(whole) * series
    return powers
