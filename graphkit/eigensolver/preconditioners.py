"""The choice of a preconditioner T ≈ L⁺, and those that treat one vector at a time: Jacobi and Cholesky."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from graphkit.eigensolver.cholesky import ApproximateCholesky
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import factorisation
from graphkit.runtime.arrays import Floats, stored
from graphkit.sparse.csr import Csr

Solve = Callable[[Floats, Floats], float]
"""It writes about L⁺b, up to a constant, and may overwrite the right-hand side b. It returns bᵀL⁺b or infinity."""

Method = Literal["cholesky", "incomplete", "jacobi", "multigrid"]


def choose(graph: Csr) -> Method:
    """Return the method to begin with. Networks begin with the incomplete factor, which takes no time to make."""
    mean_degree = len(graph.indices) / graph.node_count
    if _needs_cholesky(mean_degree, _weight_spread(stored(graph.weights))):
        return "cholesky"
    if graph.node_count < CONFIG.cholesky_below_nodes:
        return "incomplete" if mean_degree > CONFIG.small_network_degree else "cholesky"
    return "incomplete" if _has_hubs(np.diff(graph.indptr), mean_degree) or _is_expander(graph) else "multigrid"


def _weight_spread(weights: Floats) -> float:
    """Return the heaviest weight over the lightest. A few fairly light edges, as to outliers, do not count."""
    heaviest = float(weights.max())
    spread = heaviest / float(weights.min())
    if CONFIG.max_weight_spread < spread <= CONFIG.max_weight_spread**2:
        return heaviest / float(np.quantile(weights[:: len(weights) // 4096 + 1], 0.01))
    return spread


def choose_on_dask(edge_counts: NDArray[Any], weight_spread: float, is_expander: Callable[[], bool]) -> Method:
    """Return the method for a graph on Dask. Cholesky is dependable; the others are much cheaper where they work."""
    mean_degree = float(edge_counts.mean())
    if len(edge_counts) < CONFIG.cholesky_below_nodes or _needs_cholesky(mean_degree, weight_spread):
        return "cholesky"
    has_low_degrees = edge_counts.min() < 3
    has_hubs = _has_hubs(edge_counts, mean_degree)
    if not (has_low_degrees and has_hubs) and is_expander():
        return "cholesky" if has_low_degrees else "jacobi"
    return "cholesky" if has_hubs else "multigrid"


def _needs_cholesky(mean_degree: float, weight_spread: float) -> bool:
    is_nearly_a_tree = mean_degree < 2.8
    return is_nearly_a_tree or weight_spread > CONFIG.max_weight_spread


def _has_hubs(edge_counts: NDArray[Any], mean_degree: float) -> bool:
    return bool(edge_counts.max() > CONFIG.hub_degree_ratio * mean_degree)


def jacobi(diagonal: Floats) -> Solve:
    inverse_degrees = 1 / diagonal

    def solve(rhs: Floats, solution: Floats) -> float:
        np.multiply(rhs, inverse_degrees, out=solution)
        return math.inf

    return solve


def exact(factor: factorisation.Factor) -> Solve:
    return partial(_solve_a_copy, factor)


def cholesky(graph: Csr, seed: int, is_ordered: bool = False) -> Solve:
    return partial(_solve_a_copy, ApproximateCholesky(graph, seed, is_ordered).factor)


def _solve_a_copy(factor: factorisation.Factor, rhs: Floats, solution: Floats) -> float:
    solution[:] = rhs
    return factorisation.solve(factor, solution)


def _is_expander(graph: Csr) -> bool:
    """Return whether a ball around a node grows about as fast as in a random graph."""
    mean_degree = len(graph.indices) / graph.node_count
    goal = min(graph.node_count // 2, CONFIG.expander_probe_nodes)
    is_reached = np.zeros(graph.node_count, bool)
    frontier = np.zeros(1, np.int64)
    for _ in range(round(math.log(goal) / math.log(mean_degree - 1)) + 2):
        starts = graph.indptr[frontier].astype(np.int64)
        lengths = graph.indptr[frontier + 1] - starts
        arcs = np.arange(lengths.sum()) + np.repeat(starts + lengths - lengths.cumsum(), lengths)
        before = is_reached.copy()
        is_reached[graph.indices[arcs]] = True
        if np.count_nonzero(is_reached) >= goal:
            return True
        frontier = np.flatnonzero(is_reached != before)
    return False
