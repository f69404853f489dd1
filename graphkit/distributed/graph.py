"""A graph whose edges live on a Dask cluster."""

from dataclasses import dataclass, replace

import numpy as np
from distributed import Client, Future

from graphkit.arguments.graphs import rows_of
from graphkit.distributed.blocks import BlockedGraph, subgraph
from graphkit.distributed.cluster import job_on
from graphkit.distributed.layout import Layout
from graphkit.model.edges import check_size
from graphkit.model.graph import Graph, Ids, Nodes, Origin, Remote
from graphkit.model.parallel_edges import ParallelEdges
from graphkit.runtime.arrays import Floats
from graphkit.sparse.orderings import renumbered


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DistributedGraph(Remote):
    """Make one with `graphkit.read(source, client=client)`. Its blocks leave the cluster when it is deleted."""

    client: Client
    directed: bool
    arcs: BlockedGraph
    """The arcs as read, in the layout's numbering. Unless the graph is `directed`, they are the layout's rows."""
    layout: Layout
    """The layout describes the undirected graph, as `undirected_origin` does."""
    undirected_origin: Origin
    edgeless: Graph
    """The nodes with their weights and attributes, which live on the client."""
    loops: Floats | None
    """These are as in `Graph`."""
    parallel_edges: list[Future]
    """The `ParallelEdges` of each block that has any. There may be as many as edges, so they stay on the workers."""

    @classmethod
    def without_nodes(cls, client: Client, empty: Graph, directed: bool, gather_edges: int) -> "DistributedGraph":
        """Return the graph of a table without rows. It has no block, so algorithms run on the client."""
        nobody, bounds = np.empty(0, np.int32), np.zeros(1, np.int64)
        rows = BlockedGraph([], bounds, bounds)
        return cls(
            ids=empty.ids,
            origin=empty.origin,
            weight_range=(np.inf, 0),
            client=client,
            directed=directed,
            arcs=rows,
            layout=Layout(rows, nobody.view(np.uint32), nobody, nobody, rows_of(empty), bounds, gather_edges),
            undirected_origin=empty.origin,
            edgeless=empty,
            loops=None,
            parallel_edges=[],
        )

    @property
    def futures(self) -> list[Future]:
        """Return all that the graph holds on the cluster."""
        return [*self.arcs.blocks, *self.layout.rows.blocks, *self.parallel_edges]

    @property
    def node_weights(self) -> Floats | None:
        return self.edgeless.node_weights

    @property
    def edge_count(self) -> int:
        return self.origin.edge_count

    def nodes(self, as_read: bool = False) -> Nodes:
        """Return the nodes alone, for a result to keep without holding anything on the cluster."""
        return Nodes(ids=self.ids, origin=self.origin if as_read else self.undirected_origin)

    def gather(self) -> Graph:
        """Bring all edges to this machine, where every algorithm runs."""
        if not self.node_count:
            return replace(self.edgeless, directed=self.directed)
        check_size(count := self.node_count, self.edge_count)
        with job_on(self.client) as job:
            by_position = subgraph(job.gather(self.arcs.blocks, "Gathering"), 0, count, count)
            parallel_edges = joined(self.ids, job.gather(self.parallel_edges))
        indptr, indices, weights = renumbered(by_position, self.layout.ranks.view(np.uint32))
        return Graph(
            ids=self.ids,
            origin=replace(self.origin, parallel_edges=parallel_edges),
            indptr=indptr.view(np.int32),
            indices=indices.view(np.int32),
            weights=weights,
            node_weights=self.node_weights,
            node_attributes=self.edgeless.node_attributes,
            directed=self.directed,
            loops=self.loops,
        )

    def __repr__(self) -> str:
        kind = "arcs" if self.directed else "edges"
        return (
            f"DistributedGraph({self.node_count:,} nodes, {self.edge_count:,} {kind}, {len(self.arcs.blocks):,} blocks)"
        )


def joined(ids: Ids, by_block: list[ParallelEdges]) -> ParallelEdges | None:
    """Return the blocks' parallel edges as one record, or None if there are none."""
    if not any(len(each.counts) for each in by_block):
        return None
    ends = np.concatenate([each.ends for each in by_block])
    return ParallelEdges(ids, ends, np.concatenate([each.counts for each in by_block]))
