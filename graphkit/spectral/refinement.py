"""Multilevel refinement of two sides under a quotient of the cut.

The first V-cycle merges only nodes on which all the starting cuts agree, so each of them can take over whole regions
of another (Sanders, Schulz 2012).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphkit.partitioning.balance import to_fixed_point
from graphkit.partitioning.config import config_for
from graphkit.partitioning.kway import PartitionRequest, find_parts
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.coarsening import coarsen
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import group_weights, totals
from graphkit.sparse.orderings import localised
from graphkit.spectral.config import CONFIG
from graphkit.spectral.cuts import Objective, quotients
from graphkit.spectral.kernels.fm import SIZE, Quotient, TwoWayCut, fm_pass

_IMBALANCE = 0.03  # This is `partition`'s default, so its answer is among the candidates.


@dataclass(frozen=True)
class CutProblem:
    """The least objective is sought among the cuts that leave `needed` of the weight on each side."""

    weights: Floats
    volumes: Floats
    objective: Objective
    needed: float

    @property
    def sizes(self) -> Floats:
        return self.weights if self.objective == "ratio_cut" else self.volumes

    def rank(self, sides: Ints, cut: float) -> tuple[float, float]:
        """Return the weight that the lighter side lacks, and the objective."""
        shortfall = max(self.needed - totals(sides, self.weights, 2).min(), 0)
        return shortfall, float(quotients(self.objective, np.array(cut), *totals(sides, self.sizes, 2)))

    def rank_in(self, graph: Csr, sides: Ints) -> tuple[float, float]:
        return self.rank(sides, group_weights(graph, sides, 2)[1][0])

    def slope(self, cut: float, sizes: Floats) -> float:
        """Return how much more cut a unit of size is worth, to first order, if it goes to side 1."""
        first, second = sizes.tolist()
        if min(first, second) <= 0:
            return 0.0
        if self.objective == "conductance":
            return float(cut / second if second < first else -cut / first)
        return float(cut / second - cut / first)


def multilevel_sides(graph: Csr, weights: Floats, seed: int, workers: Workers) -> Ints:
    """Return the partitioner's halves. They find the cuts that no eigenvector shows, as on a network with hubs."""
    pins = np.full(graph.node_count, FREE, np.int32)
    request = PartitionRequest(weights[:, None].copy(), np.full(2, 0.5), _IMBALANCE, pins, None, False, False, False)
    return find_parts(graph, request, config_for("default", len(graph.indices), 2), seed, workers).labels


@timed("cut refinement")
def refined_sides(graph: Csr, problem: CutProblem, starts: Sequence[Ints], seed: int, workers: Workers) -> Ints:
    """Return the best cut that local moves reach from any of the starts. It is no worse than they are."""
    nearby, order = localised(graph)
    places = np.arange(graph.node_count) if order is None else order
    weights, unit = to_fixed_point(problem.weights, rescale=True)
    loads = np.column_stack([weights, to_fixed_point(problem.sizes, rescale=True)[0]])[places]
    rows = as_csr(nearby.indptr, nearby.indices, to_fixed_point(nearby.weights)[0])
    level = Level(rows, loads, np.full(graph.node_count, FREE, np.int32))
    quotient = Quotient(problem.objective == "conductance", problem.needed / unit)

    ranked = [(problem.rank_in(graph, sides), sides) for sides in starts]
    for cycle in range(CONFIG.v_cycles):
        progress.report("Refining the cut", cycle / CONFIG.v_cycles)
        shortfall, score = min(rank for rank, _ in ranked)
        for found in _v_cycle(level, [sides[places] for _, sides in ranked], problem, quotient, seed + cycle, workers):
            sides = np.empty_like(found)
            sides[places] = found
            ranked.append((problem.rank_in(graph, sides), sides))
        ranked = [min(ranked, key=lambda each: each[0])]
        if ranked[0][0] >= (shortfall, score * (1 - CONFIG.worth_a_cycle)):
            break
    return ranked[0][1]


def _v_cycle(
    level: Level, starts: list[Ints], problem: CutProblem, quotient: Quotient, seed: int, workers: Workers
) -> list[Ints]:
    zones = np.asarray(sum(sides << bit for bit, sides in enumerate(starts)), np.int32)
    if step := coarsen(level, zones, CONFIG.contraction_limit, CONFIG.join_threshold, seed, workers):
        coarse = [sides.take(step.members) for sides in starts]
        starts = [sides.take(step.parents) for sides in _v_cycle(step.coarse, coarse, problem, quotient, seed, workers)]
    return workers.map(lambda sides: _local_search(level, sides, problem, quotient), starts, len(level.graph.indices))


def _local_search(level: Level, sides: Ints, problem: CutProblem, quotient: Quotient) -> Ints:
    """Conductance has a kink at equal volumes, where its slope misleads, so every other pass goes by the cut alone."""
    cut, idle = TwoWayCut.of(level.graph, level.loads, sides), 0
    fruitless_moves = CONFIG.fruitless_moves + int(CONFIG.fruitless_share * len(sides))
    for number in range(CONFIG.fm_passes):
        progress.report("Refining the cut")
        slope = 0.0 if number % 2 else problem.slope(cut.external.sum() / 2, cut.totals[:, SIZE])
        idle = 0 if fm_pass(level.graph, cut, quotient, slope, fruitless_moves) else idle + 1
        if idle == 2:
            break
    return cut.sides
