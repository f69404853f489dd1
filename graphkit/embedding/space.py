"""The space in which distances are measured: standardised, reduced, and perhaps on the sphere."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_array

from graphkit.model.errors import InvalidInput, NotConverged
from graphkit.model.points import PointRows, SparseRows
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import spans
from graphkit.runtime.timers import timed

_SMALL_SIDE = 1_200  # A dense eigenproblem of this size takes well under a second.
_SAFE_EXPONENT = 200
_ROWS_A_STEP = 2_048


@dataclass(frozen=True)
class Space:
    unit: float
    """A power of two, which keeps the squares of huge or tiny coordinates in range."""
    centre: Floats
    spread: Floats
    axes: Floats | None
    is_sparse: bool = False
    """Sparse points are scaled but not centred, which keeps their zeros and changes no distance."""

    @classmethod
    def fit(cls, points: PointRows, standardize: bool, components: int | None) -> "Space":
        unit = unit_for(points) if standardize else 1.0
        points_in_unit = in_unit(points, unit)
        centre = points_in_unit.mean(axis=0) if standardize or components else np.zeros(points.shape[1])
        spread = _deviations(points_in_unit, centre) if standardize else np.ones(points.shape[1])
        spread = np.where(spread > 1e-12 * np.abs(centre), spread, 1)
        space = cls(unit, centre, spread, None, isinstance(points, csr_array))
        if components is None:
            return space
        placed, count = space.place(points), min(components, *points.shape)
        axes = _sparse_axes(placed, count) if isinstance(placed, csr_array) else _principal_axes(placed, count)
        return replace(space, axes=axes)

    def place(self, points: PointRows) -> PointRows:
        if points.shape[1] != len(self.centre):
            raise InvalidInput(
                f"These points have {points.shape[1]} features, but the known ones have {len(self.centre)}."
            )
        if self.is_sparse:
            rows = csr_array(points)
            scaled = csr_array(
                (rows.data / self.unit / self.spread[rows.indices], rows.indices, rows.indptr), rows.shape
            )
            return scaled if self.axes is None else scaled @ self.axes.T - self.axes @ (self.centre / self.spread)
        placed = (dense(points) / self.unit - self.centre) / self.spread
        return placed if self.axes is None else placed @ self.axes.T


def dense(points: Any) -> Floats:
    return points if isinstance(points, np.ndarray) else points.toarray()


def _deviations(points: PointRows, means: Floats) -> Floats:
    if not isinstance(points, csr_array):
        return np.asarray(points.std(axis=0))
    count, width = points.shape
    squares = np.bincount(points.indices, (points.data - means[points.indices]) ** 2, width)
    zeros = count - np.bincount(points.indices, minlength=width)
    return np.asarray(np.sqrt((squares + zeros * means**2) / count))


@timed("principal components")
def _principal_axes(centred: Floats, count: int) -> Floats:
    """Return a row for each axis, from the shorter side's Gram matrix, in steps short enough for Ctrl-C."""
    from scipy.sparse.linalg import LinearOperator

    is_wide = len(centred) < centred.shape[1]
    tall = (centred.T if is_wide else centred) / (np.abs(centred).max() or 1)
    side = tall.shape[1]
    if not tall.any():
        return np.eye(count, centred.shape[1])
    if side <= max(_SMALL_SIDE, 4 * count):
        gram = np.zeros((side, side))
        for start, stop in spans(len(tall), _ROWS_A_STEP):
            gram += tall[start:stop].T @ tall[start:stop]
        vectors = np.linalg.eigh(gram)[1][:, -count:]
    else:
        operator = LinearOperator((side, side), matvec=lambda vector: (tall @ vector) @ tall, dtype=np.float64)
        vectors = _top_eigenvectors(operator, count)
    vectors = vectors[:, ::-1]
    return np.asarray((np.linalg.qr(tall @ vectors)[0] if is_wide else vectors).T)


@timed("principal components")
def _sparse_axes(points: SparseRows, count: int) -> Floats:
    """Return what `_principal_axes` would. The means are subtracted within each product, so no zero is filled in."""
    from scipy.sparse.linalg import aslinearoperator

    height, width = points.shape
    scaled: Any = points / (np.abs(points.data).max(initial=0) or 1)
    if not (scaled[1:] != scaled[:-1]).nnz:
        return np.eye(count, width)
    means: Any = aslinearoperator(np.ones((height, 1))) @ aslinearoperator(scaled.mean(axis=0)[None])
    centred: Any = aslinearoperator(scaled) - means
    tall, side = centred.T if height < width else centred, min(height, width)
    gram = tall.T @ tall
    if side <= 4 * count:
        vectors = np.linalg.eigh(np.array([gram @ row for row in np.eye(side)]))[1][:, -count:]
    else:
        vectors = _top_eigenvectors(gram, count)
    vectors = vectors[:, ::-1]
    return np.asarray((np.linalg.qr(tall @ vectors)[0] if height < width else vectors).T)


def _top_eigenvectors(gram: Any, count: int) -> Floats:
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

    try:
        return np.asarray(eigsh(gram, count, v0=np.random.default_rng(0).normal(size=gram.shape[0]), tol=1e-10)[1])
    except ArpackNoConvergence:
        raise NotConverged("The principal components did not converge. Try another number for pca.") from None


def unit_for(points: PointRows) -> float:
    """Return 1, or a power of two near the largest coordinate if squares could overflow or vanish."""
    exponent = int(np.frexp(max(points.max(), -points.min()))[1])
    return 2.0 ** (exponent - 1) if abs(exponent) > _SAFE_EXPONENT else 1.0


def in_unit(points: PointRows, unit: float) -> PointRows:
    return cast(PointRows, points / unit)


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to length 1, but leave rows of zeros as they are."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))
