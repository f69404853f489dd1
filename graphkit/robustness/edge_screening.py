"""Compare every possible change of one edge, from the Laplacian's whole spectrum.

Adding the weight a between nodes i and j adds a·bbᵀ to L, where b = eᵢ − eⱼ. That moves λ2 past μ just when
1 + a·bᵀ(L − μI)⁻¹b < 0 (the secular equation; Golub 1973), so one inverse tests all edges against one μ.
"""

import math

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.dense import MAX_NODES_IN_ONE_CALL
from graphkit.robustness.cut_pairs import best_of_each_class
from graphkit.robustness.kernels.secular import solve_secular
from graphkit.runtime.arrays import Flags, Floats, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr

MAX_NODES = MAX_NODES_IN_ONE_CALL

_BISECTION_STEPS = 30


class WholeSpectrum:
    """Every eigenpair of a connected graph above the zero one."""

    @timed("whole spectrum")
    def __init__(self, graph: Csr) -> None:
        self._adjacency = np.zeros((graph.node_count, graph.node_count))
        self._adjacency[np.arange(graph.node_count).repeat(np.diff(graph.indptr)), graph.indices] = graph.weights
        degrees = self._adjacency.sum(axis=1)
        self._unit = degrees.max()
        values, vectors = np.linalg.eigh((np.diag(degrees) - self._adjacency) / self._unit)
        self._values, self._vectors = values[1:], np.ascontiguousarray(vectors[:, 1:])
        self._least_accurate = CONFIG.min_dense_ratio * values[-1]
        self.is_accurate = bool(values[1] > self._least_accurate)

    def gradient(self, ends: Longs) -> Floats:
        """Return (xᵢ − xⱼ)² for each edge, summed over a basis of λ2's eigenspace. Every basis gives the same."""
        vectors = self._vectors[:, self._values <= self._values[0] * (1 + CONFIG.repeated_within)]
        one, other = ends.T
        if vectors.shape[1] * len(ends) <= 2 * self._vectors.size:
            return np.asarray(((vectors[one] - vectors[other]) ** 2).sum(axis=1))
        projector = vectors @ vectors.T
        return np.asarray(projector[one, one] + projector[other, other] - 2 * projector[one, other])

    def missing_edges(self) -> Longs:
        return np.argwhere(np.triu(self._adjacency == 0, 1))

    def values_after(self, ends: Longs, amounts: Floats) -> Floats:
        """Return λ2 after each change alone, or NaN where it is too small beside λmax to be accurate."""
        roots = self._roots(ends, amounts / self._unit)
        return np.where(self.is_accurate & (roots > self._least_accurate), roots * self._unit, np.nan)

    @timed("edge screening")
    def largest_changes(
        self, ends: Longs, amounts: Floats, slopes: Floats, count: int, classes: Longs | None = None
    ) -> Longs:
        """Return rows of `ends` that include the `count` whose change moves λ2 furthest. The amounts have one sign.

        Of rows that tie, those with the largest `slopes` are kept. Losses may come in `classes`, of which only the
        worst row counts.
        """
        rows, amounts = np.arange(len(ends)), amounts / self._unit
        if len(ends) <= 2 * count:
            return rows
        if classes is not None:
            shared, after = np.bincount(classes)[classes] > 1, np.zeros(len(ends))
            after[shared] = self._roots(ends[shared], amounts[shared])
            rows = np.sort(best_of_each_class(classes, np.argsort(after, kind="stable")))
        # The new λ2 interlaces the old values. At least `count` changes take it past `near`, and fewer past `far`.
        near, far, leaders = self._values[0], self._values[1] if amounts[0] > 0 else 0.0, rows[:0]
        for _ in range(_BISECTION_STEPS):
            if len(rows) <= 2 * count or math.isclose(near, far, rel_tol=1e-9):
                break
            middle = (near + far) / 2
            with np.errstate(all="ignore"):  # An extreme amount overflows, but keeps its sign.
                passing = rows[self._moves_past(middle, ends.take(rows, axis=0), amounts[rows])]
            if len(passing) >= count:
                near, rows = middle, passing
            else:
                far, leaders = middle, passing
        return np.union1d(leaders, rows[np.argsort(-slopes[rows], kind="stable")[: 2 * count]])

    def _roots(self, ends: Longs, amounts: Floats) -> Floats:
        roots = np.empty(len(ends))
        solve_secular(self._values, self._vectors, np.ascontiguousarray(ends, np.int64), amounts, roots)
        return roots

    def _moves_past(self, value: float, ends: Longs, amounts: Floats) -> Flags:
        (one, other), vectors = ends.T, self._vectors
        if len(ends) < len(vectors):
            forms = (vectors[one] - vectors[other]) ** 2 @ (1 / (self._values - value))
        else:
            inverse = vectors / (self._values - value) @ vectors.T
            forms = inverse.diagonal()[one] + inverse.diagonal()[other] - 2 * inverse.take(one * len(inverse) + other)
        return np.asarray(1 + amounts * forms < 0)
