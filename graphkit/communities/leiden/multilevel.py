"""The iterations of the Leiden algorithm, each of which goes up through the levels and down again."""

import math
from typing import NamedTuple

import numpy as np

from graphkit.communities.leiden.config import CONFIG
from graphkit.communities.leiden.fragments import connected_communities
from graphkit.communities.leiden.local_moving import move_nodes
from graphkit.communities.leiden.ratings import TOTAL_VOLUME, Objective
from graphkit.communities.leiden.refinement import refine
from graphkit.communities.leiden.schedule import Schedule
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.primitives import add_by_key, gather
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.agreement import split_join_distance
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import FREE, Csr, Level, as_csr, degrees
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


class Optimiser:
    """Maximises the modularity of a graph that has an edge. `loops` is what self-loops add to the degrees."""

    def __init__(self, graph: Csr, resolution: float, seed: int, loops: Floats | float = 0.0) -> None:
        volumes = degrees(graph)
        volumes += loops
        # The penalty is a reciprocal of the total weight, which must neither overflow nor underflow.
        exponent = math.frexp(volumes.sum())[1]
        if shift := int(np.clip(exponent, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)) - exponent:
            graph = as_csr(graph.indptr, graph.indices, np.ldexp(graph.weights, shift))
            volumes = np.ldexp(volumes, shift)
        self._finest = Level(graph, volumes[:, None], np.full(len(volumes), FREE, np.int32))
        self._resolution, self._volume = resolution, float(volumes.sum())
        self._rng = np.random.default_rng(seed)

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
        objective = self._objective(self._finest, CONFIG.least_gain)
        labels = connected_communities(graph, objective, iteration.labels, self._rng)
        coverage = 1 - crossing_weight(graph, labels) / self._volume
        shares = add_by_key(labels, objective.fixed_volumes, group_count(labels)) / TOTAL_VOLUME
        expected = float(np.square(shares).sum())
        return Run(labels, coverage - self._resolution * expected, coverage - expected, iteration.parents)

    def _objective(self, level: Level, least_gain: float) -> Objective:
        return Objective.of(level.loads.ravel(), self._volume, self._resolution, least_gain)

    def _iterate(self, labels: Ints, quality: float, least_gain: float, is_settled: bool) -> _Iteration:
        """Improve labels of about that `quality`. They are settled if the finest level's nodes have just moved."""
        level = self._finest
        below: list[tuple[Csr, Objective, Schedule, Ints, float]] = []

        def moved(graph: Csr, objective: Objective, schedule: Schedule, labels: Ints) -> Ints:
            nonlocal quality
            stop_if_abandoned()
            progress.report("Finding communities")
            labels, gain = move_nodes(graph, objective, schedule, labels, quality * self._volume / 2)
            quality += 2 * gain / self._volume
            return labels

        while True:
            objective = self._objective(level, least_gain)
            schedule = Schedule.of(level.graph, self._rng)
            if below or not is_settled:
                labels = moved(level.graph, objective, schedule, labels)
            parents, count = refine(level.graph, objective, schedule, labels)
            if count == len(labels):
                break
            step = contract(level, parents, count)
            below.append((level.graph, objective, schedule, parents, quality))
            level = step.coarse
            labels = gather(labels, step.members)
        at_the_top = quality
        for graph, objective, schedule, parents, quality_on_leaving in reversed(below):
            labels = gather(labels, parents)
            # Nodes that moved one by one are at a local optimum, unless a coarser level has changed the labels.
            if quality != quality_on_leaving or not schedule.is_in_turn:
                labels = moved(graph, objective, schedule, labels)
        return _Iteration(labels, tuple(parents for *_, parents, _ in below), quality, quality - at_the_top)
