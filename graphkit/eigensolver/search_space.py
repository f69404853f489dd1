"""LOBPCG's workspace, S = [X; P; W]: Ritz vectors, search directions and preconditioned residuals, as rows."""

import math
from collections.abc import Callable

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import block_algebra
from graphkit.eigensolver.kernels.ritz import ritz_rows, store_grams
from graphkit.eigensolver.operator import Operator
from graphkit.eigensolver.pair_loops import PairLoops
from graphkit.eigensolver.paired import PairedPreconditioner
from graphkit.runtime.arrays import Floats
from graphkit.runtime.parallel import chunks
from graphkit.runtime.primitives import zeros
from graphkit.runtime.threads import side_by_side, spans

_ENTRIES_A_TASK = 2**17
_ENTRIES_A_TILE = 2**14
_MOST_CHUNKS = 192  # One thread adds up the chunks' Gram matrices.
_STEPS_A_NODE = 8  # A pass over a block of two vectors takes as long at each node as this many arcs.


class SearchSpace:
    """It keeps LS and the Gram matrices SLSᵀ and SMSᵀ by recurrence, until `refresh` recomputes them.

    A block of two vectors runs on the parallel loop. A wider one goes to BLAS, a span of the nodes at a time.
    """

    def __init__(self, laplacian: Operator, masses: Floats, width: int) -> None:
        count = len(masses)
        self.width = width
        self._laplacian = laplacian
        self._masses = masses
        self._total_mass = float(masses.sum())
        self.mean_mass = self._total_mass / count
        steps = chunks(count * _STEPS_A_NODE, most=_MOST_CHUNKS)
        self._chunks = steps._replace(spans=steps.spans // _STEPS_A_NODE)
        self._spans = spans(count, max(_ENTRIES_A_TASK // width, 512))
        self._basis = zeros(3 * width * count, np.float64).reshape(-1, count)
        self._l_basis = zeros(3 * width * count, np.float64).reshape(-1, count)
        self._pair_loops = PairLoops(self._chunks, self._basis, self._l_basis, masses) if width == 2 else None
        self.ritz_vectors = self._basis[:width]
        self.corrections = self._basis[2 * width :]
        self.residuals = self._l_basis[2 * width :]
        """The residuals LX − MXΘ lie here from each step until the corrections' products with L replace them."""
        self._squared_residuals = [math.inf] * width
        self.soft_locked: list[int] = []
        """These Ritz vectors get no correction in the next step. Those below the first active one lose their search
        directions too, which soon depend on the others and magnify rounding until spurious eigenvalues appear."""
        self._grams = np.zeros((2, 3 * width, 3 * width))
        self._means = np.zeros(3 * width)
        self._prepared: dict[tuple[PairedPreconditioner, int, int], Callable[[], Floats]] = {}
        self._measure()

    def _measure(self) -> None:
        """Set the norms xᵀMx and the Ritz values θ = xᵀLx / xᵀMx, which are infinite for rows that hold no vector."""
        energies, norms = self._grams.diagonal(axis1=1, axis2=2)[:, : self.width].tolist()
        self.norms: list[float] = [max(norm, 1e-300) for norm in norms]
        quotients = (energy / norm for energy, norm in zip(energies, self.norms, strict=True))
        self.values: list[float] = [value if value > 0 else math.inf for value in quotients]

    def relative_residual(self, row: int) -> float:
        """Return ‖Lx − θMx‖ / θ for a Ritz vector that is scaled to xᵀMx = 1, in the norm of M⁻¹."""
        return math.sqrt(self._squared_residuals[row] / self.norms[row]) / self.values[row]

    def multiply_correction(self, row: int, normalises: bool = False) -> None:
        """Find a correction's product with L. If it `normalises`, it first gets the mean 0 and the largest entry 1."""
        correction = self.corrections[row]
        if normalises:
            correction -= np.average(correction, weights=self._masses)
            correction /= np.abs(correction).max() or 1
        self._laplacian.apply(correction, self.residuals[row])

    def correct_in_pairs(self, preconditioner: PairedPreconditioner, rows: list[int]) -> list[float]:
        """Turn the residuals r of these rows into corrections w, with their products. Return each rᵀw."""
        dots: list[float] = []
        for place in range(0, len(rows), 2):
            pair = rows[place : place + 2]
            key = preconditioner, pair[0], pair[-1]
            if key not in self._prepared:
                residuals = self.residuals[pair[0]], self.residuals[pair[-1]]
                corrections = self.corrections[pair[0]], self.corrections[pair[-1]]
                self._prepared[key] = preconditioner.prepare(residuals, corrections)
            dots += self._prepared[key]()[: len(pair)].tolist()
        return dots

    def forget_preconditioner(self) -> None:
        """Drop the prepared loops, which keep their preconditioner in memory."""
        self._prepared.clear()

    def draw_noise(self, row: int, seed: int, light_mass: float) -> None:
        """Make a correction a random vector x of mean 0, and its residual Mx. See `block_algebra.draw_noise`."""
        outputs = self.corrections[row], self.residuals[row]
        total = block_algebra.draw_noise(self._chunks, seed, self._masses, light_mass, 0.0, *outputs).sum()
        block_algebra.draw_noise(self._chunks, seed, self._masses, light_mass, total / self._total_mass, *outputs)

    def begin_with(self, starts: Floats) -> None:
        """Make these rows the corrections."""

        def store(row: int) -> None:
            np.subtract(starts[row], starts[row] @ self._masses / self._total_mass, out=self.corrections[row])
            self.multiply_correction(row)

        side_by_side(store, range(min(len(starts), self.width)), self._laplacian.arc_count)

    def refresh(self) -> None:
        """Shed the rounding that the recurrences have gathered."""
        self._multiply(2 * self.width)
        self._update_grams(0, 2 * self.width)
        self._measure()
        self._find_residuals(self.values)

    def recompute_residuals(self, count: int) -> None:
        """Replace the first residuals, which come from recurrences, by the true ones."""
        self._multiply(count)
        self._find_residuals(self.values)

    def rayleigh_ritz(self) -> None:
        """Solve (SLSᵀ)c = θ(SMSᵀ)c, and set X = CS and P = X less its part in the old X."""
        width = self.width
        locked = sum(row == place for place, row in enumerate(self.soft_locked))
        self._update_grams(2 * width + locked, 3 * width)
        for dropped in [*range(width, width + locked), *(2 * width + row for row in self.soft_locked)]:
            self._grams[:, dropped] = self._grams[:, :, dropped] = 0
        self._step(_ritz_coefficients(self._grams[0], self._grams[1], width), is_eigenproblem=True)

    def take_corrections(self) -> None:
        """Set X = W, as the start for `lower_energy`."""
        self._update_grams(2 * self.width, 3 * self.width)
        self._step(np.eye(3 * self.width)[2 * self.width :], is_eigenproblem=False)
        self._grams[:, self.width :] = self._grams[:, :, self.width :] = 0

    def lower_energy(self) -> None:
        """Take a step of block conjugate gradients on LX = 0: add to each x what lowers xᵀLx most, from P and W."""
        width = self.width
        self._update_grams(2 * width, 3 * width)
        stiffness = self._grams[0]
        whitening = _whitening(stiffness[width:, width:])
        steps = np.eye(width, 3 * width)
        steps[:, width:] = -stiffness[:width, width:] @ whitening @ whitening.T
        self._step(steps, is_eigenproblem=False)

    def _step(self, steps: Floats, is_eigenproblem: bool) -> None:
        """Make these combinations of the basis the new X, and find their residuals."""
        width = self.width
        coefficients = np.concatenate([steps, steps])
        coefficients[width:, :width] = 0
        means = np.zeros((2, 2 * width))
        means[0] = coefficients @ self._means
        self._grams[:, : 2 * width, : 2 * width] = coefficients @ self._grams @ coefficients.T
        self._means[:] = 0
        self._measure()
        values = self.values if is_eigenproblem else [0.0] * width
        if self._pair_loops:
            self._squared_residuals = self._pair_loops.update(steps, means, values).sum(axis=0).tolist()
        else:
            side_by_side(lambda span: self._combine(steps, means, *span), self._spans)
            self._find_residuals(values)

    def _multiply(self, count: int) -> None:
        """Recompute the first rows of LS."""
        basis, l_basis = self._basis, self._l_basis
        side_by_side(
            lambda row: self._laplacian.apply(basis[row], l_basis[row]), range(count), self._laplacian.arc_count
        )

    def _find_residuals(self, values: list[float]) -> None:
        sums = np.zeros((len(self._chunks.spans), self.width))
        block_algebra.find_residuals(self._chunks, self._basis, self._l_basis, self._masses, np.array(values), sums)
        self._squared_residuals = sums.sum(axis=0).tolist()

    def _update_grams(self, first_row: int, last_row: int) -> None:
        """Compute these rows of the Gram matrices as if each vector had lost its mean, which is L's null space."""
        if self._pair_loops:
            sums = self._pair_loops.grams(first_row, last_row)
        else:
            pieces = side_by_side(lambda span: self._grams_of(first_row, last_row, *span), self._spans)
            sums = sum(pieces[1:], pieces[0])[None]
        store_grams(sums, first_row, last_row, self._total_mass, self._means, self._grams)

    def _grams_of(self, first_row: int, last_row: int, first: int, last: int) -> Floats:
        grams = np.zeros((2, last_row, last_row + 1))
        for tile in self._tiles(first, last):
            basis = self._basis[:last_row, tile]
            masses = self._masses[tile]
            grams[0, first_row:, :-1] += self._l_basis[first_row:last_row, tile] @ basis.T
            grams[1, first_row:, :-1] += (basis[first_row:] * masses) @ basis.T
            grams[1, first_row:, -1] += basis[first_row:] @ masses
        return grams

    def _combine(self, steps: Floats, means: Floats, first: int, last: int) -> None:
        width = self.width
        for rows, own_means in zip((self._basis, self._l_basis), means, strict=True):
            for tile in self._tiles(first, last):
                kept = steps[:, :width] @ rows[:width, tile]
                directions = steps[:, width:] @ rows[width:, tile]
                block_algebra.store_block(kept, directions, own_means, rows, tile.start)

    def _tiles(self, first: int, last: int) -> list[slice]:
        """Cut a span into pieces that stay in the cache from one product to the next."""
        size = max(_ENTRIES_A_TILE // self.width, 512)
        return [slice(start, min(start + size, last)) for start in range(first, last, size)]


def _ritz_coefficients(stiffness: Floats, mass: Floats, count: int) -> Floats:
    """Return the combinations of least Rayleigh quotient, a row each.

    They are found as the largest of the inverted problem, where a tiny λ2 keeps all its digits.
    """
    if count == 2:
        workspace = np.zeros((2, *stiffness.shape))
        ritz_rows(stiffness, mass, CONFIG.drop_tolerance, workspace[0], workspace[1])
        inverse_values = workspace[1].diagonal().tolist()
        if not math.isfinite(sum(inverse_values)):
            raise np.linalg.LinAlgError("The Gram matrices are not finite.")
        best = sorted(range(len(inverse_values)), key=inverse_values.__getitem__, reverse=True)
        return np.asarray(workspace[0].take(best[:count], axis=0))
    whitening = _whitening(stiffness)
    rotation = np.linalg.eigh(whitening.T @ mass @ whitening)[1][:, ::-1][:, :count]
    coefficients = np.zeros((count, len(stiffness)))  # The solver randomises a row that stays zero.
    coefficients[: rotation.shape[1]] = (whitening @ rotation).T
    return coefficients


def _whitening(gram: Floats) -> Floats:
    """Return orthonormal combinations, a column each, of the vectors with this Gram matrix. Dependent ones go."""
    squares = gram.diagonal()
    scales = np.where(squares > 1e-290, np.maximum(squares, 1e-290) ** -0.5, 0)
    lengths, directions = np.linalg.eigh(gram * scales * scales[:, None])
    is_independent = lengths > CONFIG.drop_tolerance
    return np.asarray(scales[:, None] * directions[:, is_independent] / np.sqrt(lengths[is_independent]))
