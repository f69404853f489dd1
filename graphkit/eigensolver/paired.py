"""What the preconditioners share that run on the parallel loop, and treat two vectors in each pass over the edges."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from graphkit.eigensolver.kernels import matvec
from graphkit.eigensolver.kernels.pairs import TwoRows, empty_pairs
from graphkit.runtime.arrays import Floats
from graphkit.runtime.parallel import Prepared, row_chunks
from graphkit.sparse.csr import Csr

Stage = Callable[[], object]


class PairedPreconditioner(ABC):
    """An operator T ≈ L⁺."""

    def __init__(self, graph: Csr) -> None:
        self._graph = graph
        self._solution = empty_pairs(graph.node_count)

    @abstractmethod
    def _stages(self, rhs: TwoRows) -> list[Stage]:
        """Return calls that, made in turn, leave Tb in `_solution` for both right-hand sides b."""

    def prepare(self, residuals: TwoRows, corrections: TwoRows) -> Callable[[], Floats]:
        """Return a call that writes both corrections w = Tr, overwrites each residual r with Lw, and returns rᵀw."""
        chunks = row_chunks(self._graph.indptr)
        dots = np.empty((2, len(chunks.spans)))
        product = Prepared(chunks, matvec.multiply_pair.bind(self._graph, self._solution, corrections, residuals, dots))
        stages = [*self._stages(residuals), product.run]

        def correct() -> Floats:
            for stage in stages:
                stage()
            return np.asarray(dots.sum(axis=1))

        return correct
