"""A partition of one level, and the ways to improve it."""

from copy import copy

import numpy as np

from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.kernels import balancer, cyclic_exchange, fm, moves
from graphkit.partitioning.kernels.moves import Parts
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import Workers, stop_if_abandoned
from graphkit.sparse.coarsening import Coarsening
from graphkit.sparse.csr import Level
from graphkit.sparse.groups import members_by_group
from graphkit.sparse.kernels import binary_heap

_RING_PASSES = 8
_PARTS_A_TEAM = 32
_STARTS_FOR_TEAMS = 1_500


class PartitionedGraph:
    def __init__(
        self, level: Level, labels: Ints, limits: Floats, teams: Ints | None = None, may_border: Flags | None = None
    ):
        self.level, self.labels = level, labels
        self.may_border = np.ones(len(labels), bool) if may_border is None else may_border
        teams = np.zeros(len(limits), np.int32) if teams is None else teams
        self.parts = Parts(labels, np.zeros(limits.shape), limits, np.full(len(limits), -1, np.int32), teams)
        self.cut = fm.tally(level, self.parts, self.may_border)

    @property
    def excess(self) -> float:
        return float(np.maximum(self.parts.loads - self.parts.limits, 0).sum())

    def rank(self) -> tuple[float, float]:
        return self.excess, self.cut

    def copy(self, limits: Floats) -> "PartitionedGraph":
        twin = copy(self)
        twin.labels, twin.may_border = self.labels.copy(), self.may_border.copy()
        twin.parts = Parts(
            twin.labels, self.parts.loads.copy(), limits, self.parts.spare_nodes.copy(), self.parts.teams
        )
        return twin

    def projected(self, step: Coarsening, limits: Floats) -> "PartitionedGraph":
        return PartitionedGraph(
            step.fine, self.labels.take(step.parents), limits, self.parts.teams, self.may_border.take(step.parents)
        )

    def drain(self, jumps: Longs, limits: Floats | None = None) -> Flags:
        """Move nodes out of overloaded parts; when no boundary node can go, those of `jumps` may go anywhere."""
        parts, touched = (
            self.parts if limits is None else self.parts._replace(limits=limits),
            np.zeros_like(self.may_border),
        )
        self.cut -= balancer.drain(self.level, parts, self._links(), self._heap(), self.may_border, jumps, touched)
        self.may_border |= touched
        return touched

    def rebalance(self) -> Flags:
        """Returns the nodes that moved, and their neighbours."""
        touched = np.zeros(len(self.labels), bool)
        for may_jump in (False, True):
            if not (is_over := (self.parts.loads - self.parts.limits).max(axis=1) > 0).any():
                break
            touched |= self.drain(is_over[self.labels].nonzero()[0] if may_jump else np.empty(0, np.int64))
        return touched

    def refine(self, effort: PartitionConfig, seed: int, workers: Workers, everywhere: bool = True) -> None:
        """Balance, then lower the cut: in teams of parts side by side, and then between the teams."""
        touched = self.rebalance()
        starts, count = (self.may_border if everywhere else touched).nonzero()[0], len(self.parts.teams)
        if count < 4 or len(starts) < _STARTS_FOR_TEAMS or self.parts.teams[-1]:
            self.cut -= self._search(self.parts, starts, effort, seed) if len(starts) else 0
            return
        team_count = max(2, count // _PARTS_A_TEAM)
        teams = (np.arange(count) * team_count // count).astype(np.int32)
        parts, by_start = self.parts._replace(teams=teams), teams[self.labels[starts]]

        def search(team: int) -> tuple[float, Parts]:
            # Its own tallies: threads that write to one cache line crawl.
            own = parts._replace(loads=parts.loads.copy(), spare_nodes=parts.spare_nodes.copy())
            return self._search(own, starts[by_start == team], effort, seed), own

        for team, (gain, own) in enumerate(workers.map(search, range(team_count))):
            is_ours = teams == team
            parts.loads[is_ours], parts.spare_nodes[is_ours] = own.loads[is_ours], own.spare_nodes[is_ours]
            self.cut -= gain
        between = np.empty(len(starts), bool)
        fm.borders_other_team(self.level.graph, parts, starts, between)
        self.cut -= self._search(self.parts, starts[between], effort, seed)

    def turn_rings(self) -> None:
        count, parts = len(self.labels), len(self.parts.teams)
        members = cyclic_exchange.Members(*members_by_group(self.labels, parts))
        for _ in range(_RING_PASSES):
            queue, pusher = np.empty((2, count), np.int32)
            rings = cyclic_exchange.Rings(queue, pusher, np.empty(count), np.full(parts, -1, np.int32))
            gain = cyclic_exchange.turn_rings(self.level, self.parts, members, rings, 100 * count)
            self.cut -= gain
            if not gain:
                break
        self.may_border[:] = True

    def _search(self, parts: Parts, starts: Longs, effort: PartitionConfig, seed: int) -> float:
        count = len(self.labels)
        pending = np.empty(2 * len(starts) + 64, np.int32)
        pending[: len(starts)] = starts
        search = fm.Search(
            self._heap(), np.empty(count, np.int32), np.empty(count, np.int32), np.zeros(count, np.int32), pending
        )
        patience = fm.Patience(*effort.patience)
        links, total, done, queued = self._links(), 0.0, 0, len(starts)
        while done < queued:
            stop_if_abandoned()
            gain, done, queued = fm.improve(
                self.level, parts, links, search, patience, done, queued, self.may_border, seed
            )
            total += gain
        return total

    def _links(self) -> "moves.Links":
        count, arcs = len(self.labels), len(self.level.graph.indices) + 1
        return moves.Links(
            np.zeros(count, np.int32),
            np.empty(count, np.int32),
            np.empty(arcs, np.int32),
            np.empty(arcs),
            np.ones(1, np.int64),
        )

    def _heap(self) -> "binary_heap.Heap":
        room = len(self.labels) + len(self.level.graph.indices)
        return binary_heap.Heap(np.empty(room), np.empty(room, np.int32))
