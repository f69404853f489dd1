"""Lower the communication volume: the sum, over the nodes, of a node's size × the other parts that need it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array

from graphkit.arguments.node_values import by_node
from graphkit.io.node_files import ColumnNames, as_number
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.options import NodeValues
from graphkit.partitioning.annealing import Annealer, Schedule
from graphkit.partitioning.kernels.nets import Nets
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, as_matrix

_GREEDY = Schedule(4, 0, 0)
_LARGEST_SIZE = 2**31 - 1


def node_sizes(graph: Graph, given: NodeValues) -> Floats:
    """Return how much data each node sends. A node with no value has the size 1."""
    values = by_node(graph, given, "node_size", ColumnNames("size", ("node_size",)))
    sizes = np.array([1 if value is None else as_number(value) for value in values], float)
    if not (is_valid := (sizes == np.floor(sizes)) & (sizes >= 0) & (sizes <= _LARGEST_SIZE)).all():
        node = int(is_valid.argmin())
        raise InvalidOption(
            f"node_size gives node {graph.ids[node]!r} the size {values[node]!r}; "
            f"sizes are whole numbers from 0 to {_LARGEST_SIZE:,}."
        )
    return sizes


def volume_of(graph: Csr, labels: Ints, sizes: Floats) -> int:
    spanned = np.bincount(_neighbourhoods(graph, labels).indices, minlength=len(labels))
    return int((spanned - 1) @ sizes.astype(np.int64))


def by_volume(graph: Csr, sizes: Floats | None) -> Csr:
    """Return the graph whose cut is nearest to the volume: an edge weighs what its two ends would send."""
    if sizes is None:
        return as_csr(graph.indptr, graph.indices, np.ones(len(graph.indices)))
    sent = np.repeat(sizes, np.diff(graph.indptr)) + sizes[graph.indices]
    return as_csr(graph.indptr, graph.indices, np.maximum(sent, 1))


def nets_of(graph: Csr, sizes: Floats | None, parents: Ints | None, parts: int) -> Nets:
    """Return a net for each node of the graph. Nodes with equal `parents` move as one, so they count as one pin."""
    rows = _neighbourhoods(graph, parents)
    return Nets.of(
        as_csr(rows.indptr, rows.indices, np.ones(rows.nnz) if sizes is None else sizes[rows.indices]), parts
    )


@dataclass(frozen=True)
class LessVolume:
    """Anneals the boundary. Most single moves leave the volume as it is, and a greedy search stops at such plateaus."""

    annealer: Annealer
    schedule: Schedule

    @timed("communication volume")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        annealed, change = self.annealer.anneal(partitioned, self.schedule, seed)
        return annealed if change < 0 else self.annealer.anneal(partitioned, _GREEDY, seed)[0]


def _neighbourhoods(graph: Csr, groups: Ints | None) -> "csr_array[np.float64]":
    """Return a row for each group, or else each node, with its members and their neighbours."""
    count = graph.node_count
    closed = csr_array(as_matrix(graph) + eye_array(count, format="csr"))
    return closed if groups is None else csr_array(csr_array((np.ones(count), (groups, np.arange(count)))) @ closed)
