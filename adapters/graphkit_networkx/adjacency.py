"""A networkx graph as arrays. Unlike `graphkit.read`, this keeps loops, signs and the order of the neighbours."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model.snapshots import values_of
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import Csr, as_csr
from graphkit_adapters.networkx import positions_of

NxGraph: TypeAlias = "nx.Graph[Any]"

_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class Adjacency:
    """It has an entry for each arc, parallel ones included. An undirected edge is two arcs, but a loop is one."""

    nodes: tuple[Hashable, ...]
    sources: Ints
    targets: Ints
    weights: Floats
    has_integer_weights: bool

    def rows(self) -> Csr:
        """Return the arcs in networkx's order, so that a depth-first search takes the same path as networkx's."""
        indptr = np.concatenate([[0], np.bincount(self.sources, minlength=len(self.nodes)).cumsum()])
        return as_csr(indptr, self.targets, self.weights)

    def simple_rows(self, add_reverse: bool = False) -> Csr:
        """Return the sums of the weights' magnitudes over parallel arcs, without loops and zeros."""
        weights = np.where(self.sources == self.targets, 0, np.abs(self.weights))
        matrix = csr_array((weights, (self.sources, self.targets)), shape=(len(self.nodes), len(self.nodes)))
        if add_reverse:
            matrix = csr_array(matrix + matrix.T)
        matrix.eliminate_zeros()
        return as_csr(matrix.indptr, matrix.indices, matrix.data)

    def is_symmetric(self) -> bool:
        """Return whether each arc has a reverse of the same weight."""
        forward = np.lexsort((self.weights, self.targets, self.sources))
        backward = np.lexsort((self.weights, self.sources, self.targets))
        pairs = (self.sources, self.targets), (self.targets, self.sources), (self.weights, self.weights)
        return all(np.array_equal(one[forward], other[backward]) for one, other in pairs)

    def position_of(self, node: Hashable) -> int:
        return int(positions_of(self.nodes, [node], 1)[0])

    def nodes_at(self, positions: NDArray[np.integer[Any]]) -> list[Hashable]:
        return list(map(self.nodes.__getitem__, positions.tolist()))

    def groups(self, labels: Ints) -> list[set[Hashable]]:
        members = self.nodes_at(labels.argsort(kind="stable"))
        return [set(members[start:end]) for start, end in pairwise([0, *np.bincount(labels).cumsum().tolist()])]


def read(graph: NxGraph, weight: Hashable = None) -> Adjacency:
    """Return the graph's arcs, or raise NotImplementedError, by which a back end declines a call.

    networkx can only take a call over until it returns, so a function must read the graph before it yields anything.
    """
    if type(graph).adjacency is not nx.Graph.adjacency:
        raise NotImplementedError("The graph's class computes its edges in a way of its own.")
    adjacency = _arcs(graph, weight)
    # networkx freezes every view, and only a view can show an edge differently from its two ends.
    if nx.is_frozen(graph) and not graph.is_directed() and not adjacency.is_symmetric():
        raise NotImplementedError("An edge of this undirected view differs between its two directions.")
    return adjacency


def _arcs(graph: NxGraph, weight: Hashable) -> Adjacency:
    nodes, by_node = tuple(graph), dict(graph.adjacency())
    # A view would filter its rows anew in every pass.
    rows = [row if type(row) is dict else dict(row.items()) for row in map(by_node.__getitem__, nodes)]
    degrees = np.fromiter(map(len, rows), np.int64, len(rows))
    sources = np.repeat(np.arange(len(nodes), dtype=np.int32), degrees)
    targets, records = positions_of(nodes, chain.from_iterable(rows), len(sources)), values_of(rows)
    if graph.is_multigraph():
        by_key = list(records)
        counts = np.fromiter(map(len, by_key), np.int64, len(by_key))
        sources, targets, records = np.repeat(sources, counts), np.repeat(targets, counts), values_of(by_key)
    if weight is None:
        return Adjacency(nodes, sources, targets, np.ones(len(sources)), True)
    return Adjacency(nodes, sources, targets, *_numbers([record.get(weight, 1) for record in records]))


def _numbers(values: list[Any]) -> tuple[Floats, bool]:
    """Return the weights as floats, and whether all are integers."""
    kinds = set(map(type, values))
    if not all(issubclass(kind, int | float | np.integer | np.floating) for kind in kinds):
        raise NotImplementedError("graphkit takes only integers and floats as weights.")
    are_integers = all(issubclass(kind, int | np.integer) for kind in kinds)
    try:
        weights = np.fromiter(values, np.float64, len(values))
    except OverflowError as error:
        raise NotImplementedError("A weight is too large for a float.") from error
    with np.errstate(over="ignore"):
        if not np.abs(weights).sum() < (_LARGEST_EXACT_INTEGER / 2 if are_integers else np.inf):
            raise NotImplementedError("The weights are not finite, or too large to add up as floats.")
    return weights, are_integers
