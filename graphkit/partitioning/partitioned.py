"""A partitioned graph: a level's labels, with the cut and the parts' loads that refiners keep up to date."""

from copy import copy

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.kernels.moves import Parts
from graphkit.runtime import checks
from graphkit.runtime.arrays import CACHE_LINE, Flags, Floats, Ints, read_only
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import loads_by_group
from graphkit.sparse.pieces import pieces_of


class PartitionedGraph:
    """It owns its `labels` and `maybe_boundary`, which marks at least every node that has a cut edge."""

    def __init__(self, level: Level, labels: Ints, balance: BalanceConstraint, boundary: Flags | None = None) -> None:
        self.level = level
        self.labels = labels
        self.balance = balance
        self.maybe_boundary = np.ones(len(labels), bool) if boundary is None else boundary
        rows = row_chunks(level.graph.indptr).limited_by(balance.parts)
        by_thread = np.zeros((rows.threads, balance.parts + CACHE_LINE, 1 + level.loads.shape[1]))
        self.cut = float(_measure(rows, level, labels, self.maybe_boundary, by_thread).sum()) / 2
        totals = by_thread.sum(axis=0)[: balance.parts]  # Loads are whole numbers, so any order gives this sum.
        spare_nodes = totals[:, 0].astype(np.int32) - 1
        self.parts = Parts(labels, totals[:, 1:].copy(), balance.limits, balance.floors, spare_nodes)

    @property
    def excess(self) -> float:
        """The load above the limits."""
        return float(np.maximum(self.parts.loads - self.parts.limits, 0).sum())

    @property
    def shortfall(self) -> float:
        """The load that is missing below the floors."""
        return float(np.maximum(self.parts.floors - self.parts.loads, 0).sum())

    def objective(self) -> tuple[float, float, float]:
        """Return what ranks partitions: the lower, the better."""
        return self.excess, self.shortfall, self.cut

    def piece_count(self) -> int:
        """Return the number of connected pieces in all parts."""
        return pieces_of(self.level.graph, self.labels)[1]

    def validate(self) -> None:
        graph = self.level.graph
        labels = self.labels
        sources = np.repeat(np.arange(len(labels)), np.diff(graph.indptr))
        is_cut = labels[sources] != labels[graph.indices]
        loads = loads_by_group(labels, self.level.loads, self.balance.parts)
        sizes = np.bincount(labels, minlength=self.balance.parts)
        checks.require(self.cut == graph.weights[is_cut].sum() / 2, "the tracked cut equals the recomputed cut")
        checks.require((self.parts.loads == loads).all(), "the loads add up")
        checks.require((self.parts.spare_nodes + 1 == sizes).all(), "the sizes add up")
        checks.require(self.maybe_boundary[sources[is_cut]].all(), "every boundary node is marked")

    def under(self, balance: BalanceConstraint) -> "PartitionedGraph":
        """Return this partition under other bounds. The two share their arrays, so only one may be used further."""
        twin = copy(self)
        twin.balance = balance
        twin.parts = self.parts._replace(limits=balance.limits, floors=balance.floors)
        return twin

    def copy(self) -> "PartitionedGraph":
        twin = copy(self)
        twin.labels = self.labels.copy()
        twin.maybe_boundary = self.maybe_boundary.copy()
        parts = self.parts
        twin.parts = parts._replace(labels=twin.labels, loads=parts.loads.copy(), spare_nodes=parts.spare_nodes.copy())
        return twin

    def relabelled(self, labels: Ints, boundary: Flags | None = None) -> "PartitionedGraph":
        """Return another partition of this level, under the same bounds."""
        return PartitionedGraph(self.level, labels, self.balance, boundary)

    def without_empty_parts(self) -> "PartitionedGraph":
        """Return the partition with a node in each part. Threads may each have taken one of a part's last nodes."""
        if self.parts.spare_nodes.min() >= 0:
            return self
        return self.relabelled(without_empty_parts(self.level, self.labels, self.balance.parts))

    def projected(self, step: Coarsening, balance: BalanceConstraint) -> "PartitionedGraph":
        """Return the same partition on the next finer level."""
        count = len(step.parents)
        labels = np.empty(count, np.int32)
        boundary = np.empty(count, bool)
        _project(chunks(count), read_only(step.parents), self.labels, self.maybe_boundary, labels, boundary)
        return PartitionedGraph(step.fine, labels, balance, boundary)


def without_empty_parts(level: Level, labels: Ints, parts: int) -> Ints:
    """Give each empty part the lightest node that another part can spare."""
    sizes = np.bincount(labels, minlength=parts)
    empty = np.flatnonzero(sizes == 0).tolist()
    for node in np.argsort(level.loads.sum(axis=1), kind="stable").tolist() if empty else ():
        if sizes[labels[node]] > 1 and level.pins[node] == FREE:
            sizes[labels[node]] -= 1
            labels[node] = empty.pop()
            if not empty:
                break
    return labels


@parallel
def _measure(chunk: Chunk, level: Level, labels: Ints, maybe_boundary: Flags, by_thread: Floats) -> float:
    """Add up the parts' sizes and loads, narrow `maybe_boundary` to the true boundary, and weigh the cut arcs."""
    graph = level.graph
    totals = by_thread[chunk.thread]
    cut = 0.0
    for node in range(index(chunk.first), index(chunk.stop)):
        part = index(labels[node])
        totals[part, 0] += 1
        totals[part, 1] += level.loads[node, 0]
        for constraint in range(1, level.loads.shape[1]):
            totals[part, 1 + constraint] += level.loads[node, constraint]
        if maybe_boundary[node]:
            leaving = 0.0
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                leaving += graph.weights[edge] * (labels[graph.indices[edge]] != labels[node])
            maybe_boundary[node] = leaving > 0
            cut += leaving
    return cut


@parallel
def _project(
    chunk: Chunk, parents: Ints, coarse_labels: Ints, coarse_boundary: Flags, labels: Ints, boundary: Flags
) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        labels[node] = coarse_labels[index(parents[node])]
        boundary[node] = coarse_boundary[index(parents[node])]
