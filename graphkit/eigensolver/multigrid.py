"""A symmetric V-cycle of unsmoothed aggregation multigrid (Braess 1995), with approximate Cholesky at the bottom.

The smoother is a Chebyshev polynomial of the fourth kind (Lottes 2023), applied as damped Jacobi sweeps. Those read
only the sweep before them, so the threads can share the rows in any way.
"""

import math

import numpy as np

from graphkit.eigensolver.cholesky import ApproximateCholesky
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import transfer
from graphkit.eigensolver.kernels.pairs import Pairs, TwoRows, empty_pairs
from graphkit.eigensolver.paired import PairedPreconditioner
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.parallel import BoundLoop, chunks, in_sub_rounds, row_chunks
from graphkit.runtime.primitives import bucket_sort, gather
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import FREE, Csr, Level, degrees
from graphkit.sparse.orderings import sorted_by_degree

_JOIN_THRESHOLD = 100.0  # This is so high that aggregates grow as large as they can.
_LEAST_AGGREGATES = 200  # No aggregate grows past a small multiple of this share of the nodes.


def aggregates(graph: Csr, zones: Ints, seed: int) -> Coarsening | None:
    """Return the next coarser level, in which only nodes of equal `zones` merge, or None if there is none."""
    level = Level(graph, np.ones((len(zones), 1)), np.full(len(zones), FREE, np.int32))
    return coarsen(level, zones, _LEAST_AGGREGATES, _JOIN_THRESHOLD, seed)


def dampings(sweeps: int) -> list[float]:
    """Return the damping of each Jacobi sweep. They are the reciprocals of the polynomial's roots."""
    angles = (math.pi * sweep / (sweeps + 0.5) for sweep in range(1, sweeps + 1))
    return [2 / (CONFIG.smoothed_up_to * (1 - math.cos(angle))) for angle in angles]


class _Grid:
    """One level above the bottom, with the arrays that a cycle writes."""

    def __init__(self, graph: Csr, degrees: Floats, parents: Ints, coarse_count: int, sweeps: int) -> None:
        self._graph = graph
        self._degrees = degrees
        self._parents = parents
        self._members = bucket_sort(parents, coarse_count)
        self._dampings = dampings(sweeps)
        self._chunks = row_chunks(graph.indptr)
        self._coarse_chunks = row_chunks(self._members.starts)
        self._coarse_rhs = empty_pairs(coarse_count)
        self._solution = empty_pairs(graph.node_count)
        self._spare = empty_pairs(graph.node_count)

    def descend(self, rhs: Pairs) -> Pairs:
        """Smooth from zero, and return the right-hand side for the next level."""
        loops = [transfer.relax_from_zero.bind(self._degrees, rhs, self._dampings[0], self._solution)]
        loops += [self._next_sweep(rhs, damping) for damping in self._dampings[1:]]
        loops.append(transfer.find_residual.bind(self._graph, rhs, self._solution, self._spare))
        in_sub_rounds(self._chunks, None, *loops)
        transfer.restrict(self._coarse_chunks, self._members, self._parents, self._spare, self._coarse_rhs)
        return self._coarse_rhs

    def ascend(self, rhs: Pairs, coarse_solution: Pairs, overcorrection: float) -> Pairs:
        """Add the next level's correction, smooth again, and return the solution."""
        loops = [transfer.prolong.bind(self._parents, coarse_solution, overcorrection, self._solution)]
        loops += [self._next_sweep(rhs, damping) for damping in self._dampings]
        in_sub_rounds(self._chunks, None, *loops)
        return self._solution

    def _next_sweep(self, rhs: Pairs, damping: float) -> BoundLoop:
        """Return a sweep into the spare array, which thereby becomes the solution."""
        self._solution, self._spare = self._spare, self._solution
        return transfer.relax.bind(self._graph, self._degrees, rhs, damping, self._spare, self._solution)


class Multigrid(PairedPreconditioner):
    def __init__(self, graph: Csr, own_degrees: Floats, overcorrection: float, seed: int) -> None:
        """Build the levels. A constant on each aggregate overstates a smooth vector's energy, so each coarse solution
        is multiplied by `overcorrection`."""
        super().__init__(graph)
        self._overcorrection = overcorrection
        self._rhs = empty_pairs(graph.node_count)
        self._node_chunks = chunks(graph.node_count)
        self._grids: list[_Grid] = []
        arcs = len(graph.indices)
        while len(graph.indices) > max(CONFIG.bottom_share * arcs, CONFIG.bottom_arcs):
            step = aggregates(graph, np.zeros(graph.node_count, np.int32), seed)
            if step is None:
                break
            coarse, _, ranks = sorted_by_degree(step.coarse.graph)
            parents = gather(ranks.view(np.int32), step.parents)
            sweeps = 2 if len(graph.indices) <= CONFIG.two_sweeps_share * arcs else 1
            self._grids.append(_Grid(graph, own_degrees, parents, coarse.node_count, sweeps))
            graph = coarse
            own_degrees = degrees(coarse)
        self._bottom = ApproximateCholesky(graph, seed)

    def solve(self, rhs: TwoRows) -> Pairs:
        transfer.pack(self._node_chunks, rhs, self._rhs)
        return self._cycle(self._rhs, 0)

    def _cycle(self, rhs: Pairs, depth: int) -> Pairs:
        if depth == len(self._grids):
            return self._solve_at_bottom(rhs)
        grid = self._grids[depth]
        return grid.ascend(rhs, self._cycle(grid.descend(rhs), depth + 1), self._overcorrection)

    def _solve_at_bottom(self, rhs: Pairs) -> Pairs:
        solution = empty_pairs(len(rhs))
        for part, own_rhs in ((solution.real, rhs.real), (solution.imag, rhs.imag)):
            vector = own_rhs.astype(np.float64)
            self._bottom.solve(vector)
            # A constant would take up the digits of single precision.
            part[:] = vector - vector.sum() / len(vector)
        return solution
