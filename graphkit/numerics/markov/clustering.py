"""Markov clustering: repeat expansion and inflation until the flow settles, then read off its attractors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from scipy.sparse import coo_array, csc_array

from graphkit import kernels
from graphkit.kernels.arrays import FREE, Csr, Indices, Ints, Level, Longs, as_csr
from graphkit.numerics.groups import by_falling_size, inner_edges, totals
from graphkit.numerics.markov.rounds import Multiplier, empty_flow, joined
from graphkit.numerics.multilevel.hierarchy import coarsen
from graphkit.numerics.threads import Workers

if TYPE_CHECKING:
    from graphkit.kernels.flow import Flow

Loops = Literal["heaviest", "one", "none"]
Watcher = Callable[[int, "csc_array[np.float32]"], object]

MAX_ROUNDS = 10_000

_TAIL = 1e-3
_FAINT = 0.12  # of the tail
_SETTLED_CHAOS = 1e-4
_FEW_NODES = 1_000  # their order does not matter


@dataclass(frozen=True)
class Settings:
    expansion: int
    loops: Loops
    cutoff: float
    select: int
    recover: int
    least_mass: float
    tail: float | None
    budget: float
    """In bytes."""


class Clusters(NamedTuple):
    labels: Ints
    attractors: Longs
    rounds: int
    settled: bool
    pruned: float


class MarkovProcess:
    """What runs at different inflations share: the nodes' order, the first flow and the work space."""

    def __init__(self, graph: Csr, settings: Settings, workers: Workers) -> None:
        count = graph.node_count
        self._settings, self._multiplier = settings, Multiplier(count, settings.budget, workers)
        self._order = _similar_nodes_together(graph, workers)
        ranks = np.empty(count, np.uint32)
        ranks[self._order] = np.arange(count)
        self._first = empty_flow(count, len(graph.indices) + count)
        loops = np.full(count, {"heaviest": -1.0, "one": 1.0, "none": 0.0}[settings.loops])
        kernels.flow.start(inner_edges(graph, np.zeros(count, np.int32), self._order, ranks), loops, self._first)

    def run(self, inflation: float, watch: Watcher | None = None) -> Clusters:
        settings, flow = self._settings, self._first
        if not len(self._order):
            return Clusters(np.empty(0, np.int32), np.empty(0, np.int64), 0, True, 0.0)
        tail = _tail_share(inflation) if settings.tail is None else settings.tail
        recover = max(settings.recover, settings.select)
        rules = kernels.pruning.Rules(
            inflation, settings.cutoff, settings.select, recover, settings.least_mass, tail, 0.0
        )
        rounds, chaos, most_pruned = 0, np.inf, 0.0
        while chaos >= _SETTLED_CHAOS and rounds < MAX_ROUNDS:
            rounds += 1
            stage, power = f"Markov clustering, round {rounds}", flow
            for _ in range(settings.expansion - 2):
                power = joined(
                    self._multiplier.multiply(flow, power, rules._replace(inflation=1.0, tail=0.0), stage).pieces
                )
            pieces, chaos, pruned = self._multiplier.multiply(flow, power, rules, stage)
            del flow, power
            rules = rules._replace(faint=_FAINT * tail * min(inflation - 1, 1))  # the columns are in order from here
            flow, most_pruned = joined(pieces), max(most_pruned, pruned)
            if watch:
                watch(rounds, csc_array(self._in_given_order(flow)))
        return Clusters(*_clusters(self._in_given_order(flow)), rounds, chaos < _SETTLED_CHAOS, most_pruned)

    def _in_given_order(self, flow: "Flow") -> "coo_array[np.float32, tuple[int, int]]":
        ends = self._order[flow.rows], np.repeat(self._order, np.diff(flow.indptr))
        return coo_array((flow.values, ends), shape=(len(self._order), len(self._order)))


def _tail_share(inflation: float) -> float:
    """The weaker the inflation, the more rounds a tail has in which to grow and decide a node's cluster. The stronger,
    the smaller the entries that break a near tie."""
    return _TAIL * (inflation - 1) ** (2 if inflation < 2 else -4)


def _similar_nodes_together(graph: Csr, workers: Workers) -> Indices:
    """An order in which the nodes that coarsening merges are side by side, at every level."""
    count, parents = graph.node_count, []
    # Rounded ratios, so that scaling all weights cannot change the order.
    ratios = (graph.weights / graph.weights.max(initial=0)).astype(np.float32).astype(np.float64)
    level = Level(as_csr(graph.indptr, graph.indices, ratios), np.ones((count, 1)), np.full(count, FREE, np.int32))
    while count > _FEW_NODES and (step := coarsen(level, level.pins, count // 500, 1.05, 0, workers)):
        level = step.coarse
        parents.append(step.parents)
    order = np.arange(len(level.pins))
    for own in reversed(parents):
        order = np.argsort(np.argsort(order)[own], kind="stable")
    return order.astype(np.uint32)


def _clusters(flow: "coo_array[np.float32, tuple[int, int]]") -> tuple[Ints, Longs]:
    """Attractors that exchange flow form one cluster, which draws in the nodes that flow to it."""
    from scipy.sparse.csgraph import connected_components

    count = flow.shape[0]
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, flow.col, flow.data)
    is_flow = flow.data >= peaks[flow.col] / 2  # the rest is still fading
    sources, targets = flow.col[is_flow].astype(np.int64), flow.row[is_flow].astype(np.int64)
    is_attractor = np.bincount(targets, minlength=count) > 0
    binds = is_attractor[sources]
    links = coo_array((np.ones(binds.sum(), bool), (sources[binds], targets[binds])), shape=flow.shape)
    # A node torn between clusters goes to the one with the most attractors, then the first attractor.
    systems, claims = by_falling_size(connected_components(links, directed=False)[1]), np.full(count, count)
    np.minimum.at(claims, sources, systems[targets])
    labels = by_falling_size(claims)
    by_inflow = np.lexsort((-totals(flow.row.astype(np.int32), flow.data.astype(np.float64), count), labels))
    return labels, by_inflow[np.diff(labels[by_inflow], prepend=-1) > 0]
