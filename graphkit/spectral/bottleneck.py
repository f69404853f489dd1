"""Where a network is thinnest."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import triu

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import largest_component, undirected_graph
from graphkit.eigensolver.components import component_spectra
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.node_sets import IN_A_SUMMARY, NodeSets, plain
from graphkit.model.options import Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import Csr, as_matrix, degrees
from graphkit.sparse.metrics import cut_scores
from graphkit.spectral.cuts import CutRule, SweepGraph, spectral_sides
from graphkit.spectral.minimum_cut import minimum_cut


@result_class
class Bottleneck(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"bottleneck_side": Column("labels", int)}

    component_size: int
    """The nodes of the largest component, which all else is about."""
    smaller_side_size: int
    edge_cut: float
    conductance: float
    cheeger_lower: float
    """No cut has a lower conductance: half the normalised λ2."""
    cheeger_upper: float
    """The sweep cut's is no higher: the root of twice the normalised λ2."""
    minimum_cut: float | None
    labels: Ints
    """1 on the smaller side, 0 on the other, and -1 outside the largest component."""
    edges: NodeSets
    minimum_cut_edges: NodeSets | None

    def figures(self) -> dict[str, Any]:
        """A long list of edges is cut short, so each comes with its full count."""
        figures = super().figures() | {"cut_edge_count": len(self.edges), "edges": plain(self.edges[:IN_A_SUMMARY])}
        if self.minimum_cut_edges is not None:
            figures["minimum_cut_edge_count"] = len(self.minimum_cut_edges)
            figures["minimum_cut_edges"] = plain(self.minimum_cut_edges[:IN_A_SUMMARY])
        return figures


@checked
def bottleneck(graph: object, *, exact: bool = False, seed: Seed = 0, threads: Threads = None) -> Bottleneck:
    """Find the sweep cut of least conductance, of any size, in the largest component.

    Cheeger's inequality, λ2/2 ≤ least conductance ≤ the sweep cut's ≤ √(2λ2), says how good it is.

    Args:
        exact: Also find the lightest cut of all, by Nagamochi and Ibaraki's method.

    >>> import networkx as nx
    >>> bottleneck(nx.barbell_graph(4, 0)).edges
    [(3, 4)]
    """
    graph = undirected_graph(graph, 2, "A bottleneck")
    rows, nodes = largest_component(graph, "A bottleneck")
    with Workers(threads) as workers:
        spectra = component_spectra(rows, seed, workers, degrees(rows))
        sides, _ = spectral_sides(
            SweepGraph.of(rows), spectra, np.ones(len(nodes)), CutRule("sweep", "conductance", 0), workers
        )
    labels = np.full(graph.node_count, -1, np.int32)
    labels[nodes] = sides
    scores, lightest = cut_scores(rows, sides), minimum_cut(rows) if exact else None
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
        edges=NodeSets.of_edges(graph.ids, nodes[_cut_edges(rows, sides)]),
        minimum_cut_edges=None if lightest is None else NodeSets.of_edges(graph.ids, nodes[_cut_edges(rows, lightest)]),
    )
    return require_converged(result, graph, spectra, nodes)


def _cut_edges(graph: Csr, sides: Ints) -> Longs:
    edges = triu(as_matrix(graph)).tocoo()
    return np.column_stack([edges.row, edges.col]).astype(np.int64).compress(sides[edges.row] != sides[edges.col], 0)
