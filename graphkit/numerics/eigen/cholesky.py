"""An approximate inverse of a connected graph's Laplacian."""

import numpy as np

from graphkit import kernels, progress
from graphkit.kernels.arrays import Csr, Floats
from graphkit.numerics.threads import stop_if_abandoned

_COLUMNS_A_CALL = 20_000  # few enough for Ctrl-C to be seen promptly


class ApproximateCholesky:
    def __init__(self, graph: Csr, seed: int) -> None:
        cholesky = kernels.cholesky
        nodes, halves = graph.node_count, len(graph.indices)

        def ints(count: int) -> "np.ndarray[tuple[int], np.dtype[np.int32]]":
            return np.full(count, cholesky.NONE, np.int32)

        # What is left of a road network once its chains are gone is small and flat, and cheap to factor exactly.
        exact_up_to, edges = 16 if halves < 3 * nodes else 3, min(3 * halves // 2, 2**30 - 1)
        following, target = np.empty((2, 2 * edges), np.int32)
        remaining = cholesky.Remaining(ints(nodes), following, target, np.empty(edges), np.zeros(1, np.int64))
        queue = cholesky.DegreeQueue(ints(nodes), ints(nodes), ints(nodes), ints(nodes))
        star = cholesky.Star(ints(nodes), ints(nodes), np.empty(nodes), np.empty(nodes + 1))
        factor = cholesky.Factor(
            order=np.empty(nodes, np.uint32),
            pivots=np.empty(nodes),
            starts=np.zeros(nodes + 1, np.int64),
            neighbours=np.empty(2 * halves, np.uint32),
            shares=np.empty(2 * halves),
        )
        cholesky.load(graph, remaining, queue)
        done = 0
        while done < nodes:
            stop_if_abandoned()
            progress.report("Factorising the Laplacian", done / nodes)
            goal = min(done + _COLUMNS_A_CALL, nodes)
            done = cholesky.eliminate(remaining, queue, star, factor, done, goal, exact_up_to, seed)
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
        return kernels.cholesky.solve(self._factor, vector)
