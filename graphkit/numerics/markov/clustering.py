"""Markov clustering: repeat expansion and inflation until the flow settles, then read off its attractors."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from graphkit import kernels, progress
from graphkit.kernels.arrays import Csr, Ints, Longs
from graphkit.numerics.groups import by_falling_size
from graphkit.numerics.threads import Workers

if TYPE_CHECKING:
    from graphkit.kernels.flow import Flow

MAX_ROUNDS = 10_000

_TAIL_SHARE = 1e-3
_SETTLED_CHAOS = 1e-4
_PRODUCTS_A_TASK = (200_000, 50_000_000)  # enough to pay for a task; few enough for Ctrl-C
_TASKS_A_ROUND = 16


class Clusters(NamedTuple):
    labels: Ints
    rounds: int
    settled: bool


def markov_clusters(graph: Csr, inflation: float, workers: Workers) -> Clusters:
    if graph.node_count == 0:
        return Clusters(np.empty(0, np.int32), 0, True)
    flow = _empty_flow(graph.node_count, len(graph.indices) + graph.node_count)
    kernels.flow.start(graph, flow)
    rounds, chaos = 0, np.inf
    while chaos >= _SETTLED_CHAOS and rounds < MAX_ROUNDS:
        rounds += 1
        progress.report(f"Markov clustering, round {rounds}")
        flow, chaos = _next_round(flow, inflation, workers)
    return Clusters(_clusters(flow), rounds, chaos < _SETTLED_CHAOS)


def _next_round(flow: "Flow", inflation: float, workers: Workers) -> tuple["Flow", float]:
    node_count = len(flow.peaks)
    products = np.empty(node_count, np.int64)
    kernels.flow.count_products(flow, products)

    def advance(span: tuple[int, int]) -> tuple["Flow", float]:
        first, last = span
        room = int(np.minimum(products[first:last], kernels.flow.MAX_ENTRIES).sum())
        piece = _empty_flow(last - first, room)
        chaos = kernels.flow.advance(flow, first, last, inflation, _tail_share(inflation), _column(node_count), piece)
        return piece, chaos

    pieces, chaos = zip(*workers.map(advance, _spans_by_work(products)), strict=True)
    return _joined(pieces), max(chaos)


def _tail_share(inflation: float) -> float:
    """How much of a column may be dropped after inflation. The weaker that is, the more a tail counts."""
    return _TAIL_SHARE * min(inflation - 1, 1) ** 2


def _spans_by_work(products: Longs) -> list[tuple[int, int]]:
    done = np.cumsum(products + 20)
    step = int(np.clip(done[-1] // _TASKS_A_ROUND, *_PRODUCTS_A_TASK))
    ends = np.unique([0, *np.searchsorted(done, np.arange(step, done[-1], step)), len(done)])
    return list(pairwise(ends.tolist()))


def _empty_flow(columns: int, entries: int) -> "Flow":
    return kernels.flow.Flow(
        indptr=np.zeros(columns + 1, np.int64),
        rows=np.empty(entries, np.uint32),
        values=np.empty(entries, np.float32),
        peaks=np.empty(columns, np.float32),
    )


def _column(node_count: int) -> "kernels.flow.Column":
    values = np.empty(node_count + 1, np.float32)
    return kernels.flow.Column(
        sums=np.zeros(node_count, np.float32),
        rows=np.empty(node_count + 1, np.uint32),
        values=values,
        bits=values.view(np.uint32),
        bin_counts=np.zeros(kernels.flow.BIN_COUNT, np.int32),
        bin_masses=np.zeros(kernels.flow.BIN_COUNT, np.float32),
    )


def _joined(pieces: "tuple[Flow, ...]") -> "Flow":
    return kernels.flow.Flow(
        indptr=np.cumsum(np.concatenate([[0], *(np.diff(piece.indptr) for piece in pieces)])),
        rows=np.concatenate([piece.rows[: piece.indptr[-1]] for piece in pieces]),
        values=np.concatenate([piece.values[: piece.indptr[-1]] for piece in pieces]),
        peaks=np.concatenate([piece.peaks for piece in pieces]),
    )


def _clusters(flow: "Flow") -> Ints:
    """Attractors that exchange flow form one cluster; any other node joins its first attractor."""
    from scipy.sparse.csgraph import connected_components

    count = len(flow.peaks)
    sources = np.repeat(np.arange(count), np.diff(flow.indptr))
    is_flow = flow.values[: len(sources)] >= flow.peaks[sources] / 2  # the rest is still fading
    sources, targets = sources[is_flow], flow.rows[: len(is_flow)][is_flow].astype(np.int64)
    is_attractor = np.zeros(count, bool)
    is_attractor[sources[sources == targets]] = True
    is_first = targets == np.minimum.reduceat(targets, np.searchsorted(sources, np.arange(count)))[sources]
    joins = is_attractor[sources] | is_first
    links = coo_array((np.ones(joins.sum(), bool), (sources[joins], targets[joins])), shape=(count, count))
    return by_falling_size(connected_components(links, directed=False)[1])
