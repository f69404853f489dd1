"""The search for a bisection on a cluster. The client refines a cut of the coarse graph, and then moves single nodes
by gains that the workers compute."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphkit.distributed import measures
from graphkit.distributed.blocks import RowBlock
from graphkit.distributed.cluster import Job
from graphkit.distributed.graph import DistributedGraph
from graphkit.distributed.spectra import spectra_of
from graphkit.eigensolver.components import Spectra
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.groups import induced, totals
from graphkit.spectral.config import CONFIG
from graphkit.spectral.cut_edges import CutEdges, cut_edges
from graphkit.spectral.cuts import SweepGraph
from graphkit.spectral.problem import CutProblem, quotients
from graphkit.spectral.refinement import refined_sides
from graphkit.spectral.search import Search, spread


class DistributedSearch(Search):
    def __init__(self, job: Job, graph: DistributedGraph, seed: int) -> None:
        self._job, self._layout, self._weight_range = job, graph.layout, graph.weight_range
        layout = graph.layout
        sweep_graph = SweepGraph(
            measures.degrees_of(job, layout.rows)[layout.ranks],
            lambda positions: measures.threshold_cuts(job, layout.rows, positions[layout.order]),
        )
        super().__init__(graph.edgeless, sweep_graph, seed)

    def cut_edges(self, sides: Ints) -> CutEdges | None:
        """Return the cut's edges, unless they are more than may be brought to one place."""
        job, layout = self._job, self._layout
        by_block = job.map(_block_cut_edges, layout.rows.blocks, sides=job.share(sides[layout.order]))
        if sum(job.gather(job.map(len, job.pick(by_block, 0)))) > layout.gather_edges:
            return None
        columns = map(np.concatenate, zip(*job.gather(by_block), strict=True))
        return CutEdges(*columns).among(layout.order.astype(np.int64))

    def _rough_spectra(self, masses: Floats) -> Spectra:
        return spectra_of(self._job, self._layout, self._weight_range, masses, self._seed, CONFIG.rough_error)

    def _cut(self, sides: Ints) -> float:
        return float(measures.group_flows(self._job, self._layout.rows, sides[self._layout.order])[1][0])

    @timed("cut refinement")
    def _refined(self, is_inside: Flags, problem: CutProblem, starts: Sequence[Ints], also_afresh: bool) -> Ints:
        def rank(sides: Ints) -> tuple[float, float]:
            return problem.rank(sides, self._cut(spread(sides, is_inside)))

        candidates = [min(starts, key=rank)]
        if also_afresh:
            candidates += self._coarse_sides(is_inside, problem, starts)
        return min([*candidates, *(self._moved(is_inside, problem, sides) for sides in candidates)], key=rank)

    def _coarse_sides(self, is_inside: Flags, problem: CutProblem, starts: Sequence[Ints]) -> list[Ints]:
        """Return the best cut of the coarse graph, if that has two nodes here. Each of them starts as its majority."""
        layout = self._layout
        used, places = np.unique(layout.parents[layout.ranks][is_inside], return_inverse=True)
        if len(used) < 2:
            return []
        parents = places.astype(np.int32)
        graph = induced(layout.coarse, np.isin(np.arange(layout.coarse.node_count), used))
        coarse = replace(problem, weights=totals(parents, problem.weights), volumes=totals(parents, problem.volumes))
        starts = [(2 * totals(parents, sides * problem.weights) > coarse.weights).astype(np.int32) for sides in starts]
        return [refined_sides(graph, coarse, starts, self._seed, also_afresh=True)[parents]]

    def _moved(self, is_inside: Flags, problem: CutProblem, sides: Ints) -> Ints:
        """Let the sides take turns to give up nodes, for as long as that lowers the objective."""
        layout, sides, idle = self._layout, sides.copy(), 0
        for turn in range(2 * CONFIG.greedy_rounds):
            progress.report("Refining the cut", turn / (2 * CONFIG.greedy_rounds))
            if not idle:
                vector = spread(sides, is_inside)[layout.order].astype(float)
                product = measures.laplacian_product(self._job, layout.rows, vector, np.empty(len(vector)))
                external = np.abs(product[layout.ranks][is_inside])
            idle = 0 if _give_up_nodes(problem, sides, external, turn % 2) else idle + 1
            if idle == 2:
                break
        return sides


def _give_up_nodes(problem: CutProblem, sides: Ints, external: Floats, giver: int) -> bool:
    """Move the best nodes off one side, given each node's weight to the other, and return whether any moved.

    Nodes that leave a side together gain at least the sum of their own gains, so the objective cannot rise.
    """
    nodes = np.flatnonzero((sides == giver) & (external > 0))
    gains = 2 * external[nodes] - problem.volumes[nodes]
    order = np.argsort(-gains / problem.sizes[nodes], kind="stable")
    nodes, cuts = nodes[order], external.sum() / 2 - np.append(0, gains[order]).cumsum()

    def after_each(amounts: Floats) -> tuple[Floats, Floats]:
        held, moved = totals(sides, amounts, 2), np.append(0, amounts[nodes]).cumsum()
        return held[giver] - moved, held[1 - giver] + moved

    shortfalls = np.maximum(problem.needed - np.minimum(*after_each(problem.weights)), 0)
    count = int(np.lexsort((quotients(problem.objective, cuts, *after_each(problem.sizes)), shortfalls))[0])
    sides[nodes[:count]] = 1 - giver
    return count > 0


def _block_cut_edges(block: RowBlock, sides: Ints) -> CutEdges:
    return cut_edges(block.graph, sides.take(block.nodes)).among(block.nodes.astype(np.int64))
