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
from graphkit.runtime.parallel import Chunks
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed

_ARC_WORK = 32  # Searching takes about so many steps for each arc of a seed node.
_REGION_ARCS = 8_000  # The seed nodes of a region have about this many arcs, or more.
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
        level = partitioned.level
        parts = partitioned.balance.parts
        is_seed = partitioned.maybe_boundary
        for number in range(seed, seed + _ROUNDS):
            stop_if_abandoned()
            seeds = is_seed.nonzero()[0]
            if not len(seeds):
                break
            arcs = len(seeds) * len(level.graph.indices) // len(level.pins)
            count = 1 if self.keeps_connected else min(arcs // _REGION_ARCS + 1, MOST_REGIONS, len(seeds))
            spans = Chunks.between(np.arange(count + 1) * len(seeds) // count, _ARC_WORK * arcs)
            regions = regions_of(level.graph, partitioned.labels, seeds, spans, parts, is_mirrored=bool(number % 2))
            cache = GainCache.of(level, regions, count)
            workspaces = Workspaces.of(level, parts, spans, self.keeps_connected)
            boundary = partitioned.maybe_boundary
            is_seed = np.zeros(len(level.pins), bool)
            fm.search_region(spans, level, partitioned.parts, cache, workspaces, self.rule, boundary, is_seed, number)
            partitioned = partitioned.relabelled(partitioned.labels, boundary).without_empty_parts()
        return partitioned
