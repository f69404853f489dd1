"""Markov clustering: repeat expansion and inflation until the flow settles, then read off its attractors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csc_array

from graphkit.communities.mcl.attractors import clusters_of
from graphkit.communities.mcl.budget import BYTES_AN_ENTRY, Budget, bytes_to_read_off
from graphkit.communities.mcl.kernels import expansion, pruning
from graphkit.communities.mcl.kernels.expansion import Flow, Schedule
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.rounds import Multiplier, Product, empty_flow, first_schedule, joined
from graphkit.runtime.arrays import Flags, Ints, Longs, Singles
from graphkit.sparse.csr import Csr
from graphkit.sparse.label_propagation import Ordering
from graphkit.sparse.orderings import renumbered

_Flow = TypeVar("_Flow")

Loops = Literal["heaviest", "one", "none"]
Watcher = Callable[[int, "csc_array[np.float32]"], object]

MAX_ROUNDS = 10_000

_TAIL = 1e-3
_FAINT = 0.12  # of the tail
_SETTLED_CHAOS = 1e-4


@dataclass(frozen=True)
class Settings:
    expansion: int
    loops: Loops
    cutoff: float
    select: int
    recover: int
    least_mass: float
    tail: float | None
    budget: float
    """In bytes."""


class Clusters(NamedTuple):
    labels: Ints
    attractors: Longs
    rounds: int
    settled: bool
    pruned: float


class MarkovProcess(ABC, Generic[_Flow]):
    """What runs at different inflations share: the nodes' order and the first flow. Subclasses say where flows live."""

    def __init__(self, ordering: Ordering, first: _Flow, settings: Settings) -> None:
        self._order, self._component_bounds = ordering
        self._first, self._settings = first, settings

    def run(self, inflation: float) -> Clusters:
        settings, flow = self._settings, self._first
        if not len(self._order):
            return Clusters(np.empty(0, np.int32), np.empty(0, np.int64), 0, True, 0.0)
        tail = _tail_share(inflation) if settings.tail is None else settings.tail
        recover = max(settings.recover, settings.select)
        rules = pruning.Pruning(inflation, settings.cutoff, settings.select, recover, settings.least_mass, tail, 0.0)
        rounds, most_pruned, schedule = 0, 0.0, first_schedule(self._component_bounds)
        while not schedule.is_settled.all() and rounds < MAX_ROUNDS:
            rounds += 1
            stage, power = f"Markov clustering, round {rounds}", flow
            uninflated = rules._replace(inflation=1.0, tail=0.0)
            for _ in range(settings.expansion - 2):
                power = self._joined(self._multiply(flow, power, schedule, uninflated, stage).pieces)
            pieces, (chaos, pruned) = self._multiply(flow, power, schedule, rules, stage)
            del flow, power
            rules = rules._replace(faint=_FAINT * tail * min(inflation - 1, 1))  # the columns are in order from here
            flow, most_pruned = self._joined(pieces), max(most_pruned, float(pruned.mean(dtype=np.float64)))
            schedule = schedule._replace(is_settled=self._settled_columns(chaos))
            self._show(rounds, flow)
        labels, attractors = clusters_of(partial(self._over_pieces, flow), self._order)
        return Clusters(labels, attractors, rounds, bool(schedule.is_settled.all()), most_pruned)

    def _settled_columns(self, chaos: Singles) -> Flags:
        """Each component stops when it would alone: in rounds that only others need, its ties could tip over."""
        bounds = self._component_bounds
        return np.repeat(np.maximum.reduceat(chaos, bounds[:-1]) < _SETTLED_CHAOS, np.diff(bounds))

    @abstractmethod
    def _multiply(self, onward: _Flow, flow: _Flow, schedule: "Schedule", rules: "Pruning", stage: str) -> Product: ...

    @abstractmethod
    def _joined(self, pieces: Any) -> _Flow: ...

    @abstractmethod
    def _over_pieces(self, flow: _Flow, task: Callable[..., Any], *arguments: object) -> list[Any]: ...

    def _show(self, round_number: int, flow: _Flow) -> None:
        """Lets a subclass pass each round's flow on."""


class LocalProcess(MarkovProcess["Flow"]):
    def __init__(
        self, graph: Csr, ordering: Ordering, settings: Settings, budget: Budget, threads: int, watch: Watcher | None
    ) -> None:
        super().__init__(ordering, first_flow(renumbered(graph, ordering.nodes), 0, settings.loops), settings)
        self._budget, self._watch = budget.holding(len(self._first.rows) * BYTES_AN_ENTRY), watch
        self._multiplier = Multiplier(graph.node_count, self._budget, threads)

    def _multiply(self, onward: "Flow", flow: "Flow", schedule: "Schedule", rules: "Pruning", stage: str) -> Product:
        return self._multiplier.multiply(onward, flow, schedule, rules, stage)

    def _joined(self, pieces: "list[Flow]") -> "Flow":
        return joined(pieces)

    def _over_pieces(self, flow: "Flow", task: Callable[..., Any], *arguments: object) -> list[Any]:
        self._budget.require(bytes_to_read_off(len(flow.peaks), len(flow.rows)))
        return [task(flow, 0, *arguments)]

    def _show(self, round_number: int, flow: "Flow") -> None:
        if self._watch:
            self._budget.require(bytes_to_read_off(len(flow.peaks), len(flow.rows)))
            ends = self._order[flow.rows], np.repeat(self._order, np.diff(flow.indptr))
            self._watch(round_number, csc_array((flow.values, ends), shape=(len(self._order), len(self._order))))


def first_flow(rows: Csr, first: int, loops: Loops) -> "Flow":
    """Of the rows that begin at node `first`."""
    flow = empty_flow(rows.node_count, len(rows.indices) + rows.node_count)
    expansion.start(rows, first, {"heaviest": -1.0, "one": 1.0, "none": 0.0}[loops], flow)
    return flow._replace(rows=flow.rows[: flow.indptr[-1]], values=flow.values[: flow.indptr[-1]])


def _tail_share(inflation: float) -> float:
    """The weaker the inflation, the more rounds a tail has in which to grow and decide a node's cluster. The stronger,
    the smaller the entries that break a near tie."""
    return _TAIL * (inflation - 1) ** (2 if inflation < 2 else -4)
