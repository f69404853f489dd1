"""The space in which distances are measured: standardised, reduced, and perhaps on the sphere."""

from dataclasses import dataclass, replace

import numpy as np

from graphkit.model.errors import InvalidInput, NotConverged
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

    @classmethod
    def fit(cls, points: Floats, standardize: bool, components: int | None) -> "Space":
        unit = unit_for(points) if standardize else 1.0
        points_in_unit = points / unit
        centre = points_in_unit.mean(axis=0) if standardize or components else np.zeros(points.shape[1])
        spread = points_in_unit.std(axis=0) if standardize else np.ones(points.shape[1])
        space = cls(unit, centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1), None)
        if components is None:
            return space
        return replace(space, axes=_principal_axes(space.place(points), min(components, *points.shape)))

    def place(self, points: Floats) -> Floats:
        if points.shape[1] != len(self.centre):
            raise InvalidInput(
                f"These points have {points.shape[1]} features, but the known ones have {len(self.centre)}."
            )
        placed = (points / self.unit - self.centre) / self.spread
        return placed if self.axes is None else placed @ self.axes.T


@timed("principal components")
def _principal_axes(centred: Floats, count: int) -> Floats:
    """Return a row for each axis, from the shorter side's Gram matrix, in steps short enough for Ctrl-C."""
    from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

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
        try:
            vectors = eigsh(operator, count, v0=np.random.default_rng(0).normal(size=side), tol=1e-10)[1]
        except ArpackNoConvergence:
            raise NotConverged("The principal components did not converge. Try another number for pca.") from None
    vectors = vectors[:, ::-1]
    return np.asarray((np.linalg.qr(tall @ vectors)[0] if is_wide else vectors).T)


def unit_for(points: Floats) -> float:
    """Return 1, or a power of two near the largest coordinate if squares could overflow or vanish."""
    exponent = int(np.frexp(max(points.max(), -points.min()))[1])
    return 2.0 ** (exponent - 1) if abs(exponent) > _SAFE_EXPONENT else 1.0


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to length 1, but leave rows of zeros as they are."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))
