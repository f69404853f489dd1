"""Which edges matter most to λ2 of a connected graph.

For a unit Fiedler vector x, ∂λ2/∂wᵢⱼ = (xᵢ − xⱼ)² (Ghosh, Boyd 2006). That is first order only, so it just makes
a shortlist, and λ2 is solved again for each edge on it. Where the graph is small enough, its whole spectrum screens
all edges, and gives their values.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphkit.eigensolver.components import Spectra, component_spectra, group_connectivity
from graphkit.eigensolver.lobpcg import VALUES_ONLY
from graphkit.model.errors import NotConverged
from graphkit.robustness.config import CONFIG
from graphkit.robustness.cut_pairs import best_of_each_class
from graphkit.robustness.edge_screening import MAX_NODES, WholeSpectrum
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix, degrees
from graphkit.sparse.orderings import arranged_for_products


class Changes(NamedTuple):
    ends: Longs
    """Each edge has a row, and the one that moves λ2 most comes first."""
    values: Floats
    """Each is λ2 after that one change."""


class EdgeTrials:
    """Changes to single edges of one connected graph."""

    def __init__(self, graph: Csr, seed: int) -> None:
        self.graph = graph
        self._seed = seed

    @cached_property
    def spectra(self) -> Spectra:
        return component_spectra(self.graph, self._seed)

    def likely_losses(self, ends: Longs, weights: Floats, classes: Longs, count: int) -> Longs:
        """Return rows of `ends`, none a bridge, likely to hold the worst of each of the `count` worst cut classes."""
        if not len(ends):
            return np.zeros(0, np.int64)
        slopes = weights * self._gradient(ends)
        # Edges in series carry one flow, and the loss of any stops it in all.
        in_series = np.bincount(classes, slopes).astype(np.float64)[classes]
        # Where the edge is most of what holds one of its ends, its loss hurts more than the slope tells.
        shares = weights / degrees(self.graph)[ends].min(axis=1)
        rows = best_of_each_class(classes, np.argsort(-slopes, kind="stable"))
        scores = [in_series, np.maximum(in_series, slopes / np.maximum(1 - shares, 1e-9) ** 2)]
        picked = rows[_shortlist([score[rows] for score in scores], _shortlist_length(self.graph, count))]
        if self._whole:
            picked = np.union1d(picked, self._whole.largest_changes(ends, -weights, slopes, count, classes))
        return picked

    def best_additions(self, allowed: Longs | None, count: int, weight: float) -> Changes:
        """Return up to `count` of the `allowed` edges, or of all missing ones. The one that raises λ2 most is first."""
        lists = [] if self._whole and self._whole.is_accurate else [self._steep_additions(allowed, count, weight)]
        if self._whole:
            missing = self._whole.missing_edges() if allowed is None else allowed
            amounts = np.full(len(missing), weight)
            lists.append(missing[self._whole.largest_changes(missing, amounts, self._gradient(missing), count)])
        ends = np.unique(np.vstack(lists), axis=0) if len(lists) > 1 else lists[0]
        values = self.values_after(ends, np.full(len(ends), weight))
        # No one edge lifts λ2 above λ3, so many may tie there. The steepest leaves the least for the next to do.
        is_tied = values >= values.max(initial=0) * (1 - CONFIG.tied_within)
        best = np.lexsort((-values, np.where(is_tied, -self._gradient(ends), 1)))[:count]
        return Changes(ends[best], values[best])

    @timed("trying edges")
    def values_after(self, ends: Longs, amounts: Floats) -> Floats:
        """Return λ2 after each change alone."""
        values = self._whole.values_after(ends, amounts) if self._whole else np.full(len(ends), np.nan)
        if (is_open := np.isnan(values)).any():
            values[is_open] = self._solved_again(ends[is_open], amounts[is_open])
        return values

    @cached_property
    def _whole(self) -> WholeSpectrum | None:
        return WholeSpectrum(self.graph) if self.graph.node_count <= MAX_NODES else None

    def _gradient(self, ends: Longs) -> Floats:
        """Return (xᵢ − xⱼ)² for each edge, summed over the known vectors of λ2."""
        if self._whole and self._whole.is_accurate:
            return self._whole.gradient(ends)
        vectors = self.spectra.vectors[: 2 if self.spectra.repeats_in(0) else 1]
        return np.asarray(((vectors.take(ends[:, 0], axis=1) - vectors.take(ends[:, 1], axis=1)) ** 2).sum(axis=0))

    def _steep_additions(self, allowed: Longs | None, count: int, weight: float) -> Longs:
        length = _shortlist_length(self.graph, count)
        ends = _end_pairs(self.graph, self.spectra, length, weight) if allowed is None else allowed
        slopes = self._gradient(ends)
        with np.errstate(over="ignore"):
            damped_slopes = slopes / (1 + (weight / degrees(self.graph)[ends]).sum(axis=1))
        return ends[_shortlist([slopes, damped_slopes], length)]

    def _solved_again(self, ends: Longs, amounts: Floats) -> Floats:
        # One breadth-first order serves all the solves, whose factorisations then stay in the cache.
        graph, order = arranged_for_products(self.graph, is_mesh=True)
        ends = np.argsort(order)[ends]

        def solve(row: int) -> float:
            progress.report("Trying edges", row / len(ends))
            return algebraic_connectivity_of(changed(graph, ends[row : row + 1], amounts[row : row + 1]), self._seed)

        return np.array(side_by_side(solve, range(len(ends)), work=10 * len(graph.indices)))


def _end_pairs(graph: Csr, spectra: Spectra, length: int, weight: float) -> Longs:
    """Return missing edges that join the two ends of the Fiedler vector."""
    vector, degree = spectra.vectors[0], degrees(graph)
    # A weakly tied node just follows a new edge, and takes little of the graph along.
    damped = vector * degree / (degree + weight)
    orders = [np.argsort(key, kind="stable") for key in (vector, damped)]
    reach = min(max(2 * length, 8), CONFIG.max_end_nodes)
    lows, highs = (np.unique([order[span] for order in orders]) for span in (slice(reach), slice(-reach, None)))
    ends = np.unique(np.sort(np.stack(np.meshgrid(lows, highs), axis=-1).reshape(-1, 2), axis=1), axis=0)
    return np.asarray(ends[(ends[:, 0] != ends[:, 1]) & (as_matrix(graph)[tuple(ends.T)] == 0)], np.int64)


def changed(graph: Csr, ends: Longs, amounts: Floats) -> Csr:
    matrix = as_matrix(graph)
    matrix = matrix + csr_array((amounts.repeat(2), (ends.ravel(), ends[:, ::-1].ravel())), shape=matrix.shape)
    return as_csr(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)


def algebraic_connectivity_of(graph: Csr, seed: int) -> float:
    with progress.listening(None):
        values, spectra = group_connectivity(graph, np.zeros(graph.node_count, np.int32), seed, VALUES_ONLY)
    if not spectra.converged.all():
        raise NotConverged(
            "λ2 of the changed graph did not converge. If the lightest edges are noise, set them to zero; "
            "if a new_weight dwarfs the other weights, lower it."
        )
    return float(values[0])


def _shortlist_length(graph: Csr, count: int) -> int:
    if graph.node_count <= MAX_NODES:
        return 2 * count + 2  # Screening finds the best edges, so these only settle ties.
    return max(count, min(count * CONFIG.solve_budget // (len(graph.indices) + 200), CONFIG.max_length) // 2)


def _shortlist(scores: list[Floats], length: int) -> Longs:
    return np.unique([np.argsort(-score, kind="stable")[:length] for score in scores]).astype(np.int64)
