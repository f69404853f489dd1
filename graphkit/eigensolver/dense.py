"""The lowest eigenpairs of many small graphs of one size at once."""

from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import batched_eigenvalues, matvec
from graphkit.eigensolver.tridiagonal import lowest_dense_pairs
from graphkit.runtime.arrays import Flags, Floats, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr

MAX_NODES_IN_ONE_CALL = 1_200  # LAPACK would be deaf to Ctrl-C for too long on more.
_MAX_NODES_IN_LANES = 48
_LEAST_GRAPHS_FOR_LANES = 256  # Fewer would not repay compiling the kernel.


class StackedPairs(NamedTuple):
    values: Floats
    """Each graph has a row from λ2 up, which is infinite where a graph has no more."""
    vectors: Floats
    """The axes are graph, eigenvalue and node."""
    is_accurate: Flags


@timed("dense eigenpairs")
def lowest_pairs(rows: Csr, starts: Longs, masses: Floats, count: int) -> StackedPairs:
    """Solve the connected blocks of `rows` that begin at `starts` by LAPACK. `masses` has a row for each."""
    graphs, size = masses.shape
    roots = np.sqrt(masses)[:, None, :]
    stack, found = _laplacians(rows, starts, size), min(count, size - 1)
    stack /= roots
    stack /= roots.swapaxes(1, 2)
    spectrum, eigenvectors, largest = _eigenpairs(stack, found + 1)
    values, vectors = np.full((graphs, count), np.inf), np.zeros((graphs, count, size))
    values[:, :found] = spectrum[:, 1 : found + 1]
    vectors[:, :found] = eigenvectors.swapaxes(1, 2)[:, 1 : found + 1] / roots
    is_resolved = spectrum[:, 1] > CONFIG.min_dense_ratio * largest
    # The entry at a node errs by a rounding over the root of its mass.
    has_no_light_node = masses.max(axis=1) / CONFIG.max_mass_spread <= masses.min(axis=1)
    return StackedPairs(values, vectors, is_resolved & has_no_light_node)


def _eigenpairs(stack: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Return at least the `count` lowest values of each matrix, their vectors as columns, and its largest value."""
    if stack.shape[1] <= MAX_NODES_IN_ONE_CALL:
        spectrum, eigenvectors = np.linalg.eigh(stack)
        return spectrum, eigenvectors, spectrum[:, -1]
    largest = 2 * stack.diagonal(axis1=1, axis2=2).max(axis=1)  # This bounds a Laplacian's eigenvalues.
    values, vectors = zip(*(lowest_dense_pairs(matrix, count) for matrix in stack), strict=True)
    return np.array(values), np.array(vectors), largest


@timed("dense eigenvalues")
def second_values(rows: Csr, starts: Longs, size: int) -> tuple[Floats, Flags]:
    """Return λ2 of each block, and whether it is large enough beside λmax to be accurate."""
    if size > _MAX_NODES_IN_LANES or len(starts) < _LEAST_GRAPHS_FOR_LANES:
        spectrum = np.linalg.eigvalsh(_laplacians(rows, starts, size))
        values, largest = spectrum[:, 1], spectrum[:, -1]
    else:
        values, largest = batched_eigenvalues.second_eigenvalues(rows, starts, size)
    return np.asarray(values, np.float64), values > CONFIG.min_dense_ratio * largest


def _laplacians(rows: Csr, starts: Longs, size: int) -> Floats:
    stack = np.zeros((len(starts), size, size))
    matvec.fill_dense(rows, starts, stack)
    return stack
