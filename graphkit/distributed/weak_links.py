"""Components, bridges, articulation points and biconnected blocks.

A depth-first forest, with each node's edge to its earliest neighbour, falls apart at just the nodes and edges where
its graph does. That is two entries a node, and such sparse certificates can be merged and thinned again.
"""

from types import SimpleNamespace

import numpy as np

from graphkit.distributed.blocks import RowBlock
from graphkit.distributed.cluster import Job
from graphkit.distributed.forms import form_of
from graphkit.distributed.graph import DistributedGraph
from graphkit.distributed.layout import Layout
from graphkit.robustness.components import Components, components, describe_components
from graphkit.robustness.critical_nodes import CriticalNodes, critical_nodes, describe_critical_nodes
from graphkit.robustness.kernels.biconnected import depth_first
from graphkit.robustness.weak_links import WeakLinks, graph_of, weak_links
from graphkit.runtime.arrays import Indices, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import by_falling_size


@form_of(components)
def _components(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> Components:
    return describe_components(graph.nodes(), by_falling_size(graph.layout.components[graph.layout.ranks]))


@form_of(critical_nodes, "count")
def _critical_nodes(job: Job, graph: DistributedGraph, options: SimpleNamespace) -> CriticalNodes:
    return describe_critical_nodes(graph.nodes(), weak_links_of(job, graph.layout).node_cut_off, options.count)


@timed("biconnected blocks")
def weak_links_of(job: Job, layout: Layout) -> WeakLinks:
    """Return the weak links in the order of the graph's ids."""
    certificate = job.fold(_merged, job.map(_of_block, layout.rows.blocks), node_count=layout.rows.node_count)
    links: WeakLinks = job.gather([job.submit(_weak_links, certificate, layout.order)], "Finding weak links")[0]
    return links


def _of_block(block: RowBlock) -> Ints:
    return block.nodes.take(_certificate(block.symmetric()))


def _merged(certificates: list[Ints], node_count: int) -> Ints:
    return _certificate(graph_of(np.hstack(certificates), node_count))


def _weak_links(certificate: Ints, order: Indices) -> WeakLinks:
    return weak_links(graph_of(order.view(np.int32).take(certificate), len(order)))


def _certificate(graph: Csr) -> Ints:
    """Return the certificate's edges, as two rows with a column for each."""
    search = depth_first(graph)[0]
    children = np.flatnonzero(search.parent >= 0).astype(np.int32)
    with_edges = np.flatnonzero(np.diff(graph.indptr))
    earliest = np.zeros(graph.node_count, np.int32)
    earliest[with_edges] = np.minimum.reduceat(
        search.discovery.take(graph.indices), graph.indptr[with_edges].view(np.int32)
    )
    ends = np.concatenate([search.parent[children], search.preorder[earliest[children] - 1]])
    return np.stack([np.tile(children, 2), ends])
