"""Two sides, from the Fiedler vectors and local search."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import node_weights_of, rows_of, undirected_graph
from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import NotConverged
from graphkit.model.graph import Graph, Nodes
from graphkit.model.options import Range, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.metrics import CutScores, cut_scores
from graphkit.spectral.cut_edges import CutEdges, cut_edges
from graphkit.spectral.cuts import Cut, CutRule, Objective
from graphkit.spectral.laplacians import degree_masses, masses_of
from graphkit.spectral.search import LocalSearch, Sides

DEFAULT_SHARE = 0.25

DEFAULT_RULE = CutRule("sweep", "conductance", DEFAULT_SHARE)


@result_class
class Bisection(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"side": Column("labels", int)}
    EDGES: ClassVar = {"weight": float}
    GROUPS: ClassVar = Groups("labels")

    edge_cut: float
    conductance: float
    """The cut over the lesser of the sides' volumes (sums of degrees)."""
    ratio_cut: float
    normalized_cut: float
    smaller_side_size: int
    unattached_count: int
    """The nodes of other components than those that were split. Their side means nothing."""
    labels: Ints
    """0 on the side with more nodes, 1 on the other."""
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
    """Split the graph in two where it is thin.

    By default this takes the best of the sweeps along both Laplacians' Fiedler vectors and of a multilevel
    partition, each refined by local moves. Sizeable components are dealt out uncut where each side can get its share.
    Otherwise the largest is cut, as if it stood alone.

    Args:
        cut: Where to cut: at the best threshold (sweep), or by the textbook, at the Fiedler vector's zero (sign) or
            into its halves (median).
        min_share: The least share of the nodes, or of their weight, that a sweep leaves on each side.
        objective: What is minimised. For normalized_cut, sign and median cut the random-walk Laplacian's vector.
        refine: Search on from the vectors' cuts for a lower objective. By default a sweep does, and the others do not.

    >>> import networkx as nx
    >>> result = bisect(nx.barbell_graph(5, 0))
    >>> result.labels.tolist(), result.edge_cut
    ([0, 0, 0, 0, 0, 1, 1, 1, 1, 1], 1.0)
    """
    graph = undirected_graph(graph, least_nodes=2, purpose="A bisection")
    with Workers(threads) as workers:
        masses = degree_masses(graph) if objective == "normalized_cut" else masses_of(graph, "combinatorial")
        spectra = component_spectra(rows_of(graph), seed, workers, masses)
        result = _bisection(graph, spectra, CutRule(cut, objective, min_share), refine, seed, workers)
    return require_converged(result, graph, spectra)


def default_bisection(graph: Graph, spectra: Spectra, seed: int, workers: Workers) -> Bisection:
    """Return what `bisect` does by default, given the spectra of the combinatorial Laplacian."""
    return _bisection(graph, spectra, DEFAULT_RULE, None, seed, workers)


def _bisection(
    graph: Graph, spectra: Spectra, rule: CutRule, refine: bool | None, seed: int, workers: Workers
) -> Bisection:
    rows, weights = rows_of(graph), node_weights_of(graph)[:, 0].copy()
    sides = LocalSearch(graph, seed, workers).sides(spectra, rule, refine)
    return describe_bisection(
        graph, sides, cut_scores(rows, sides.labels, weights), cut_edges(rows, sides.labels), rule
    )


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
