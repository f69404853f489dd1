"""The approximate and the incomplete Cholesky factor. `kernels.factorisation` has the former's references."""

from functools import partial

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import factorisation, ordered_factorisation
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.csr import Csr

_COLUMNS_A_CALL = 20_000  # These are few enough for Ctrl-C to be seen promptly.


class ApproximateCholesky:
    def __init__(self, graph: Csr, seed: int, is_ordered: bool = False) -> None:
        """Eliminate a node of least remaining degree in each step, or go by number if the graph `is_ordered`."""
        nodes = graph.node_count
        if is_ordered:
            fill, star, factor = ordered_factorisation.workspace(graph)
            eliminate = partial(ordered_factorisation.eliminate, graph, fill, star)
        else:
            # What is left of a road network once its chains are gone is small and flat, and cheap to factor exactly.
            exact_up_to = 16 if len(graph.indices) < 3 * nodes else 3
            remaining, queue, star, factor = factorisation.workspace(graph)
            factorisation.load(graph, remaining, queue)
            eliminate = partial(factorisation.eliminate, remaining, queue, star, exact_up_to)
        done = 0
        while done < nodes:
            stop_if_abandoned()
            progress.report("Factorising the Laplacian", done / nodes)
            goal = min(done + _COLUMNS_A_CALL, nodes)
            done = eliminate(factor, done, goal, seed)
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


def incomplete_factor(graph: Csr, degrees: Floats, shifts: Floats) -> factorisation.Factor:
    """Factorise L − diag(shifts) so that only the pivots change (Meijerink, van der Vorst 1977)."""
    factor = factorisation.Factor.empty(graph.node_count, len(graph.indices) // 2 + 1)
    np.subtract(degrees, shifts, out=factor.pivots)
    ordered_factorisation.eliminate_without_fill(graph, CONFIG.least_pivot * degrees, factor)
    return factor
