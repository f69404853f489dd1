"""Refine cuts into two sides under a quotient of the cut."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.balance import to_fixed_point
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Indices, Ints, is_repeated, read_only, repeated
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.primitives import gather
from graphkit.runtime.sorting import positions_in, stable_order
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.orderings import localised
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT, Quotient
from graphkit.spectral.multilevel import MultilevelSearch, has_heavy_tail, is_large, partitioned
from graphkit.spectral.problem import CutProblem, favours_halves


class _Cut(NamedTuple):
    rank: tuple[float, float]
    sides: Ints
    is_narrow: bool
    is_refined: bool
    """Whether it has been through a multilevel search."""


@timed("cut refinement")
def refined_sides(
    graph: Csr,
    problem: CutProblem,
    starts: Sequence[Ints],
    seed: int,
    also_afresh: bool = False,
    refined_starts: Sequence[Ints] = (),
) -> Ints:
    """Return the best cut that local moves reach from any of the starts. It is no worse than they are.

    With `also_afresh`, partitions join the starts. They find the cuts that no eigenvector shows, as among hubs.
    `refined_starts` are results of such a search, which is not repeated where that is costly.
    """
    refiner = _Refiner(graph, problem)
    cuts = [refiner.ranked(sides, is_refined=False) for sides in starts]
    cuts += [refiner.ranked(sides, is_refined=True) for sides in refined_starts]
    if not is_large(graph) or (not min(cuts, key=_rank).is_narrow and has_heavy_tail(graph)):
        if also_afresh:
            cuts.append(refiner.ranked(partitioned(graph, problem.weights, seed), is_refined=False))
        return _repeated(refiner.v_cycle_by_fm, cuts, seed)
    if also_afresh:
        cuts += refiner.afresh(seed)
    best = min(cuts, key=_rank)
    if not best.rank[0] and best.is_narrow:
        return _repeated(refiner.in_band, [cut for cut in cuts if cut.is_narrow], seed)
    return best.sides if best.is_refined else _repeated(refiner.v_cycle, cuts, seed)


def _repeated(improve: Callable[[list[_Cut], int], _Cut], cuts: list[_Cut], seed: int) -> Ints:
    """Improve on all the cuts, and then on the best for as long as that pays. Return its sides."""
    best = min(cuts, key=_rank)
    for cycle in range(CONFIG.v_cycles):
        progress.report("Refining the cut", cycle / CONFIG.v_cycles)
        lacking, value = best.rank
        best = min(best, improve(cuts, seed + cycle), key=_rank)
        cuts = [best]
        if best.rank >= (lacking, value * (1 - CONFIG.worth_a_cycle)):
            break
    return best.sides


def _rank(cut: _Cut) -> tuple[float, float]:
    return cut.rank


class _Refiner:
    """This runs the multilevel search on a copy of the graph in fixed point, with neighbours near each other.

    Cuts are ranked by the true weights, of which fixed point may have rounded off the lightest.
    """

    def __init__(self, graph: Csr, problem: CutProblem) -> None:
        self._graph = graph
        self._problem = problem
        nearby, self._order = localised(graph)
        self._positions = None if self._order is None else positions_in(self._order)
        self._search = _search_of(nearby, self._order, problem)

    def ranked(self, sides: Ints, is_refined: bool) -> _Cut:
        pieces = row_chunks(self._graph.indptr)
        boundary_arcs = np.empty(len(pieces.spans))
        weight = _measure_cut(pieces, self._graph, read_only(sides), boundary_arcs).sum() / 2
        return _Cut(
            self._problem.rank(sides, weight), sides, boundary_arcs.sum() <= self._search.narrow_arcs, is_refined
        )

    def afresh(self, seed: int) -> list[_Cut]:
        """Return refined partitions. Where the best sides may be far from equal, those are only starts."""
        problem = self._problem
        cuts = [self._outward(sides) for sides in self._search.afresh(seed)[: CONFIG.combined]]
        if favours_halves(problem.objective, problem.needed / problem.weights.sum()):
            return cuts
        if self._search.is_network:
            periphery = self._search.improved(self._inward(_periphery(problem)), seed)
            cuts.append(self._outward(periphery))
        return [cut._replace(is_refined=False) for cut in cuts]

    def v_cycle(self, cuts: list[_Cut], seed: int) -> _Cut:
        return self._outward(self._search.v_cycle([self._inward(cut.sides) for cut in cuts], seed)[0])

    def v_cycle_by_fm(self, cuts: list[_Cut], seed: int) -> _Cut:
        search = MultilevelSearch.by_fm(self._search.finest, self._search.quotient)
        return self._outward(search.v_cycle([self._inward(cut.sides) for cut in cuts], seed)[0])

    def in_band(self, cuts: list[_Cut], seed: int) -> _Cut:
        return self._outward(self._search.in_band([self._inward(cut.sides) for cut in cuts], seed))

    def _inward(self, sides: Ints) -> Ints:
        return sides if self._order is None else gather(sides, self._order.view(np.int32))

    def _outward(self, sides: Ints) -> _Cut:
        return self.ranked(sides if self._positions is None else gather(sides, self._positions), is_refined=True)


def _periphery(problem: CutProblem) -> Ints:
    """Return sides of which one has the nodes of least degree, up to its share."""
    order = stable_order(problem.volumes)
    count = np.searchsorted(problem.weights.take(order).cumsum(), problem.needed) + 1
    return np.asarray(positions_in(order) < count, np.int32)


@parallel
def _measure_cut(chunk: Chunk, graph: Csr, sides: Ints, boundary_arcs: Floats) -> float:
    """Return the weight of the arcs between the sides, and note how many arcs the boundary's nodes have."""
    total = 0.0
    arcs = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        crossing = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            crossing += graph.weights[edge] * (sides[graph.indices[edge]] ^ sides[node])
        total += crossing
        arcs += (signed(graph.indptr[node + 1]) - signed(graph.indptr[node])) * (crossing > 0)
    boundary_arcs[chunk.number] = arcs
    return total


def _search_of(graph: Csr, order: Indices | None, problem: CutProblem) -> MultilevelSearch:
    """Return the search in fixed point. The graph's nodes are the problem's in that order."""
    arcs = len(graph.indices)
    edge_weights = repeated(1.0, arcs) if is_repeated(graph.weights) else to_fixed_point(graph.weights, rescale=True)[0]
    weights, unit = to_fixed_point(problem.weights, rescale=True)
    sizes = to_fixed_point(problem.sizes, rescale=True)[0]
    count = graph.node_count
    level = Level(as_csr(graph.indptr, graph.indices, edge_weights), np.empty((count, 2)), np.empty(count, np.int32))
    order = np.empty(0, np.uint32) if order is None else order
    total_weight = _fill_level(chunks(count), weights, sizes, read_only(order), level).sum()
    quotient = Quotient(problem.objective == "conductance", problem.needed / unit)
    return MultilevelSearch.of(level, quotient, total_weight)


@parallel
def _fill_level(chunk: Chunk, weights: Floats, sizes: Floats, order: Indices, level: Level) -> float:
    """Write the loads in that order, or as they are if it is empty. Return their weight."""
    total = 0.0
    for node in range(index(chunk.first), index(chunk.stop)):
        source = order[node] if len(order) else node
        level.loads[node, WEIGHT] = weights[source]
        level.loads[node, SIZE] = sizes[source]
        level.pins[node] = FREE
        total += weights[source]
    return total
