"""Refine cuts into two sides under a quotient of the cut."""

from collections.abc import Sequence

import numpy as np

from graphkit.partitioning.balance import to_fixed_point
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Indices, Ints, is_repeated, read_only, repeated
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.runtime.primitives import gather
from graphkit.runtime.sorting import positions_in
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.orderings import localised
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT, Quotient
from graphkit.spectral.multilevel import MultilevelSearch, is_large, partitioned
from graphkit.spectral.problem import CutProblem

_COMBINED = 2  # This many of the fresh cuts of a large graph go on to the V-cycles.


@timed("cut refinement")
def refined_sides(graph: Csr, problem: CutProblem, starts: Sequence[Ints], seed: int, also_afresh: bool) -> Ints:
    """Return the best cut that local moves reach from any of the starts. It is no worse than they are.

    With `also_afresh`, partitions join the starts. They find the cuts that no eigenvector shows, as among hubs.
    """
    nearby, order = localised(graph)
    positions = None if order is None else positions_in(order)
    search = _search_of(nearby, order, problem)

    def inward(sides: Ints) -> Ints:
        return sides if order is None else gather(sides, order.view(np.int32))

    def ranked(found: list[Ints]) -> list[tuple[tuple[float, float], Ints]]:
        """Rank by the true weights, of which fixed point may have rounded off the lightest."""
        outward = [sides if positions is None else gather(sides, positions) for sides in found]
        return [(problem.rank_in(graph, sides), sides) for sides in outward]

    if also_afresh and not is_large(graph):
        starts = [*starts, partitioned(graph, problem.weights, seed)]
    cuts = [(problem.rank_in(graph, sides), sides) for sides in starts]
    if also_afresh and is_large(graph):
        cuts += ranked(search.afresh(seed)[:_COMBINED])
    best = min(cuts, key=_rank)
    if not search.is_narrow(inward(best[1])):
        found = [inward(best[1])] if also_afresh else search.v_cycle([inward(sides) for _, sides in cuts], seed)
        return min([best, *ranked([search.annealed(found[0], seed)])], key=_rank)[1]
    for cycle in range(CONFIG.v_cycles):
        progress.report("Refining the cut", cycle / CONFIG.v_cycles)
        lacking, value = best[0]
        found = search.v_cycle([inward(sides) for _, sides in cuts], seed + cycle)
        best = min([best, *ranked(found[:1])], key=_rank)
        cuts = [best]
        if best[0] >= (lacking, value * (1 - CONFIG.worth_a_cycle)):
            break
    return best[1]


def _rank(cut: tuple[tuple[float, float], Ints]) -> tuple[float, float]:
    return cut[0]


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
    return MultilevelSearch(level, Quotient(problem.objective == "conductance", problem.needed / unit), total_weight)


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
