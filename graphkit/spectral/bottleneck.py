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
from graphkit.model.node_sets import IN_A_SUMMARY, NodeSets, plain
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.groups import by_falling_size
from graphkit.sparse.metrics import cut_scores
from graphkit.spectral.bisect import DEFAULT_RULE
from graphkit.spectral.cut_edges import CutEdges, cut_edges
from graphkit.spectral.cuts import CutRule, SweepGraph, spectral_sides
from graphkit.spectral.laplacians import masses_of
from graphkit.spectral.minimum_cut import minimum_cut
from graphkit.spectral.refinement import CutProblem, refined_sides
from graphkit.spectral.search import LocalSearch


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
        """The column `cut` says whether an edge is in the bottleneck or in the minimum cut."""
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

    It refines the normalised Laplacian's sweep cut and the default bisection, so its conductance is no higher than
    theirs.
    Cheeger's inequality bounds its quality: λ2/2 ≤ the minimum conductance ≤ this cut's conductance ≤ √(2λ2).

    Args:
        exact: Also find the global minimum cut, by Nagamochi and Ibaraki's method.

    >>> import networkx as nx
    >>> bottleneck(nx.barbell_graph(4, 0)).edges
    [(3, 4)]
    """
    graph = undirected_graph(graph, 2, "A bottleneck")
    rows, nodes = largest_component(graph, "A bottleneck")
    with Workers(threads) as workers:
        sweep_graph, ones = SweepGraph.of(rows), np.ones(len(nodes))
        spectra = component_spectra(rows, seed, workers, sweep_graph.degrees)
        swept, _ = spectral_sides(sweep_graph, spectra, ones, CutRule("sweep", "conductance", 0), workers)
        plain_spectra = component_spectra(rows_of(graph), seed, workers, masses_of(graph, "combinatorial"))
        bisected = LocalSearch(graph, seed, workers).sides(plain_spectra, DEFAULT_RULE, None).labels[nodes]
        problem = CutProblem(ones, sweep_graph.degrees, "conductance", 1)
        sides = by_falling_size(refined_sides(rows, problem, [swept, bisected], seed, workers))
    labels = np.full(graph.node_count, -1, np.int32)
    labels[nodes] = sides
    scores, lightest = cut_scores(rows, sides), minimum_cut(rows) if exact else None
    cuts = [cut_edges(rows, each).among(nodes) for each in (sides, lightest) if each is not None]
    result = Bottleneck(
        source=graph,
        component_size=len(nodes),
        smaller_side_size=int(sides.sum()),
        edge_cut=scores.edge_cut,
        conductance=scores.conductance,
        cheeger_lower=spectra.algebraic_connectivity / 2,
        cheeger_upper=math.sqrt(2 * spectra.algebraic_connectivity),
        minimum_cut=None if lightest is None else cut_scores(rows, lightest).edge_cut,
        labels=labels,
        edges=NodeSets.of_edges(graph.ids, cuts[0].pairs()),
        minimum_cut_edges=NodeSets.of_edges(graph.ids, cuts[1].pairs()) if exact else None,
        cuts=tuple(cuts),
    )
    return require_converged(result, graph, spectra, nodes)
