"""The lowest eigenpairs of a large dense symmetric matrix, in steps that Ctrl-C can come between.

One call of LAPACK's solver would take many seconds. This is the same method, Householder's reduction to a tridiagonal
matrix in panels (Dongarra, Hammarling, Sorensen 1989), with the loop over the panels in Python.
"""

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import stop_if_abandoned

_PANEL = 64


def lowest_dense_pairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the `count` lowest values, and a column for each. The matrix is overwritten."""
    size, unit = len(matrix), float(max(matrix.max(), -matrix.min()))
    matrix /= unit
    diagonal, off_diagonal, panels = np.empty(size), np.zeros(size), []
    trailing = np.asfortranarray(matrix.T)
    for first in range(0, size, _PANEL):
        progress.report("Finding eigenvectors", 1 - (len(trailing) / size) ** 3)
        reflectors, scales, trailing = _reduce_panel(trailing, diagonal[first:], off_diagonal[first:])
        panels.append((reflectors, scales))
    values, vectors = _tridiagonal_pairs(diagonal, off_diagonal[:-1], count)
    for reflectors, scales in reversed(panels):
        stop_if_abandoned()
        _reflect(reflectors, scales, vectors[size - len(reflectors) :])
    return values * unit, vectors


def _reduce_panel(matrix: Floats, diagonal: Floats, off_diagonal: Floats) -> tuple[Floats, Floats, Floats]:
    """Reduce the first columns, as LAPACK's dlatrd does. Only the matrix's lower triangle is kept up to date.

    Return the vectors v and scales τ of the reflections I − τvvᵀ, and the trailing matrix, A − VWᵀ − WVᵀ.
    """
    from scipy.linalg import blas, lapack

    size, width = len(matrix), min(_PANEL, len(matrix))
    v, w, scales = np.zeros((size, width), order="F"), np.zeros((size, width), order="F"), np.zeros(width)
    for j in range(width):
        stop_if_abandoned()
        column = matrix[j:, j] - v[j:, :j] @ w[j, :j] - w[j:, :j] @ v[j, :j]
        diagonal[j] = column[0]
        if len(column) <= 2:
            off_diagonal[j] = column[1:].sum()
            continue
        off_diagonal[j], v[j + 2 :, j], scales[j] = lapack.dlarfg(len(column) - 1, column[1], column[2:])
        v[j + 1, j], reflector = 1, v[:, j]
        product = blas.dsymv(1.0, matrix, reflector, lower=1)
        product -= v[:, :j] @ (reflector @ w[:, :j]) + w[:, :j] @ (reflector @ v[:, :j])
        w[:, j] = scales[j] * (product - scales[j] / 2 * (product @ reflector) * reflector)
    trailing = matrix[width:, width:]
    return v, scales, blas.dsyr2k(-1.0, v[width:], w[width:], 1.0, trailing, lower=1) if len(trailing) else trailing


def _tridiagonal_pairs(diagonal: Floats, off_diagonal: Floats, count: int) -> tuple[Floats, Floats]:
    from scipy.linalg import eigh_tridiagonal

    try:
        values, vectors = eigh_tridiagonal(diagonal, off_diagonal, False, "i", (0, count - 1), lapack_driver="stemr")
    except np.linalg.LinAlgError:  # The fast method can fail on tight clusters. The QR method is slow but sure.
        values, vectors = eigh_tridiagonal(diagonal, off_diagonal, lapack_driver="stev")
    return np.asarray(values[:count], np.float64), np.ascontiguousarray(vectors[:, :count], np.float64)


def _reflect(reflectors: Floats, scales: Floats, vectors: Floats) -> None:
    """Apply a panel's reflections at once, as I − VTVᵀ with a triangular T (Schreiber, Van Loan 1989)."""
    triangle, overlaps = np.diag(scales), reflectors.T @ reflectors
    for j in range(1, len(scales)):
        triangle[:j, j] = -scales[j] * triangle[:j, :j] @ overlaps[:j, j]
    vectors -= reflectors @ (triangle @ (reflectors.T @ vectors))
