"""A graph at ever coarser levels."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers, spans
from graphkit.sparse.csr import Level, as_csr
from graphkit.sparse.kernels import contraction
from graphkit.sparse.orderings import crossing_share

_LEAST_SHRINKAGE = 0.95
_HEAVIEST_NODE = 3  # times the mean on the coarsest level
_ARCS_FOR_TWO_SPANS = 60_000
_ARCS_A_SPAN = 4_000_000


class Coarsening(NamedTuple):
    fine: Level
    coarse: Level
    parents: Ints
    """Each fine node's coarse node."""
    members: Ints
    """One fine node for each coarse node."""


def coarsen(
    level: Level, zones: Ints, goal: float, join_threshold: float, seed: int, workers: Workers
) -> Coarsening | None:
    """About halve a level on the way to `goal` nodes, merging only within zones. None if it is there, or stuck."""
    count, graph = len(zones), level.graph
    if count <= goal:
        return None
    progress.report("Coarsening")
    bulk = _bulk(level)
    rules = contraction.Matching(bulk, zones, _HEAVIEST_NODE * float(bulk.sum()) / goal, join_threshold, seed)
    first, following, overflow = np.empty((3, count), np.int32)
    clusters = contraction.Clusters(
        np.full(count, contraction.NONE, np.int32), first, following, np.empty(count), overflow
    )
    order = np.empty(count, np.uint32)

    def cluster(span: tuple[int, int]) -> int:
        bounds = np.empty((2, contraction.DEGREE_CLASSES), np.int32)
        contraction.order_by_degree(graph, *span, seed | 1, bounds, order)
        return contraction.cluster_nodes(graph, rules, order, *span, clusters)

    pieces = _spans(level)
    sizes = workers.map(cluster, pieces)
    if sum(sizes) > _LEAST_SHRINKAGE * count:
        return None
    members = np.concatenate([first[start : start + size] for (start, _), size in zip(pieces, sizes, strict=True)])
    coarse = _contracted(level, clusters, pieces, sizes, level.pins.take(members), workers)
    return Coarsening(level, coarse, clusters.of_node, members)


def _bulk(level: Level) -> Floats:
    bulk = level.loads.sum(axis=1) if level.loads.shape[1] > 1 else level.loads[:, 0]
    return bulk + (bulk.sum() / len(bulk) * 1e-3 or 1)  # weightless nodes must not merge without end


def _spans(level: Level) -> list[tuple[int, int]]:
    """Nodes merge only within a span, which costs little only where neighbours have nearby numbers."""
    count, arcs = len(level.pins), len(level.graph.indices)
    if arcs < _ARCS_FOR_TWO_SPANS or crossing_share(level.graph, 2) > 0.1:
        return [(0, count)]
    return spans(count, -(-count // (2 * (1 + arcs // _ARCS_A_SPAN // 2))))


def _contracted(
    fine: Level,
    clusters: "contraction.Clusters",
    pieces: list[tuple[int, int]],
    sizes: list[int],
    pins: Ints,
    workers: Workers,
) -> Level:
    numbers = [0, *accumulate(sizes)]
    indptr, loads = np.zeros(len(pins) + 1, np.uint32), np.empty((len(pins), fine.loads.shape[1]))
    for (start, stop), number in list(zip(pieces, numbers, strict=False))[1:]:
        clusters.of_node[start:stop] -= start - number
    indices, weights = (
        np.empty(len(fine.graph.indices) + len(pieces), np.uint32),
        np.empty(len(fine.graph.indices) + len(pieces)),
    )

    def contract(piece: int) -> "contraction.Rows":
        (start, _), number, end = pieces[piece], numbers[piece], numbers[piece + 1]
        room = int(fine.graph.indptr[start]) + piece
        rows = contraction.CoarseRows(indptr[number + 1 : end + 1], indices[room:], weights[room:], loads[number:end])
        contraction.contract(fine, clusters, start, number, np.zeros(len(pins), np.uint32), rows)
        return rows

    first_rows, *others = workers.map(contract, range(len(pieces)))
    used = int(first_rows.ends[-1])
    for rows in others:  # close the gaps
        length = int(rows.ends[-1])
        indices[used : used + length], weights[used : used + length] = rows.indices[:length], rows.weights[:length]
        rows.ends[:] += used
        used += length
    if len(pieces) > 2:  # large enough for the unused tail to matter
        return Level(as_csr(indptr, indices[:used].copy(), weights[:used].copy()), loads, pins)
    return Level(as_csr(indptr, indices[:used], weights[:used]), loads, pins)
