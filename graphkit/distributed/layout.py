"""Blocks that keep neighbours together, and a coarse graph small enough to gather.

Both come from the nested clusters by which local MCL orders its nodes. The levels too large to gather are contracted
on the workers.
"""

import math
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from scipy.sparse import coo_array

from graphkit.communities.mcl.attractors import joined_by
from graphkit.communities.mcl.rounds import batch_bounds, first_schedule
from graphkit.distributed.blocks import BlockedGraph, RowBlock, even_bounds, subgraph
from graphkit.distributed.cluster import Job
from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.propagation import LabelState, choices_of
from graphkit.sparse.label_propagation import ClusterLevel, levels_above, nested_order, ordering_of
from graphkit.sparse.orderings import renumbered


@dataclass(frozen=True)
class Layout:
    """Arrays are by position: nodes are numbered so that each cluster and each component is a span."""

    rows: BlockedGraph
    order: Indices
    """The node at each position, as a place in the graph's ids."""
    ranks: Ints
    """Each node's position."""
    parents: Ints
    """Each position's node in `coarse`."""
    coarse: Csr
    component_bounds: Longs
    gather_edges: int

    @property
    def components(self) -> Ints:
        sizes = np.diff(self.component_bounds)
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


@timed("layout")
def lay_out(job: Job, rows: BlockedGraph, gather_edges: int) -> Layout:
    lower, graph = [ClusterLevel.of_nodes(_components(job, rows))], rows
    while graph.arc_count > 2 * gather_edges:
        lower.append(level := lower[-1].above(partial(_choices, job, graph)))
        # The coarse blocks get no more arcs than the input's.
        count = math.ceil(len(rows.blocks) * graph.arc_count / rows.arc_count)
        graph = graph.contracted(job, level.parents, len(level.sizes), count)
    coarse = subgraph(job.gather(graph.blocks), 0, graph.node_count, graph.node_count)
    with Workers(None) as workers:
        gathered = lower[-1]._replace(parents=np.arange(coarse.node_count, dtype=np.int32))
        upper = [gathered, *levels_above(lower[-1], coarse, workers)]
    (order, component_bounds), coarse_order = ordering_of(lower + upper), nested_order(upper)
    ranks, coarse_ranks = _inverse(order), _inverse(coarse_order)
    parents = reduce(lambda nodes, level: level.parents.take(nodes), lower, order.view(np.int32))
    loads = np.concatenate([[0], np.diff(rows.indptr)[order] + 1]).cumsum()
    bounds = batch_bounds(even_bounds(loads, len(rows.blocks)), first_schedule(component_bounds))
    return Layout(
        rows=in_order(job, rows, ranks, bounds),
        order=order,
        ranks=ranks,
        parents=coarse_ranks.take(parents),
        coarse=renumbered(coarse, coarse_order),
        component_bounds=component_bounds,
        gather_edges=gather_edges,
    )


def in_order(job: Job, rows: BlockedGraph, ranks: Ints, bounds: Longs) -> BlockedGraph:
    return rows.regrouped(job, _permuted, ranks, bounds, "Placing neighbours together")


def _components(job: Job, rows: BlockedGraph) -> Ints:
    """Label the components. One label a node passes from block to block, so no more is ever held or sent."""
    labels = job.share(np.arange(rows.node_count, dtype=np.int32))
    for block in rows.blocks:
        labels = job.submit(_merged, labels, block)
    components: Ints = job.gather([labels], "Finding the components")[0]
    return components


def _merged(labels: Ints, block: RowBlock) -> Ints:
    own = labels.take(block.nodes)
    sources, targets = np.repeat(own, np.diff(block.graph.indptr)), own.take(block.graph.indices)
    return joined_by(sources, targets, len(labels)).take(labels)


def _inverse(order: Indices) -> Ints:
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return ranks


def _choices(job: Job, rows: BlockedGraph, state: LabelState, iteration: int) -> Ints:
    return rows.by_node(job, _choose, state=job.share(state), iteration=iteration)


def _choose(block: RowBlock, state: LabelState, iteration: int) -> Ints:
    return choices_of(block.rows(), block.first, state, iteration)


def _permuted(block: RowBlock, ranks: Ints, count: int) -> "coo_array[np.float64, tuple[int, int]]":
    own = ranks.take(block.nodes)
    ends = np.repeat(own, np.diff(block.graph.indptr)), own.take(block.graph.indices)
    return coo_array((block.graph.weights, ends), shape=(count, count))
