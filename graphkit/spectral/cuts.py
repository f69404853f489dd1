"""From Fiedler vectors to two sides."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from graphkit.eigensolver.components import Spectra
from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.config import PRESETS
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import FREE, Csr, Level, as_csr, degrees
from graphkit.sparse.groups import by_falling_size, totals
from graphkit.sparse.metrics import cut_scores
from graphkit.spectral.kernels import sweep
from graphkit.spectral.subset_sum import deal

Cut = Literal["sweep", "sign", "median"]

Objective = Literal["conductance", "ratio_cut", "normalized_cut"]

_ANGLES = 16
_ZOOMS = 6
_SLACKS = (0.01, 0.1, 0.5)
_ROUNDING = 1e-12  # a share of 0.1 × 30 nodes is 3, whatever the float says


class CutRule(NamedTuple):
    cut: Cut
    objective: Objective
    min_share: float


class SweepGraph(NamedTuple):
    """What a sweep asks of a graph."""

    degrees: Floats
    cuts: Callable[[Longs], Floats]
    """Given each node's position, the cut after each position."""

    @classmethod
    def of(cls, graph: Csr) -> "SweepGraph":
        return cls(degrees(graph), partial(_threshold_cuts, graph))

    def cuts_along(self, order: Longs) -> Floats:
        """After each node of a component but the last."""
        positions = np.zeros(len(self.degrees), np.int64)
        positions[order] = np.arange(len(order))
        return self.cuts(positions)[: len(order) - 1]


class _Split(NamedTuple):
    shortfall: float
    """How far the lighter side is from its share, as weight."""
    score: float
    first_side: Longs


def spectral_sides(
    ruler: SweepGraph, spectra: Spectra, node_weights: Floats, rule: CutRule, workers: Workers
) -> tuple[Ints, bool]:
    """Two sides, the larger first, and whether each got its share."""
    cut, needed = rule.cut, _needed_weight(node_weights, rule)
    component_weights = totals(spectra.labels, node_weights)
    if spectra.count > 1:
        dealt = deal(component_weights, needed)
        if min(component_weights[dealt].sum(), component_weights[~dealt].sum()) >= needed:
            return by_falling_size(dealt[spectra.labels].astype(np.int32)), True
    has_edges = np.bincount(spectra.labels) > 1
    if not has_edges.any():
        return by_falling_size(dealt[spectra.labels].astype(np.int32)), cut != "sweep"

    heaviest = int(np.argmax(np.where(has_edges, component_weights, -1)))
    sweeper = _Sweeper(ruler, node_weights, spectra.labels, heaviest, rule, needed)
    second, third = spectra.vectors[:, sweeper.nodes]
    if spectra.repeats_in(heaviest):
        best = _search_plane(lambda angle: sweeper.split(math.cos(angle) * second + math.sin(angle) * third), workers)
    else:
        best = sweeper.split(second)
    sides = np.ones(len(node_weights), np.int32)
    sides[best.first_side] = 0
    return by_falling_size(sides), cut != "sweep" or best.shortfall == 0


def refined_sides(graph: Csr, sides: Ints, node_weights: Floats, rule: CutRule, seed: int, workers: Workers) -> Ints:
    """Lower the cut by local moves, under several limits on the sides, and keep the best by the objective."""
    loads, unit = to_fixed_point(node_weights)
    level = Level(
        as_csr(graph.indptr, graph.indices, to_fixed_point(graph.weights)[0]),
        loads[:, None],
        np.full(len(sides), FREE, np.int32),
    )
    weights = totals(sides, loads, 2)
    most = np.maximum(loads.sum() - _needed_weight(node_weights, rule) / unit, weights)
    candidates = [sides]
    for slack in _SLACKS:
        limits = np.floor(np.minimum(weights + slack * weights.min(), most))[:, None]
        problem = MultilevelPartitioner(level, BalanceConstraint(weights[:, None], limits), PRESETS["default"], workers)
        if not (partitioned := problem.improve(sides, sides, seed)).excess:
            candidates.append(partitioned.labels)
    return by_falling_size(
        min(candidates, key=lambda each: getattr(cut_scores(graph, each, node_weights), rule.objective))
    )


def sweep_conductances(graph: Csr, order: Longs) -> Floats:
    """Of the cut after each node of `order` but the last, in a connected graph."""
    ruler = SweepGraph.of(graph)
    volumes = ruler.degrees[order]
    return np.asarray(ruler.cuts_along(order) / np.minimum(np.cumsum(volumes)[:-1], np.cumsum(volumes[::-1])[-2::-1]))


def _threshold_cuts(graph: Csr, positions: Longs) -> Floats:
    tree = np.zeros(2 * len(positions))
    sweep.add_edge_spans(graph, positions, tree)
    return tree[len(positions) :]


def _needed_weight(node_weights: Floats, rule: CutRule) -> float:
    """Whole weights round the share up, but never past half: 5 nodes split 2/3 at a share of 0.5."""
    total, share = float(node_weights.sum()), 0.5 if rule.cut == "median" else rule.min_share
    needed = max(share * total * (1 - _ROUNDING), math.ulp(0))
    if (node_weights == np.floor(node_weights)).all():
        return max(min(math.ceil(needed), total // 2), 1)
    return needed


class _Sweeper:
    """Cuts one component at a threshold on a vector. The other components stay whole, on either side."""

    def __init__(
        self, ruler: SweepGraph, node_weights: Floats, labels: Ints, component: int, rule: CutRule, needed: float
    ):
        self._ruler, self._node_weights, self._rule, self._needed = ruler, node_weights, rule, needed
        self.nodes = np.flatnonzero(labels == component)
        self._others = np.flatnonzero(labels != component)
        self._placings = [np.zeros(len(self._others), bool)]
        if len(self._others):
            weights = totals(labels, node_weights)
            weights[component] = 0
            evenly = deal(weights, 0)[labels[self._others]]
            self._placings += [~self._placings[0], evenly, ~evenly]

    def split(self, vector: Floats) -> _Split:
        order = self.nodes[np.argsort(vector, kind="stable")]
        cuts = self._ruler.cuts_along(order)
        negatives = int(np.count_nonzero(vector < -1e-9 * np.abs(vector).max()))
        return min((self._best_threshold(order, cuts, negatives, first) for first in self._placings), key=_rank)

    def _best_threshold(self, order: Longs, cuts: Floats, negatives: int, goes_first: Flags) -> _Split:
        before, after = self._others[goes_first], self._others[~goes_first]

        def sides(amounts: Floats) -> tuple[Floats, Floats]:
            first = amounts[before].sum() + np.cumsum(amounts[order])[:-1]
            return first, amounts[after].sum() + np.cumsum(amounts[order[::-1]])[-2::-1]

        weights, objective = sides(self._node_weights), self._rule.objective
        shortfalls = np.maximum(self._needed - np.minimum(*weights), 0)
        with np.errstate(divide="ignore"):
            first, second = (
                cuts / side for side in (weights if objective == "ratio_cut" else sides(self._ruler.degrees))
            )
        scores = np.maximum(first, second) if objective == "conductance" else first + second
        if self._rule.cut == "sign":
            threshold = min(max(negatives, 1), len(cuts)) - 1
        else:
            threshold = int(np.argmin(np.where(shortfalls == shortfalls.min(), scores, np.inf)))
        first_side = np.concatenate([before, order[: threshold + 1]])
        return _Split(shortfalls[threshold], scores[threshold], first_side)


def _search_plane(split_at: Callable[[float], _Split], workers: Workers) -> _Split:
    """Where λ2 repeats, any direction in the plane of its vectors is a Fiedler vector: take the best."""
    step = math.pi / _ANGLES
    angles = [step * turn for turn in range(_ANGLES)]
    tried: list[tuple[_Split, float]] = []
    for zoom in range(_ZOOMS + 1):
        progress.report("Searching the eigenplane", zoom / (_ZOOMS + 1))
        tried += zip(workers.map(split_at, angles), angles, strict=True)
        tried = [min(tried, key=lambda trial: _rank(trial[0]))]
        step /= 2
        angles = [tried[0][1] - step, tried[0][1] + step]
    return tried[0][0]


def _rank(split: _Split) -> tuple[float, float]:
    return split.shortfall, split.score
