"""A partitioned graph keeps its cut and its parts' loads up to date while it is balanced and refined."""

from copy import copy

import numpy as np

from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.kernels import balancer, cyclic_exchange, fm
from graphkit.partitioning.kernels.boundary import halo_pairs
from graphkit.partitioning.kernels.ejection_chains import Bfs
from graphkit.partitioning.kernels.moves import GainCache, Parts, heap_for
from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import side_by_side, stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import Level
from graphkit.sparse.groups import loads_by_group, members_by_group

_EXCESS_PENALTY = 2.0  # A unit of excess costs this many units of shortfall,
_PROHIBITIVE = 2.0**80  # or more than any shortfall.
_ROUNDS = 8  # Load is handed on in at most this many rounds,
_FILLING_ROUNDS = 64  # or this many in the last step.
_MOST_PAIRS = 8  # Parallel FM has at most this many pairs of groups, since each group needs its own gain cache.
_NO_NODES = np.empty(0, np.int64)


class PartitionedGraph:
    def __init__(
        self,
        level: Level,
        labels: Ints,
        limits: Floats,
        groups: Ints | None = None,
        boundary: Flags | None = None,
        floors: Floats | None = None,
    ):
        self.level, self.labels = level, labels
        self.maybe_boundary = np.ones(len(labels), bool) if boundary is None else boundary
        groups = np.zeros(len(limits), np.int32) if groups is None else groups
        floors = np.zeros(limits.shape) if floors is None else floors
        self.parts = Parts(labels, np.zeros(limits.shape), limits, floors, np.full(len(limits), -1, np.int32), groups)
        self.cut = fm.measure(level, self.parts, self.maybe_boundary)

    @property
    def excess(self) -> float:
        return float(np.maximum(self.parts.loads - self.parts.limits, 0).sum())

    @property
    def shortfall(self) -> float:
        return float(np.maximum(self.parts.floors - self.parts.loads, 0).sum())

    def objective(self) -> tuple[float, float, float]:
        return self.excess, self.shortfall, self.cut

    def validate(self) -> None:
        graph, labels, parts = self.level.graph, self.labels, self.parts
        sources = np.repeat(np.arange(len(labels)), np.diff(graph.indptr))
        is_cut, count = labels[sources] != labels[graph.indices], len(parts.limits)
        checks.require(self.cut == graph.weights[is_cut].sum() / 2, "the tracked cut equals the recomputed cut")
        checks.require((parts.loads == loads_by_group(labels, self.level.loads, count)).all(), "the loads add up")
        checks.require((parts.spare_nodes + 1 == np.bincount(labels, minlength=count)).all(), "the sizes add up")
        checks.require(self.maybe_boundary[sources[is_cut]].all(), "every boundary node is marked")

    def copy(self, limits: Floats, floors: Floats | None = None) -> "PartitionedGraph":
        twin = copy(self)
        twin.labels, twin.maybe_boundary = self.labels.copy(), self.maybe_boundary.copy()
        floors = self.parts.floors if floors is None else floors
        twin.parts = self.parts.with_own_totals()._replace(labels=twin.labels, limits=limits, floors=floors)
        return twin

    def relabelled(self, labels: Ints, boundary: Flags | None = None) -> "PartitionedGraph":
        """Return another partition of this level, under the same bounds."""
        return PartitionedGraph(self.level, labels, self.parts.limits, self.parts.groups, boundary, self.parts.floors)

    def projected(self, step: Coarsening, limits: Floats, floors: Floats | None = None) -> "PartitionedGraph":
        labels, maybe_boundary = self.labels.take(step.parents), self.maybe_boundary.take(step.parents)
        return PartitionedGraph(step.fine, labels, limits, self.parts.groups, maybe_boundary, floors)

    def unload(self, fallbacks: Longs, limits: Floats | None = None) -> Flags:
        """Move nodes out of overloaded parts, whatever the floors. If no boundary node can, `fallbacks` go anywhere."""
        parts = self.parts._replace(floors=np.zeros_like(self.parts.floors))
        parts = parts if limits is None else parts._replace(limits=limits)
        touched, ones = np.zeros_like(self.maybe_boundary), np.ones_like(parts.loads)
        self._balance(parts, balancer.Penalties(ones, ones), touched, fallbacks)
        return touched

    def rebalance(self) -> Flags:
        """Bring the loads within their bounds, and return a mask of the nodes that moved and their neighbours."""
        touched = np.zeros(len(self.labels), bool)
        if self.excess or self.shortfall:
            self._diffuse(_EXCESS_PENALTY, touched)
        if self.excess:
            is_over = (self.parts.loads - self.parts.limits).max(axis=1) > 0
            touched |= self.unload(is_over[self.labels].nonzero()[0])
            if self.shortfall:
                self._diffuse(_PROHIBITIVE, touched)
        if self.shortfall:
            self._fill_from_afar(touched)
        return touched

    def fill(self, search_nodes: int) -> None:
        """Lower the shortfall, and raise no excess. A search of `search_nodes`, if any, keeps each part connected."""
        touched = np.zeros(len(self.labels), bool)
        self._diffuse(_PROHIBITIVE, touched, search_nodes, _FILLING_ROUNDS)
        if self.shortfall and not search_nodes:
            self._fill_from_afar(touched)

    def _diffuse(self, excess_penalty: float, touched: Flags, search_nodes: int = 0, rounds: int = _ROUNDS) -> None:
        """Move boundary nodes. After the first round, a penalty grows with the steps to a part that can relieve it,
        so that load is handed on through the parts in between."""
        parts, ones = self.parts, np.ones_like(self.parts.loads)
        self._balance(parts, balancer.Penalties(excess_penalty * ones, ones), touched, search_nodes=search_nodes)
        if len(ones) <= 2 or parts.groups[-1]:
            return
        least, stalls = np.inf, 0
        for _ in range(rounds):
            left = self.excess + self.shortfall
            least, stalls = min(least, left), 0 if left < least else stalls + 1
            if not left or stalls > rounds // 4:
                break
            to_room, to_surplus = np.hsplit(self._steps_to_relief(), 2)
            to_room = ones if excess_penalty == _PROHIBITIVE else to_room
            penalties = balancer.Penalties(excess_penalty * to_room, to_surplus.copy())
            if not self._balance(parts, penalties, touched, search_nodes=search_nodes):
                break

    def _steps_to_relief(self) -> Floats:
        """Return 1 + each part's distance from room for a mean node, by constraint, and then from such a surplus."""
        parts, count = self.parts, len(self.parts.groups)
        pairs = halo_pairs(self.level.graph, self.labels, self.maybe_boundary.nonzero()[0], count)[0]
        margins = np.hstack([parts.limits - parts.loads, parts.loads - parts.floors])
        enough = np.minimum(np.tile(parts.loads.sum(axis=0), 2) / len(self.labels), margins.max(axis=0))
        steps = np.where(margins >= enough, 1.0, count)
        balancer.count_steps(*np.divmod(pairs, count), steps)
        return steps

    def _fill_from_afar(self, touched: Flags) -> None:
        """Seed each short part with nodes that other parts can spare, those with the fewest edges first."""
        parts, ones = self.parts, np.ones_like(self.parts.loads)
        donors = np.flatnonzero(((parts.loads - parts.floors)[self.labels] >= self.level.loads).all(axis=1))
        degrees = np.minimum(np.diff(self.level.graph.indptr)[donors], 255).astype(np.uint8)
        donors, penalties = donors[np.argsort(degrees, kind="stable")], balancer.Penalties(_PROHIBITIVE * ones, ones)
        while len(short := np.flatnonzero((parts.loads < parts.floors).any(axis=1))):
            if not self._balance(parts, penalties, touched, donors, short):
                break

    def _balance(
        self,
        parts: Parts,
        penalties: balancer.Penalties,
        touched: Flags,
        fallbacks: Longs = _NO_NODES,
        short_parts: Longs = _NO_NODES,
        search_nodes: int = 0,
    ) -> int:
        level, bfs = self.level, Bfs.of(len(self.labels) if search_nodes else 0, search_nodes)
        candidates = balancer.Candidates(self.maybe_boundary, fallbacks, short_parts, np.zeros_like(touched), bfs)
        gain, moves = balancer.balance(
            level, parts, penalties, GainCache.of(level), heap_for(level), candidates, touched
        )
        self.cut -= gain
        self.maybe_boundary |= touched
        if checks.ENABLED:
            self.validate()
        return moves

    def refine(self, config: PartitionConfig, seed: int, everywhere: bool = True) -> None:
        """Balance, then lower the cut by FM from every boundary node, or only from those that balancing touched."""
        touched = self.rebalance()
        starts, count = (self.maybe_boundary if everywhere else touched).nonzero()[0], len(self.parts.groups)
        is_one_group = self.parts.groups[-1] == 0
        if is_one_group and count >= 4 and len(starts) >= config.min_parallel_seeds:
            # Two halves are searched last, so that only the nodes between those are left to one thread.
            pairs = min(count // config.parts_per_group // 2, _MOST_PAIRS)
            for group_count in (2 * pairs, 2) if pairs > 1 else (2,):
                starts = self._search_in_groups(starts, group_count, config, seed)
        if len(starts):
            self.cut -= self._search(self.parts, starts, config, seed)
        if checks.ENABLED:
            self.validate()

    def _search_in_groups(self, starts: Longs, group_count: int, config: PartitionConfig, seed: int) -> Longs:
        """Run FM on each group of parts in parallel, and return those of `starts` that lie between groups.

        The threads share `labels` without a lock. A node moves only within its group, so each label has one writer,
        and its group never changes. Of a foreign label a thread uses only that it is foreign, which holds for both the
        old and the new value of an aligned 32-bit store. They also share `maybe_boundary`, but only ever write True.
        """
        count = len(self.parts.groups)
        groups = (np.arange(count) * group_count // count).astype(np.int32)
        parts, by_start = self.parts._replace(groups=groups), groups.take(self.labels.take(starts))

        def search(group: int) -> tuple[float, Parts]:
            own = parts.with_own_totals()  # Shared totals would be slow, through false sharing of cache lines.
            return self._search(own, starts[by_start == group], config, seed), own

        for group, (gain, own) in enumerate(side_by_side(search, range(group_count))):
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
