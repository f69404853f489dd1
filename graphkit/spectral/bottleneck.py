"""Where a network is thinnest."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import largest_component, rows_of, undirected_graph
from graphkit.eigensolver.components import component_spectra
from graphkit.eigensolver.convergence import require_converged
from graphkit.eigensolver.lobpcg import EXACT, Accuracy
from graphkit.model.graph import Graph
from graphkit.model.node_sets import IN_A_SUMMARY, NodeSets, plain
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.sparse.groups import by_falling_size, group_sizes
from graphkit.sparse.metrics import cut_scores
from graphkit.spectral.bisect import DEFAULT_RULE, Bisection
from graphkit.spectral.components import Components
from graphkit.spectral.config import CONFIG
from graphkit.spectral.cut_edges import CutEdges, cut_edges, cut_pairs
from graphkit.spectral.cuts import SweepGraph, swept_component
from graphkit.spectral.laplacians import masses_of
from graphkit.spectral.minimum_cut import minimum_cut
from graphkit.spectral.multilevel import is_large
from graphkit.spectral.problem import CutProblem, CutRule
from graphkit.spectral.refinement import refined_sides
from graphkit.spectral.search import LocalSearch

_FREE_SHARE = 0.3  # A bisection whose smaller side has more of the nodes was not held back by its least share.


@result_class
class Bottleneck(Result):
    """The result of `bottleneck`: a cut of low conductance in the largest component.

    Attributes:
        labels: Each node's side: 1 for the smaller side, 0 for the other, and -1 outside the largest component.
        component_size: The number of nodes in the largest component.
        smaller_side_size: The number of nodes on the smaller side.
        edge_cut: The total weight of the edges between the sides.
        conductance: The edge cut divided by the smaller of the two sides' volumes (sums of degrees).
        cheeger_lower: Half of the normalised Laplacian's λ2. No cut has a lower conductance.
        cheeger_upper: √(2λ2) for the normalised Laplacian. This cut's conductance is no higher.
        minimum_cut: The weight of the global minimum cut, or None without `exact`.
        edges: The cut's edges, as pairs of node ids.
        minimum_cut_edges: The minimum cut's edges, or None without `exact`.
        cuts: The same two sets of edges, with each node given by its position in `ids`.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"bottleneck_side": Column("labels", int)}
    EDGES: ClassVar = {"weight": float, "cut": str}
    GROUPS: ClassVar = Groups("labels")

    component_size: int
    smaller_side_size: int
    edge_cut: float
    conductance: float
    cheeger_lower: float
    cheeger_upper: float
    minimum_cut: float | None
    labels: Ints
    edges: NodeSets
    minimum_cut_edges: NodeSets | None
    cuts: tuple[CutEdges, ...]

    def edge_columns(self) -> dict[str, NDArray[Any]]:
        """Return the edges, with a column `cut` that says whether each is in the bottleneck or the minimum cut."""
        columns = dict(zip(CutEdges._fields, map(np.concatenate, zip(*self.cuts, strict=True)), strict=True))
        counts = [len(cut.weight) for cut in self.cuts]
        return columns | {"cut": np.repeat(["bottleneck", "minimum"][: len(counts)], counts)}

    def figures(self) -> dict[str, Any]:
        """A long list of edges is cut short, so each comes with its full count."""
        figures = super().figures() | {"cut_edge_count": len(self.edges), "edges": plain(self.edges[:IN_A_SUMMARY])}
        if self.minimum_cut_edges is not None:
            figures["minimum_cut_edge_count"] = len(self.minimum_cut_edges)
            figures["minimum_cut_edges"] = plain(self.minimum_cut_edges[:IN_A_SUMMARY])
        return figures


@checked
def bottleneck(graph: object, *, exact: bool = False, seed: Seed = 0, threads: Threads = None) -> Bottleneck:
    """Find a cut of low conductance in the largest component, with no limit on the sizes of its sides.

    It starts from the normalised Laplacian's sweep cut and the default bisection, so its conductance is no higher than
    theirs. Cheeger's inequality bounds its quality: λ2/2 ≤ the minimum conductance ≤ this cut's conductance ≤ √(2λ2).

    Args:
        exact: Also find the global minimum cut, by Nagamochi and Ibaraki's method.

    >>> import networkx as nx
    >>> bottleneck(nx.barbell_graph(4, 0)).edges
    [(3, 4)]
    """
    graph = undirected_graph(graph, 2, "A bottleneck")
    spectra = component_spectra(rows_of(graph), seed, masses_of(graph, "combinatorial"))
    return _bottleneck(graph, LocalSearch(graph, seed).sides(spectra, DEFAULT_RULE, None).labels, seed, exact, EXACT)


def bottleneck_beside(bisection: Bisection, graph: Graph, seed: int) -> Bottleneck:
    """Return what `bottleneck` does, given the graph's default bisection with that seed.

    On a large graph, λ2 is only found to within 1%, and Cheeger's lower bound allows for that.
    """
    accuracy = Accuracy(CONFIG.report_error) if is_large(rows_of(graph)) else EXACT
    return _bottleneck(graph, bisection.labels, seed, exact=False, accuracy=accuracy)


def _bottleneck(graph: Graph, bisected: Ints, seed: int, exact: bool, accuracy: Accuracy) -> Bottleneck:
    rows, nodes = largest_component(graph, "A bottleneck")
    sweep_graph = SweepGraph.of(rows)
    spectra = component_spectra(rows, seed, sweep_graph.degrees, accuracy=accuracy)
    components = Components.of(spectra.labels, 1, None, sweep_graph.degrees)
    swept = swept_component(sweep_graph, spectra, components, 0, CutRule("sweep", "conductance", 0))
    problem = CutProblem(components.node_weights, sweep_graph.degrees, "conductance", 1)
    is_connected = len(nodes) == graph.node_count
    bisected = bisected if is_connected else bisected[nodes]
    if min(group_sizes(bisected, 2)) > _FREE_SHARE * len(nodes):
        sides = by_falling_size(refined_sides(rows, problem, [swept], seed, refined_starts=[bisected]))
    else:
        sides = by_falling_size(refined_sides(rows, problem, [swept, bisected], seed))

    def on_all_nodes(inner: Ints) -> Ints:
        if is_connected:
            return inner
        labels = np.full(graph.node_count, -1, np.int32)
        labels[nodes] = inner
        return labels

    scores = cut_scores(rows, sides)
    cuts = [on_all_nodes(each) for each in ([sides, minimum_cut(rows)] if exact else [sides])]
    edges = tuple(cut_edges(rows_of(graph), labels) for labels in cuts)
    pairs = [NodeSets.of_edges(graph.ids, cut_pairs(rows_of(graph), labels)) for labels in cuts]
    result = Bottleneck(
        source=graph,
        component_size=len(nodes),
        smaller_side_size=int(np.count_nonzero(sides)),
        edge_cut=scores.edge_cut,
        conductance=scores.conductance,
        cheeger_lower=spectra.algebraic_connectivity * (1 - (accuracy.error or 0)) / 2,
        cheeger_upper=math.sqrt(2 * spectra.algebraic_connectivity),
        minimum_cut=float(edges[1].weight.sum()) if exact else None,
        labels=cuts[0],
        edges=pairs[0],
        minimum_cut_edges=pairs[1] if exact else None,
        cuts=edges,
    )
    return require_converged(result, graph, spectra, nodes)
