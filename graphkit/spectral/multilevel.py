"""The multilevel search for two sides: coarsen, start from some cuts, and improve them on each level on the way back.

A V-cycle merges only nodes on which all its starts agree, so each of them can take over whole regions of another
(Sanders, Schulz 2012).
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.config import PRESETS, config_for
from graphkit.partitioning.evolution import is_irregular
from graphkit.partitioning.kway import PartitionRequest, find_parts
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.primitives import gather, zeros
from graphkit.runtime.threads import Workers, side_by_side
from graphkit.sparse.coarsening import coarsen, coarsen_by_propagation
from graphkit.sparse.contraction import Coarsening
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels.annealing import anneal
from graphkit.spectral.kernels.fm import refine_by_fm
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT, Quotient
from graphkit.spectral.kernels.two_way import BOUNDARY_ARCS, CUT, TwoWayCut
from graphkit.spectral.problem import Objective, quotients

_IMBALANCE = 0.03  # This is `partition`'s default.


def is_large(graph: Csr) -> bool:
    return len(graph.indices) > CONFIG.large_arcs


def partitioned(graph: Csr, weights: Floats, seed: int, share: float = 0.5) -> Ints:
    """Return the partitioner's two parts, of which the first has about that share of the weight."""
    pins = np.full(graph.node_count, FREE, np.int32)
    shares = np.array([share, 1 - share])
    request = PartitionRequest(weights[:, None].copy(), shares, _IMBALANCE, pins, None, False, False, False)
    with Workers(None) as workers:
        return find_parts(graph, request, config_for("default", len(graph.indices), 2), seed, workers).labels


class _Improved(NamedTuple):
    rank: tuple[float, float]
    sides: Ints
    is_narrow: bool


class MultilevelSearch:
    """The finest level has whole edge weights, and a WEIGHT and a SIZE for each node. Results come best first."""

    def __init__(self, finest: Level, quotient: Quotient, total_weight: float) -> None:
        self._finest = finest
        self._quotient = self._coarse_quotient = quotient
        self._is_large = is_large(finest.graph)
        self._is_network = self._is_large and is_irregular(finest.graph, PRESETS["default"])
        self._narrow_arcs = max(CONFIG.narrow_arcs, CONFIG.narrow_share * len(finest.graph.indices))
        if self._is_large:
            most_needed = total_weight / 2 * (1 - CONFIG.coarse_slack)
            self._coarse_quotient = quotient._replace(needed=min(quotient.needed, most_needed))

    def afresh(self, seed: int, level: Level | None = None) -> list[Ints]:
        """Return cuts that start from partitions of a coarse level."""
        level = level or self._finest
        is_coarse = len(level.graph.indices) <= CONFIG.coarse_arcs
        if not is_coarse and (step := self._coarsen(level, zeros(len(level.pins), np.int32), seed)):
            starts = [gather(sides, step.parents) for sides in self.afresh(seed + 1, step.coarse)]
        else:
            starts = self._partitions(level, seed)
        return self._improve_all(level, starts, seed)

    def v_cycle(self, starts: list[Ints], seed: int, level: Level | None = None) -> list[Ints]:
        """Return cuts that start from the given ones."""
        level = level or self._finest
        zones = starts[0]
        for sides in starts[1:]:
            zones = 2 * zones + sides
        if step := self._coarsen(level, zones, seed):
            coarse = self.v_cycle([gather(sides, step.members) for sides in starts], seed, step.coarse)
            starts = [gather(sides, step.parents) for sides in coarse]
        return self._improve_all(level, starts, seed)

    def is_narrow(self, sides: Ints) -> bool:
        """Return whether the boundary is small enough for FM, as in a mesh or any small graph."""
        return not self._is_large or self._is_narrow(TwoWayCut.of(self._finest.graph, self._finest.loads, sides))

    def annealed(self, sides: Ints, seed: int) -> Ints:
        """Return the cut after slow annealing on the finest level."""
        return self._improve(self._finest, sides, CONFIG.final_turns, seed).sides

    def _is_narrow(self, cut: TwoWayCut) -> bool:
        return not self._is_large or bool(cut.figures[BOUNDARY_ARCS] <= self._narrow_arcs)

    def _coarsen(self, level: Level, zones: Ints, seed: int) -> Coarsening | None:
        if self._is_network:
            config = PRESETS["default"]
            limit = CONFIG.contraction_limit
            return coarsen_by_propagation(level, zones, limit, config.cluster_growth, config.cluster_rounds, seed)
        return coarsen(level, zones, CONFIG.contraction_limit, CONFIG.join_threshold, seed)

    def _partitions(self, level: Level, seed: int) -> list[Ints]:
        """Return halves by weight and by size, and less equal parts where the share allows them."""
        least_share = max(self._coarse_quotient.needed / level.loads[:, WEIGHT].sum(), 0.25)
        plans = [(WEIGHT, 0.5), (SIZE, 0.5), (SIZE, 0.5), (WEIGHT, (0.5 + least_share) / 2), (WEIGHT, least_share)]

        def run(number: int) -> Ints:
            load, share = plans[number]
            return partitioned(level.graph, level.loads[:, load], seed + number, share)

        return side_by_side(run, range(len(plans)))

    def _improve_all(self, level: Level, starts: list[Ints], seed: int) -> list[Ints]:
        """Improve each start. A wide boundary is costly to carry further, so only the best cut may have one."""
        arcs = len(level.graph.indices)
        turns = CONFIG.hot_turns if self._is_large and arcs > CONFIG.coarse_arcs else 0
        improved = side_by_side(lambda sides: self._improve(level, sides, turns, seed), starts, len(starts) * arcs)
        best, *others = sorted(improved, key=lambda each: each.rank)
        return [best.sides, *(each.sides for each in others if each.is_narrow)]

    def _improve(self, level: Level, sides: Ints, turns: int, seed: int) -> _Improved:
        quotient = self._quotient if level is self._finest else self._coarse_quotient
        cut = TwoWayCut.of(level.graph, level.loads, sides)
        if turns and cut.figures[CUT]:
            anneal(level.graph, cut, quotient, turns, seed)
        is_narrow = self._is_narrow(cut)
        if is_narrow or (level is self._finest and _rank(cut, quotient)[0]):
            refine_by_fm(level.graph, cut, quotient)
        return _Improved(_rank(cut, quotient), cut.sides, is_narrow)


def _rank(cut: TwoWayCut, quotient: Quotient) -> tuple[float, float]:
    """Return the weight that the lighter side lacks, and the objective."""
    objective: Objective = "conductance" if quotient.is_conductance else "normalized_cut"
    value = quotients(objective, cut.figures[CUT], *cut.totals[:, SIZE])
    return max(quotient.needed - int(cut.totals[:, WEIGHT].min()), 0), float(value)
