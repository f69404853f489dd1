"""Coarsening clusters a level's nodes, and contracts each cluster into one node of the next level."""

from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers, spans
from graphkit.runtime.timers import timed
from graphkit.sparse.contraction import Coarsening, contract
from graphkit.sparse.csr import Csr, Level, as_csr
from graphkit.sparse.groups import without_crossing_edges, without_gaps
from graphkit.sparse.kernels import contraction, propagation
from graphkit.sparse.kernels.contraction import Clustering
from graphkit.sparse.orderings import crossing_share

# These values are empirical. The partitioner and the multigrid preconditioner share them.
_LEAST_SHRINKAGE = 0.95  # Coarsening is stuck when more than this share of the nodes would remain.
_HEAVIEST_NODE = 3  # A cluster may weigh this many times the mean node of the coarsest level.
_TOTAL_SIZE = 2**30  # Label propagation counts in 32-bit sizes, so node weights are scaled to this sum.
_ARCS_FOR_TWO_SPANS = 60_000  # A level with fewer arcs is coarsened in one task.
_ARCS_A_SPAN = 4_000_000  # A task gets at most about this many arcs.
_BATCHES = 8  # A round of label propagation has this many batches.
_NODE_WORK = 4  # Visiting a node takes as long as visiting this many arcs.


@timed("coarsening")
def coarsen(
    level: Level, zones: Ints, contraction_limit: float, join_threshold: float, seed: int, workers: Workers
) -> Coarsening | None:
    """Return a level of about half the size, or None at the limit or when stuck. Only nodes of equal `zones` merge."""
    count, graph = len(zones), level.graph
    if count <= contraction_limit:
        return None
    progress.report("Coarsening")
    node_weight = _node_weights(level)
    max_cluster_weight = _HEAVIEST_NODE * float(node_weight.sum()) / contraction_limit
    matching = contraction.Matching(node_weight, zones, max_cluster_weight, join_threshold, seed)
    clusters = Clustering.of(count)
    order = np.empty(count, np.uint32)

    def cluster(span: tuple[int, int]) -> int:
        bounds = np.empty((2, contraction.DEGREE_CLASSES), np.int32)
        contraction.order_by_degree(graph, *span, seed | 1, bounds, order)
        return contraction.cluster_nodes(graph, matching, order, *span, clusters)

    pieces = _spans(level)
    sizes = workers.map(cluster, pieces)
    if sum(sizes) > _LEAST_SHRINKAGE * count:
        return None
    firsts = [clusters.first[start : start + size] for (start, _), size in zip(pieces, sizes, strict=True)]
    members = np.concatenate(firsts)
    numbers = [0, *accumulate(sizes)]
    tasks = []
    for (start, stop), (number, end) in zip(pieces, pairwise(numbers), strict=True):
        if start != number:
            clusters.of_node[start:stop] -= start - number
        tasks.append(_Task(start, number, end, int(graph.indptr[start])))
    if len(tasks) == 1 and len(graph.indices) >= _ARCS_FOR_TWO_SPANS:  # Contraction can be shared out even so.
        middle = len(members) // 2
        arcs_before = int((np.diff(graph.indptr) * (clusters.of_node < middle)).sum())
        tasks = [_Task(0, 0, middle, 0), _Task(middle, middle, len(members), arcs_before)] if middle else tasks
    coarse = _contracted(level, clusters, tasks, level.pins.take(members), workers)
    step = Coarsening(level, coarse, clusters.of_node, members)
    if checks.ENABLED:
        step.validate()
    return step


@timed("coarsening")
def coarsen_by_propagation(
    level: Level, zones: Ints, contraction_limit: float, growth: float, rounds: int, seed: int, workers: Workers
) -> Coarsening | None:
    """Like `coarsen`, but cluster by size-constrained label propagation, up to `growth` times the mean node's weight.

    On a social network this removes edges as well as nodes, which matching does not.
    """
    count = len(zones)
    if count <= contraction_limit:
        return None
    progress.report("Coarsening")
    graph = level.graph if (zones == zones[0]).all() else without_crossing_edges(level.graph, zones)
    node_weight, nodes = _node_weights(level), np.arange(count, dtype=np.int32)
    sizes = np.ceil(node_weight * (_TOTAL_SIZE / node_weight.sum())).astype(np.int32)
    max_size = int(_TOTAL_SIZE * min(_HEAVIEST_NODE / contraction_limit, growth / count, 1))
    state = propagation.LabelState(nodes.copy(), sizes, sizes.copy(), nodes, max_size)
    _propagate(graph, state, rounds, seed, workers)
    parents, clusters = without_gaps(state.clusters, count)
    if clusters > _LEAST_SHRINKAGE * count:  # Matching also merges nodes that have no edges.
        return coarsen(level, zones, contraction_limit, 1.0, seed, workers)
    return contract(level, parents, clusters)


def _propagate(graph: Csr, state: propagation.LabelState, rounds: int, seed: int, workers: Workers) -> None:
    """Visit each node once a round. The nodes of a batch choose side by side, and then move one by one."""
    count, arcs, degrees = graph.node_count, len(graph.indices), np.diff(graph.indptr)
    # Low degrees come first, since they have the fewest clusters to choose from.
    order = np.argsort(np.minimum(degrees, 255).astype(np.uint8), kind="stable").astype(np.uint32)
    width = _span_count(arcs) if arcs >= _BATCHES * _ARCS_FOR_TWO_SPANS // 2 else 1
    work, tasks = np.cumsum(degrees.take(order) + _NODE_WORK, dtype=np.int64), _BATCHES * width
    bounds = [*work.searchsorted(np.arange(tasks) * work[-1] // tasks).tolist(), count]
    ratings, choices = np.zeros((width, count)), np.empty(count, np.int32)

    def choose(own_seed: int, task: int) -> None:
        places = slice(bounds[task], bounds[task + 1])
        propagation.choose_batch(graph, order[places], state, own_seed, ratings[task % width], choices[places])

    for number in range(rounds):
        two_hop_clusters = np.full(count, -1, np.int32)
        for first in range(0, tasks, width):
            workers.map(partial(choose, seed + (number << 32)), range(first, first + width))
            batch = slice(bounds[first], bounds[first + width])
            propagation.move_batch(order[batch], choices[batch], state, two_hop_clusters)


def _node_weights(level: Level) -> Floats:
    node_weight = level.loads.sum(axis=1) if level.loads.shape[1] > 1 else level.loads[:, 0]
    return node_weight + (node_weight.sum() / len(node_weight) * 1e-3 or 1)  # Weightless nodes must not merge forever.


def _spans(level: Level) -> list[tuple[int, int]]:
    """Return a range of nodes for each task. No cluster crosses ranges, so a graph is split only where few edges do."""
    count, arcs = len(level.pins), len(level.graph.indices)
    if arcs < _ARCS_FOR_TWO_SPANS or crossing_share(level.graph, 2) > 0.1:
        return [(0, count)]
    return spans(count, -(-count // _span_count(arcs)))


def _span_count(arcs: int) -> int:
    return 2 * (1 + arcs // _ARCS_A_SPAN // 2)


class _Task(NamedTuple):
    """Some consecutive clusters to contract."""

    first: int
    """Where they start in `Clustering.first`."""
    number: int
    end: int
    """They become the coarse nodes from `number` up to this."""
    arcs_before: int
    """How many fine arcs the earlier tasks have."""


def _contracted(fine: Level, clusters: Clustering, tasks: list[_Task], pins: Ints, workers: Workers) -> Level:
    indptr, loads = np.zeros(len(pins) + 1, np.uint32), np.empty((len(pins), fine.loads.shape[1]))
    indices, weights = contraction.arc_buffers(fine.graph, len(tasks))

    def write_rows(piece: int) -> contraction.CoarseRows:
        start, number, end, arcs_before = tasks[piece]
        room = arcs_before + piece
        rows = contraction.CoarseRows(indptr[number + 1 : end + 1], indices[room:], weights[room:], loads[number:end])
        contraction.contract(fine, clusters, start, number, np.zeros(len(pins), np.uint32), rows)
        return rows

    first_rows, *others = workers.map(write_rows, range(len(tasks)))
    used = int(first_rows.ends[-1])
    for rows in others:  # This closes the gaps between the spans' rows.
        length = int(rows.ends[-1])
        indices[used : used + length], weights[used : used + length] = rows.indices[:length], rows.weights[:length]
        rows.ends[:] += used
        used += length
    if len(tasks) > 2:  # On a large level, a copy frees the buffers' unused tails.
        return Level(as_csr(indptr, indices[:used].copy(), weights[:used].copy()), loads, pins)
    return Level(as_csr(indptr, indices[:used], weights[:used]), loads, pins)
