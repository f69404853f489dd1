"""The passes over a search space of two vectors, prepared once so that an iteration spends little time in Python."""

import numpy as np

from graphkit.eigensolver.kernels import block_algebra
from graphkit.runtime.arrays import Floats
from graphkit.runtime.parallel import Chunks, Prepared


class PairLoops:
    def __init__(self, chunks: Chunks, basis: Floats, l_basis: Floats, masses: Floats) -> None:
        count = len(chunks.spans)
        self._rows = np.empty(2, np.int64)
        self._gram_sums = np.empty((count, 2, 6, 7))
        self._grams = Prepared(
            chunks, block_algebra.find_grams.bind(basis, l_basis, masses, self._rows, self._gram_sums)
        )
        self._steps = np.empty((2, 6))
        self._means = np.empty((2, 4))
        self._values = np.empty(2)
        self._squares = np.empty((count, 2))
        arguments = self._steps, self._means, self._values, self._squares
        self._update = Prepared(chunks, block_algebra.update_pair.bind(basis, l_basis, masses, *arguments))

    def grams(self, first_row: int, last_row: int) -> Floats:
        """Return each chunk's share of these rows of the Gram matrices. See `block_algebra.find_grams`."""
        self._rows[0] = first_row
        self._rows[1] = last_row
        self._grams.run()
        return self._gram_sums

    def update(self, steps: Floats, means: Floats, values: list[float]) -> Floats:
        """Do as `block_algebra.update_pair` does, and return each chunk's share of the squared residuals."""
        self._steps[:] = steps
        self._means[:] = means
        self._values[:] = values
        self._update.run()
        return self._squares
