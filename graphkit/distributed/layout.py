"""Blocks that keep neighbours together, and a coarse graph small enough to gather.

Both come from the nested clusters by which local MCL orders its nodes. The levels too large to gather are contracted
on the workers.
"""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from graphkit.communities.mcl.batches import batch_bounds, first_schedule
from graphkit.distributed.blocks import BlockedGraph, RowBlock, even_bounds, subgraph
from graphkit.distributed.cluster import Job
from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.sorting import positions_in
from graphkit.runtime.timers import timed
from graphkit.sparse.clustering.synchronous_propagation import LabelState, choices_of, move_nodes
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.label_propagation import ClusterLevel, levels_above, nested_order, ordering_of
from graphkit.sparse.orderings import renumbered
from graphkit.sparse.pieces import pieces_of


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
        lower.append(level := _level_above(job, lower[-1], graph))
        # The coarse blocks get no more arcs than the input's.
        count = math.ceil(len(rows.blocks) * graph.arc_count / rows.arc_count)
        graph = graph.contracted(job, level.parents, len(level.sizes), count)
    coarse = subgraph(job.gather(graph.blocks), 0, graph.node_count, graph.node_count)
    upper = [lower[-1], *levels_above(lower[-1], coarse)]
    (order, component_bounds), coarse_order = ordering_of(lower + upper[1:]), nested_order(upper)
    ranks, coarse_ranks = positions_in(order), positions_in(coarse_order)
    parents = reduce(lambda nodes, level: level.parents.take(nodes), lower[1:], order.view(np.int32))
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
    labels = job.submit(np.arange, 0, rows.node_count, 1, np.int32)
    for block in rows.blocks:
        labels = job.submit(_merged, labels, block)
    components: Ints = job.gather([labels], "Finding the components")[0]
    return components


def _merged(labels: Ints, block: RowBlock) -> Ints:
    """Return the components once the block's edges are added. They are numbered by their first nodes.

    `pieces_of` follows only the edges to earlier nodes, and the block of an edge's later end holds it that way.
    """
    count, (indptr, indices, _) = len(labels), block.rows()
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(labels), prepend=-1)).astype(np.int32)
    stars = csr_array((np.ones(count, bool), firsts.take(labels), np.arange(count + 1, dtype=np.int32)), (count, count))
    indptr = np.pad(indptr, (block.first, count - block.first - block.size), "edge")
    links = stars + csr_array((np.ones(len(indices), bool), indices.view(np.int32), indptr.view(np.int32)), stars.shape)
    graph = as_csr(links.indptr.astype(np.int32), links.indices.astype(np.int32), np.ones(links.nnz))
    return pieces_of(graph, np.zeros(count, np.int32))[0]


@timed("label propagation")
def _level_above(job: Job, level: ClusterLevel, graph: BlockedGraph) -> ClusterLevel:
    """The clusters pass from task to task, so no iteration waits for the client."""
    state, rows, firsts = level.first_state(), job.map(RowBlock.rows, graph.blocks), graph.bounds[:-1].tolist()
    start = job.share(state)
    clusters = job.submit(_clusters_of, start)
    for iteration in state.iterations:
        choices = job.map(_choose, rows, firsts, start=start, clusters=clusters, iteration=iteration)
        clusters = job.submit(_moved, choices, start, clusters, iteration)
    return ClusterLevel.of_state(state._replace(**job.gather([clusters], "Grouping neighbours")[0]))


def _clusters_of(state: LabelState) -> dict[str, Any]:
    """Return a copy of the fields that an iteration changes."""
    return {"labels": state.labels.copy(), "cluster_sizes": state.cluster_sizes.copy()}


def _choose(rows: Csr, first: int, start: LabelState, clusters: dict[str, Any], iteration: int) -> Ints:
    return choices_of(rows, first, start._replace(**clusters), iteration)


def _moved(choices: list[Ints], start: LabelState, clusters: dict[str, Any], iteration: int) -> dict[str, Any]:
    moved = _clusters_of(start._replace(**clusters))  # A task must leave its inputs as they are.
    move_nodes(np.concatenate(choices), start._replace(**moved), iteration)
    return moved


def _permuted(block: RowBlock, ranks: Ints, count: int) -> "coo_array[np.float64, tuple[int, int]]":
    own = ranks.take(block.nodes)
    ends = np.repeat(own, np.diff(block.graph.indptr)), own.take(block.graph.indices)
    return coo_array((block.graph.weights, ends), shape=(count, count))
