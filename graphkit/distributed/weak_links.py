"""Bridges, articulation points and biconnected blocks.

A depth-first forest, with each node's edge to its earliest neighbour, falls apart at just the nodes and edges where
its graph does. That is two entries a node, and such sparse certificates can be merged and thinned again.
"""

import numpy as np
from scipy.sparse import coo_array

from graphkit.distributed.blocks import RowBlock
from graphkit.distributed.cluster import Job
from graphkit.distributed.layout import Layout
from graphkit.robustness.kernels.biconnected import depth_first
from graphkit.robustness.weak_links import WeakLinks, weak_links
from graphkit.runtime.arrays import Indices, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr


@timed("biconnected blocks")
def weak_links_of(job: Job, layout: Layout) -> WeakLinks:
    """Return the weak links in the order of the graph's ids."""
    certificate = job.fold(_merged, job.map(_of_block, layout.rows.blocks), node_count=layout.rows.node_count)
    links: WeakLinks = job.gather([job.submit(_weak_links, certificate, layout.order)], "Finding weak links")[0]
    return links


def _of_block(block: RowBlock) -> Ints:
    return block.nodes.take(_certificate(block.symmetric()))


def _merged(certificates: list[Ints], node_count: int) -> Ints:
    return _certificate(_as_graph(np.hstack(certificates), node_count))


def _weak_links(certificate: Ints, order: Indices) -> WeakLinks:
    return weak_links(_as_graph(order.view(np.int32).take(certificate), len(order)))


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


def _as_graph(edges: Ints, node_count: int) -> Csr:
    ends = edges.ravel(), edges[::-1].ravel()
    matrix = coo_array((np.ones(edges.size, bool), ends), shape=(node_count, node_count)).tocsr()
    return as_csr(matrix.indptr, matrix.indices, np.ones(matrix.nnz))
