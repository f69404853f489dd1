"""The space in which distances are measured: standardised, reduced, and perhaps on the sphere."""

from dataclasses import dataclass

import numpy as np

from graphkit.errors import InvalidInput
from graphkit.kernels.arrays import Floats


@dataclass(frozen=True)
class Space:
    centre: Floats
    spread: Floats
    axes: Floats | None

    @classmethod
    def fit(cls, points: Floats, standardize: bool, components: int | None) -> "Space":
        centre = points.mean(axis=0) if standardize or components else np.zeros(points.shape[1])
        spread = points.std(axis=0) if standardize else np.ones(points.shape[1])
        space = cls(centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1), None)
        if components is None:
            return space
        from sklearn.decomposition import PCA

        with np.errstate(invalid="ignore", divide="ignore"):  # equal points explain no variance
            analysis = PCA(min(components, *points.shape), random_state=0).fit(space.place(points))
        return cls(space.centre, space.spread, analysis.components_)

    def place(self, points: Floats) -> Floats:
        if points.shape[1] != len(self.centre):
            raise InvalidInput(
                f"These points have {points.shape[1]} features, but the known ones have {len(self.centre)}."
            )
        placed = (points - self.centre) / self.spread
        return placed if self.axes is None else placed @ self.axes.T


def unit_rows(rows: Floats) -> Floats:
    """A row of zeros stays one."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))
