"""The iterations of the Leiden algorithm, each of which goes up through the levels and down again."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from graphkit.communities.leiden.config import CONFIG
from graphkit.communities.leiden.fragments import connected_communities
from graphkit.communities.leiden.local_moving import move_nodes
from graphkit.communities.leiden.ratings import TOTAL_VOLUME, Objective
from graphkit.communities.leiden.refinement import refine
from graphkit.communities.leiden.schedule import Schedule
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, repeated, stored
from graphkit.runtime.primitives import add_by_key, gather
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.agreement import split_join_distance
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import Csr, Level, as_csr, degrees
from graphkit.sparse.groups import crossing_weight, group_count

_LARGEST_EXPONENT = 900  # The total weight is kept within so many factors of two from 1.


class Run(NamedTuple):
    labels: Ints
    """Each node's community, which is connected."""
    quality: float
    """The modularity at the resolution that was asked for."""
    modularity: float
    """The modularity at resolution 1."""
    parents: tuple[Ints, ...]
    """For each level of the last iteration, each node's node on the next."""


class _Iteration(NamedTuple):
    labels: Ints
    parents: tuple[Ints, ...]
    quality: float
    """An estimate, from the gains that the chunks saw."""
    gain_going_down: float


class _Passed(NamedTuple):
    """A level that the iteration has left on its way up, and will visit again on its way down."""

    graph: Csr | None
    """It is None where it was given up to save memory."""
    objective: Objective
    schedule: Schedule
    parents: Ints
    quality: float
    """The quality when the level was left."""


class Optimiser:
    """Maximises the modularity of a graph that has an edge. `loops` is what self-loops add to the degrees."""

    def __init__(self, graph: Csr, resolution: float, seed: int, loops: Floats | float = 0.0) -> None:
        weights = stored(graph.weights)
        if weights[0] == weights[-1] and weights.min() == weights.max():
            # Coarse levels differ where one weight is stored for all, so any equal weights must be stored that way.
            graph = graph._replace(weights=repeated(weights[0], len(graph.indices)))
        volumes = degrees(graph)
        volumes += loops
        # The penalty is a reciprocal of the total weight, which must neither overflow nor underflow.
        exponent = math.frexp(volumes.sum())[1]
        if shift := int(np.clip(exponent, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)) - exponent:
            scaled = np.ldexp(stored(graph.weights), shift)
            graph = as_csr(graph.indptr, graph.indices, np.broadcast_to(scaled, len(graph.indices)))
            volumes = np.ldexp(volumes, shift)
        self._finest = Level.unpinned(graph, volumes)
        self._resolution, self._volume = resolution, float(volumes.sum())
        self._rng = np.random.default_rng(seed)
        self._finest_objective = Objective.of(volumes, self._volume, resolution, CONFIG.least_gain)

    def from_singletons(self) -> Run:
        labels, quality = np.arange(self._finest.graph.node_count, dtype=np.int32), 0.0
        is_small = len(self._finest.graph.indices) < CONFIG.small_arcs
        for number in range(CONFIG.small_iterations if is_small else CONFIG.max_iterations):
            iteration = self._iterate(labels, quality, CONFIG.least_gain, is_settled=number > 0)
            labels, quality = iteration.labels, iteration.quality
            if not is_small and iteration.gain_going_down < CONFIG.iteration_tolerance * quality:
                break
        return self._finished(iteration)

    def from_labels(self, labels: Ints) -> Run:
        """Change the labels as little as it takes to come close to what a fresh start reaches."""
        fresh = self.from_singletons()
        floor = fresh.quality - max(CONFIG.tolerated_loss * fresh.quality, CONFIG.negligible_loss)
        steady, start = None, labels
        for inertia in CONFIG.inertia:
            run = self._finished(self._iterate(start, fresh.quality, max(inertia, CONFIG.least_gain), is_settled=False))
            is_steady = split_join_distance(labels, run.labels) <= CONFIG.steady_distance
            if steady and not is_steady:
                return steady
            if run.quality >= floor:
                return run
            if is_steady and run.quality >= (1 - CONFIG.steady_loss) * fresh.quality:
                steady = run
            start = run.labels
        return steady or fresh

    @timed("splitting and scoring")
    def _finished(self, iteration: _Iteration) -> Run:
        """Split the communities into connected pieces, merge the fragments, and score the outcome.

        Neither step lowers the modularity.
        """
        graph = self._finest.graph
        objective = self._finest_objective
        labels = connected_communities(graph, objective, iteration.labels, self._rng)
        coverage = 1 - crossing_weight(graph, labels) / self._volume
        shares = add_by_key(labels, objective.fixed_volumes, group_count(labels)) / TOTAL_VOLUME
        expected = float(np.square(shares).sum())
        return Run(labels, coverage - self._resolution * expected, coverage - expected, iteration.parents)

    def _iterate(self, labels: Ints, quality: float, least_gain: float, is_settled: bool) -> _Iteration:
        """Improve labels of about that `quality`. They are settled if the finest level's nodes have just moved."""
        level = self._finest
        passed: list[_Passed] = []
        objective = self._finest_objective._replace(least_gain=least_gain)
        while True:
            schedule = Schedule.of(level.graph, self._rng, passed[-1].schedule if passed else None)
            if passed or not is_settled:
                labels, quality = self._move(level.graph, objective, schedule, labels, quality)
            if schedule.is_in_turn and group_count(labels) == len(labels):  # No two nodes could merge.
                break
            parents, count = refine(level.graph, objective, schedule, labels)
            if count == len(labels):
                break
            is_kept = not passed or self._is_cheap_to_keep(level.graph)
            passed.append(_Passed(level.graph if is_kept else None, objective, schedule, parents, quality))
            level, labels = _contracted(level, parents, count, labels)
            objective = Objective.of(level.loads.ravel(), self._volume, self._resolution, least_gain)
        at_the_top = quality
        all_parents = tuple(each.parents for each in passed)
        while passed:
            graph, objective, schedule, parents, quality_on_leaving = passed.pop()
            labels = gather(labels, parents)
            if graph is None:
                graph = self._contracted_again(all_parents[: len(passed)], len(labels))
                schedule = Schedule.of(graph, self._rng, schedule)
            # Nodes that moved one by one are at a local optimum, unless a coarser level has changed the labels.
            if quality != quality_on_leaving or not schedule.is_in_turn:
                labels, quality = self._move(graph, objective, schedule, labels, quality)
        return _Iteration(labels, all_parents, quality, quality - at_the_top)

    def _move(
        self, graph: Csr, objective: Objective, schedule: Schedule, labels: Ints, quality: float
    ) -> tuple[Ints, float]:
        """Move a level's nodes, and return their labels with the new quality."""
        stop_if_abandoned()
        progress.report("Finding communities")
        labels, gain = move_nodes(graph, objective, schedule, labels, quality * self._volume / 2)
        return labels, quality + 2 * gain / self._volume

    def _is_cheap_to_keep(self, coarse: Csr) -> bool:
        """Return whether a coarse level may stay in memory. A network's first levels can each outweigh the graph."""
        return _bytes(coarse) <= max(CONFIG.kept_level_bytes, CONFIG.kept_level_share * _bytes(self._finest.graph))

    def _contracted_again(self, parents_by_level: tuple[Ints, ...], count: int) -> Csr:
        """Return the level of `count` nodes to which these parents lead from the finest."""
        ancestors = reduce(lambda nodes, parents: gather(parents, nodes), parents_by_level)
        return contract(self._finest, ancestors, count, may_repeat_arcs=True).coarse.graph


def _contracted(level: Level, parents: Ints, count: int, labels: Ints) -> tuple[Level, Ints]:
    """Return the next level, and the labels of its nodes."""
    coarsening = contract(level, parents, count, may_repeat_arcs=True)
    return coarsening.coarse, gather(labels, coarsening.members)


def _bytes(graph: Csr) -> int:
    return graph.indices.nbytes + stored(graph.weights).nbytes
