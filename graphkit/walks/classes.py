"""The closed classes of a chain, and their periods."""

import math
from functools import cached_property

import numpy as np

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_matrix
from graphkit.sparse.groups import members_by_group, totals
from graphkit.sparse.pieces import pieces_of
from graphkit.walks import kernels
from graphkit.walks.rates import tails_of


class ClosedClasses:
    """The groups of states that a walker never leaves. `labels` is -1 for a transient state.

    `order` lists all strong `components` from `starts` on, so that no arc leads to an earlier one.
    """

    @timed("closed classes")
    def __init__(self, graph: Csr, is_symmetric: bool, lazy: bool) -> None:
        size = graph.node_count
        if is_symmetric:
            components, count = pieces_of(graph, np.zeros(size, np.int32))
            self.starts, self.order, _ = members_by_group(components, count)
        else:
            components, self.order = np.empty(size, np.int32), np.empty(size, np.uint32)
            buffers = np.zeros(size, np.int32), np.empty((size, 3), np.int32)
            count = kernels.order_components(graph, *buffers, self.order, components)
            self.starts = np.concatenate([[0], np.bincount(components)[::-1].cumsum()])
        is_open = np.zeros(count, bool)
        if count > 1 and not is_symmetric:
            kernels.mark_open(graph, components, is_open)
        self.labels = np.where(is_open, -1, np.cumsum(~is_open) - 1).astype(np.int32)[components]
        self.members = np.flatnonzero(self.labels >= 0)
        self.count = int((~is_open).sum())
        self.roots = np.empty(self.count, np.int64)
        self.roots[self.labels[self.members]] = self.members
        self.components = components
        self._graph, self._lazy = graph, lazy

    @property
    def period(self) -> int:
        """The least common multiple of the classes' periods."""
        return math.lcm(*np.unique(self._cycles[0]).tolist())

    def limit_cycle(self, now: Floats, stationary: Floats, steps: int) -> Floats:
        """Spread each cyclic class's mass in proportion to `stationary`, after moving it on by `steps`."""
        periods, depths = self._cycles
        labels = self.labels[self.members]
        lengths, inverse = np.unique(periods, return_inverse=True)
        shifts = np.array([steps % length for length in lengths.tolist()])[inverse][labels]
        firsts = (np.cumsum(periods) - periods)[labels]
        phases, origins = firsts + depths % periods[labels], firsts + (depths - shifts) % periods[labels]
        shares, limit = stationary[self.members], np.zeros(len(now))
        shares = shares / totals(phases, shares)[phases].clip(min=np.finfo(float).tiny)
        limit[self.members] = shares * totals(phases, now[self.members])[origins]
        return limit

    @cached_property
    def _cycles(self) -> tuple[Longs, Longs]:
        """Return each class's period, and each member's distance from its root."""
        from scipy.sparse.csgraph import dijkstra

        if self._lazy:
            return np.ones(self.count, np.int64), np.zeros(len(self.members), np.int64)
        depths = dijkstra(as_matrix(self._graph), indices=self.roots, unweighted=True, min_only=True)
        tails, periods = tails_of(self._graph.indptr.view(np.int32)), np.zeros(self.count, np.int64)
        inside = self.labels[tails] >= 0
        tails, heads = tails[inside], self._graph.indices[inside]
        np.gcd.at(periods, self.labels[tails], (depths[tails] + 1 - depths[heads]).astype(np.int64))
        return periods.clip(min=1), depths[self.members].astype(np.int64)
