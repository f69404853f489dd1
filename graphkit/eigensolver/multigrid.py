"""A symmetric V-cycle of unsmoothed aggregation multigrid (Braess 1995), with approximate Cholesky at the bottom.

The smoother is a Chebyshev polynomial of the fourth kind (Lottes 2023), applied as damped Jacobi sweeps. Those read
only the sweep before them, so the threads can share the rows in any way.
"""

import math
from functools import partial

import numpy as np

from graphkit.eigensolver.cholesky import ApproximateCholesky
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import transfer
from graphkit.eigensolver.kernels.pairs import Pairs, TwoRows, empty_pairs
from graphkit.eigensolver.paired import PairedPreconditioner, Stage
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.parallel import Prepared, chunks, row_chunks
from graphkit.runtime.primitives import bucket_sort, gather, zeros
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import Csr, Level, degrees
from graphkit.sparse.orderings import sorted_by_degree

_JOIN_THRESHOLD = 100.0  # This is so high that aggregates grow as large as they can.
_LEAST_AGGREGATES = 200  # No aggregate grows past a small multiple of this share of the nodes.


def aggregates(graph: Csr, zones: Ints, seed: int) -> Coarsening | None:
    """Return the next coarser level, in which only nodes of equal `zones` merge, or None if there is none."""
    return coarsen(Level.unpinned(graph), zones, _LEAST_AGGREGATES, _JOIN_THRESHOLD, seed)


def dampings(sweeps: int) -> list[float]:
    """Return the damping of each Jacobi sweep. They are the reciprocals of the polynomial's roots."""
    angles = (math.pi * sweep / (sweeps + 0.5) for sweep in range(1, sweeps + 1))
    return [2 / (CONFIG.smoothed_up_to * (1 - math.cos(angle))) for angle in angles]


class Multigrid(PairedPreconditioner):
    def __init__(self, graph: Csr, own_degrees: Floats, overcorrection: float, seed: int) -> None:
        """Build the levels, and prepare the loops of a cycle.

        A constant on each aggregate overstates a smooth vector's energy, so each coarse solution is multiplied by
        `overcorrection`.
        """
        super().__init__(graph)
        self._overcorrection = overcorrection
        self._seed = seed
        self._rhs = empty_pairs(graph.node_count)
        self._cycle = self._cycle_on(graph, own_degrees, self._rhs, self._solution)

    def _stages(self, rhs: TwoRows) -> list[Stage]:
        return [Prepared(chunks(len(self._rhs)), transfer.pack.bind(rhs, self._rhs)).run, *self._cycle]

    def _cycle_on(self, graph: Csr, own_degrees: Floats, rhs: Pairs, solution: Pairs) -> list[Stage]:
        """Return the stages of a cycle on this level and those below it."""
        share = len(graph.indices) / len(self._graph.indices)
        is_small = share <= CONFIG.bottom_share or len(graph.indices) <= CONFIG.bottom_arcs
        step = None if is_small else aggregates(graph, zeros(graph.node_count, np.int32), self._seed)
        if step is None:
            return [partial(_solve_each, ApproximateCholesky(graph, self._seed), rhs, solution)]
        coarse, _, ranks = sorted_by_degree(step.coarse.graph)
        parents = gather(ranks.view(np.int32), step.parents)
        del step  # The levels below can use its memory.
        members = bucket_sort(parents, coarse.node_count)
        coarse_rhs = empty_pairs(coarse.node_count)
        coarse_solution = empty_pairs(coarse.node_count)

        # Each sweep reads one array and writes the other. After the first, their number is odd.
        current = empty_pairs(graph.node_count)
        spare = solution
        sweeps = dampings(2 if share <= CONFIG.two_sweeps_share else 1)
        down = [transfer.relax_from_zero.bind(own_degrees, rhs, sweeps[0], current)]
        for damping in sweeps[1:]:
            down.append(transfer.relax.bind(graph, own_degrees, rhs, damping, current, spare))
            current, spare = spare, current
        down.append(transfer.find_residual.bind(graph, rhs, current, spare))
        restriction = transfer.restrict.bind(members, gather(parents, members.items.view(np.int32)), spare, coarse_rhs)
        up = [transfer.prolong.bind(parents, coarse_solution, self._overcorrection, current)]
        for damping in sweeps:
            up.append(transfer.relax.bind(graph, own_degrees, rhs, damping, current, spare))
            current, spare = spare, current

        rows = row_chunks(graph.indptr)
        return [
            Prepared(rows, *down).run,
            Prepared(row_chunks(members.starts), restriction).run,
            *self._cycle_on(coarse, degrees(coarse), coarse_rhs, coarse_solution),
            Prepared(rows, *up).run,
        ]


def _solve_each(factor: ApproximateCholesky, rhs: Pairs, solution: Pairs) -> None:
    for part, own_rhs in ((solution.real, rhs.real), (solution.imag, rhs.imag)):
        vector = own_rhs.astype(np.float64)
        factor.solve(vector)
        # A constant would take up the digits of single precision.
        part[:] = vector - vector.sum() / len(vector)
