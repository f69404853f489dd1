"""Two sides, from the Fiedler vectors and local search."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import NotConverged
from graphkit.model.graph import Graph, Nodes
from graphkit.model.options import Range, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.sparse.metrics import CutScores, cut_scores
from graphkit.spectral.cut_edges import CutEdges, cut_edges
from graphkit.spectral.laplacians import degree_masses, masses_of
from graphkit.spectral.problem import Cut, CutRule, Objective
from graphkit.spectral.search import LocalSearch, Sides, first_weights

DEFAULT_SHARE = 0.25

DEFAULT_RULE = CutRule("sweep", "conductance", DEFAULT_SHARE)


@result_class
class Bisection(Result):
    """The result of `bisect`: the two sides, and the scores of the cut.

    Attributes:
        labels: Each node's side: 0 for the side with more nodes, and 1 for the other.
        edge_cut: The total weight of the edges between the sides.
        conductance: The edge cut divided by the smaller of the two volumes. A side's volume is the sum of its degrees.
        ratio_cut: The sum, over both sides, of the edge cut divided by the side's size or node weight.
        normalized_cut: The sum, over both sides, of the edge cut divided by the side's volume.
        smaller_side_size: The number of nodes on the smaller side.
        unattached_count: The number of nodes in minor components that took no part in the split. Their side means
            nothing.
        cut_edges: The edges between the sides. `to_pandas("edges")` lists them with their node ids.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"side": Column("labels", int)}
    EDGES: ClassVar = {"weight": float}
    GROUPS: ClassVar = Groups("labels")

    edge_cut: float
    conductance: float
    ratio_cut: float
    normalized_cut: float
    smaller_side_size: int
    unattached_count: int
    labels: Ints
    cut_edges: CutEdges

    def edge_columns(self) -> dict[str, NDArray[Any]]:
        """Each cut edge goes from side 0 to side 1."""
        return self.cut_edges._asdict()


@checked
def bisect(
    graph: object,
    cut: Cut = "sweep",
    *,
    min_share: Annotated[float, Range(at_least=0, at_most=0.5)] = DEFAULT_SHARE,
    objective: Objective = "conductance",
    refine: bool | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> Bisection:
    """Split the graph into two sides with little edge weight between them.

    By default this compares sweep cuts of Fiedler vectors with multilevel partitions, refines each by local moves,
    and keeps the best. In a disconnected graph, the large components are assigned whole to the two sides if that
    gives each side its minimum share. Otherwise the largest component is bisected on its own.

    Args:
        cut: How the Fiedler vector is split: at the best threshold (sweep), at zero (sign) or at its median (median).
        min_share: The smallest fraction of the nodes, or of their weight, that a sweep may leave on either side.
        objective: The score to minimise. With normalized_cut, sign and median use the random-walk Laplacian's vector.
        refine: Whether to improve the spectral cut by further search. By default only a sweep cut is refined.

    >>> import networkx as nx
    >>> result = bisect(nx.barbell_graph(5, 0))
    >>> result.labels.tolist(), result.edge_cut
    ([0, 0, 0, 0, 0, 1, 1, 1, 1, 1], 1.0)
    """
    graph = undirected_graph(graph, least_nodes=2, purpose="A bisection")
    masses = degree_masses(graph) if objective == "normalized_cut" else masses_of(graph, "combinatorial")
    spectra = component_spectra(rows_of(graph), seed, masses)
    result = _bisection(graph, spectra, CutRule(cut, objective, min_share), refine, seed)
    return require_converged(result, graph, spectra)


def default_bisection(graph: Graph, spectra: Spectra, seed: int) -> Bisection:
    """Return what `bisect` does by default, given the spectra of the combinatorial Laplacian."""
    return _bisection(graph, spectra, DEFAULT_RULE, None, seed)


def _bisection(graph: Graph, spectra: Spectra, rule: CutRule, refine: bool | None, seed: int) -> Bisection:
    rows = rows_of(graph)
    sides = LocalSearch(graph, seed).sides(spectra, rule, refine)
    scores = cut_scores(rows, sides.labels, first_weights(graph))
    return describe_bisection(graph, sides, scores, cut_edges(rows, sides.labels), rule)


def describe_bisection(graph: Nodes, sides: Sides, scores: CutScores, edges: CutEdges, rule: CutRule) -> Bisection:
    result = Bisection(
        source=graph,
        **scores._asdict(),
        smaller_side_size=int(np.count_nonzero(sides.labels)),
        unattached_count=sides.unattached_count,
        labels=sides.labels,
        cut_edges=edges,
    )
    if not sides.has_share:
        raise NotConverged(
            f"No cut was found that leaves {rule.min_share:.0%} of the node weight on each side. "
            "Bisect with a lower min_share.",
            best=result,
        )
    return result
