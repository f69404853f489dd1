"""Two sides from the Fiedler vector."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import node_weights_of, rows_of, undirected_graph
from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import NotConverged
from graphkit.model.graph import Graph, Nodes
from graphkit.model.options import Range, Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.metrics import CutScores, cut_scores
from graphkit.spectral.cuts import Cut, CutRule, Objective, SweepGraph, refined_sides, spectral_sides
from graphkit.spectral.laplacians import degree_masses, masses_of

DEFAULT_SHARE = 0.25


@result_class
class Bisection(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"side": Column("labels", int)}

    edge_cut: float
    conductance: float
    """The cut over the lesser of the sides' volumes (sums of degrees)."""
    ratio_cut: float
    normalized_cut: float
    smaller_side_size: int
    labels: Ints
    """0 on the side with more nodes, 1 on the other."""


@checked
def bisect(
    graph: object,
    cut: Cut = "sweep",
    *,
    min_share: Annotated[float, Range(at_least=0, at_most=0.5)] = DEFAULT_SHARE,
    objective: Objective = "conductance",
    refine: bool = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> Bisection:
    """Split the graph in two along its Fiedler vector.

    Several components are dealt out uncut where each side can get its share; otherwise the largest is cut.
    Where λ2 repeats, the plane of its vectors is searched for the best cut.

    Args:
        cut: Where to cut the vector: at the best threshold (sweep), at zero (sign), or into
            halves (median).
        min_share: The least share of the nodes, or of their weight, that a sweep leaves on each side.
        objective: What the sweep minimises. For normalized_cut, the vector is the random-walk Laplacian's.
        refine: Then move nodes across wherever that lowers the objective.

    >>> import networkx as nx
    >>> result = bisect(nx.barbell_graph(5, 0))
    >>> result.labels.tolist(), result.edge_cut
    ([0, 0, 0, 0, 0, 1, 1, 1, 1, 1], 1.0)
    """
    graph = undirected_graph(graph, least_nodes=2, purpose="A bisection")
    with Workers(threads) as workers:
        masses = degree_masses(graph) if objective == "normalized_cut" else masses_of(graph, "combinatorial")
        spectra = component_spectra(rows_of(graph), seed, workers, masses)
        result = cut_spectra(graph, spectra, CutRule(cut, objective, min_share), workers, seed if refine else None)
    return require_converged(result, graph, spectra)


def default_bisection(graph: Graph, spectra: Spectra, seed: int, workers: Workers) -> Bisection:
    """Return what `bisect` does by default, given the spectra of the combinatorial Laplacian."""
    return cut_spectra(graph, spectra, CutRule("sweep", "conductance", DEFAULT_SHARE), workers, seed)


def cut_spectra(
    graph: Graph, spectra: Spectra, rule: CutRule, workers: Workers, refining_seed: int | None = None
) -> Bisection:
    rows, node_weights = rows_of(graph), node_weights_of(graph)[:, 0].copy()
    labels, has_share = spectral_sides(SweepGraph.of(rows), spectra, node_weights, rule, workers)
    if refining_seed is not None:
        labels = refined_sides(rows, labels, node_weights, rule, refining_seed, workers)
    return describe_bisection(graph, labels, cut_scores(rows, labels, node_weights), rule, has_share)


def describe_bisection(graph: Nodes, labels: Ints, scores: CutScores, rule: CutRule, has_share: bool) -> Bisection:
    result = Bisection(source=graph, **scores._asdict(), smaller_side_size=int(np.count_nonzero(labels)), labels=labels)
    if not has_share:
        raise NotConverged(
            f"No cut along the Fiedler vector leaves {rule.min_share:.0%} of the node weight on each side. "
            "Bisect with a lower min_share.",
            best=result,
        )
    return result
