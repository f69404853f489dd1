"""Approximate inverses of a connected graph's Laplacian, and which suits a graph."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.eigensolver.cholesky import ApproximateCholesky
from graphkit.eigensolver.kernels import transfer
from graphkit.runtime.arrays import Floats, Indices, Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.coarsening import Coarsening, coarsen
from graphkit.sparse.csr import FREE, Csr, Level, as_matrix, degrees
from graphkit.sparse.orderings import narrowed, sorted_by_degree

Solve = Callable[[Floats, Floats], float]
"""Given b, writes about L⁺b, up to a constant. It may spoil b. Returns bᵀL⁺b where it knows that, else infinity."""

Method = Literal["cholesky", "jacobi", "multigrid"]

_LEVELS = 3
_BOOST = 1.7
_JOIN_THRESHOLD = 100.0  # aggregates as large as they come
_FEW_NODES = 4_000
_EVEN_WEIGHTS = 100
_PROBED_NODES = 20_000


def choose(graph: Csr) -> Method:
    heaviest = float(graph.weights.max())
    spread = heaviest / float(graph.weights.min())
    if _EVEN_WEIGHTS < spread <= _EVEN_WEIGHTS**2:  # a few light edges, as to outlying points, do no harm
        spread = heaviest / float(np.quantile(graph.weights[:: len(graph.weights) // 4096 + 1], 0.01))
    return choose_by(np.diff(graph.indptr), spread, partial(_spreads_fast, graph))


def choose_by(edge_counts: NDArray[Any], weight_spread: float, spreads_fast: Callable[[], bool]) -> Method:
    """Cholesky is dependable on every graph; the other two are much cheaper where they work."""
    mean = edge_counts.mean()
    if len(edge_counts) < _FEW_NODES or mean < 2.8 or weight_spread > _EVEN_WEIGHTS:
        return "cholesky"
    has_fringe, has_hubs = edge_counts.min() < 3, edge_counts.max() > 10 * mean
    if not (has_fringe and has_hubs) and spreads_fast():
        return "cholesky" if has_fringe else "jacobi"
    return "cholesky" if has_hubs else "multigrid"


def jacobi(diagonal: Floats) -> Solve:
    inverse_degrees = 1 / diagonal

    def solve(supply: Floats, solution: Floats) -> float:
        np.multiply(supply, inverse_degrees, out=solution)
        return math.inf

    return solve


def cholesky(graph: Csr, seed: int) -> Solve:
    factor = ApproximateCholesky(graph, seed)

    def solve(supply: Floats, solution: Floats) -> float:
        solution[:] = supply
        return factor.solve(solution)

    return solve


class Grid(NamedTuple):
    graph: Csr
    inverse_degrees: Floats
    parents: Indices
    coarse_count: int

    def prolong(self, supply: Floats, coarse_solution: Floats, solution: Floats) -> None:
        """A constant on each aggregate overstates a smooth vector's energy, so the coarse solution is boosted."""
        transfer.prolong(self.graph, self.inverse_degrees, supply, self.parents, coarse_solution, _BOOST, solution)


def aggregates(graph: Csr, zones: Ints, seed: int, workers: Workers) -> Coarsening | None:
    level = Level(graph, np.ones((len(zones), 1)), np.full(len(zones), FREE, np.int32))
    return coarsen(level, zones, 200, _JOIN_THRESHOLD, seed, workers)


def multigrid(graph: Csr, seed: int, workers: Workers) -> Solve:
    """A cycle over a few levels of small aggregates, with Cholesky below them. It smooths on the way up only."""
    grids = []
    for _ in range(_LEVELS):
        if (step := aggregates(graph, np.zeros(graph.node_count, np.int32), seed, workers)) is None:
            break
        coarse, _, ranks = sorted_by_degree(step.coarse.graph)
        grids.append(Grid(narrowed(graph), 1 / degrees(graph), ranks.take(step.parents), coarse.node_count))
        graph = coarse
    coarsest = cholesky(graph, seed)

    def cycle(supply: Floats, solution: Floats, depth: int = 0) -> float:
        if depth == len(grids):
            coarsest(supply, solution)
            return math.inf
        grid = grids[depth]
        coarse_supply, coarse_solution = np.empty((2, grid.coarse_count))
        transfer.restrict(supply, grid.parents, coarse_supply)
        cycle(coarse_supply, coarse_solution, depth + 1)
        grid.prolong(supply, coarse_solution, solution)
        return math.inf

    return cycle


def _spreads_fast(graph: Csr) -> bool:
    """Whether a ball around a node grows about as fast as in a random graph."""
    mean_degree = len(graph.indices) / graph.node_count
    goal, matrix = min(graph.node_count // 2, _PROBED_NODES), as_matrix(graph)
    is_reached, rim, reached = np.zeros(graph.node_count, bool), np.zeros(1, np.int64), 0
    for _ in range(round(math.log(goal) / math.log(mean_degree - 1)) + 2):
        around = matrix[rim].indices
        before = is_reached.copy()
        is_reached[around] = True
        rim = np.flatnonzero(is_reached != before)
        if (reached := reached + len(rim)) >= goal:
            return True
    return False
