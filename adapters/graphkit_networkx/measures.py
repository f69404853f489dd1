"""Cut measures and modularity. As in networkx, sides may overlap, and an undirected loop counts twice in a degree."""

from collections.abc import Collection, Hashable, Iterable
from itertools import chain

import networkx as nx
import numpy as np
from networkx.algorithms.community.quality import NotAPartition

from graphkit.runtime.arrays import Floats, Longs
from graphkit_adapters.networkx import positions_of
from graphkit_networkx.adjacency import Adjacency, NxGraph, read

Side = Collection[Hashable]


class _Cut:
    def __init__(self, graph: NxGraph, first: Side, second: Side | None, weight: Hashable) -> None:
        self._graph, self._adjacency = graph, read(graph, weight)
        self._first = self._mentions(first)
        self._second = (self._first == 0).astype(np.int64) if second is None else self._mentions(second)
        self.smaller_count = min(len(first), int(self._second.sum()) if second is None else len(second))

    def size(self) -> float:
        sources, targets = self._adjacency.sources, self._adjacency.targets
        first, second = self._first > 0, self._second > 0
        crosses = (first[sources] & second[targets]) | (second[sources] & first[targets])
        # networkx looks at the arcs that leave each side in turn, but at an undirected edge once.
        times = first[sources].astype(int) + second[sources] if self._graph.is_directed() else sources <= targets
        return self._total(self._adjacency.weights * (crosses * times))

    def volumes(self) -> tuple[float, float]:
        weights, sources = _degree_weights(self._graph, self._adjacency), self._adjacency.sources
        return self._total(weights * self._first[sources]), self._total(weights * self._second[sources])

    def _mentions(self, side: Side) -> Longs:
        """Return how often the side lists each node, since a volume counts every mention."""
        known = list(filter(self._graph.__contains__, side))
        return np.bincount(positions_of(self._adjacency.nodes, known, len(known)), minlength=len(self._graph))

    def _total(self, amounts: Floats) -> float:
        return int(amounts.sum()) if self._adjacency.has_integer_weights else float(amounts.sum())


def cut_size(graph: NxGraph, S: Side, T: Side | None, weight: Hashable) -> float:
    return _Cut(graph, S, T, weight).size()


def volume(graph: NxGraph, S: Side, weight: Hashable) -> float:
    return _Cut(graph, S, (), weight).volumes()[0]


def conductance(graph: NxGraph, S: Side, T: Side | None, weight: Hashable) -> float:
    cut = _Cut(graph, S, T, weight)
    return cut.size() / min(cut.volumes())


def normalized_cut_size(graph: NxGraph, S: Side, T: Side | None, weight: Hashable) -> float:
    cut = _Cut(graph, S, T, weight)
    return cut.size() * sum(1 / each for each in cut.volumes())


def edge_expansion(graph: NxGraph, S: Side, T: Side | None, weight: Hashable) -> float:
    cut = _Cut(graph, S, T, weight)
    return cut.size() / cut.smaller_count


def mixing_expansion(graph: NxGraph, S: Side, T: Side | None, weight: Hashable) -> float:
    return cut_size(graph, S, T, weight) / (2 * graph.number_of_edges())


def modularity(graph: NxGraph, communities: Iterable[Side], weight: Hashable, resolution: float) -> float:
    adjacency = read(graph, weight)
    weights, groups = _degree_weights(graph, adjacency), list(communities)
    if not (total := weights.sum()):
        # networkx 3.6 raises an error here, and 3.7 returns 0.
        return float(nx.community.modularity(graph, groups, weight, resolution, backend="networkx"))
    if not nx.community.is_partition(graph, groups):
        raise NotAPartition(graph, groups)
    labels = np.empty(len(graph), np.int64)
    members = positions_of(adjacency.nodes, chain.from_iterable(groups), len(graph))
    labels[members] = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    senders, receivers, shares = labels[adjacency.sources], labels[adjacency.targets], weights / total
    expected = np.bincount(senders, shares, len(groups)) * np.bincount(receivers, shares, len(groups))
    return float(shares[senders == receivers].sum() - resolution * expected.sum())


def _degree_weights(graph: NxGraph, adjacency: Adjacency) -> Floats:
    """Return what each arc adds to the degree of its source."""
    return adjacency.weights * (1 if graph.is_directed() else 1 + (adjacency.sources == adjacency.targets))
