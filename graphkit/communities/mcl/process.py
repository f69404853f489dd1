"""The MCL process: repeat expansion and inflation until the flow converges, then read off its attractors."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csc_array

from graphkit.communities.mcl.attractors import clusters_of
from graphkit.communities.mcl.batches import BatchSchedule, first_schedule
from graphkit.communities.mcl.budget import BYTES_AN_ENTRY, Budget, bytes_to_read_off
from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.convergence import Convergence
from graphkit.communities.mcl.kernels.expansion import UNITS, Flow
from graphkit.communities.mcl.kernels.first_flow import first_flow
from graphkit.communities.mcl.kernels.pools import ScatteredFlow
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.rounds import Multiplier, Product
from graphkit.model.edges import MAX_NODES
from graphkit.runtime.arrays import Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.label_propagation import Ordering
from graphkit.sparse.orderings import renumbered

_Flow = TypeVar("_Flow")

Loops = Literal["heaviest", "one", "none"]
Watcher = Callable[[int, "csc_array[np.float32]"], object]


@dataclass(frozen=True)
class Settings:
    expansion: int
    loops: Loops
    cutoff: float
    select: int
    recover: int
    least_mass: float
    tail: float | None
    budget_bytes: float


class MclRun(NamedTuple):
    labels: Ints
    attractors: Ints
    rounds: int
    converged: bool
    pruned: float


class MarkovProcess(ABC, Generic[_Flow]):
    """Runs at different inflations share the nodes' order and the first flow. Subclasses say where flows live."""

    def __init__(self, ordering: Ordering, first: _Flow, settings: Settings) -> None:
        self._order, self._component_bounds = ordering
        self._first, self._settings = first, settings

    @timed("MCL process")
    def run(self, inflation: float) -> MclRun:
        settings, flow = self._settings, self._first
        if not len(self._order):
            return MclRun(np.empty(0, np.int32), np.empty(0, np.int32), 0, True, 0.0)
        tails = _default_tails(inflation)
        select = min(settings.select or MAX_NODES, MAX_NODES)
        recover = min(settings.recover, MAX_NODES)
        pruning = Pruning(inflation, settings.cutoff, select, recover, settings.least_mass, 0.0, 0.0)
        most_pruned = 0.0
        schedule = first_schedule(self._component_bounds)
        convergence = Convergence(self._component_bounds, inflation)
        while not schedule.is_converged.all():
            rounds = convergence.rounds + 1
            stage, power = f"Markov clustering, round {rounds}", flow
            tail = next(tails) if settings.tail is None else settings.tail
            # Dropping terms needs columns in falling order, which those of the first flow are not.
            tolerance = CONFIG.drop_tolerance * tail * min(inflation - 1, 1) if rounds > 1 else 0.0
            pruning = pruning._replace(inflation=convergence.next_inflation(), tail=tail, drop_tolerance=tolerance)
            uninflated = pruning._replace(inflation=1.0, tail=0.0)
            for _ in range(settings.expansion - 2):
                with timed("further expansion"):
                    power = self._joined(self._multiply(flow, power, schedule, uninflated, stage).pieces)
            with timed("expansion and inflation"):
                pieces, chaos, pruned_units = self._multiply(flow, power, schedule, pruning, stage)
            del flow, power
            flow = self._joined(pieces)
            most_pruned = max(most_pruned, pruned_units / UNITS / len(chaos))
            schedule = schedule._replace(is_converged=convergence.stopped_columns(chaos))
            self._show(rounds, flow)
        labels, attractors = clusters_of(partial(self._over_pieces, flow), self._order)
        return MclRun(labels, attractors, convergence.rounds, not convergence.has_given_up, most_pruned)

    @abstractmethod
    def _multiply(self, left: _Flow, flow: _Flow, schedule: BatchSchedule, pruning: Pruning, stage: str) -> Product: ...

    @abstractmethod
    def _joined(self, pieces: Any) -> _Flow: ...

    @abstractmethod
    def _over_pieces(self, flow: _Flow, task: Callable[..., Any], *arguments: object) -> list[Any]: ...

    def _show(self, round_number: int, flow: _Flow) -> None:
        """Pass a round's flow to the caller's `on_round`, where a subclass supports that."""


class LocalProcess(MarkovProcess[Flow]):
    def __init__(
        self, graph: Csr, ordering: Ordering, settings: Settings, budget: Budget, watch: Watcher | None
    ) -> None:
        with timed("first flow"):
            super().__init__(ordering, first_flow(renumbered(graph, ordering.nodes), 0, settings.loops), settings)
        self._budget, self._watch = budget.holding(len(self._first.rows) * BYTES_AN_ENTRY), watch
        self._multiplier = Multiplier(graph.node_count, self._budget)

    def _multiply(self, left: Flow, flow: Flow, schedule: BatchSchedule, pruning: Pruning, stage: str) -> Product:
        return self._multiplier.multiply(left, flow, schedule, pruning, stage)

    def _joined(self, pieces: ScatteredFlow) -> Flow:
        return pieces.joined()

    def _over_pieces(self, flow: Flow, task: Callable[..., Any], *arguments: object) -> list[Any]:
        self._make_room_to_read(flow)
        return [task(flow, 0, *arguments)]

    def _show(self, round_number: int, flow: Flow) -> None:
        if self._watch:
            self._make_room_to_read(flow)
            ends = self._order[flow.rows], np.repeat(self._order, np.diff(flow.indptr))
            self._watch(round_number, csc_array((flow.values, ends), shape=(len(self._order), len(self._order))))

    def _make_room_to_read(self, flow: Flow) -> None:
        self._multiplier.release()
        self._budget.require(bytes_to_read_off(len(flow.peaks), len(flow.rows)))


def _default_tails(inflation: float) -> Iterator[float]:
    """Yield each round's tail.

    The weaker the inflation, the more rounds a tail has in which to grow and decide a node's cluster, so it starts
    small and grows as inflation widens the differences. The stronger it is, the smaller the entries that break a
    near tie.
    """
    tail = CONFIG.tail * (inflation - 1) ** (2 if inflation < 2 else -4)
    largest = min(CONFIG.max_tail_growth * tail, CONFIG.tail) if inflation < 2 else tail
    while True:
        yield tail
        tail = min(tail * inflation, largest)
