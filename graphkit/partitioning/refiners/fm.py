"""Refinement by localised Fiduccia-Mattheyses (FM) searches. Regions of the boundary are searched side by side.

Sanders and Schulz (2011), Engineering multilevel graph partitioning algorithms.
Maas, Gottesbüren and Seemaier (2024), Parallel unconstrained local search for partitioning irregular graphs.
"""

from dataclasses import dataclass, field

import numpy as np

from graphkit.partitioning.kernels import fm
from graphkit.partitioning.kernels.fm import StoppingRule, Workspaces
from graphkit.partitioning.kernels.gain_cache import GainCache
from graphkit.partitioning.kernels.regions import MOST_REGIONS, regions_of
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.balancer import Balancer
from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Longs
from graphkit.runtime.parallel import Chunks
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed

_ARC_WORK = 32  # Searching takes about so many steps for each arc of a seed node.
_REGION_ARCS = 8_000  # The seed nodes of a region have about this many arcs, or more.
_SERIAL_ARCS = 200_000  # A single thread returns after seeds with so many arcs, so that Ctrl-C is seen.
_ROUNDS = 4  # Gains are followed across the seams between regions for at most so many rounds.


@dataclass(frozen=True)
class Fm:
    rule: StoppingRule = field(default_factory=StoppingRule)
    overload: float = 0.0
    """With this, a first pass lets the parts exceed their bounds by this share, since full parts block good moves."""
    keeps_connected: bool = False
    """No move splits a part. One thread then makes all searches."""

    @timed("FM")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        if self.overload:
            balance = partitioned.balance
            unconstrained = self._search(partitioned.copy().under(balance.widened(self.overload)), seed)
            trial = self._search_within_bounds(unconstrained.under(balance), seed + 1)
            if trial.objective() <= partitioned.objective():
                return trial
        return self._search_within_bounds(partitioned, seed)

    def _search_within_bounds(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Balance, search, and balance again, since several regions may each have used a part's room."""
        balancer = Balancer(self.keeps_connected)
        return balancer.refine(self._search(balancer.refine(partitioned, seed), seed), seed)

    def _search(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        """Search from the boundary. Where a gain reached a seam, search again, within new regions."""
        graph = partitioned.level.graph
        degree = len(graph.indices) / graph.node_count
        is_seed = partitioned.maybe_boundary
        has_seams = False
        for number in range(seed, seed + _ROUNDS):
            seeds = is_seed.nonzero()[0]
            if not len(seeds):
                break
            is_seed = np.zeros(graph.node_count, bool)
            arcs = int(len(seeds) * degree)
            if self.keeps_connected:
                for some in np.array_split(seeds, min(arcs // _SERIAL_ARCS + 1, len(seeds))):
                    self._search_regions(partitioned, some, Chunks.one(len(some)), is_seed, number)
                break
            count = min(arcs // _REGION_ARCS + 1, MOST_REGIONS, len(seeds))
            spans = Chunks.between(np.arange(count + 1) * len(seeds) // count, _ARC_WORK * arcs)
            self._search_regions(partitioned, seeds, spans, is_seed, number)
            if count == 1:
                break
            has_seams = True
        if has_seams:  # Moves on both sides of a seam change each other's gains.
            return partitioned.relabelled(partitioned.labels, partitioned.maybe_boundary).without_empty_parts()
        if checks.ENABLED:
            partitioned.validate()
        return partitioned

    def _search_regions(
        self, partitioned: PartitionedGraph, seeds: Longs, spans: Chunks, deferred: Flags, seed: int
    ) -> None:
        """Search a region for each span of the seeds, and mark in `deferred` where gains reached the seams."""
        stop_if_abandoned()
        level = partitioned.level
        parts = partitioned.parts
        regions = regions_of(level.graph, parts.labels, seeds, spans, len(parts.limits), is_mirrored=bool(seed % 2))
        cache = GainCache.of(level, regions, len(spans.spans))
        workspaces = Workspaces.of(level, len(parts.limits), spans, self.keeps_connected)
        boundary = partitioned.maybe_boundary
        gains = fm.search_region(spans, level, parts, cache, workspaces, self.rule, boundary, deferred, seed)
        partitioned.cut -= float(gains.sum())
        parts.spare_nodes[:] += workspaces.changes[:, 0]
        parts.loads[:] += workspaces.changes[:, 1:]
