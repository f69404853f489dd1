"""Local moving and refinement on one level, cut into tasks."""

from functools import partial
from itertools import permutations

import numpy as np

from graphkit.communities.leiden import kernels
from graphkit.communities.leiden.config import CONFIG
from graphkit.communities.leiden.kernels import Objective, Subcommunities, Workspace
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import without_gaps
from graphkit.sparse.kernels import contraction


class Phases:
    """A level's graph, with the order in which its nodes are visited."""

    def __init__(self, graph: Csr, objective: Objective, seed: int, workers: Workers) -> None:
        self._graph, self._objective, self._workers = graph, objective, workers
        self._order = np.empty(graph.node_count, np.uint32)
        bounds = np.empty((2, contraction.DEGREE_CLASSES), np.int32)
        contraction.order_by_degree(graph, 0, graph.node_count, seed | 1, bounds, self._order)
        arcs = len(graph.indices)
        self._is_small = arcs < CONFIG.small_arcs
        self._tasks = 1 if self._is_small else min(2 + 2 * (arcs // CONFIG.arcs_per_pair), CONFIG.max_tasks)

    @timed("local moving")
    def move_nodes(self, labels: Ints, gained_before: float) -> tuple[Ints, float]:
        """Return better communities, numbered without gaps, and the gain as the tasks saw it."""
        graph, objective = self._graph, self._objective
        spaces = [Workspace.of(labels, objective.volumes) for _ in range(self._tasks)]
        if self._is_small:
            max_visits, is_queued = CONFIG.max_sweeps * len(labels), np.zeros(len(labels), np.bool_)
            gain = kernels.drain_queue(graph, objective, self._order, max_visits, is_queued, spaces[0])
            return without_gaps(spaces[0].labels)[0], gain
        is_pending, unrest, total = np.ones(len(labels), np.bool_), np.zeros(len(labels)), 0.0
        for _ in range(CONFIG.max_sweeps):
            gain = self._sweep(is_pending, spaces)
            total += gain
            if gain <= CONFIG.sweep_tolerance * (gained_before + total):
                break
            for space in spaces:
                unrest += space.unrest
                space.unrest.fill(0)
            is_pending = unrest > 0
            np.minimum(unrest, 0, out=unrest)
        return without_gaps(spaces[0].labels)[0], total

    @timed("refinement")
    def refine(self, communities: Ints) -> tuple[Ints, int]:
        """Return each node's connected subcommunity, and how many there are."""
        parts = Subcommunities.of(self._objective.volumes)

        def merge(nodes: Indices) -> None:
            weights, adjacent = np.zeros(len(communities)), np.empty(len(communities) + 1, np.uint32)
            kernels.merge_singletons(self._graph, self._objective, communities, nodes, parts, weights, adjacent)

        if self._is_small:
            merge(self._order)
        else:
            arcs = np.bincount(communities, np.diff(self._graph.indptr))
            count = max(self._tasks, 2 * (len(self._graph.indices) // CONFIG.max_task_arcs // 4))
            tasks = ((arcs.cumsum() - arcs / 2) * (count / (arcs.sum() + 1))).astype(np.int16)
            owners = tasks.take(communities.take(self._order))
            self._workers.map(lambda task: merge(self._order.compress(owners == task)), range(count))
        return without_gaps(parts.labels)

    def _sweep(self, is_pending: Flags, spaces: list[Workspace]) -> float:
        """Visit the pending nodes. A task sees its own moves at once, and the others' after each round."""
        nodes, work = np.empty(len(is_pending), np.uint32), np.empty(len(is_pending), np.int64)
        count = kernels.list_pending(self._graph, self._order, is_pending, nodes, work)
        if not count:
            return 0.0

        def visit(bounds: Longs, task: int) -> tuple[int, float]:
            return kernels.sweep(self._graph, self._objective, nodes[bounds[task, 0] : bounds[task, 1]], spaces[task])

        total, arcs = 0.0, int(work[count - 1])
        for bounds in _rounds(work[:count], len(spaces)):
            moves = self._workers.map(partial(visit, bounds), range(len(spaces)), arcs)
            total += sum(gain for _, gain in moves)
            for source, target in permutations(range(len(spaces)), 2):
                moved, labels = spaces[source].moved[: moves[source][0]], spaces[source].labels
                kernels.copy_moves(moved, self._objective.volumes, labels, *spaces[target][:2])
        return total


def _rounds(work: Longs, tasks: int) -> Longs:
    """Return where each task starts and stops in each round, given the running total of the nodes' work."""
    share = int(work[-1]) // tasks
    rounds = max(min(CONFIG.rounds, share // CONFIG.min_task_arcs), 1 + share // CONFIG.max_task_arcs)
    cuts = work.searchsorted(np.arange(tasks * rounds + 1) * int(work[-1]) // (tasks * rounds), side="right")
    return np.column_stack([cuts[:-1], cuts[1:]]).reshape(tasks, rounds, 2).swapaxes(0, 1)
