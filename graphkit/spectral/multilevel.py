"""The multilevel search for two sides: coarsen, start from some cuts, and improve them on each level on the way back.

A V-cycle merges only nodes on which all its starts agree, so each of them can take over whole regions of another
(Sanders, Schulz 2012).
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kway import find_parts
from graphkit.partitioning.request import PartitionRequest
from graphkit.runtime.arrays import Floats, Ints, is_repeated
from graphkit.runtime.primitives import gather, zeros
from graphkit.runtime.threads import side_by_side
from graphkit.sparse.coarsening import coarsen, coarsen_by_propagation
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.degrees import is_irregular
from graphkit.spectral.band import band_around
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels.annealing import anneal
from graphkit.spectral.kernels.fm import refine_by_fm
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT, Quotient
from graphkit.spectral.kernels.two_way import BOUNDARY_ARCS, CUT, TwoWayCut
from graphkit.spectral.problem import Objective, quotients

_IMBALANCE = 0.03  # This is `partition`'s default.
_LEAST_SHARE = 0.25  # No partition aims at a smaller part, which local moves reach by themselves.


def is_large(graph: Csr) -> bool:
    """Return whether the graph gets the parallel search, which anneals."""
    return len(graph.indices) > CONFIG.large_arcs


def has_heavy_tail(graph: Csr) -> bool:
    """Return whether a few edges have most of the weight. Annealing, which moves single nodes, seldom shifts those."""
    if is_repeated(graph.weights):
        return False
    shares = graph.weights / graph.weights.max()
    effective_count = shares.sum() ** 2 / np.square(shares).sum()
    return bool(effective_count < CONFIG.heavy_tail_share * len(shares))


def partitioned(graph: Csr, weights: Floats, seed: int, share: float = 0.5) -> Ints:
    """Return the partitioner's two parts, of which the first has about that share of the weight."""
    pins = np.full(graph.node_count, FREE, np.int32)
    shares = np.array([share, 1 - share])
    request = PartitionRequest(weights[:, None].copy(), shares, _IMBALANCE, pins)
    return find_parts(graph, request, seed).labels


class _Improved(NamedTuple):
    rank: tuple[float, float]
    sides: Ints
    is_narrow: bool


@dataclass(frozen=True)
class MultilevelSearch:
    """The finest level has whole edge weights, and a WEIGHT and a SIZE for each node. Results come best first."""

    finest: Level
    quotient: Quotient
    coarse_quotient: Quotient
    anneals: bool
    is_network: bool
    narrow_arcs: float
    """A boundary is narrow, and so suits FM, if its nodes have at most this many arcs."""

    @classmethod
    def of(cls, finest: Level, quotient: Quotient, total_weight: float) -> "MultilevelSearch":
        """Return the search that suits the graph's size."""
        graph = finest.graph
        if not is_large(graph):
            return cls.by_fm(finest, quotient)
        coarse_needed = min(quotient.needed, total_weight / 2 * (1 - CONFIG.coarse_slack))
        return cls(
            finest,
            quotient,
            quotient._replace(needed=coarse_needed),
            anneals=True,
            is_network=is_irregular(graph),
            narrow_arcs=max(CONFIG.narrow_arcs, CONFIG.narrow_share * len(graph.indices)),
        )

    @classmethod
    def by_fm(cls, finest: Level, quotient: Quotient) -> "MultilevelSearch":
        """Return the search that coarsens by matching, and refines every boundary by FM."""
        return cls(finest, quotient, quotient, anneals=False, is_network=False, narrow_arcs=math.inf)

    def afresh(self, seed: int, level: Level | None = None) -> list[Ints]:
        """Return cuts that start from partitions of a coarse level."""
        level = level or self.finest
        is_coarse = len(level.graph.indices) <= CONFIG.coarse_arcs
        if not is_coarse and (step := self._coarsen(level, zeros(len(level.pins), np.int32), seed)):
            starts = [gather(sides, step.parents) for sides in self.afresh(seed + 1, step.coarse)]
        else:
            starts = self._partitions(level, seed)
        best, *others = self._improve_all(level, starts, seed)
        return [best.sides, *(each.sides for each in others if each.rank[1] <= best.rank[1] * (1 + CONFIG.margin))]

    def v_cycle(self, starts: list[Ints], seed: int, level: Level | None = None) -> list[Ints]:
        """Return cuts that start from the given ones."""
        level = level or self.finest
        if step := self._coarsen(level, _zones_of(starts), seed):
            coarse = self.v_cycle([gather(sides, step.members) for sides in starts], seed, step.coarse)
            starts = [gather(sides, step.parents) for sides in coarse]
        return [each.sides for each in self._improve_all(level, starts, seed)]

    def in_band(self, starts: list[Ints], seed: int) -> Ints:
        """Return the best cut that V-cycles find in the band around the starts."""
        most_arcs = int(CONFIG.band_share * len(self.finest.graph.indices))
        band = band_around(self.finest, _zones_of(starts), 2 ** len(starts), most_arcs)
        search = replace(self, finest=band.coarse)
        inner_starts = [gather(sides, band.members) for sides in starts]
        found = side_by_side(lambda run: search.v_cycle(inner_starts, seed + run)[0], range(CONFIG.band_runs))
        return gather(search.v_cycle(found, seed + CONFIG.band_runs)[0], band.parents)

    def improved(self, sides: Ints, seed: int) -> Ints:
        """Return the cut after a search of the finest level alone."""
        return self._improve(self.finest, sides, seed).sides

    def _coarsen(self, level: Level, zones: Ints, seed: int) -> Coarsening | None:
        limit = CONFIG.contraction_limit
        if self.is_network:
            return coarsen_by_propagation(level, zones, limit, CONFIG.cluster_growth, CONFIG.cluster_rounds, seed)
        return coarsen(level, zones, limit, CONFIG.join_threshold, seed)

    def _partitions(self, level: Level, seed: int) -> list[Ints]:
        """Return halves by weight and by size, and less equal parts where the share allows them."""
        least_share = max(self.coarse_quotient.needed / level.loads[:, WEIGHT].sum(), _LEAST_SHARE)
        plans = [(WEIGHT, share) for share in (0.5, (0.5 + least_share) / 2, least_share)]
        plans += [(SIZE, 0.5)] * CONFIG.halves_by_size

        def run(number: int) -> Ints:
            load, share = plans[number]
            return partitioned(level.graph, level.loads[:, load], seed + number, share)

        return side_by_side(run, range(len(plans)))

    def _improve_all(self, level: Level, starts: list[Ints], seed: int) -> list[_Improved]:
        """Improve each start. A wide boundary is costly to carry further, so only the best cut may have one."""
        work = len(starts) * len(level.graph.indices)
        improved = side_by_side(lambda sides: self._improve(level, sides, seed), starts, work)
        best, *others = sorted(improved, key=lambda each: each.rank)
        return [best, *(each for each in others if each.is_narrow)]

    def _improve(self, level: Level, sides: Ints, seed: int) -> _Improved:
        """Anneal the cut on a large level, and refine it by FM if its boundary is narrow or a side lacks its share."""
        graph = level.graph
        is_finest = level is self.finest
        quotient = self.quotient if is_finest else self.coarse_quotient
        cut = TwoWayCut.of(graph, level.loads, sides)
        is_narrow = bool(cut.figures[BOUNDARY_ARCS] <= self.narrow_arcs)
        if self.anneals and len(graph.indices) > CONFIG.coarse_arcs and cut.figures[CUT]:
            anneal(graph, cut, quotient, CONFIG.hot_turns, seed)
            if is_finest and not is_narrow:
                _anneal_slowly(graph, cut, quotient, seed)
        if is_narrow or (is_finest and _rank(cut, quotient)[0]):
            refine_by_fm(graph, cut, quotient)
        return _Improved(_rank(cut, quotient), cut.sides, is_narrow)


def _anneal_slowly(graph: Csr, cut: TwoWayCut, quotient: Quotient, seed: int) -> None:
    """Anneal again, ever more slowly while that pays. It does in a network without clear communities."""
    for turns in CONFIG.slow_turns:
        _, before = _rank(cut, quotient)
        anneal(graph, cut, quotient, turns, seed + turns)
        if _rank(cut, quotient)[1] >= before * (1 - CONFIG.worth_slower_turns):
            break


def _zones_of(starts: list[Ints]) -> Ints:
    """Return equal numbers for the nodes on which all the starts agree."""
    zones = starts[0]
    for sides in starts[1:]:
        zones = 2 * zones + sides
    return zones


def _rank(cut: TwoWayCut, quotient: Quotient) -> tuple[float, float]:
    """Return the weight that the lighter side lacks, and the objective."""
    objective: Objective = "conductance" if quotient.is_conductance else "normalized_cut"
    value = quotients(objective, cut.figures[CUT], *cut.totals[:, SIZE])
    return max(quotient.needed - int(cut.totals[:, WEIGHT].min()), 0), float(value)
