"""Sweep cuts: sort the nodes by a Fiedler vector, and take the best prefix as one side."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.components import Spectra
from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.sorting import positions_in, stable_order
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.groups import by_falling_size
from graphkit.spectral.components import Components
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels import sweep
from graphkit.spectral.kernels.quotient import Quotient
from graphkit.spectral.problem import CutRule
from graphkit.spectral.subset_sum import two_way_partition


class SweepGraph(NamedTuple):
    """What a sweep asks of a graph."""

    degrees: Floats
    cuts: Callable[[Ints], Floats]
    """Given each node's position, this returns the cut after each position."""

    @classmethod
    def of(cls, graph: Csr) -> "SweepGraph":
        return cls(degrees(graph), partial(sweep.threshold_cuts, graph, count=graph.node_count))


class _SweepCut(NamedTuple):
    threshold: sweep.Threshold
    cut: float
    positions: Ints
    is_second: Flags
    """By component: whether it goes whole to the second side."""

    @property
    def rank(self) -> tuple[float, float]:
        return self.threshold.shortfall, self.threshold.score


def spectral_sides(graph: SweepGraph, spectra: Spectra, components: Components, rule: CutRule) -> tuple[Ints, bool]:
    """Return two sides, the larger first, and whether each got its share."""
    needed = components.needed(rule)
    if spectra.count > 1:
        is_second = two_way_partition(components.weights, needed)
        has_share = min(components.weights[is_second].sum(), components.weights[~is_second].sum()) >= needed
        if has_share or not components.volumes.any():
            return by_falling_size(components.spread(is_second)), bool(has_share) or rule.cut != "sweep"
    sweeper = _Sweeper(graph, components, components.heaviest, rule, counts_others=spectra.count > 1)
    sides, has_share = sweeper.best_sides(spectra)
    return by_falling_size(sides), has_share or rule.cut != "sweep"


def swept_component(graph: SweepGraph, spectra: Spectra, components: Components, component: int, rule: CutRule) -> Ints:
    """Return sides that cut one component as if it stood alone. Only those of its own nodes mean anything."""
    return _Sweeper(graph, components, component, rule, counts_others=False).best_sides(spectra)[0]


def sweep_conductances(graph: Csr, order: Longs) -> Floats:
    """Return the conductance of the cut after each node of `order` but the last, in a connected graph."""
    volumes = degrees(graph)[order]
    cuts = sweep.threshold_cuts(graph, positions_in(order.astype(np.uint32)), len(order))[:-1]
    return np.asarray(cuts / np.minimum(np.cumsum(volumes)[:-1], np.cumsum(volumes[::-1])[-2::-1]))


class _Sweeper:
    """This cuts one component at a threshold on a vector.

    If the other components count, they stay whole: all on either side, or spread evenly.
    """

    def __init__(self, graph: SweepGraph, components: Components, component: int, rule: CutRule, counts_others: bool):
        self._graph = graph
        self._components = components
        self._component = component
        self._rule = rule
        self._node_count = int(components.node_counts[component])
        is_other = np.arange(len(components.weights)) != component
        self._is_inside = components.labels == component if is_other.any() else None
        needed = components.needed(rule, None if counts_others else ~is_other)
        self._quotient = Quotient(rule.objective == "conductance", needed)
        by_weight = rule.objective == "ratio_cut"
        self._sizes = components.node_weights if by_weight else graph.degrees
        # Each placement of the others comes with the loads that it puts on either side.
        self._placements = [(is_other, np.zeros((2, 2)))]
        if counts_others:
            loads = np.column_stack([components.weights, components.weights if by_weight else components.volumes])
            loads[component] = 0
            evenly = two_way_partition(loads[:, 0], 0)
            self._placements = [
                (is_second, np.array([loads[~is_second].sum(axis=0), loads[is_second].sum(axis=0)]))
                for is_second in (is_other, ~is_other, ~evenly, evenly)
            ]

    @timed("sweep cut")
    def best_sides(self, spectra: Spectra) -> tuple[Ints, bool]:
        """Return the sides of the best cut along the Fiedler vector, and whether each has its share."""
        second, third = spectra.vectors
        best = self._search_plane(second, third) if spectra.repeats_in(self._component) else self._split(second)
        sides = (best.positions > best.threshold.position).astype(np.int32)
        if len(self._placements) > 1:
            sides = np.where(best.positions < self._node_count, sides, self._components.spread(best.is_second))
        if checks.ENABLED:
            is_same = np.isclose(best.cut, self._graph.cuts(sides)[0], rtol=1e-6, atol=0)
            checks.require(is_same, "the sweep's cut equals the recomputed cut")
        return sides, best.threshold.shortfall == 0

    def _split(self, vector: Floats) -> _SweepCut:
        """Return the best cut along the vector. The other components' nodes are put last, out of the way."""
        order = stable_order(vector if self._is_inside is None else np.where(self._is_inside, vector, np.inf))
        positions = positions_in(order)
        order = order[: self._node_count]
        cuts = self._graph.cuts(positions)
        allowed = range(len(order) - 1)
        if self._rule.cut == "sign":
            zero = -1e-9 * max(-vector[order[0]], vector[order[-1]])
            negatives = min(max(bisect_left(order, zero, key=vector.__getitem__), 1), len(allowed))
            allowed = range(negatives - 1, negatives)
        sums = sweep.Sweep(order, self._components.node_weights, self._sizes, cuts)
        splits = []
        for is_second, other_loads in self._placements:
            threshold = sums.best_threshold(self._quotient, other_loads, allowed)
            splits.append(_SweepCut(threshold, cuts[threshold.position], positions, is_second))
        return min(splits, key=lambda split: split.rank)

    def _search_plane(self, second: Floats, third: Floats) -> _SweepCut:
        """Return the best cut along any direction in the plane of two vectors of a repeated λ2."""

        def split_at(angle: float) -> tuple[_SweepCut, float]:
            return self._split(math.cos(angle) * second + math.sin(angle) * third), angle

        # A large sweep keeps all threads busy by itself, and several at once would each hold arrays by node.
        for_each = map if len(second) > CONFIG.most_nodes_side_by_side else side_by_side
        step = math.pi / CONFIG.angles
        tried = list(for_each(split_at, [step * turn for turn in CONFIG.probe_turns]))
        # On a large graph, unrelated directions tie only where all do, as on a star or a cycle.
        if self._node_count >= CONFIG.least_nodes_to_probe and len({split.rank for split, _ in tried}) == 1:
            return tried[0][0]
        angles = [step * turn for turn in range(CONFIG.angles) if turn not in CONFIG.probe_turns]
        for halving in range(CONFIG.halvings + 1):
            progress.report("Searching the eigenplane", halving / (CONFIG.halvings + 1))
            tried = [min(chain(tried, for_each(split_at, angles)), key=lambda trial: trial[0].rank)]
            step /= 2
            angles = [tried[0][1] - step, tried[0][1] + step]
        return tried[0][0]
