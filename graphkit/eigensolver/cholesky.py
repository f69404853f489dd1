"""An approximate inverse of a connected graph's Laplacian."""

import numpy as np

from graphkit.eigensolver.kernels import factorisation
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.csr import Csr

_COLUMNS_A_CALL = 20_000  # few enough for Ctrl-C to be seen promptly


class ApproximateCholesky:
    def __init__(self, graph: Csr, seed: int) -> None:
        nodes, halves = graph.node_count, len(graph.indices)

        def ints(count: int) -> "np.ndarray[tuple[int], np.dtype[np.int32]]":
            return np.full(count, factorisation.NONE, np.int32)

        # What is left of a road network once its chains are gone is small and flat, and cheap to factor exactly.
        exact_up_to, edges = 16 if halves < 3 * nodes else 3, min(3 * halves // 2, 2**30 - 1)
        following, target = np.empty((2, 2 * edges), np.int32)
        remaining = factorisation.Remaining(ints(nodes), following, target, np.empty(edges), np.zeros(1, np.int64))
        queue = factorisation.DegreeQueue(ints(nodes), ints(nodes), ints(nodes), ints(nodes))
        star = factorisation.Star(ints(nodes), ints(nodes), np.empty(nodes), np.empty(nodes + 1))
        factor = factorisation.Factor(
            order=np.empty(nodes, np.uint32),
            pivots=np.empty(nodes),
            starts=np.zeros(nodes + 1, np.int64),
            neighbours=np.empty(2 * halves, np.uint32),
            shares=np.empty(2 * halves),
        )
        factorisation.load(graph, remaining, queue)
        done = 0
        while done < nodes:
            stop_if_abandoned()
            progress.report("Factorising the Laplacian", done / nodes)
            goal = min(done + _COLUMNS_A_CALL, nodes)
            done = factorisation.eliminate(remaining, queue, star, factor, done, goal, exact_up_to, seed)
            if done < goal:
                room = 2 * len(factor.shares)
                factor = factor._replace(
                    neighbours=np.resize(factor.neighbours, room), shares=np.resize(factor.shares, room)
                )
        self._factor = factor

    def __sizeof__(self) -> int:
        """Dask places and spills by this."""
        return sum(array.nbytes for array in self._factor)

    def solve(self, vector: Floats) -> float:
        """Overwrite b with about L⁺b, up to a constant, and return about bᵀL⁺b."""
        return factorisation.solve(self._factor, vector)
