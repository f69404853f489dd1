"""The search for a bisection: which component to cut, which cuts to start from, and which to keep."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphkit.arguments.graphs import node_weights_of, rows_of
from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.lobpcg import Accuracy
from graphkit.model.graph import Graph
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.groups import by_falling_size, group_weights, induced
from graphkit.spectral.config import CONFIG
from graphkit.spectral.cuts import CutRule, SweepGraph, needed_weight, spectral_sides, swept_component
from graphkit.spectral.enumeration import optimal_sides
from graphkit.spectral.fragments import sides_of_components
from graphkit.spectral.laplacians import masses_of
from graphkit.spectral.refinement import CutProblem, multilevel_sides, refined_sides


class Sides(NamedTuple):
    labels: Ints
    has_share: bool
    unattached_count: int


class Search(ABC):
    """A subclass reaches the edges, on this machine or on a cluster.

    `is_inside` marks the whole components that a problem is about. Its arrays and sides cover only their nodes.
    """

    def __init__(self, graph: SweepGraph, weights: Floats, masses: Floats, seed: int, workers: Workers) -> None:
        self._graph, self._weights, self._masses, self._seed, self._workers = graph, weights, masses, seed, workers

    @abstractmethod
    def _rough_spectra(self, masses: Floats) -> Spectra: ...

    @abstractmethod
    def _cut(self, sides: Ints) -> float:
        """Return the weight between two sides of the whole graph."""

    @abstractmethod
    def _refined(self, is_inside: Flags, problem: CutProblem, starts: Sequence[Ints], also_afresh: bool) -> Ints: ...

    def sides(self, spectra: Spectra, rule: CutRule, refine: bool | None) -> Sides:
        graph, weights, workers = self._graph, self._weights, self._workers
        is_sweep = rule.cut == "sweep"
        refine = is_sweep if refine is None else refine
        solved = [spectra]

        def vectors() -> list[Spectra]:
            """The second solve waits until a component has to be cut."""
            if is_sweep and len(solved) == 1:
                solved.extend(map(self._rough_spectra, self._other_masses(spectra)))
            return solved

        def cut(component: int) -> Ints:
            starts = [swept_component(graph, each, component, weights, rule, workers) for each in vectors()]
            return self._best(spectra.labels == component, starts, rule, refine)[0]

        if is_sweep and spectra.count > 1:
            found = sides_of_components(spectra.labels, weights, graph.degrees, rule, cut)
            if found:
                return Sides(by_falling_size(found[0]), True, found[1])
        first, has_share = spectral_sides(graph, spectra, weights, rule, workers)
        if not (is_sweep or refine) or (spectra.count > 1 and not self._cut(first)):
            return Sides(first, has_share, 0)
        starts = [first, *(spectral_sides(graph, each, weights, rule, workers)[0] for each in vectors()[1:])]
        labels, has_share = self._best(np.ones(len(weights), bool), starts, rule, refine)
        return Sides(by_falling_size(labels), has_share or not is_sweep, 0)

    def _other_masses(self, spectra: Spectra) -> list[Floats]:
        """Return the other Laplacian's masses, unless it has the same vectors, as on a regular graph."""
        degrees = np.where(self._graph.degrees > 0, self._graph.degrees, 1)
        both = (self._masses, degrees)
        return [masses for masses in both if np.ptp(np.log(masses) - np.log(spectra.masses)) > 1e-9]

    def _best(self, is_inside: Flags, starts: Sequence[Ints], rule: CutRule, refine: bool) -> tuple[Ints, bool]:
        weights = self._weights[is_inside]
        problem = CutProblem(weights, self._graph.degrees[is_inside], rule.objective, needed_weight(weights, rule))
        if refine:
            best = self._refined(is_inside, problem, starts, also_afresh=rule.cut == "sweep")
        else:
            best = min(starts, key=lambda sides: problem.rank(sides, self._cut(spread(sides, is_inside))))
        return best, not problem.rank(best, 0)[0]


class LocalSearch(Search):
    def __init__(self, graph: Graph, seed: int, workers: Workers) -> None:
        self._rows, weights = rows_of(graph), node_weights_of(graph)[:, 0].copy()
        super().__init__(SweepGraph.of(self._rows), weights, masses_of(graph, "combinatorial"), seed, workers)

    def _rough_spectra(self, masses: Floats) -> Spectra:
        return component_spectra(self._rows, self._seed, self._workers, masses, accuracy=Accuracy(CONFIG.rough_error))

    def _cut(self, sides: Ints) -> float:
        return float(group_weights(self._rows, sides, 2)[1][0])

    def _refined(self, is_inside: Flags, problem: CutProblem, starts: Sequence[Ints], also_afresh: bool) -> Ints:
        rows = induced(self._rows, is_inside)
        if also_afresh and rows.node_count <= CONFIG.max_enumerated_nodes:
            return min([*starts, optimal_sides(rows, problem)], key=lambda sides: problem.rank_in(rows, sides))
        if also_afresh:
            starts = [*starts, multilevel_sides(rows, problem.weights, self._seed, self._workers)]
        return refined_sides(rows, problem, starts, self._seed, self._workers)


def spread(sides: Ints, is_inside: Flags) -> Ints:
    """Return sides for the whole graph, with the nodes outside on side 0."""
    whole = np.zeros(len(is_inside), np.int32)
    whole[is_inside] = sides
    return whole
