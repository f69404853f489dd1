"""The missing edges that would join a graph's components, and then raise λ2 most."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import InvalidOption
from graphkit.model.node_sets import NodeSets
from graphkit.model.options import NodeValues, Range, Seed, Threads
from graphkit.model.result import Column, result_class
from graphkit.model.tables import Table
from graphkit.robustness.candidates import candidate_ends
from graphkit.robustness.cut_pairs import best_of_each_class
from graphkit.robustness.edge_changes import EdgeTrials, algebraic_connectivity_of, changed
from graphkit.robustness.edge_impact import EdgeCount, EdgeImpact
from graphkit.runtime.arrays import Floats, Longs
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.groups import Subgraphs, components, group_count

_WIDEST_RATIO = 1e100  # The solver squares the ratio of a new edge to the heaviest, which must not overflow.


@result_class
class SuggestedEdges(EdgeImpact):
    """The result of `suggest_edges`.

    Attributes:
        edges: The suggested edges, as pairs of node ids, best first.
        ends: The positions in `ids` of each edge's two nodes.
        values: For each edge, λ2 of its component once it is added.
        joined: For an edge that joins two components, the size of the smaller one. It is 0 for other edges.
        is_end: For each node, whether it is an end of a suggested edge.
        value_with_all: λ2 of the largest component once all the edges are added.
        component_count: The number of components before any edge is added.
        component_size: The number of nodes in the largest component.
        algebraic_connectivity: λ2 of the largest component before any edge is added.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"on_suggested_edge": Column("is_end", bool)}
    EDGES: ClassVar[Mapping[str, type]] = {"value": float, "joined": int}

    component_count: int
    value_with_all: float
    ends: Longs
    joined: Longs

    def edge_columns(self) -> Table:
        return {"source": self.ends[:, 0], "target": self.ends[:, 1], "value": self.values, "joined": self.joined}

    def figures(self) -> dict[str, Any]:
        return super().figures() | {"edges": self._edge_rows()}


@checked
def suggest_edges(
    graph: object,
    count: EdgeCount = 5,
    *,
    candidates: NodeValues | None = None,
    new_weight: Annotated[float, Range(above=0)] = 1.0,
    together: bool = True,
    seed: Seed = 0,
    threads: Threads = None,
) -> SuggestedEdges:
    """Find the missing edges that would join the components, and then raise the algebraic connectivity most.

    In a graph of up to 1,200 nodes, all missing edges are compared. In a larger one, the gradient of λ2 selects the
    candidates.

    Args:
        count: The maximum number of edges to suggest.
        candidates: The only edges that may be added, as pairs of node ids.
        new_weight: The weight of a new edge.
        together: Choose each edge assuming that the earlier ones were added. Otherwise the edges are alternatives.

    >>> import networkx as nx
    >>> suggest_edges(nx.path_graph(4), 1).edges
    [(0, 3)]
    >>> suggest_edges(nx.path_graph(5), 1, candidates=[(0, 2), (0, 3)]).edges
    [(0, 3)]
    """
    graph = undirected_graph(graph, 2, "Suggesting edges", needs=[candidates])
    allowed = None if candidates is None else candidate_ends(graph, candidates)
    heaviest = float(graph.weights.max()) if graph.edge_count else new_weight
    if new_weight > (most := min(_WIDEST_RATIO * heaviest, sys.float_info.max / graph.node_count**2)):
        raise InvalidOption(f"new_weight is too heavy to compute with beside this graph's edges: at most {most:.3g}.")
    search = first = _Search(rows_of(graph), new_weight, seed)
    spectra, chosen = first.trials(0).spectra, list[_Suggestion]()
    while len(chosen) < count and (found := search.best(allowed, 1 if together else count)):
        chosen += found
        added = np.array([each.ends for each in found])
        rows = changed(search.graph, added, np.full(len(added), new_weight))
        search = _Search(rows, new_weight, seed)
        if not together:
            break
        if allowed is not None:
            allowed = allowed[(allowed != added).any(axis=1)]
    value_with_all = algebraic_connectivity_of(search.blocks.subgraph(0), seed)
    ends = np.array([each.ends for each in chosen], np.int64).reshape(-1, 2)
    result = SuggestedEdges(
        source=graph,
        component_size=int(first.sizes[0]),
        algebraic_connectivity=spectra.algebraic_connectivity,
        edges=NodeSets.of_edges(graph.ids, ends),
        values=np.array([each.value for each in chosen], float),
        is_end=np.isin(np.arange(graph.node_count), ends),
        component_count=len(first.sizes),
        value_with_all=value_with_all,
        ends=ends,
        joined=np.array([each.joined for each in chosen], np.int64),
    )
    return require_converged(result, graph, spectra, first.nodes(0))


class _Suggestion(NamedTuple):
    ends: Longs
    value: float
    joined: int


class _Search:
    """The search for new edges in one state of the graph."""

    def __init__(self, graph: Csr, weight: float, seed: int) -> None:
        self.graph = graph
        self._weight = weight
        self._seed = seed
        self._labels = components(graph)
        self.blocks = Subgraphs.of(graph, self._labels, group_count(self._labels))
        self.sizes = np.diff(self.blocks.starts)
        self._trials: dict[int, EdgeTrials] = {}

    def nodes(self, component: int) -> Longs:
        return self.blocks.nodes(component).astype(np.int64)

    def trials(self, component: int) -> EdgeTrials:
        if component not in self._trials:
            self._trials[component] = EdgeTrials(self.blocks.subgraph(component), self._seed)
        return self._trials[component]

    def best(self, allowed: Longs | None, count: int) -> list[_Suggestion]:
        """Return up to `count` edges: first those that join components, then those within the largest ones."""
        joins = self._central_joins(count) if allowed is None else self._allowed_joins(allowed, count)
        found = [self._joining(ends) for ends in joins]
        if allowed is None:
            return found + self._within(0, None, count - len(found))
        owners = self._labels[allowed]
        is_inside = owners[:, 0] == owners[:, 1]
        for component in np.unique(owners[is_inside])[:count].tolist():
            found += self._within(component, allowed[(owners == component).all(axis=1)], count - len(found))
        return found

    def _within(self, component: int, allowed: Longs | None, count: int) -> list[_Suggestion]:
        if not count or self.sizes[component] < 3:
            return []
        nodes = self.nodes(component)
        local = None if allowed is None else np.searchsorted(nodes, allowed)
        changes = self.trials(component).best_additions(local, count, self._weight)
        return [_Suggestion(nodes[ends], value, 0) for ends, value in zip(*changes, strict=True)]

    def _central_joins(self, count: int) -> list[Longs]:
        """Return edges from the centre of the largest component to those of the next largest."""
        if len(self.sizes) == 1:
            return []
        joined = range(min(count + 1, len(self.sizes)))
        main, *others = (self.nodes(component)[self._remoteness(component).argmin()] for component in joined)
        return [np.sort([main, other]) for other in others]

    def _allowed_joins(self, allowed: Longs, count: int) -> list[Longs]:
        """Return the most central candidate between each two components, for those that connect most node pairs."""
        crossing = allowed[self._labels[allowed[:, 0]] != self._labels[allowed[:, 1]]]
        owners = np.sort(self._labels[crossing], axis=1).astype(np.int64)
        keys = owners[:, 0] * len(self.sizes) + owners[:, 1]
        joins = []
        for row in best_of_each_class(keys, np.lexsort((keys, -self.sizes[owners].prod(axis=1))))[:count]:
            remoteness, rivals = np.zeros(self.graph.node_count), crossing[keys == keys[row]]
            for component in owners[row].tolist():
                remoteness[self.nodes(component)] = self._remoteness(component)
            joins.append(rivals[remoteness[rivals].sum(axis=1).argmin()])
        return joins

    def _remoteness(self, component: int) -> Floats:
        """Estimate the diagonal of L⁺, which orders nodes by their mean effective resistance to all others."""
        if self.sizes[component] == 1:
            return np.zeros(1)
        spectra = self.trials(component).spectra
        far = (spectra.vectors**2 / spectra.values[0, :, None]).sum(axis=0)
        return np.asarray(far + 1 / degrees(self.blocks.subgraph(component)))

    def _joining(self, ends: Longs) -> _Suggestion:
        graph = changed(self.graph, ends[None], np.array([self._weight]))
        is_outside = ~np.isin(self._labels, self._labels[ends])
        both = Subgraphs.of(graph, is_outside.astype(np.int32), 2).subgraph(0)
        return _Suggestion(ends, algebraic_connectivity_of(both, self._seed), int(self.sizes[self._labels[ends]].min()))
