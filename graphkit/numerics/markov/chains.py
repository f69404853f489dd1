"""Markov chains, with a row of transition probabilities for each state."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphkit import progress
from graphkit.errors import NotConverged
from graphkit.kernels.arrays import Floats, Ints, Longs
from graphkit.numerics.groups import totals

_FEW_STATES = 3_000
_TOLERANCE = 1e-12


class Classes(NamedTuple):
    """The closed classes: the groups of states that a walker never leaves."""

    labels: Ints
    """-1 for a transient state."""
    roots: Longs
    period: int
    """The least common multiple of theirs."""


def closed_classes(steps: "csr_array[np.float64]") -> Classes:
    from scipy.sparse.csgraph import connected_components, dijkstra

    count, components = connected_components(steps, connection="strong")
    arcs = steps.tocoo()
    is_closed = np.ones(count, bool)
    is_closed[components[arcs.row[components[arcs.row] != components[arcs.col]]]] = False
    labels = np.where(is_closed, np.cumsum(is_closed) - 1, -1).astype(np.int32)[components]
    # The state with the most inflow is visited often, which keeps the systems below well conditioned.
    order = np.lexsort((-steps.sum(axis=0), labels))
    roots = order[np.diff(labels[order], prepend=-1) > 0]
    depths = dijkstra(steps, indices=roots, unweighted=True, min_only=True)
    inside, periods = labels[arcs.row] >= 0, np.zeros(len(roots), np.int64)
    np.gcd.at(
        periods, labels[arcs.row[inside]], (depths[arcs.row[inside]] + 1 - depths[arcs.col[inside]]).astype(np.int64)
    )
    return Classes(labels, roots, math.lcm(*np.unique(periods).tolist()))


def long_run(steps: "csr_array[np.float64]", classes: Classes, start: Floats, balance: Floats | None) -> Floats:
    """The share of time spent in each state, from `start`. `balance` is a known solution of π = πP, if any."""
    is_closed = classes.labels >= 0
    arrivals = start + _visits(steps, ~is_closed, start) @ steps
    if balance is None:
        balance = np.zeros(len(start))
        balance[classes.roots] = 1
        balance += _visits(steps, is_closed & (balance == 0), np.asarray(balance @ steps))
    labels, shares = classes.labels[is_closed], np.zeros(len(start))
    shares[is_closed] = (
        balance[is_closed] * (totals(labels, arrivals[is_closed]) / totals(labels, balance[is_closed]))[labels]
    )
    return np.asarray(shares / shares.sum())


def with_restarts(steps: "csr_array[np.float64]", start: Floats, restart: float) -> Floats:
    """The stationary distribution of a walker who returns to `start` with this chance, and from dead ends."""
    visits = _visits(steps * (1 - restart), np.ones(len(start), bool), start, 1 - (1 - restart) * steps.sum(axis=1))
    return np.asarray(visits / visits.sum())


def after(steps: "csr_array[np.float64]", start: Floats, count: int) -> Floats:
    """The distribution after `count` steps. What a row lacks of 1 goes back to `start`."""
    lacks, now = np.maximum(1 - steps.sum(axis=1), 0), start
    lacks[lacks < 1e-14] = 0
    if count > 10 * len(start) and len(start) <= _FEW_STATES:
        power = steps.toarray() + np.outer(lacks, start)
        while count:
            now, count = now @ power if count & 1 else now, count >> 1
            power = power @ power
            power /= power.sum(axis=1, keepdims=True)  # or rounding would grow with every squaring
        return now
    backwards = csr_array(steps.T)
    for step in range(count):
        progress.report("Walking", step / count)
        before, now = now, backwards @ now + (lacks * now).sum() * start
        if np.array_equal(before, now):
            break
    return now


def _visits(steps: "csr_array[np.float64]", is_open: Any, start: Floats, losses: Floats | float = 0.0) -> Floats:
    """The expected visits to each open state before the walker first leaves them."""
    from scipy.sparse.linalg import gmres, splu

    visits = np.zeros(len(start))
    if not start[is_open].any():
        return visits
    moves = steps - diags_array(steps.diagonal())
    # The diagonal is summed from what leaves: 1 − pᵢᵢ would lose a rare exit's digits.
    system = csr_array(diags_array(moves.sum(axis=1) + losses) - moves)[is_open][:, is_open].T.tocsc()
    supply, failed = start[is_open], 1
    if len(supply) > _FEW_STATES:  # quick where the chain mixes fast, which is where factors fill in
        solution, failed = gmres(
            system, supply, rtol=_TOLERANCE, restart=40, maxiter=6, M=diags_array(1 / system.diagonal())
        )
    if failed:
        try:
            solution = splu(
                system, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
            ).solve(supply)
        except RuntimeError:
            raise NotConverged(
                "Some of the chain's exits are too rare for double precision; set them to zero."
            ) from None
    visits[is_open] = np.maximum(solution, 0)
    return visits
