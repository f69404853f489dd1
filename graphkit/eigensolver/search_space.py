"""LOBPCG's workspace, S = [X; P; W]: Ritz vectors, search directions and preconditioned residuals, as rows."""

import math

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import block_algebra
from graphkit.eigensolver.kernels.ritz import ritz_rows, store_grams
from graphkit.eigensolver.operator import Operator
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.threads import Workers, spans

_ENTRIES_A_TASK = 2**19
_ENTRIES_A_TILE = 2**14


class SearchSpace:
    """It keeps LS and the Gram matrices SLSᵀ and SMSᵀ by recurrence, until `refresh` recomputes them."""

    def __init__(self, laplacian: Operator, masses: Floats, width: int, workers: Workers) -> None:
        self.laplacian, self.masses, self.width, self.workers = laplacian, masses, width, workers
        self.basis, self.l_basis = np.zeros((3 * width, len(masses))), np.zeros((3 * width, len(masses)))
        self.ritz_vectors, self.corrections = self.basis[:width], self.basis[2 * width :]
        self._total_mass = float(masses.sum())
        min_tasks = 1 if len(masses) * width < _ENTRIES_A_TASK // 4 else 2
        self._spans = spans(len(masses), min(_ENTRIES_A_TASK // width, len(masses) // min_tasks + 1))
        self._grams = np.zeros((2, 3 * width, 3 * width))
        self._means, self._zeros = np.zeros(3 * width), np.zeros(2 * width)
        self._measure()
        self.soft_locked: Longs = np.empty(0, np.int64)
        """These Ritz vectors get no correction in the next step. Those below the first active one lose their search
        directions too, which soon depend on the others and magnify rounding until spurious eigenvalues appear."""

    def _measure(self) -> None:
        """Set the norms xᵀMx and the Ritz values, θ = xᵀLx / xᵀMx."""
        self.norms: Floats = np.maximum(self._grams[1].diagonal()[: self.width], 1e-300)
        self.values: Floats = self._grams[0].diagonal()[: self.width] / self.norms

    def apply_laplacian(self, row: int) -> None:
        self.laplacian.apply(self.basis[row], self.l_basis[row])

    def begin_with(self, starts: Floats) -> None:
        starts = starts[: self.width]
        self.corrections[: len(starts)] = starts - (starts @ self.masses)[:, None] / self._total_mass
        self.workers.map(self.apply_laplacian, range(2 * self.width, 3 * self.width), self.laplacian.arc_count)

    def refresh(self) -> None:
        """Shed the rounding that the recurrences have gathered."""
        self.workers.map(self.apply_laplacian, range(2 * self.width), self.laplacian.arc_count)
        self._update_grams(0, 2 * self.width)
        self._measure()

    def rayleigh_ritz(self) -> None:
        """Solve (SLSᵀ)c = θ(SMSᵀ)c, and set X = CS and P = X less its part in the old X."""
        width, soft_locked = self.width, self.soft_locked.tolist()
        locked = sum(row == place for place, row in enumerate(soft_locked))
        self._update_grams(2 * width + locked, 3 * width)
        for dropped in [*range(width, width + locked), *(2 * width + row for row in soft_locked)]:
            self._grams[:, dropped] = self._grams[:, :, dropped] = 0
        ritz = _ritz_coefficients(self._grams[0], self._grams[1], width)
        coefficients = np.concatenate([ritz, ritz])
        coefficients[width:, :width] = 0
        means = coefficients @ self._means
        self.workers.map(lambda span: self._combine(ritz, means, *span), self._spans)
        self._grams[:, : 2 * width, : 2 * width] = coefficients @ self._grams @ coefficients.T
        self._means[:] = 0
        self._measure()

    def _update_grams(self, first_row: int, last_row: int) -> None:
        """Compute these rows of the Gram matrices as if each vector had lost its mean, which is L's null space."""
        pieces = self.workers.map(lambda span: self._grams_of(first_row, last_row, *span), self._spans)
        store_grams(sum(pieces[1:], pieces[0]), first_row, self._total_mass, self._means, self._grams)

    def _grams_of(self, first_row: int, last_row: int, first: int, last: int) -> Floats:
        grams = np.zeros((2, last_row, last_row + 1))
        if self.width == 2:
            block_algebra.add_grams(self.basis[:last_row], self.l_basis, self.masses, first_row, first, last, grams)
            return grams
        for tile in self._tiles(first, last):
            basis, masses = self.basis[:last_row, tile], self.masses[tile]
            grams[0, first_row:, :-1] += self.l_basis[first_row:last_row, tile] @ basis.T
            grams[1, first_row:, :-1] += (basis[first_row:] * masses) @ basis.T
            grams[1, first_row:, -1] += basis[first_row:] @ masses
        return grams

    def _combine(self, ritz: Floats, means: Floats, first: int, last: int) -> None:
        width = self.width
        for rows, shifts in ((self.basis, means), (self.l_basis, self._zeros)):
            if width == 2:
                block_algebra.update_pair(ritz, shifts, rows, first, last)
                continue
            for tile in self._tiles(first, last):
                directions, kept = ritz[:, width:] @ rows[width:, tile], ritz[:, :width] @ rows[:width, tile]
                block_algebra.store_block(kept, directions, shifts, rows, tile.start)

    def _tiles(self, first: int, last: int) -> list[slice]:
        """Cut a span into pieces that stay in the cache from one product to the next."""
        size = max(_ENTRIES_A_TILE // self.width, 512)
        return [slice(start, min(start + size, last)) for start in range(first, last, size)]


def _ritz_coefficients(stiffness: Floats, mass: Floats, count: int) -> Floats:
    """Return the combinations of least Rayleigh quotient, a row each.

    They are found as the largest of the inverted problem, where a tiny λ2 keeps all its digits.
    """
    if count == 2:
        rows, inverse_values = np.zeros((2, *stiffness.shape))
        ritz_rows(stiffness, mass, CONFIG.drop_tolerance, rows, inverse_values)
        if not math.isfinite(inverse_values.sum()):
            raise np.linalg.LinAlgError("The Gram matrices are not finite.")
        return np.asarray(rows.take((-inverse_values.diagonal()).argsort()[:count], axis=0))
    energies = stiffness.diagonal()
    scale = np.where(energies > 1e-290, np.maximum(energies, 1e-290) ** -0.5, 0)
    lengths, eigenvectors = np.linalg.eigh(stiffness * scale * scale[:, None])
    independent = lengths > CONFIG.drop_tolerance
    whitening = scale[:, None] * eigenvectors[:, independent] / np.sqrt(lengths[independent])
    best = np.linalg.eigh(whitening.T @ mass @ whitening)[1][:, ::-1][:, :count]
    coefficients = np.zeros((count, len(energies)))  # The solver randomises a row that stays zero.
    coefficients[: best.shape[1]] = (whitening @ best).T
    return coefficients
