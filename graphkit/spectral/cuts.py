"""Sweep cuts: sort the nodes by a Fiedler vector, and take the best prefix as one side.

The objectives are conductance (Cheeger 1970), ratio cut (Hagen, Kahng 1992) and normalised cut (Shi, Malik 2000).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from graphkit.eigensolver.components import Spectra
from graphkit.partitioning.balance import BalanceConstraint, to_fixed_point
from graphkit.partitioning.config import PRESETS
from graphkit.partitioning.multilevel import MultilevelPartitioner
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, Csr, Level, as_csr, degrees
from graphkit.sparse.groups import by_falling_size, totals
from graphkit.sparse.metrics import cut_scores
from graphkit.spectral.kernels import sweep
from graphkit.spectral.subset_sum import two_way_partition

Cut = Literal["sweep", "sign", "median"]

Objective = Literal["conductance", "ratio_cut", "normalized_cut"]

_ROUNDING = 1e-12  # A share of 0.1 × 30 nodes is 3, whatever the float says.


class SweepConfig(NamedTuple):
    """The values are empirical, and no derivation of them is recorded."""

    angles: int = 16  # Where λ2 repeats, this many directions in its eigenplane are swept.
    halvings: int = 6  # The step around the best direction is then halved this often.
    refinement_slacks: tuple[float, ...] = (0.01, 0.1, 0.5)  # A side may grow by each of these shares of the lighter.


CONFIG = SweepConfig()


class CutRule(NamedTuple):
    cut: Cut
    objective: Objective
    min_share: float


class SweepGraph(NamedTuple):
    """What a sweep asks of a graph."""

    degrees: Floats
    cuts: Callable[[Longs], Floats]
    """Given each node's position, this returns the cut after each position."""

    @classmethod
    def of(cls, graph: Csr) -> "SweepGraph":
        return cls(degrees(graph), partial(sweep.threshold_cuts, graph, count=graph.node_count))

    def cuts_along(self, order: Longs) -> Floats:
        """Return the cut after each node of `order`, which is one component, but the last."""
        positions = np.zeros(len(self.degrees), np.int64)
        positions[order] = np.arange(len(order))
        return self.cuts(positions)[: len(order) - 1]


class _SweepCut(NamedTuple):
    shortfall: float
    """This is the weight that the lighter side lacks of its share."""
    score: float
    cut: float
    first_side: Longs


@timed("sweep cut")
def spectral_sides(
    graph: SweepGraph, spectra: Spectra, node_weights: Floats, rule: CutRule, workers: Workers
) -> tuple[Ints, bool]:
    """Return two sides, the larger first, and whether each got its share."""
    cut, needed = rule.cut, _needed_weight(node_weights, rule)
    component_weights = totals(spectra.labels, node_weights)
    if spectra.count > 1:
        is_second = two_way_partition(component_weights, needed)
        if min(component_weights[is_second].sum(), component_weights[~is_second].sum()) >= needed:
            return by_falling_size(is_second[spectra.labels].astype(np.int32)), True
    has_edges = np.bincount(spectra.labels) > 1
    if not has_edges.any():
        return by_falling_size(is_second[spectra.labels].astype(np.int32)), cut != "sweep"

    heaviest = int(np.argmax(np.where(has_edges, component_weights, -1)))
    sweeper = _Sweeper(graph, node_weights, spectra.labels, heaviest, rule, needed)
    second, third = spectra.vectors[:, sweeper.nodes]
    if spectra.repeats_in(heaviest):
        best = _search_plane(lambda angle: sweeper.split(math.cos(angle) * second + math.sin(angle) * third), workers)
    else:
        best = sweeper.split(second)
    sides = np.ones(len(node_weights), np.int32)
    sides[best.first_side] = 0
    if checks.ENABLED:
        recomputed = graph.cuts(sides.astype(np.int64))[0]
        checks.require(np.isclose(best.cut, recomputed, rtol=1e-6, atol=0), "the sweep's cut equals the recomputed cut")
    return by_falling_size(sides), cut != "sweep" or best.shortfall == 0


@timed("cut refinement")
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
    for slack in CONFIG.refinement_slacks:
        limits = np.floor(np.minimum(weights + slack * weights.min(), most))[:, None]
        problem = MultilevelPartitioner(level, BalanceConstraint(weights[:, None], limits), PRESETS["default"], workers)
        if not (partitioned := problem.improve(sides, sides, seed)).excess:
            candidates.append(partitioned.labels)
    return by_falling_size(
        min(candidates, key=lambda each: getattr(cut_scores(graph, each, node_weights), rule.objective))
    )


def sweep_conductances(graph: Csr, order: Longs) -> Floats:
    """Return the conductance of the cut after each node of `order` but the last, in a connected graph."""
    volumes, cuts = degrees(graph)[order], SweepGraph.of(graph).cuts_along(order)
    return np.asarray(cuts / np.minimum(np.cumsum(volumes)[:-1], np.cumsum(volumes[::-1])[-2::-1]))


def _needed_weight(node_weights: Floats, rule: CutRule) -> float:
    """Return a side's least weight. Whole weights round it up, but not past half: 5 nodes split 2/3 at 0.5."""
    total, share = float(node_weights.sum()), 0.5 if rule.cut == "median" else rule.min_share
    needed = max(share * total * (1 - _ROUNDING), math.ulp(0))
    if (node_weights == np.floor(node_weights)).all():
        return max(min(math.ceil(needed), total // 2), 1)
    return needed


class _Sweeper:
    """This cuts one component at a threshold on a vector. The other components stay whole, on either side."""

    def __init__(
        self, graph: SweepGraph, node_weights: Floats, labels: Ints, component: int, rule: CutRule, needed: float
    ):
        self._graph, self._node_weights, self._rule, self._needed = graph, node_weights, rule, needed
        self.nodes = np.flatnonzero(labels == component)
        self._others = np.flatnonzero(labels != component)
        self._placements = [np.zeros(len(self._others), bool)]
        if len(self._others):
            weights = totals(labels, node_weights)
            weights[component] = 0
            evenly = two_way_partition(weights, 0)[labels[self._others]]
            self._placements += [~self._placements[0], evenly, ~evenly]

    def split(self, vector: Floats) -> _SweepCut:
        order = self.nodes[np.argsort(vector, kind="stable")]
        cuts = self._graph.cuts_along(order)
        negatives = int(np.count_nonzero(vector < -1e-9 * np.abs(vector).max()))
        return min((self._best_threshold(order, cuts, negatives, first) for first in self._placements), key=_rank)

    def _best_threshold(self, order: Longs, cuts: Floats, negatives: int, goes_first: Flags) -> _SweepCut:
        before, after = self._others[goes_first], self._others[~goes_first]

        def sides(amounts: Floats) -> tuple[Floats, Floats]:
            first = amounts[before].sum() + np.cumsum(amounts[order])[:-1]
            return first, amounts[after].sum() + np.cumsum(amounts[order[::-1]])[-2::-1]

        weights, objective = sides(self._node_weights), self._rule.objective
        shortfalls = np.maximum(self._needed - np.minimum(*weights), 0)
        with np.errstate(divide="ignore"):
            sizes = weights if objective == "ratio_cut" else sides(self._graph.degrees)
            first, second = cuts / sizes[0], cuts / sizes[1]
        scores = np.maximum(first, second) if objective == "conductance" else first + second
        if self._rule.cut == "sign":
            threshold = min(max(negatives, 1), len(cuts)) - 1
        else:
            threshold = int(np.argmin(np.where(shortfalls == shortfalls.min(), scores, np.inf)))
        first_side = np.concatenate([before, order[: threshold + 1]])
        return _SweepCut(shortfalls[threshold], scores[threshold], cuts[threshold], first_side)


def _search_plane(split_at: Callable[[float], _SweepCut], workers: Workers) -> _SweepCut:
    """Where λ2 repeats, any direction in the plane of its vectors is a Fiedler vector: take the best."""
    step = math.pi / CONFIG.angles
    angles = [step * turn for turn in range(CONFIG.angles)]
    tried: list[tuple[_SweepCut, float]] = []
    for halving in range(CONFIG.halvings + 1):
        progress.report("Searching the eigenplane", halving / (CONFIG.halvings + 1))
        tried += zip(workers.map(split_at, angles), angles, strict=True)
        tried = [min(tried, key=lambda trial: _rank(trial[0]))]
        step /= 2
        angles = [tried[0][1] - step, tried[0][1] + step]
    return tried[0][0]


def _rank(split: _SweepCut) -> tuple[float, float]:
    return split.shortfall, split.score
