"""Starting vectors by block Lanczos on L⁺M (Golub, Underwood 1977), for graphs that have a cheap exact factor.

A Krylov space needs far fewer solves than LOBPCG, which then has only to check the vectors. It holds no more copies of
an eigenvalue than a block has vectors, so it is given up where that many are found.
"""

import math

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import factorisation
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import side_by_side, spans
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr

_BLOCK = CONFIG.lanczos_block
_NODES_A_TASK = 2**14
_LEAST_NEW_SHARE = 1e-6  # A block that keeps less of its length when orthogonalised is mostly rounding.


def suits(graph: Csr, count: int) -> bool:
    is_sparse = len(graph.indices) < CONFIG.lanczos_below_degree * graph.node_count
    return count > 3 and graph.node_count > 50 * count and is_sparse


@timed("Lanczos")
def starting_vectors(factor: factorisation.Factor, masses: Floats, count: int, seed: int) -> Floats | None:
    """Return rows for `count` pairs above the zero one, and then guard vectors; or None if it cannot vouch for them."""
    space = _KrylovSpace(factor, np.sqrt(masses / masses.max()), 5 * count + 12 * _BLOCK)
    block = np.random.default_rng(seed).random((_BLOCK, len(masses))) - 0.5
    tolerances = np.append(np.full(count, CONFIG.residual_tolerance / 2), CONFIG.repeated_within)
    while space.add(block):
        progress.report("Finding eigenvectors", space.size / len(space.basis))
        if (known := space.size - _BLOCK) > 3 * count + _BLOCK:
            images = space.hessenberg[1 : space.size, 1:known]
            values, vectors = np.linalg.eigh(images[:-_BLOCK], "U")
            values, vectors = values[::-1], vectors[:, ::-1]
            residuals = np.linalg.norm(images[-_BLOCK:] @ vectors[:, : count + 1], axis=0)
            if (residuals <= tolerances * values[: count + 1]).all():
                if (values[_BLOCK - 1 : count + _BLOCK] * (1 + CONFIG.repeated_within) >= values[: count + 1]).any():
                    return None
                # One more product with L⁺M makes the residual in L as small as that in L⁺.
                width = 2 + count + count // 6
                return space.combined((images @ vectors[:, :width] / values[:width]).T)
        block = space.next_block()
    return None


class _KrylovSpace:
    """An orthonormal basis for M^½ L⁺ M^½, as rows. The first is its null vector."""

    def __init__(self, factor: factorisation.Factor, roots: Floats, room: int) -> None:
        self._factor = factor
        self._roots = roots
        self.basis, self.size = np.empty((room, len(roots))), 1
        self.basis[0] = roots / math.sqrt(roots @ roots)
        self.hessenberg = np.zeros((room, room))
        """Each column has the coordinates of a basis vector's image."""
        self._tiles = [slice(*span) for span in spans(len(roots), _NODES_A_TASK)]

    def next_block(self) -> Floats:
        block = self.basis[self.size - _BLOCK : self.size] * self._roots

        def solve(row: Floats) -> None:
            factorisation.solve(self._factor, row)
            row *= self._roots

        side_by_side(solve, block, 2 * len(self._roots))
        return block

    def add(self, block: Floats) -> bool:
        """Orthogonalise the block and append it. Return False if there is no room, or nothing new in it."""
        size = self.size
        if size + _BLOCK > len(self.basis):
            return False
        column = np.zeros((size + _BLOCK, _BLOCK))
        # In exact arithmetic only the null vector and the last two blocks matter. The last pass removes rounding.
        for rows in (slice(1), slice(max(size - 2 * _BLOCK, 1), size), slice(size)):
            column[rows] += self._project_out(self.basis[rows], block)
        lengths, directions = np.linalg.eigh(np.nan_to_num(block @ block.T, posinf=0, neginf=0))
        if not lengths[0] > _LEAST_NEW_SHARE**2 * max(lengths[-1], (column**2).sum()):
            return False
        np.matmul((directions / np.sqrt(lengths)).T, block, out=self.basis[size : size + _BLOCK])
        column[size:] = (directions * np.sqrt(lengths)).T
        if size > 1:
            self.hessenberg[: size + _BLOCK, size - _BLOCK : size] = column
        self.size += _BLOCK
        return True

    def combined(self, coefficients: Floats) -> Floats:
        """Return these combinations of the rows after the first, as vectors of Lx = λMx."""
        vectors = np.empty((len(coefficients), len(self._roots)))

        def combine(tile: slice) -> None:
            np.divide(coefficients @ self.basis[1 : self.size, tile], self._roots[tile], out=vectors[:, tile])

        side_by_side(combine, self._tiles)
        return vectors

    def _project_out(self, rows: Floats, block: Floats) -> Floats:
        parts = side_by_side(lambda tile: rows[:, tile] @ block[:, tile].T, self._tiles, rows.size // 4)
        overlaps: Floats = sum(parts[1:], parts[0])

        def subtract(tile: slice) -> None:
            block[:, tile] -= overlaps.T * rows[:, tile] if len(rows) == 1 else overlaps.T @ rows[:, tile]

        side_by_side(subtract, self._tiles, rows.size // 4)
        return overlaps
