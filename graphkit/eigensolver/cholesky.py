"""The approximate Cholesky preconditioner. `kernels.factorisation` has the method and its references."""

import numpy as np

from graphkit.eigensolver.kernels import factorisation
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.csr import Csr

_COLUMNS_A_CALL = 20_000  # These are few enough for Ctrl-C to be seen promptly.


class ApproximateCholesky:
    def __init__(self, graph: Csr, seed: int) -> None:
        nodes = graph.node_count
        # What is left of a road network once its chains are gone is small and flat, and cheap to factor exactly.
        exact_up_to = 16 if len(graph.indices) < 3 * nodes else 3
        remaining, queue, star, factor = factorisation.workspace(graph)
        factorisation.load(graph, remaining, queue)
        done = 0
        while done < nodes:
            stop_if_abandoned()
            progress.report("Factorising the Laplacian", done / nodes)
            goal = min(done + _COLUMNS_A_CALL, nodes)
            done = factorisation.eliminate(remaining, queue, star, factor, done, goal, exact_up_to, seed)
            if done < goal:
                factor = factor.grown()
        if checks.ENABLED:
            checks.require(len(np.unique(factor.order)) == nodes, "each node is eliminated once")
            sums = np.bincount(
                np.repeat(np.arange(nodes), np.diff(factor.starts)), factor.multipliers[: factor.starts[-1]]
            )
            checks.require(np.allclose(sums[sums != 0], 1), "the multipliers of a column sum to 1")
        self._factor = factor

    def __sizeof__(self) -> int:
        """Return the factor's bytes, by which Dask places and spills it."""
        return sum(array.nbytes for array in self._factor)

    def solve(self, vector: Floats) -> float:
        """Overwrite b with about L⁺b, up to a constant, and return about bᵀL⁺b."""
        return factorisation.solve(self._factor, vector)
