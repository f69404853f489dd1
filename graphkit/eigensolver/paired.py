"""What the preconditioners share that run on the parallel loop, and treat two vectors in each pass over the edges."""

from abc import ABC, abstractmethod

import numpy as np

from graphkit.eigensolver.kernels import matvec
from graphkit.eigensolver.kernels.pairs import Pairs, TwoRows
from graphkit.runtime.arrays import Floats
from graphkit.runtime.parallel import row_chunks
from graphkit.sparse.csr import Csr


class PairedPreconditioner(ABC):
    """An operator T ≈ L⁺."""

    def __init__(self, graph: Csr) -> None:
        self._graph = graph
        self._row_chunks = row_chunks(graph.indptr)

    @abstractmethod
    def solve(self, rhs: TwoRows) -> Pairs:
        """Return Tb for both right-hand sides b, in an array that the next call overwrites."""

    def correct(self, residuals: TwoRows, corrections: TwoRows) -> Floats:
        """Write the corrections w = Tr, and overwrite the residuals r with Lw. Return both rᵀw."""
        dots = np.empty((len(self._row_chunks.spans), 2))
        matvec.multiply_pair(self._row_chunks, self._graph, self.solve(residuals), corrections, residuals, dots)
        return np.asarray(dots.sum(axis=0))
