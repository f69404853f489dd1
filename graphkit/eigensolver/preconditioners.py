"""The preconditioners T ≈ L⁺ (Jacobi, incomplete and approximate Cholesky, and multigrid), and the choice of one."""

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
from graphkit.sparse.csr import Csr, as_matrix

Solve = Callable[[Floats, Floats], float]
"""It writes about L⁺b, up to a constant, and may overwrite the right-hand side b. It returns bᵀL⁺b or infinity."""

Method = Literal["cholesky", "incomplete", "jacobi", "multigrid"]


def choose(graph: Csr) -> Method:
    """Return the method to begin with. Networks begin with the incomplete factor, which takes no time to make."""
    heaviest = float(stored(graph.weights).max())
    spread = heaviest / float(stored(graph.weights).min())
    if (
        CONFIG.max_weight_spread < spread <= CONFIG.max_weight_spread**2
    ):  # A few light edges, as to outliers, do no harm.
        spread = heaviest / float(np.quantile(graph.weights[:: len(graph.weights) // 4096 + 1], 0.01))
    edge_counts = np.diff(graph.indptr)
    if _needs_cholesky(edge_counts, spread):
        return "cholesky"
    if graph.node_count < CONFIG.cholesky_below_nodes:
        return "incomplete" if edge_counts.mean() > CONFIG.small_network_degree else "cholesky"
    return "multigrid" if choose_by(edge_counts, spread, partial(_is_expander, graph)) == "multigrid" else "incomplete"


def choose_by(edge_counts: NDArray[Any], weight_spread: float, is_expander: Callable[[], bool]) -> Method:
    """Cholesky is dependable on every graph; the other two are much cheaper where they work."""
    if len(edge_counts) < CONFIG.cholesky_below_nodes or _needs_cholesky(edge_counts, weight_spread):
        return "cholesky"
    has_low_degrees, has_hubs = edge_counts.min() < 3, edge_counts.max() > 10 * edge_counts.mean()
    if not (has_low_degrees and has_hubs) and is_expander():
        return "cholesky" if has_low_degrees else "jacobi"
    return "cholesky" if has_hubs else "multigrid"


def _needs_cholesky(edge_counts: NDArray[Any], weight_spread: float) -> bool:
    is_nearly_a_tree = edge_counts.mean() < 2.8
    return is_nearly_a_tree or weight_spread > CONFIG.max_weight_spread


def jacobi(diagonal: Floats) -> Solve:
    inverse_degrees = 1 / diagonal

    def solve(rhs: Floats, solution: Floats) -> float:
        np.multiply(rhs, inverse_degrees, out=solution)
        return math.inf

    return solve


def exact(factor: factorisation.Factor) -> Solve:
    return _on_a_copy(partial(factorisation.solve, factor), gives_energy=True)


def cholesky(graph: Csr, seed: int, is_ordered: bool = False) -> Solve:
    return _on_a_copy(ApproximateCholesky(graph, seed, is_ordered).solve, gives_energy=True)


def _on_a_copy(solve_in_place: Callable[[Floats], float], gives_energy: bool) -> Solve:
    def solve(rhs: Floats, solution: Floats) -> float:
        solution[:] = rhs
        energy = solve_in_place(solution)
        return energy if gives_energy else math.inf

    return solve


def _is_expander(graph: Csr) -> bool:
    """Return whether a ball around a node grows about as fast as in a random graph."""
    mean_degree = len(graph.indices) / graph.node_count
    goal, matrix = min(graph.node_count // 2, CONFIG.expander_probe_nodes), as_matrix(graph)
    is_reached, frontier, reached = np.zeros(graph.node_count, bool), np.zeros(1, np.int64), 0
    for _ in range(round(math.log(goal) / math.log(mean_degree - 1)) + 2):
        around = matrix[frontier].indices
        before = is_reached.copy()
        is_reached[around] = True
        frontier = np.flatnonzero(is_reached != before)
        if (reached := reached + len(frontier)) >= goal:
            return True
    return False
