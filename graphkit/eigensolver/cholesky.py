"""Approximate and exact Cholesky factors. `kernels.factorisation` has the method and its references."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import factorisation, ordered_factorisation
from graphkit.eigensolver.kernels.factorisation import Factor
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.csr import Csr, as_csr

_MOST_EDGES = 2**30 - 1  # Half-edges are numbered in 32 bits.
_COLUMNS_A_CALL = 20_000  # These are few enough for Ctrl-C to be seen promptly.

_Eliminate = Callable[[Factor, int, int, int], int]


class ApproximateCholesky:
    def __init__(self, graph: Csr, seed: int, is_ordered: bool = False) -> None:
        """Eliminate a node of least remaining degree in each step, or go by number if the graph `is_ordered`."""
        nodes, arcs = graph.node_count, len(graph.indices)
        if is_ordered:
            fill, star, factor = ordered_factorisation.workspace(graph)
            eliminate = partial(ordered_factorisation.eliminate, graph, fill, star)
        else:
            remaining, queue, star, factor = factorisation.workspace(graph, min(3 * arcs // 2, _MOST_EDGES))
            factorisation.load(graph, remaining, queue, star, 0, nodes)
            eliminate = partial(factorisation.eliminate, remaining, queue, star, exact_degree(graph))
        self.factor = _completed(factor, eliminate, seed, lambda done: _COLUMNS_A_CALL)

    def __sizeof__(self) -> int:
        """Return the factor's bytes, by which Dask places and spills it."""
        return sum(array.nbytes for array in self.factor)

    def solve(self, vector: Floats) -> float:
        """Overwrite b with about L⁺b, up to a constant, and return about bᵀL⁺b."""
        return factorisation.solve(self.factor, vector)


def exact_degree(graph: Csr) -> int:
    """Return the degree up to which nodes are eliminated exactly.

    What is left of a road network once its chains are gone is small and flat, and cheap to factor exactly.
    """
    return 16 if len(graph.indices) < 3 * graph.node_count else 3


class GroundedCholesky:
    """An approximate factor C, for which CCᵀ ≈ L + diag(ties). A tie is an edge to a ground node, whose entry is 0.

    Nothing is subtracted in making it, and the ground is eliminated last, so weights and ties may span any range.
    """

    def __init__(self, graph: Csr, ties: Floats, seed: int) -> None:
        grounded = with_ground(graph, ties)
        nodes = graph.node_count
        exact_up_to = max(math.isqrt(CONFIG.exact_steps_work // nodes), 4)
        room = 3 * len(grounded.indices) // 2 + 2 * nodes * min(exact_up_to, nodes)
        remaining, queue, star, factor = factorisation.workspace(grounded, min(room, _MOST_EDGES), has_ground=True)
        factorisation.load(grounded, remaining, queue, star, 0, nodes + 1)
        eliminate = partial(factorisation.eliminate, remaining, queue, star, exact_up_to)
        factor = factor._replace(order=factor.order[:nodes], pivots=factor.pivots[:nodes], starts=factor.starts[:-1])
        self._factor = _completed(factor, eliminate, seed, lambda done: _COLUMNS_A_CALL)  # The ground has no column.
        self._roots = np.empty(nodes)
        self._roots[factor.order] = np.sqrt(np.maximum(factor.pivots, np.finfo(float).tiny))

    def forward(self, rhs: Floats) -> Floats:
        """Return C⁻¹b."""
        vector = np.append(rhs, 0.0)
        factorisation.substitute_forward(self._factor, vector)
        return np.asarray(vector[:-1] * self._roots)

    def back(self, coordinates: Floats) -> Floats:
        """Return C⁻ᵀy."""
        vector = np.append(coordinates / self._roots, 0.0)
        factorisation.substitute_back(self._factor, vector)
        return vector[:-1]

    def coordinates_of(self, vector: Floats) -> Floats:
        """Return Cᵀx, which undoes `back`."""
        order, _, starts, neighbours, multipliers = self._factor
        entries = multipliers[: starts[-1]], neighbours[: starts[-1]], starts
        differences = vector.copy()
        differences[order] -= csr_array(entries, shape=(len(order), len(order) + 1)) @ np.append(vector, 0.0)
        return np.asarray(differences * self._roots)

    def roundings(self, vectors: Floats) -> Floats:
        """Return how large each coordinate of y must be to show in these x = C⁻ᵀy."""
        return np.asarray(np.abs(vectors) * (np.finfo(float).eps * self._roots))

    def solve(self, rhs: Floats) -> Floats:
        """Return about (L + diag(ties))⁻¹b."""
        return self.back(self.forward(rhs))


def with_ground(graph: Csr, ties: Floats) -> Csr:
    """Return the graph with one more node, to which every other is joined by an edge of the weight in `ties`."""
    nodes = graph.node_count
    row_ends = graph.indptr[1:].astype(np.int64)
    indptr = np.concatenate([[0], row_ends + np.arange(1, nodes + 1), [row_ends[-1] + 2 * nodes]])
    indices = np.append(np.insert(graph.indices, row_ends, nodes), np.arange(nodes, dtype=np.uint32))
    return as_csr(indptr, indices, np.append(np.insert(graph.weights, row_ends, ties), ties))


def exact_factor(graph: Csr) -> Factor | None:
    """Return the exact factor, or None once its fill outgrows that of a road network."""
    nodes = graph.node_count
    room = min(CONFIG.max_exact_fill * len(graph.indices) // 2, _MOST_EDGES)
    remaining, queue, star, factor = factorisation.workspace(graph, room)
    factorisation.load(graph, remaining, queue, star, 0, nodes)
    eliminate = partial(factorisation.eliminate, remaining, queue, star, min(math.isqrt(nodes) + 30, 1_000))

    def stride(done: int) -> int:
        """The last columns are the dearest."""
        return 0 if remaining.used[1] else min((nodes - done) // 4 + 64, _COLUMNS_A_CALL)

    factor = _completed(factor, eliminate, 0, stride)
    return None if remaining.used[1] else factor


def _completed(factor: Factor, eliminate: _Eliminate, seed: int, stride: Callable[[int], int]) -> Factor:
    """Add as many columns at a time as `stride` says, given how many are done, and give up where that is none."""
    done, nodes = 0, len(factor.order)
    while done < nodes:
        stop_if_abandoned()
        progress.report("Factorising the Laplacian", done / nodes)
        if (goal := min(done + stride(done), nodes)) == done:
            return factor
        done = eliminate(factor, done, goal, seed)
        if done < goal:
            factor = factor.grown()
    if checks.ENABLED:
        checks.require(len(np.unique(factor.order)) == nodes, "each node is eliminated once")
        sums = np.bincount(np.repeat(np.arange(nodes), np.diff(factor.starts)), factor.multipliers[: factor.starts[-1]])
        checks.require(np.allclose(sums[sums != 0], 1), "the multipliers of a column sum to 1")
    return factor
