"""The search for a bisection: which component to cut, which cuts to start from, and which to keep."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from graphkit.arguments.graphs import node_weights_of, rows_of
from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.lobpcg import Accuracy
from graphkit.model.graph import Graph
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.sparse.groups import by_falling_size, crossing_weight, induced
from graphkit.spectral.components import Components, sides_of_components
from graphkit.spectral.config import CONFIG
from graphkit.spectral.cuts import SweepGraph, spectral_sides, swept_component
from graphkit.spectral.enumeration import optimal_sides
from graphkit.spectral.laplacians import masses_of
from graphkit.spectral.multilevel import has_heavy_tail, is_large
from graphkit.spectral.problem import CutProblem, CutRule, favours_halves
from graphkit.spectral.refinement import refined_sides


class Sides(NamedTuple):
    labels: Ints
    has_share: bool
    unattached_count: int


class Search(ABC):
    """A subclass reaches the edges, on this machine or on a cluster.

    `is_inside` marks the whole components that a problem is about. Its arrays and sides cover only their nodes.
    """

    def __init__(self, nodes: Graph, graph: SweepGraph, seed: int) -> None:
        """`nodes` has the node weights, and need not have the edges."""
        self._nodes = nodes
        self._graph = graph
        self._seed = seed

    @abstractmethod
    def _rough_spectra(self, masses: Floats) -> Spectra: ...

    @abstractmethod
    def _cut(self, sides: Ints) -> float:
        """Return the weight between two sides of the whole graph."""

    @abstractmethod
    def _refined(self, is_inside: Flags, problem: CutProblem, starts: Sequence[Ints], also_afresh: bool) -> Ints: ...

    def _skips_second_sweep(self, rule: CutRule) -> bool:
        """Return whether refinement gains nothing from the sweep of a second vector."""
        return False

    def sides(self, spectra: Spectra, rule: CutRule, refine: bool | None) -> Sides:
        """Return the two sides, the larger first."""
        graph = self._graph
        components = Components.of(spectra.labels, spectra.count, first_weights(self._nodes), graph.degrees)
        is_sweep = rule.cut == "sweep"
        refine = is_sweep if refine is None else refine

        @cache
        def other_spectra() -> list[Spectra]:
            """Return the spectra of the second sweep, if any. They are solved only once a component has to be cut."""
            is_needed = is_sweep and not (refine and self._skips_second_sweep(rule))
            return [self._rough_spectra(masses) for masses in self._other_masses(spectra)] if is_needed else []

        def cut(component: int) -> Ints:
            is_inside = spectra.labels == component
            starts = [swept_component(graph, each, components, component, rule) for each in (spectra, *other_spectra())]
            needed = components.needed(rule, np.arange(spectra.count) == component)
            problem = CutProblem(components.node_weights[is_inside], graph.degrees[is_inside], rule.objective, needed)
            return self._best(is_inside, problem, [sides[is_inside] for sides in starts], is_sweep, refine)

        if is_sweep and spectra.count > 1 and (found := sides_of_components(components, rule, cut)):
            return Sides(by_falling_size(found[0]), True, found[1])
        first, has_share = spectral_sides(graph, spectra, components, rule)
        if not (is_sweep or refine) or (spectra.count > 1 and not self._cut(first)):
            return Sides(first, has_share, 0)
        starts = [first, *(spectral_sides(graph, each, components, rule)[0] for each in other_spectra())]
        problem = CutProblem(components.node_weights, graph.degrees, rule.objective, components.needed(rule))
        labels = self._best(np.ones(len(first), bool), problem, starts, is_sweep, refine)
        return Sides(by_falling_size(labels), not is_sweep or not problem.shortfall(labels), 0)

    def _other_masses(self, spectra: Spectra) -> list[Floats]:
        """Return the other Laplacian's masses, unless it has the same vectors, as on a regular graph."""
        degrees = np.where(self._graph.degrees > 0, self._graph.degrees, 1)
        both = (masses_of(self._nodes, "combinatorial"), degrees)
        return [masses for masses in both if np.ptp(np.log(masses) - np.log(spectra.masses)) > 1e-9]

    def _best(self, is_inside: Flags, problem: CutProblem, starts: list[Ints], is_sweep: bool, refine: bool) -> Ints:
        if refine:
            return self._refined(is_inside, problem, starts, also_afresh=is_sweep)
        return min(starts, key=lambda sides: problem.rank(sides, self._cut(spread(sides, is_inside))))


class LocalSearch(Search):
    def __init__(self, graph: Graph, seed: int) -> None:
        self._rows = rows_of(graph)
        super().__init__(graph, SweepGraph.of(self._rows), seed)

    def _rough_spectra(self, masses: Floats) -> Spectra:
        return component_spectra(self._rows, self._seed, masses, accuracy=Accuracy(CONFIG.rough_error))

    def _cut(self, sides: Ints) -> float:
        return crossing_weight(self._rows, sides) / 2

    def _skips_second_sweep(self, rule: CutRule) -> bool:
        rows = self._rows
        return is_large(rows) and favours_halves(rule.objective, rule.min_share) and not has_heavy_tail(rows)

    def _refined(self, is_inside: Flags, problem: CutProblem, starts: Sequence[Ints], also_afresh: bool) -> Ints:
        rows = induced(self._rows, is_inside)
        if also_afresh and rows.node_count <= CONFIG.max_enumerated_nodes:
            return min([*starts, optimal_sides(rows, problem)], key=lambda sides: problem.rank_in(rows, sides))
        return refined_sides(rows, problem, starts, self._seed, also_afresh)


def first_weights(graph: Graph) -> Floats | None:
    """Return the node weights that count towards a side's share, or None if each node weighs 1."""
    return None if graph.node_weights is None else node_weights_of(graph)[:, 0].copy()


def spread(sides: Ints, is_inside: Flags) -> Ints:
    """Return sides for the whole graph, with the nodes outside on side 0."""
    whole = np.zeros(len(is_inside), np.int32)
    whole[is_inside] = sides
    return whole
