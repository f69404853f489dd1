"""The edges whose loss lowers λ2 most, and the missing ones that would raise it most."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import largest_component, undirected_graph
from graphkit.eigensolver.components import component_spectra
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.node_sets import NodeSets, plain
from graphkit.model.options import Range, Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.robustness.edge_changes import Changes, best_additions, changed, second_value, worst_losses
from graphkit.runtime.arrays import Flags, Floats, Longs
from graphkit.runtime.threads import Workers

EdgeCount = Annotated[int, Range(at_least=1)]

_WIDEST_RATIO = 1e100  # The solver squares the ratio of a new edge to the heaviest, which must not overflow.


@result_class
class EdgeImpact(Result):
    component_size: int
    """The nodes of the largest component, which all else is about."""
    algebraic_connectivity: float
    edges: NodeSets
    """The most telling first."""
    values: Floats
    """λ2 after each change."""
    is_end: Flags

    def figures(self) -> dict[str, Any]:
        pairs = zip(self.edges, self.values.tolist(), strict=True)
        rows = [{"source": plain(one), "target": plain(other), "value": value} for (one, other), value in pairs]
        return super().figures() | {"edges": rows}


@result_class
class CriticalEdges(EdgeImpact):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"on_critical_edge": Column("is_end", bool)}


@result_class
class SuggestedEdges(EdgeImpact):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"on_suggested_edge": Column("is_end", bool)}

    value_with_all: float


@checked
def critical_edges(graph: object, count: EdgeCount = 5, *, seed: Seed = 0, threads: Threads = None) -> CriticalEdges:
    """Find the edges whose loss lowers the largest component's algebraic connectivity most.

    Bridges come first. Up to 1,200 nodes all other edges are compared, and beyond that those that λ2's gradient picks.

    Args:
        count: How many edges.

    >>> import networkx as nx
    >>> critical_edges(nx.karate_club_graph(), 1).edges
    [(0, 11)]
    """
    graph = undirected_graph(graph, 2, "Ranking edges")
    rows, nodes = largest_component(graph, "Ranking edges")
    with Workers(threads) as workers:
        spectra = component_spectra(rows, seed, workers)
        changes = worst_losses(rows, spectra, count, seed, workers)
    result = CriticalEdges(**_fields(graph, nodes, spectra.algebraic_connectivity, changes))
    return require_converged(result, graph, spectra, nodes)


@checked
def suggest_edges(
    graph: object,
    count: EdgeCount = 5,
    *,
    new_weight: Annotated[float, Range(above=0)] = 1.0,
    together: bool = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> SuggestedEdges:
    """Find the missing edges that would raise the largest component's algebraic connectivity most.

    Up to 1,200 nodes all missing edges are compared, and beyond that those that λ2's gradient picks.

    Args:
        count: How many edges.
        new_weight: The weight of a new edge.
        together: Choose each edge with the earlier ones in place, for a set that is to be added as a whole.

    >>> import networkx as nx
    >>> suggest_edges(nx.path_graph(4), 1).edges
    [(0, 3)]
    """
    graph = undirected_graph(graph, 2, "Suggesting edges")
    rows, nodes = largest_component(graph, "Suggesting edges")
    if new_weight > (most := min(_WIDEST_RATIO * float(rows.weights.max()), sys.float_info.max / len(nodes) ** 2)):
        raise InvalidOption(f"new_weight is too heavy to compute with beside this graph's edges: at most {most:.3g}.")
    with Workers(threads) as workers:
        spectra = first_spectra = component_spectra(rows, seed, workers)
        rounds: list[Changes] = []
        for _ in range(count if together else 1):
            if rounds:
                spectra = component_spectra(rows, seed, workers)
            rounds.append(best_additions(rows, spectra, 1 if together else count, new_weight, seed, workers))
            if not len(rounds[-1].ends):
                break
            rows = changed(rows, rounds[-1].ends, np.full(len(rounds[-1].ends), new_weight))
        value_with_all = second_value(rows, seed, workers)
    changes = Changes(np.vstack([each.ends for each in rounds]), np.concatenate([each.values for each in rounds]))
    result = SuggestedEdges(
        **_fields(graph, nodes, first_spectra.algebraic_connectivity, changes), value_with_all=value_with_all
    )
    return require_converged(result, graph, first_spectra, nodes)


def _fields(graph: Graph, nodes: Longs, value: float, changes: Changes) -> dict[str, Any]:
    return {
        "source": graph,
        "component_size": len(nodes),
        "algebraic_connectivity": value,
        "edges": NodeSets.of_edges(graph.ids, nodes[changes.ends]),
        "values": changes.values,
        "is_end": np.isin(np.arange(graph.node_count), nodes[changes.ends]),
    }
