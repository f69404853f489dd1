"""A graph whose edges live on a Dask cluster."""

from dataclasses import dataclass

import numpy as np
from distributed import Client

from graphkit.distributed.blocks import BlockedGraph, subgraph
from graphkit.distributed.cluster import job_on
from graphkit.distributed.layout import Layout
from graphkit.model.edges import check_size
from graphkit.model.graph import Graph, Nodes, Origin, Remote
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
        check_size(count := self.node_count, self.edge_count)
        with job_on(self.client) as job:
            by_position = subgraph(job.gather(self.arcs.blocks, "Gathering"), 0, count, count)
        indptr, indices, weights = renumbered(by_position, self.layout.ranks.view(np.uint32))
        return Graph(
            ids=self.ids,
            origin=self.origin,
            indptr=indptr.view(np.int32),
            indices=indices.view(np.int32),
            weights=weights,
            node_weights=self.node_weights,
            node_attributes=self.edgeless.node_attributes,
            directed=self.directed,
        )

    def __repr__(self) -> str:
        kind = "arcs" if self.directed else "edges"
        return (
            f"DistributedGraph({self.node_count:,} nodes, {self.edge_count:,} {kind}, {len(self.arcs.blocks):,} blocks)"
        )
