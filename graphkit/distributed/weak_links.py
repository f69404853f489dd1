"""Components, bridges, articulation points and biconnected blocks.

A depth-first forest, with each node's edge to its earliest neighbour, falls apart at just the nodes and edges where
its graph does. That is two entries a node, and such sparse certificates can be merged and thinned again.
"""

from types import SimpleNamespace

import numpy as np

from graphkit.distributed.blocks import RowBlock
from graphkit.distributed.cluster import Job
from graphkit.distributed.forms import form_of
from graphkit.distributed.graph import DistributedGraph, joined
from graphkit.model.graph import Nodes, Origin
from graphkit.model.parallel_edges import ParallelEdges
from graphkit.robustness.bridges import graph_of
from graphkit.robustness.components import Components, components, describe_components
from graphkit.robustness.critical_nodes import CriticalNodes, critical_nodes, describe_critical_nodes
from graphkit.robustness.depth_first import depth_first
from graphkit.robustness.weak_links import WeakLinks, weak_links
from graphkit.runtime.arrays import Indices, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import by_falling_size


@form_of(components)
def _components(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> Components:
    return describe_components(graph.nodes(), by_falling_size(graph.layout.components[graph.layout.ranks]))


@form_of(critical_nodes, "count")
def _critical_nodes(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> CriticalNodes:
    return describe_critical_nodes(graph.nodes(), weak_links_of(job, graph).node_cut_off, options.count)


@timed("biconnected blocks")
def weak_links_of(job: Job, graph: DistributedGraph) -> WeakLinks:
    """Return the weak links in the order of the graph's ids."""
    layout = graph.layout
    certificate = job.fold(_merged, job.map(_of_block, layout.rows.blocks), node_count=layout.rows.node_count)
    edges = job.submit(_by_id_order, certificate, layout.order)
    parallel_edges = job.map(_parallel_among, graph.parallel_edges, edges=edges)
    found = job.submit(_weak_links, edges, parallel_edges, graph.node_count)
    links: WeakLinks = job.gather([found], "Finding weak links")[0]
    return links


def _of_block(block: RowBlock) -> Ints:
    return block.nodes.take(_certificate(block.symmetric()))


def _merged(certificates: list[Ints], node_count: int) -> Ints:
    return _certificate(graph_of(np.hstack(certificates), node_count))


def _by_id_order(certificate: Ints, order: Indices) -> Ints:
    return order.view(np.int32).take(certificate)


def _parallel_among(parallel: ParallelEdges, edges: Ints) -> ParallelEdges:
    """Return those of a block's parallel edges that are in the certificate, which holds every bridge."""
    counts = parallel.multiplicity(parallel.ids, edges.T)
    return ParallelEdges(parallel.ids, edges.T[counts > 1], counts[counts > 1])


def _weak_links(edges: Ints, parallel_edges: list[ParallelEdges], node_count: int) -> WeakLinks:
    ids = range(node_count)
    origin = Origin(node_count, edges.shape[1], parallel_edges=joined(ids, parallel_edges))
    return weak_links(graph_of(edges, node_count), Nodes(ids=ids, origin=origin))


def _certificate(graph: Csr) -> Ints:
    """Return the certificate's edges, as two rows with a column for each."""
    search = depth_first(graph)
    has_parent = search.parent >= 0
    children = search.nodes[has_parent]
    with_edges = np.flatnonzero(np.diff(graph.indptr))
    earliest = np.zeros(graph.node_count, np.int32)
    earliest[with_edges] = np.minimum.reduceat(
        search.places.take(graph.indices), graph.indptr[with_edges].view(np.int32)
    )
    ends = search.nodes[np.concatenate([search.parent[has_parent], earliest[children]])]
    return np.stack([np.tile(children, 2), ends])
