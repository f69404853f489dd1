"""The lowest eigenpairs of Lx = λMx by spectrum slicing, for weights and masses that span any range.

Double precision resolves the pencil (L + σM, σM) from its shift σ up to about 10⁷σ. Each slice takes its shift from an
upper bound on the highest value still sought, keeps the pairs that it resolves, and leaves the lower ones to the next.
Those cannot disturb it, however small they are, since the shift lifts them all to about σ.

A slice is solved by LOBPCG in the coordinates y = Cᵀx of an approximate Cholesky factor, CCᵀ ≈ L + σM. Vectors are
combined only there, where rounding is small beside their energy. Each x is then found anew by back substitution.
"""

import math
from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.cholesky import GroundedCholesky
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.hubs import count_below_crowd, shifted_cholesky
from graphkit.eigensolver.kernels import matvec
from graphkit.eigensolver.lobpcg import Accuracy, Eigenpairs, block_width
from graphkit.eigensolver.preconditioners import Solve
from graphkit.eigensolver.stopping import Estimate, Stall, are_orthonormal, has_converged, share_done
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.parallel import row_chunks
from graphkit.runtime.threads import side_by_side, stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, degrees
from graphkit.sparse.metrics import ratios

_RESOLUTION = 1e-12  # Rayleigh-Ritz cannot tell a value below this share of the shift from 0.
_LEAST_STEP = 1e-7  # A shorter search direction is dropped,
_LEAST_FINAL_STEP = 1e-12  # or one shorter than this once the values are accurate.
_LEAST_SHIFT = 1e-305  # A lower shift would lose digits to underflow.
_MARGIN = 10  # A slice's highest value must be this multiple of its shift, or the lower ones would crowd it.
_MAX_NEXT_ERROR = 0.1  # The value after the last one sought is found at least this well.


@timed("spectrum slicing")
def lowest_pairs(graph: Csr, masses: Floats, count: int, seed: int, accuracy: Accuracy) -> Eigenpairs:
    """Return the `count` pairs above the zero one. The graph must be connected."""
    weight_unit = _even_power_near(math.sqrt(graph.weights.min()) * math.sqrt(graph.weights.max()))
    mass_unit = _even_power_near(masses.max())
    scaled = as_csr(graph.indptr, graph.indices, graph.weights / weight_unit)
    solver = _Slicing(scaled, masses / mass_unit, count, seed, accuracy)
    converged = solver.solve()
    return Eigenpairs(solver.values[1:] * weight_unit / mass_unit, solver.vectors[1:] / math.sqrt(mass_unit), converged)


def _even_power_near(number: float) -> float:
    """Return a power of four, by which and by whose root a division is exact."""
    return 4.0 ** min(math.frexp(number)[1] // 2, 511)


class _Block(NamedTuple):
    """Vectors of one slice, a row each."""

    coordinates: Floats
    vectors: Floats
    products: Floats
    """These are the vectors times L."""


class _Pencil:
    """The problem (L + σM)x = (1 + λ/σ)σMx, with its factor. A level is an eigenvalue over the shift, λ/σ."""

    def __init__(self, graph: Csr, masses: Floats, shift: float, seed: int) -> None:
        self._graph = graph
        self._chunks = row_chunks(graph.indptr)
        self.ties = shift * masses
        self._factor = GroundedCholesky(graph, self.ties, seed)

    def coordinates_for(self, right_hand_sides: Floats) -> Floats:
        """Return the coordinates of about (L + σM)⁻¹b, for each row b."""
        return np.array(side_by_side(self._factor.forward, right_hand_sides, self._work(right_hand_sides)))

    def corrections_by(self, solve: Solve, remainders: Floats, lengths: Floats) -> Floats:
        """Return the coordinates of another preconditioner's corrections, scaled to these lengths."""
        rows = np.empty(remainders.shape)
        for row, remainder in zip(rows, remainders, strict=True):
            solve(remainder, row)
            row[:] = self._factor.coordinates_of(row)
        return np.asarray(rows * ratios(lengths, np.linalg.norm(rows, axis=1))[:, None])

    def block_at(self, coordinates: Floats) -> _Block:
        vectors, products = np.empty((2, *coordinates.shape))

        def fill(row: int) -> None:
            vectors[row] = self._factor.back(coordinates[row])
            matvec.multiply(self._chunks, self._graph, vectors[row], products[row])

        side_by_side(fill, range(len(coordinates)), self._work(coordinates))
        return _Block(coordinates, vectors, products)

    def drop_unseen(self, vectors: Floats, *coordinates: Floats) -> None:
        """Zero the coordinates that are too small to change their row of `vectors`.

        No residual would check them, so they could grow until they put a rounding error across a heavy edge.
        """
        roundings = self._factor.roundings(vectors)
        for rows in coordinates:
            rows[np.abs(rows) < roundings] = 0

    def ritz_coefficients(self, basis: _Block, count: int) -> Floats:
        """Return the combinations of least Rayleigh quotient, a row each."""
        mass = (basis.vectors * self.ties) @ basis.vectors.T
        whitening = _whitening(basis.products @ basis.vectors.T + mass)
        inverses, rotation = np.linalg.eigh(whitening @ mass @ whitening.T)
        kept = min(count, np.count_nonzero(inverses > _RESOLUTION * inverses.max(initial=0)))
        return np.asarray(rotation.T[::-1][:kept] @ whitening)

    def _work(self, rows: Floats) -> int:
        return len(rows) * len(self._graph.indices) // 4


class _Slicing:
    """`values` and `vectors` begin with the zero pair, and end with a rough one after those that are sought."""

    def __init__(self, graph: Csr, masses: Floats, count: int, seed: int, accuracy: Accuracy) -> None:
        self._graph = graph
        self._masses = masses
        self._count = count
        self._random = np.random.default_rng(seed)
        self._accuracy = accuracy
        self._diagonal = degrees(graph) / masses
        self.values: Floats = np.full(count + 2, np.inf)
        self.vectors: Floats = np.zeros((count + 2, len(masses)))

    def solve(self) -> bool:
        """Find the pairs from the highest down, and return whether they converged."""
        top = min(self._count + 1, len(self._masses) - 1)
        # On any k nodes, L is at most 2D, so twice the k-th lowest entry of M⁻¹D bounds the k-th eigenvalue.
        bound = 2 * np.partition(self._diagonal, top)[top]
        while top > 0:
            shift = bound / CONFIG.slice_range
            if not (_LEAST_SHIFT < shift < math.inf and self._solve_slice(shift, top)):
                return False
            top = _last_unresolved(self.values[: top + 1] / shift)
            bound = self.values[top]
        self._orthonormalise()
        return are_orthonormal(self.vectors[1 : self._count + 1], self._masses)

    def _solve_slice(self, shift: float, top: int) -> bool:
        """Improve the pairs up to `top` until they converge, or prove to lie too low. Return False if they do neither.

        Once the residuals are small in the energy norm, the values are accurate. Shorter steps then lower the plain
        residuals as far as rounding allows, and the last accurate pairs are kept in case those steps go astray.
        """
        pencil = _Pencil(self._graph, self._masses, shift, int(self._random.integers(2**62)))
        width = 1 + block_width(top)
        basis = pencil.block_at(_orthonormal(pencil.coordinates_for(self._noise(width) * np.sqrt(pencil.ties))))
        old_count = len(basis.coordinates)
        stall = Stall()
        accurate: tuple[Floats, Floats] | None = None
        past_hubs: Solve | None = None
        for iteration in range(CONFIG.max_iterations):
            stop_if_abandoned()
            coefficients = pencil.ritz_coefficients(basis, width)
            if len(coefficients) <= top:
                break
            directions = coefficients[:, old_count:] @ basis.coordinates[old_count:]
            ritz = pencil.block_at(coefficients @ basis.coordinates)
            earlier = self.values[top]
            remainders, corrections, residuals = self._measure(pencil, ritz, shift, top)
            if self.values[top] < _MARGIN * shift:
                # While the value falls quickly, each step lowers the next shift.
                if self.values[top] * _MARGIN > earlier or self.values[top] <= _RESOLUTION * shift:
                    return True
            else:
                pairs = list(map(Estimate._make, np.vstack([self.values + shift, residuals]).T[1:].tolist()))
                is_converged = self._has_converged(pairs, top, self._accuracy)
                if all(is_converged):
                    return True
                if all(self._has_converged(pairs, top, self._accuracy._replace(residual=math.inf))):
                    accurate = self.values.copy(), self.vectors.copy()
                if stall.is_reached(pairs, is_converged):
                    break
            progress.report("Finding eigenvectors", share_done(float(residuals[1].max())))
            if iteration == CONFIG.slice_crowding:
                past_hubs = self._shifted_past_hubs(top)
            steps = [corrections, directions]
            if past_hubs:
                steps.append(pencil.corrections_by(past_hubs, remainders, np.linalg.norm(corrections, axis=1)))
            pencil.drop_unseen(ritz.vectors, ritz.coordinates, *steps)
            least = _LEAST_FINAL_STEP if accurate else _LEAST_STEP
            additions = pencil.block_at(_new_directions(np.vstack(steps), ritz.coordinates, least))
            basis = _Block(*map(np.vstack, zip(ritz, additions, strict=True)))
            old_count = len(ritz.coordinates)
        if accurate:
            self.values, self.vectors = accurate
        return accurate is not None

    def _shifted_past_hubs(self, top: int) -> Solve | None:
        """Return a preconditioner that parts the values near `top`, if hubs have lifted several of them together."""
        first = count_below_crowd(self.values[: top + 1].tolist())
        if first == top:
            return None
        seed = int(self._random.integers(2**62))
        lower = self.vectors[:first]
        return shifted_cholesky(self._graph, self._masses, lower, self.values[first], self._accuracy.error, seed)

    def _noise(self, width: int) -> Floats:
        nodes = len(self._masses)
        if nodes <= max(CONFIG.whole_space_nodes, 3 * width):
            return np.eye(nodes)
        return self._random.random((2 * width, nodes)) - 0.5

    def _measure(self, pencil: _Pencil, ritz: _Block, shift: float, top: int) -> tuple[Floats, Floats, Floats]:
        """Store the Ritz pairs up to `top`. Return all residuals, their corrections, and both rows of errors."""
        loads = ritz.vectors * pencil.ties
        norms = np.einsum("ij,ij->i", ritz.vectors, loads)
        levels = np.einsum("ij,ij->i", ritz.vectors, ritz.products) / norms
        remainders = ritz.products - levels[:, None] * loads
        corrections = pencil.coordinates_for(remainders)
        own = slice(top + 1)
        self.values[own] = shift * np.maximum(levels[own], _RESOLUTION)
        self.vectors[own] = ritz.vectors[own] * (math.sqrt(shift) / np.sqrt(norms[own, None]))
        scaled = remainders[own] / np.sqrt(np.maximum(pencil.ties, np.finfo(float).tiny))
        residuals = np.zeros((2, len(self.values)))
        residuals[0, own] = np.linalg.norm(scaled, axis=1) / (np.sqrt(norms) * (1 + levels))[own]
        residuals[1, own] = 2 * np.linalg.norm(corrections[own], axis=1) / np.sqrt(norms * (1 + levels))[own]
        return remainders, corrections, residuals

    def _has_converged(self, pairs: list[Estimate], top: int, accuracy: Accuracy) -> list[bool]:
        """Return whether each pair from λ2 to `top` is accurate, as a pair of the shifted problem."""
        is_converged = has_converged(pairs, self._count, accuracy, 2 * float(self._diagonal.max()))
        is_converged[-1] &= pairs[-1].error <= max(_MAX_NEXT_ERROR, math.sqrt(accuracy.error or 0))
        return is_converged[:top]

    def _orthonormalise(self) -> None:
        """Remove from each vector its parts along the lower ones, which other slices may have found.

        Entries that are equal must stay so, which a matrix product would not promise.
        """
        self.vectors[0] = self._masses.sum() ** -0.5
        for row in range(1, np.count_nonzero(np.isfinite(self.values))):
            vector = self.vectors[row]
            for lower, overlap in zip(self.vectors[:row], self.vectors[:row] @ (vector * self._masses), strict=True):
                vector -= overlap * lower


def _last_unresolved(levels: Floats) -> int:
    """Return the place of the highest value that is left to the next slice, given each value over the shift.

    The slices meet at the widest gap near the shift, so that none divides the copies of a repeated value.
    """
    if levels[-1] < _MARGIN:
        return len(levels) - 1
    may_meet = (levels[:-1] < _MARGIN) & (levels[1:] >= 1)
    return int(np.argmax(np.where(may_meet, levels[1:] / levels[:-1], 0)))


def _whitening(gram: Floats) -> Floats:
    """Return orthonormal combinations, a row each, of the vectors with this Gram matrix. Dependent ones are dropped."""
    squares = gram.diagonal()
    scales = np.where((squares > 0) & np.isfinite(squares), squares**-0.5, 0)
    lengths, directions = np.linalg.eigh(np.nan_to_num(gram * scales * scales[:, None], posinf=0, neginf=0))
    is_independent = lengths > CONFIG.drop_tolerance
    return np.asarray((directions[:, is_independent] / np.sqrt(lengths[is_independent])).T * scales)


def _orthonormal(rows: Floats) -> Floats:
    return _whitening(rows @ rows.T) @ rows


def _new_directions(rows: Floats, ritz: Floats, least: float) -> Floats:
    """Return an orthonormal basis for what the rows add to the Ritz vectors, whose lengths are about 1.

    An addition shorter than `least` is dropped, since scaled up it could carry flows whose rounding swamps the rest.
    """
    rows = rows - np.linalg.solve(ritz @ ritz.T, ritz @ rows.T).T @ ritz
    squares, directions = np.linalg.eigh(np.nan_to_num(rows @ rows.T, posinf=0, neginf=0))
    is_long = squares > max(least**2, _LEAST_STEP**2 * squares[-1])
    return np.asarray((directions[:, is_long] / np.sqrt(squares[is_long])).T @ rows)
