"""λ2 and λ3 of many small graphs of one size at once, by LAPACK."""

from typing import NamedTuple

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Csr, Flags, Floats, Longs

MAX_NODES = 160

# LAPACK errs by a few roundings of the largest eigenvalue, which must be nothing beside λ2.
_LEAST_TRUSTED_RATIO = 1e-7


class StackedPairs(NamedTuple):
    values: Floats
    """By graph: λ2 and λ3. A graph of two nodes has an infinite λ3."""
    vectors: Floats
    """By graph, eigenvalue and node."""
    trusted: Flags


def lowest_pairs(rows: Csr, starts: Longs, masses: Floats) -> StackedPairs:
    """Solve the connected blocks of `rows` that begin at `starts`. `masses` has a row for each."""
    count, size = masses.shape
    stack = np.zeros((count, size, size))
    kernels.laplacian.fill_dense(rows, starts, stack)
    roots = np.sqrt(masses)[:, None, :]
    spectrum, axes = np.linalg.eigh(stack / roots / roots.swapaxes(1, 2))
    found = min(2, size - 1)
    values, vectors = np.full((count, 2), np.inf), np.zeros((count, 2, size))
    values[:, :found] = spectrum[:, 1:3]
    vectors[:, :found] = axes.swapaxes(1, 2)[:, 1:3] / roots
    return StackedPairs(values, vectors, spectrum[:, 1] > _LEAST_TRUSTED_RATIO * spectrum[:, -1])
