"""Two vectors that share one array, so that a pass over the edges finds both of a neighbour's entries in one place.

They are stored in single precision, which is enough for a preconditioner and lets twice as many nodes stay in the
cache. A kernel holds one node's two entries in a register, in double precision. Such a pair takes `+`, `-` and `*`, but
not `+=`, with another or with a number. The bodies here say what each step computes, and run where Numba is off.
"""

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import intrinsic, step

Pair = Floats
Pairs = NDArray[np.complex64]
"""The complex type serves only to hold two numbers for each node."""
TwoRows = tuple[Floats, Floats]
"""Two vectors in double precision. They may be the same array."""


def empty_pairs(count: int) -> Pairs:
    return np.empty(count, np.complex64)


@intrinsic
def load_pair(pairs: Pairs, position: int) -> Pair:
    return np.array([pairs[position].real, pairs[position].imag], np.float64)


@intrinsic
def store_pair(pairs: Pairs, position: int, pair: Pair) -> None:
    pairs[position] = complex(pair[0], pair[1])


@intrinsic
def pair_of(first: float, second: float) -> Pair:
    return np.array([first, second])


@intrinsic
def entry_of(pair: Pair, place: int) -> float:
    return float(pair[place])


@step
def read_rows(rows: TwoRows, node: int) -> Pair:
    return pair_of(rows[0][node], rows[1][node])


@step
def write_rows(rows: TwoRows, node: int, pair: Pair) -> None:
    rows[0][node] = entry_of(pair, 0)
    rows[1][node] = entry_of(pair, 1)
