"""Multilevel aggregation (Horton, Leutenegger 1994) with Anderson acceleration, for chains that fill in."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.groups import totals
from graphkit.walks.bounds import TOLERANCE, error_bound
from graphkit.walks.config import STAGE, WALK
from graphkit.walks.elimination import dense_stationary
from graphkit.walks.rates import tails_of

_LEAST_FLOW = 1e-280


class _AggregationLevel(NamedTuple):
    labels: Ints
    """Each state's aggregate."""
    coarse_arcs: Ints
    """Each arc's position in `coarse`; the arcs within an aggregate point one past its end."""
    coarse: "csr_array[np.float64]"


@timed("multilevel aggregation")
def iterate(jumps: "csr_array[np.float64]", max_stalls: int) -> Floats | None:
    """Return a stationary vector whose error bound holds, or None after `max_stalls` hierarchies that gain little."""
    vector, least_change = np.ones(jumps.shape[0]), np.inf
    with np.errstate(all="ignore"):  # A vector that leaves the range of floats is given up below.
        vector = _jacobi(jumps, jumps.sum(axis=1), vector)
        while max_stalls:
            levels, target = _hierarchy(_flows(jumps, vector)), 1e-13
            residuals: list[Floats] = []
            iterates: list[Floats] = []
            for _ in range(WALK.cycles_per_hierarchy):
                progress.report(STAGE)
                factors = _cycle(_flows(jumps, vector), levels)
                vector = vector * (factors / factors.mean())
                if not (vector.min() > _LEAST_FLOW and np.isfinite(vector).all()):
                    return None
                step = np.log(factors / factors.mean())
                change = np.abs(step).max()
                if change < target:
                    if error_bound(_flows(jumps, vector)) <= TOLERANCE:
                        return np.asarray(vector)
                    target = change / 8
                if change < 0.5:  # Far from the solution, a cycle is too far from linear to extrapolate.
                    residuals, iterates = (
                        [*residuals[-WALK.anderson_depth :], step],
                        [*iterates[-WALK.anderson_depth :], vector],
                    )
                    vector = _extrapolate(residuals, iterates)
            if change < 1e-10 and error_bound(_flows(jumps, vector)) <= TOLERANCE:
                return vector
            if not change < min(least_change, 1) / 300:
                max_stalls -= 1
            least_change = min(least_change, change)
    return None


def _extrapolate(residuals: list[Floats], iterates: list[Floats]) -> Floats:
    """Mix the iterates' logarithms, which keeps them positive, so that their residuals cancel best."""
    if len(residuals) < 2:
        return iterates[-1]
    differences = np.diff(residuals, axis=0)
    products = differences @ differences.T
    norms = np.sqrt(products.diagonal()).clip(min=_LEAST_FLOW**0.5)
    mix = (
        np.linalg.lstsq(products / np.outer(norms, norms), differences @ residuals[-1] / norms, rcond=1e-13)[0] / norms
    )
    shift = np.zeros(len(iterates[-1]))
    for weight, earlier, later in zip(mix, iterates, iterates[1:], strict=False):
        shift -= weight * np.log1p((later - earlier) / earlier)
    return np.asarray(iterates[-1] * np.exp(shift.clip(-1, 1)))


def _with_values(matrix: "csr_array[np.float64]", values: Floats) -> "csr_array[np.float64]":
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _flows(rates: "csr_array[np.float64]", vector: Floats) -> "csr_array[np.float64]":
    return _with_values(rates, rates.data * np.repeat(vector, np.diff(rates.indptr)))


def _jacobi(rates: "csr_array[np.float64]", exit_rates: Floats, vector: Floats) -> Floats:
    arrivals = rates.T
    for _ in range(WALK.sweeps):  # xⱼ ← (1 − ω)xⱼ + ω Σᵢ xᵢqᵢⱼ / qⱼ
        vector = (1 - WALK.damping) * vector + WALK.damping * np.asarray(arrivals @ vector) / exit_rates
    return vector


def _cycle(flows: "csr_array[np.float64]", levels: list[_AggregationLevel]) -> Floats:
    """Return a factor for each state's flows that brings them nearer to balance."""
    if flows.shape[0] == 1:
        return np.ones(1)
    exit_rates = np.asarray(flows @ np.ones(flows.shape[0]))
    if not levels:
        shares = dense_stationary(flows.toarray() / exit_rates[:, None])[0]
        return np.asarray(shares / exit_rates * exit_rates.min())
    level, factors = levels[0], _jacobi(flows, exit_rates, np.ones(len(exit_rates)))
    coarse = _with_values(level.coarse, totals(level.coarse_arcs, _flows(flows, factors).data)[: level.coarse.nnz])
    correction = _cycle(coarse, levels[1:])
    if len(levels) > 1 and 2.5 * coarse.nnz < flows.nnz:  # A W-cycle is affordable where the levels shrink fast.
        correction *= _cycle(_flows(coarse, correction), levels[1:])
    return _jacobi(flows, exit_rates, factors * (correction / correction.max())[level.labels])


def _hierarchy(flows: "csr_array[np.float64]") -> list[_AggregationLevel]:
    """Join each state to the neighbour with which it exchanges most flow for their volumes, level by level."""
    from scipy.sparse.csgraph import connected_components

    levels, random = [], np.random.default_rng(0)
    while (size := flows.shape[0]) > WALK.coarsest_states:
        symmetric = csr_array(flows + flows.T)
        tails = tails_of(symmetric.indptr)
        volumes: Floats = symmetric.sum(axis=1)
        # Without the neighbour's volume, a hub would take all of its neighbours at once.
        strengths = (
            symmetric.data
            / np.maximum(volumes[tails], volumes[symmetric.indices])
            * random.uniform(1, 1.2, symmetric.nnz)
        )
        largest = np.zeros(size)
        np.maximum.at(largest, tails, strengths)
        is_best = strengths == largest[tails]
        links = csr_array((np.ones(is_best.sum()), (tails[is_best], symmetric.indices[is_best])), shape=flows.shape)
        count, labels = connected_components(links, directed=False)
        if count == size:  # Only flows that underflowed are left.
            count, labels = 1, np.zeros(size, np.int32)
        ends = np.array([labels[tails_of(flows.indptr)], labels[flows.indices]])
        crosses = ends[0] != ends[1]
        coarse = csr_array((flows.data[crosses], tuple(ends[:, crosses])), shape=(count, count))
        coarse_arcs = np.full(flows.nnz, coarse.nnz, np.int32)
        if count > 1:
            coarse_arcs[crosses] = _with_values(coarse, np.arange(float(coarse.nnz)))[tuple(ends[:, crosses])]
        levels.append(_AggregationLevel(labels, coarse_arcs, coarse))
        flows = coarse
    return levels
