"""The one sparse form that every algorithm runs on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model import extensions
from graphkit.model.network import Network
from graphkit.model.node_rows import JoinedTable
from graphkit.model.parallel_edges import ParallelEdges
from graphkit.model.provenance import Call
from graphkit.runtime.arrays import read_only, repeated_if_ones, stored

Ids = Sequence[Hashable]


class Immutable:
    """A frozen dataclass whose arrays are read-only, also after a copy or a pickle."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()


@dataclass(frozen=True)
class Origin:
    """How a graph was read. It travels with every result computed from that graph."""

    node_count: int
    edge_count: int
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What was used, merged and dropped, fit for JSON."""
    evidence: object = field(default=None, repr=False)
    """Whatever the adapter needs to find the same nodes again at write time."""
    lost_arcs: bool = False
    """Whether the matrix lost a loop or a direction in reading, without `directed=False` asking for that."""
    original: Callable[[], Network] | None = field(default=None, repr=False)
    """This fetches the store's own nodes, edges and attributes, for an export."""
    call: Call = field(default=Call("", {}), repr=False)
    """The source's name, and the options that it was read with."""
    reciprocal: Literal["sum", "max"] = "max"
    """How a → b merges with b → a when a directed graph is given to an undirected method."""
    node_table: JoinedTable | None = field(default=None, repr=False)
    parallel_edges: ParallelEdges | None = field(default=None, repr=False, compare=False)
    """The edges whose repeats added up, if there are any."""
    counts_loops: bool = field(default=True, repr=False)
    """Whether the self-loops count in modularity once the graph is undirected."""
    outside_labels: Mapping[str, tuple[int, ...]] = field(default_factory=dict, repr=False)
    """For an attribute that was read as earlier labels: the numbers that the store's other nodes hold."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Nodes(Immutable):
    """This is the base of graphs and points."""

    ids: Ids
    origin: Origin

    @property
    def node_count(self) -> int:
        return self.origin.node_count


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Remote(Nodes):
    """A graph whose edges are on a cluster: see `graphkit.distributed`."""

    weight_range: tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graph(Nodes):
    """An immutable weighted graph. Make one with `graphkit.read`.

    Weights are positive and finite, each row's indices are sorted and distinct, and unless the graph is
    `directed` the matrix is symmetric with an empty diagonal.

    Attributes:
        ids: Each node's id. Every array with a value for each node is in this order.
        indptr: The row pointers of the weight matrix in CSR form. `adjacency` gives the matrix itself.
        indices: Its column indices.
        weights: Its values. If they are all 1, one number stands for them, and they take no memory.
        node_weights: None, a weight for each node, or a row of them for several balance constraints.
        node_attributes: The attributes that were read, with None where a node has no value.
        directed: Whether the matrix has the edges' directions, and the self-loops on its diagonal.
        loops: The weight of each node's self-loop in an undirected graph, or None if there is none. Only modularity
            counts them.
    """

    indptr: NDArray[np.int32]
    indices: NDArray[np.int32]
    weights: NDArray[np.float64]
    node_weights: NDArray[np.float64] | None
    node_attributes: Mapping[str, Sequence[Any]]
    directed: bool
    loops: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        vars(self)["weights"] = repeated_if_ones(self.weights)
        super().__post_init__()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_matrix_weights"}

    @property
    def adjacency(self) -> "csr_array[np.float64]":
        """Return the weight matrix, with a row for each source. It shares the graph's read-only arrays.

        SciPy needs a stored weight for each entry, so an unweighted graph makes those at the first use.
        """
        return csr_array((self._matrix_weights, self.indices, self.indptr), shape=(self.node_count, self.node_count))

    @cached_property
    def _matrix_weights(self) -> NDArray[np.float64]:
        return read_only(np.ascontiguousarray(self.weights))

    @property
    def edge_count(self) -> int:
        return self.origin.edge_count

    @property
    def weight_range(self) -> tuple[float, float]:
        weights = stored(self.weights)
        return float(weights.min()), float(weights.max())

    def subgraph(self, nodes: object) -> "Graph":
        """Return these nodes, in the graph's order, and the edges among them. Results on it write back to the store.

        Args:
            nodes: Ids, a truth value for each node, the path of a file of ids, or a text such as "community=3".
        """
        return self._drill_down(subgraph=() if nodes is None else nodes)

    def largest_component(self) -> "Graph":
        """Return the subgraph of the largest component, with arcs taken both ways."""
        return self._drill_down(largest_component=True)

    def core(self, k: int) -> "Graph":
        """Return the k-core: the largest subgraph in which every node has at least k neighbours."""
        return self._drill_down(core=k)

    def to_networkx(self) -> Any:
        """Return a networkx graph of the edges as they were read, with `weight` and the nodes' attributes."""
        return extensions.convert(self, "networkx")

    def to_igraph(self) -> Any:
        """Return the same for igraph. The ids are the attribute `name`, unless they are the vertices' indices."""
        return extensions.convert(self, "igraph")

    def _drill_down(self, **choice: object) -> "Graph":
        chosen: Graph = extensions.drill_down(self, **choice)
        return chosen

    def __repr__(self) -> str:
        kind = "arcs" if self.directed else "edges"
        return f"Graph({self.node_count:,} nodes, {self.edge_count:,} {kind})"
