"""Sweep cuts: sort the nodes by a Fiedler vector, and take the best prefix as one side.

The objectives are conductance (Cheeger 1970), ratio cut (Hagen, Kahng 1992) and normalised cut (Shi, Malik 2000).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from graphkit.eigensolver.components import Spectra
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.groups import by_falling_size, totals
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels import sweep
from graphkit.spectral.subset_sum import two_way_partition

Cut = Literal["sweep", "sign", "median"]

Objective = Literal["conductance", "ratio_cut", "normalized_cut"]

_ROUNDING = 1e-12  # A share of 0.1 × 30 nodes is 3, whatever the float says.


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


def spectral_sides(
    graph: SweepGraph, spectra: Spectra, node_weights: Floats, rule: CutRule, workers: Workers
) -> tuple[Ints, bool]:
    """Return two sides, the larger first, and whether each got its share."""
    cut, needed = rule.cut, needed_weight(node_weights, rule)
    component_weights = totals(spectra.labels, node_weights)
    if spectra.count > 1:
        is_second = two_way_partition(component_weights, needed)
        if min(component_weights[is_second].sum(), component_weights[~is_second].sum()) >= needed:
            return by_falling_size(is_second[spectra.labels].astype(np.int32)), True
    has_edges = np.bincount(spectra.labels) > 1
    if not has_edges.any():
        return by_falling_size(is_second[spectra.labels].astype(np.int32)), cut != "sweep"

    heaviest = int(np.argmax(np.where(has_edges, component_weights, -1)))
    sweeper = _Sweeper(graph, node_weights, np.flatnonzero(spectra.labels == heaviest), rule, needed)
    if spectra.count > 1:
        sweeper.include_others(spectra.labels, heaviest)
    sides, has_share = _sweep(graph, spectra, heaviest, sweeper, workers)
    return by_falling_size(sides), cut != "sweep" or has_share


def swept_component(
    graph: SweepGraph, spectra: Spectra, component: int, node_weights: Floats, rule: CutRule, workers: Workers
) -> Ints:
    """Return the sides of one component's nodes, cut as if it stood alone."""
    nodes = np.flatnonzero(spectra.labels == component)
    sweeper = _Sweeper(graph, node_weights, nodes, rule, needed_weight(node_weights[nodes], rule))
    return _sweep(graph, spectra, component, sweeper, workers)[0][nodes]


@timed("sweep cut")
def _sweep(
    graph: SweepGraph, spectra: Spectra, component: int, sweeper: "_Sweeper", workers: Workers
) -> tuple[Ints, bool]:
    second, third = spectra.vectors[:, sweeper.nodes]
    best = _search_plane(sweeper, second, third, workers) if spectra.repeats_in(component) else sweeper.split(second)
    sides = np.ones(len(spectra.labels), np.int32)
    sides[best.first_side] = 0
    if checks.ENABLED:
        recomputed = graph.cuts(sides.astype(np.int64))[0]
        checks.require(np.isclose(best.cut, recomputed, rtol=1e-6, atol=0), "the sweep's cut equals the recomputed cut")
    return sides, best.shortfall == 0


def quotients(objective: Objective, cuts: Floats, first_sizes: Floats, second_sizes: Floats) -> Floats:
    """Return the objective of each cut. It is infinite where a side has no size."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        first, second = cuts / first_sizes, cuts / second_sizes
        scores = np.maximum(first, second) if objective == "conductance" else first + second
    return np.where(np.isnan(scores), np.inf, scores)


def sweep_conductances(graph: Csr, order: Longs) -> Floats:
    """Return the conductance of the cut after each node of `order` but the last, in a connected graph."""
    volumes, cuts = degrees(graph)[order], SweepGraph.of(graph).cuts_along(order)
    return np.asarray(cuts / np.minimum(np.cumsum(volumes)[:-1], np.cumsum(volumes[::-1])[-2::-1]))


def needed_weight(node_weights: Floats, rule: CutRule) -> float:
    """Return a side's least weight. Whole weights round it up, but not past half: 5 nodes split 2/3 at 0.5."""
    total, share = float(node_weights.sum()), 0.5 if rule.cut == "median" else rule.min_share
    needed = max(share * total * (1 - _ROUNDING), math.ulp(0))
    if (node_weights == np.floor(node_weights)).all():
        return max(min(math.ceil(needed), total // 2), 1)
    return needed


class _Sweeper:
    """This cuts one component at a threshold on a vector."""

    def __init__(self, graph: SweepGraph, node_weights: Floats, nodes: Longs, rule: CutRule, needed: float):
        self._graph, self._node_weights, self._rule, self._needed = graph, node_weights, rule, needed
        self.nodes, self._others, self._placements = nodes, nodes[:0], [np.zeros(0, bool)]

    def include_others(self, labels: Ints, component: int) -> None:
        """Count the other components too. They stay whole: all on either side, or spread evenly."""
        self._others = np.flatnonzero(labels != component)
        weights = totals(labels, self._node_weights)
        weights[component] = 0
        together, evenly = np.zeros(len(self._others), bool), two_way_partition(weights, 0)[labels[self._others]]
        self._placements = [together, ~together, evenly, ~evenly]

    def split(self, vector: Floats) -> _SweepCut:
        order = self.nodes[_stable_order(vector)]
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
        scores = quotients(objective, cuts, *(weights if objective == "ratio_cut" else sides(self._graph.degrees)))
        if self._rule.cut == "sign":
            threshold = min(max(negatives, 1), len(cuts)) - 1
        else:
            threshold = int(np.argmin(np.where(shortfalls == shortfalls.min(), scores, np.inf)))
        first_side = np.concatenate([before, order[: threshold + 1]])
        return _SweepCut(shortfalls[threshold], scores[threshold], cuts[threshold], first_side)


def _search_plane(sweeper: _Sweeper, second: Floats, third: Floats, workers: Workers) -> _SweepCut:
    """Return the best cut along any direction in the plane of two vectors of a repeated λ2."""

    def split_at(angle: float) -> _SweepCut:
        return sweeper.split(math.cos(angle) * second + math.sin(angle) * third)

    step = math.pi / CONFIG.angles
    probes = [step * turn for turn in CONFIG.probe_turns]
    tried = list(zip(workers.map(split_at, probes), probes, strict=True))
    # On a large graph, unrelated directions tie only where all do, as on a star or a cycle.
    if len(second) >= CONFIG.least_nodes_to_probe and len({_rank(split) for split, _ in tried}) == 1:
        return tried[0][0]
    angles = [step * turn for turn in range(CONFIG.angles) if turn not in CONFIG.probe_turns]
    for halving in range(CONFIG.halvings + 1):
        progress.report("Searching the eigenplane", halving / (CONFIG.halvings + 1))
        tried += zip(workers.map(split_at, angles), angles, strict=True)
        tried = [min(tried, key=lambda trial: _rank(trial[0]))]
        step /= 2
        angles = [tried[0][1] - step, tried[0][1] + step]
    return tried[0][0]


def _stable_order(vector: Floats) -> Longs:
    """Return a stable argsort. The unstable one is several times quicker, and the same unless entries tie."""
    order = np.argsort(vector)
    return order if np.diff(vector[order]).all() else np.argsort(vector, kind="stable")


def _rank(split: _SweepCut) -> tuple[float, float]:
    return split.shortfall, split.score
