"""Markov clustering: repeat expansion and inflation until the flow settles, then read off its attractors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csc_array

from graphkit import kernels
from graphkit.kernels.arrays import Csr, Indices, Ints, Longs
from graphkit.numerics.locality import renumbered
from graphkit.numerics.markov.attractors import clusters_of
from graphkit.numerics.markov.rounds import Multiplier, Product, empty_flow, joined
from graphkit.numerics.threads import Workers

if TYPE_CHECKING:
    from graphkit.kernels.flow import Flow
    from graphkit.kernels.pruning import Rules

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

    def __init__(self, order: Indices, first: _Flow, settings: Settings) -> None:
        self._order, self._first, self._settings = order, first, settings

    def run(self, inflation: float) -> Clusters:
        settings, flow = self._settings, self._first
        if not len(self._order):
            return Clusters(np.empty(0, np.int32), np.empty(0, np.int64), 0, True, 0.0)
        tail = _tail_share(inflation) if settings.tail is None else settings.tail
        recover = max(settings.recover, settings.select)
        rules = kernels.pruning.Rules(
            inflation, settings.cutoff, settings.select, recover, settings.least_mass, tail, 0.0
        )
        rounds, chaos, most_pruned = 0, np.inf, 0.0
        while chaos >= _SETTLED_CHAOS and rounds < MAX_ROUNDS:
            rounds += 1
            stage, power = f"Markov clustering, round {rounds}", flow
            for _ in range(settings.expansion - 2):
                power = self._joined(self._multiply(flow, power, rules._replace(inflation=1.0, tail=0.0), stage).pieces)
            pieces, chaos, pruned = self._multiply(flow, power, rules, stage)
            del flow, power
            rules = rules._replace(faint=_FAINT * tail * min(inflation - 1, 1))  # the columns are in order from here
            flow, most_pruned = self._joined(pieces), max(most_pruned, pruned)
            self._show(rounds, flow)
        labels, attractors = clusters_of(partial(self._over_pieces, flow), self._order)
        return Clusters(labels, attractors, rounds, chaos < _SETTLED_CHAOS, most_pruned)

    @abstractmethod
    def _multiply(self, onward: _Flow, flow: _Flow, rules: "Rules", stage: str) -> Product: ...

    @abstractmethod
    def _joined(self, pieces: Any) -> _Flow: ...

    @abstractmethod
    def _over_pieces(self, flow: _Flow, task: Callable[..., Any], *arguments: object) -> list[Any]: ...

    def _show(self, round_number: int, flow: _Flow) -> None:
        """Lets a subclass pass each round's flow on."""


class LocalProcess(MarkovProcess["Flow"]):
    def __init__(self, graph: Csr, order: Indices, settings: Settings, workers: Workers, watch: Watcher | None) -> None:
        self._multiplier, self._watch = Multiplier(len(order), settings.budget, workers), watch
        super().__init__(order, first_flow(renumbered(graph, order), 0, settings.loops), settings)

    def _multiply(self, onward: "Flow", flow: "Flow", rules: "Rules", stage: str) -> Product:
        return self._multiplier.multiply(onward, flow, rules, stage)

    def _joined(self, pieces: "list[Flow]") -> "Flow":
        return joined(pieces)

    def _over_pieces(self, flow: "Flow", task: Callable[..., Any], *arguments: object) -> list[Any]:
        return [task(flow, 0, *arguments)]

    def _show(self, round_number: int, flow: "Flow") -> None:
        if self._watch:
            ends = self._order[flow.rows], np.repeat(self._order, np.diff(flow.indptr))
            self._watch(round_number, csc_array((flow.values, ends), shape=(len(self._order), len(self._order))))


def first_flow(rows: Csr, first: int, loops: Loops) -> "Flow":
    """Of the rows that begin at node `first`."""
    flow = empty_flow(rows.node_count, len(rows.indices) + rows.node_count)
    kernels.flow.start(rows, first, {"heaviest": -1.0, "one": 1.0, "none": 0.0}[loops], flow)
    return flow._replace(rows=flow.rows[: flow.indptr[-1]], values=flow.values[: flow.indptr[-1]])


def _tail_share(inflation: float) -> float:
    """The weaker the inflation, the more rounds a tail has in which to grow and decide a node's cluster. The stronger,
    the smaller the entries that break a near tie."""
    return _TAIL * (inflation - 1) ** (2 if inflation < 2 else -4)
