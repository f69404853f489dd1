"""A partitioned graph keeps its cut and its parts' loads up to date while it is balanced and refined."""

from copy import copy

import numpy as np

from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.kernels import balancer, cyclic_exchange, fm
from graphkit.partitioning.kernels.moves import GainCache, Parts, heap_for
from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import Workers, stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.coarsening import Coarsening
from graphkit.sparse.csr import Level
from graphkit.sparse.groups import loads_by_group, members_by_group


class PartitionedGraph:
    def __init__(
        self, level: Level, labels: Ints, limits: Floats, groups: Ints | None = None, boundary: Flags | None = None
    ):
        self.level, self.labels = level, labels
        self.maybe_boundary = np.ones(len(labels), bool) if boundary is None else boundary
        groups = np.zeros(len(limits), np.int32) if groups is None else groups
        self.parts = Parts(labels, np.zeros(limits.shape), limits, np.full(len(limits), -1, np.int32), groups)
        self.cut = fm.measure(level, self.parts, self.maybe_boundary)

    @property
    def excess(self) -> float:
        return float(np.maximum(self.parts.loads - self.parts.limits, 0).sum())

    def objective(self) -> tuple[float, float]:
        return self.excess, self.cut

    def validate(self) -> None:
        graph, labels, parts = self.level.graph, self.labels, self.parts
        sources = np.repeat(np.arange(len(labels)), np.diff(graph.indptr))
        is_cut, count = labels[sources] != labels[graph.indices], len(parts.limits)
        checks.require(self.cut == graph.weights[is_cut].sum() / 2, "the tracked cut equals the recomputed cut")
        checks.require((parts.loads == loads_by_group(labels, self.level.loads, count)).all(), "the loads add up")
        checks.require((parts.spare_nodes + 1 == np.bincount(labels, minlength=count)).all(), "the sizes add up")
        checks.require(self.maybe_boundary[sources[is_cut]].all(), "every boundary node is marked")

    def copy(self, limits: Floats) -> "PartitionedGraph":
        twin = copy(self)
        twin.labels, twin.maybe_boundary = self.labels.copy(), self.maybe_boundary.copy()
        twin.parts = self.parts.with_own_totals()._replace(labels=twin.labels, limits=limits)
        return twin

    def projected(self, step: Coarsening, limits: Floats) -> "PartitionedGraph":
        labels, maybe_boundary = self.labels.take(step.parents), self.maybe_boundary.take(step.parents)
        return PartitionedGraph(step.fine, labels, limits, self.parts.groups, maybe_boundary)

    def unload(self, fallbacks: Longs, limits: Floats | None = None) -> Flags:
        """Move nodes out of overloaded parts. When no boundary node can go, `fallbacks` may go anywhere."""
        parts = self.parts if limits is None else self.parts._replace(limits=limits)
        cache, heap, touched = GainCache.of(self.level), heap_for(self.level), np.zeros_like(self.maybe_boundary)
        self.cut -= balancer.unload(self.level, parts, cache, heap, self.maybe_boundary, fallbacks, touched)
        self.maybe_boundary |= touched
        if checks.ENABLED:
            self.validate()
        return touched

    def rebalance(self) -> Flags:
        """Unload the overloaded parts, and return a mask of the nodes that moved and their neighbours."""
        touched = np.zeros(len(self.labels), bool)
        for may_jump in (False, True):
            if not (is_over := (self.parts.loads - self.parts.limits).max(axis=1) > 0).any():
                break
            touched |= self.unload(is_over[self.labels].nonzero()[0] if may_jump else np.empty(0, np.int64))
        return touched

    def refine(self, config: PartitionConfig, seed: int, workers: Workers, everywhere: bool = True) -> None:
        """Balance, then lower the cut by FM from every boundary node, or only from those that balancing touched."""
        touched = self.rebalance()
        starts, count = (self.maybe_boundary if everywhere else touched).nonzero()[0], len(self.parts.groups)
        is_one_group = self.parts.groups[-1] == 0
        if is_one_group and count >= 4 and len(starts) >= config.min_parallel_seeds:
            starts = self._search_in_groups(starts, config, seed, workers)
        if len(starts):
            self.cut -= self._search(self.parts, starts, config, seed)
        if checks.ENABLED:
            self.validate()

    def _search_in_groups(self, starts: Longs, config: PartitionConfig, seed: int, workers: Workers) -> Longs:
        """Run FM on each group of parts in parallel, and return those of `starts` that lie between groups.

        The threads share `labels` without a lock. A node moves only within its group, so each label has one writer,
        and its group never changes. Of a foreign label a thread uses only that it is foreign, which holds for both the
        old and the new value of an aligned 32-bit store. They also share `maybe_boundary`, but only ever write True.
        """
        count = len(self.parts.groups)
        group_count = max(2, count // config.parts_per_group)
        groups = (np.arange(count) * group_count // count).astype(np.int32)
        parts, by_start = self.parts._replace(groups=groups), groups[self.labels[starts]]

        def search(group: int) -> tuple[float, Parts]:
            own = parts.with_own_totals()  # Shared totals would be slow, through false sharing of cache lines.
            return self._search(own, starts[by_start == group], config, seed), own

        for group, (gain, own) in enumerate(workers.map(search, range(group_count))):
            is_ours = groups == group
            parts.loads[is_ours], parts.spare_nodes[is_ours] = own.loads[is_ours], own.spare_nodes[is_ours]
            self.cut -= gain
        between = np.empty(len(starts), bool)
        fm.borders_other_group(self.level.graph, parts, starts, between)
        return starts[between]

    @timed("cyclic exchanges")
    def exchange_cycles(self, passes: int) -> None:
        members = cyclic_exchange.Members(*members_by_group(self.labels, len(self.parts.groups)))
        for _ in range(passes):
            search = cyclic_exchange.CycleSearch.of(self.parts)
            gain = cyclic_exchange.exchange_cycles(self.level, self.parts, members, search, 100 * len(self.labels))
            self.cut -= gain
            if not gain:
                break
        self.maybe_boundary[:] = True
        if checks.ENABLED:
            self.validate()

    def _search(self, parts: Parts, starts: Longs, config: PartitionConfig, seed: int) -> float:
        cache, search = GainCache.of(self.level), fm.FmWorkspace.of(self.level, starts)
        total, done, queued = 0.0, 0, len(starts)
        while done < queued:
            stop_if_abandoned()
            gain, done, queued = fm.improve(
                self.level, parts, cache, search, config.fm, done, queued, self.maybe_boundary, seed
            )
            total += gain
        return total
