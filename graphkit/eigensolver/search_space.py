"""LOBPCG's search space: the estimates, the steps that led to them, and corrections; a row each."""

import numpy as np

from graphkit.eigensolver.kernels import block_algebra
from graphkit.eigensolver.operator import Operator
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.threads import Workers, spans

_ENTRIES_A_TASK = 2**19
_DEPENDENT = 1e-11


class SearchSpace:
    """It keeps the rows' images under L and their Gram matrices by recurrence, until told to `refresh` them."""

    def __init__(self, laplacian: Operator, masses: Floats, width: int, workers: Workers) -> None:
        self.laplacian, self.masses, self.width, self.workers = laplacian, masses, width, workers
        self.basis, self.images = np.zeros((3 * width, len(masses))), np.zeros((3 * width, len(masses)))
        self.estimates, self.corrections = self.basis[:width], self.basis[2 * width :]
        self._total_mass = float(masses.sum())
        is_small = len(masses) * width < _ENTRIES_A_TASK // 4
        self._spans = spans(len(masses), min(_ENTRIES_A_TASK // width, len(masses) // (2 - is_small) + 1))
        self._grams = np.zeros((2, 3 * width, 3 * width))
        self._means, self._is_lower = np.zeros(3 * width), np.tri(3 * width, dtype=bool)
        self._resting: Longs = np.empty(0, np.int64)

    @property
    def values(self) -> Floats:
        """The estimates' Rayleigh quotients."""
        return np.asarray(self._grams[0].diagonal()[: self.width] / self.norms)

    @property
    def norms(self) -> Floats:
        return np.asarray(np.maximum(self._grams[1].diagonal()[: self.width], 1e-300))

    def take_image(self, row: int) -> None:
        self.laplacian.apply(self.basis[row], self.images[row])

    def begin_with(self, starts: Floats) -> None:
        starts = starts[: self.width]
        self.corrections[: len(starts)] = starts - (starts @ self.masses)[:, None] / self._total_mass
        self.workers.map(self.take_image, range(2 * self.width, 3 * self.width), self.laplacian.arc_count)

    def rest(self, estimates: Longs) -> None:
        """These estimates get no correction in the next step.

        Those below the first active one lose their last steps too. Such steps soon are mere mixtures of the others,
        and magnify the recurrences' rounding until false eigenvalues appear.
        """
        self._resting = estimates

    def refresh(self) -> None:
        """Shed the rounding that the recurrences have gathered."""
        self.workers.map(self.take_image, range(2 * self.width), self.laplacian.arc_count)
        self._measure(0, 2 * self.width)

    def advance(self) -> None:
        """Move to the best vectors that the corrections make reachable (Rayleigh-Ritz)."""
        width = self.width
        locked = int(np.count_nonzero(self._resting == np.arange(len(self._resting))))
        self._measure(2 * width + locked, 3 * width)
        if len(self._resting):
            idle = np.concatenate([width + self._resting[:locked], 2 * width + self._resting])
            self._grams[:, idle] = self._grams[:, :, idle] = 0
        ritz = _ritz_coefficients(self._grams[0], self._grams[1], width)
        mixture = np.vstack([ritz, ritz])
        mixture[width:, :width] = 0
        means = mixture @ self._means
        self.workers.map(lambda span: self._combine(ritz, means, *span), self._spans)
        self._grams[:, : 2 * width, : 2 * width] = mixture @ self._grams @ mixture.T
        self._means[:] = 0

    def _measure(self, first_row: int, last_row: int) -> None:
        """Gram matrices as if each row had lost its mean: the constant vector is L's null space."""
        pieces = self.workers.map(lambda span: self._grams_of(first_row, last_row, *span), self._spans)
        total, rows = np.sum(pieces, axis=0)[:, first_row:], slice(first_row, last_row)
        self._means[rows] = total[1, :, -1] / self._total_mass
        total[1, :, :-1] -= self._total_mass * np.outer(self._means[rows], self._means[:last_row])
        self._grams[:, rows, :last_row] = total[:, :, :-1]
        self._grams = np.where(self._is_lower, self._grams, self._grams.swapaxes(1, 2))

    def _grams_of(self, first_row: int, last_row: int, first: int, last: int) -> Floats:
        grams = np.zeros((2, last_row, last_row + 1))
        if self.width == 2:
            block_algebra.add_grams(self.basis[:last_row], self.images, self.masses, first_row, first, last, grams)
            return grams
        basis = self.basis[:last_row, first:last]
        weighted = basis[first_row:] * self.masses[first:last]
        grams[0, first_row:, :-1] = self.images[first_row:last_row, first:last] @ basis.T
        grams[1, first_row:, :-1], grams[1, first_row:, -1] = weighted @ basis.T, weighted.sum(axis=1)
        return grams

    def _combine(self, ritz: Floats, means: Floats, first: int, last: int) -> None:
        width = self.width
        for rows, shifts in ((self.basis, means), (self.images, np.zeros_like(means))):
            if width == 2:
                block_algebra.advance_pair(ritz, shifts, rows, first, last)
                continue
            part = rows[:, first:last]
            steps, kept = ritz[:, width:] @ part[width:], ritz[:, :width] @ part[:width]
            np.add(steps, kept, out=part[:width])
            part[width : 2 * width] = steps
            if rows is self.basis:
                part[: 2 * width] -= shifts[:, None]


def _ritz_coefficients(stiffness: Floats, mass: Floats, count: int) -> Floats:
    """The combinations of least Rayleigh quotient, a row each.

    They are found as the largest of the inverted problem, where a tiny λ2 keeps all its digits.
    """
    energies = stiffness.diagonal()
    scale = np.where(energies > 1e-290, np.maximum(energies, 1e-290) ** -0.5, 0)
    lengths, axes = np.linalg.eigh(stiffness * scale * scale[:, None])
    independent = lengths > _DEPENDENT
    frame = scale[:, None] * axes[:, independent] / np.sqrt(lengths[independent])
    best = np.linalg.eigh(frame.T @ mass @ frame)[1][:, ::-1][:, :count]
    coefficients = np.zeros((count, len(energies)))  # a row that stays zero is seeded again by the solver
    coefficients[: best.shape[1]] = (frame @ best).T
    return coefficients
