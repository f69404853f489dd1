"""PageRank by Gauss–Seidel sweeps on one thread, a strong component at a time (Del Corso, Gullí, Romani 2005).

In topological order a component's inflow is known before its turn, so only cycles need iteration. Large components
are sped up by reduced rank extrapolation.
"""

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Indices, Longs
from graphkit.runtime.jit import kernel, step
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import inner_edges
from graphkit.walks.config import STAGE, WALK
from graphkit.walks.extrapolation import NEGLIGIBLE, cancelling_weights
from graphkit.walks.transitions import Transitions

_RARE_RESTART = 0.005  # From this restart chance up, `_MOST_SWEEPS` are enough on any chain.
_MOST_SWEEPS = 10_000
_MOST_TRIAL_SWEEPS = 200  # With rarer restarts so many are tried, as a chain may mix fast.
_SMALL_COMPONENT = WALK.small_component
_MOST_PLAIN_VISITS = WALK.most_plain_visits


@timed("Gauss–Seidel")
def visits_by_components(transitions: Transitions, start: Floats, restart: float, tolerance: float) -> Floats | None:
    """Return the visits between two restarts, with a residual of `tolerance` times their sum, or None if it is slow."""
    rows = transitions.rows
    labels, order, starts = transitions.strong_components
    onward = (1 - restart) / transitions.degrees
    visits = np.zeros(transitions.size)
    residuals = np.array(start)
    ranks = np.empty(transitions.size, np.uint32)
    done = 0
    count = len(starts) - 1
    while done < count:
        progress.report(STAGE)
        end = min(count, int(starts.searchsorted(starts[done] + WALK.states_per_call)))
        done += _settle(rows, onward, order, starts[done : end + 1], tolerance, visits, residuals)
        if done < end:
            members = order[starts[done] : starts[done + 1]]
            ranks[members] = np.arange(len(members))
            inner = inner_edges(rows, labels, members, ranks)
            found = _extrapolate(inner, onward[members], residuals[members], restart, tolerance)
            if found is None:
                return None
            _visit_each(rows, onward, members, found, visits, residuals)
            done += 1
    # Each component met the tolerance by residuals that were updated many times. This allows for their rounding.
    return visits if np.abs(residuals, out=residuals).sum() <= 1.5 * tolerance * visits.sum() else None


def _extrapolate(graph: Csr, onward: Floats, inflow: Floats, restart: float, tolerance: float) -> Floats | None:
    """Return the visits that the inflow brings, with a residual of at most `tolerance` times their sum."""
    size = len(inflow)
    depth = WALK.sweeps_per_mix
    is_rare = restart < _RARE_RESTART
    states = np.arange(size, dtype=np.uint32)
    visits = np.zeros(size)
    residuals = inflow.copy()
    # Row k of `left` is the residual after the first k rows of `added`. The first of those is all earlier visits, so
    # that a mix can rescale them: sweeps are slowest to correct the total.
    added = np.empty((depth + 1, size))
    left = np.empty((depth + 2, size))
    left[0] = inflow
    for _ in range(0, _MOST_TRIAL_SWEEPS if is_rare else _MOST_SWEEPS, depth):
        progress.report(STAGE)
        added[0] = visits
        added[1:] = 0
        left[1] = residuals
        for sweep in range(1, depth + 1):
            _visit_each(graph, onward, states, residuals, added[sweep], residuals)
            left[sweep + 1] = residuals
        mix = cancelling_weights(left @ left.T)
        mixed = mix @ left
        # Each sweep shrinks the 1-norm by α at least, so a mix is taken only if it shrinks it further.
        if np.abs(mixed).sum() < np.abs(residuals).sum():
            visits = (1 - mix.cumsum()[:-1]) @ added
            residuals = mixed
        else:
            visits = added.sum(axis=0)
        if np.abs(residuals).sum() <= tolerance * abs(visits.sum()) + NEGLIGIBLE:
            return np.asarray(visits)
        # With rare restarts, only this rescaling gets the total right in time. It may raise the 1-norm for a while.
        if is_rare and abs(residuals.sum()) < inflow.sum():
            factor = inflow.sum() / (inflow.sum() - residuals.sum())
            visits = factor * visits
            residuals = factor * residuals + (1 - factor) * inflow
    return None


@step
def _visit(graph: Csr, onward: Floats, state: int, amount: float, visits: Floats, residuals: Floats) -> None:
    """Add to a state's visits, and keep the residuals s + αPᵀy − y up to date. `onward` is α over each degree."""
    visits[state] += amount
    residuals[state] -= amount
    outflow = onward[state] * amount
    for arc in range(graph.indptr[state], graph.indptr[state + 1]):
        residuals[graph.indices[arc]] += outflow * graph.weights[arc]


@kernel
def _visit_each(
    graph: Csr, onward: Floats, states: Indices, amounts: Floats, visits: Floats, residuals: Floats
) -> None:
    """Visit the states in turn. With all states, and the residuals as `amounts`, this is a Gauss–Seidel sweep."""
    for place in range(len(states)):
        _visit(graph, onward, states[place], amounts[place], visits, residuals)


@kernel
def _settle(
    graph: Csr, onward: Floats, members: Indices, starts: Longs, tolerance: float, visits: Floats, residuals: Floats
) -> int:
    """Sweep one component after another until it converges. Return how many precede one that is too large or slow."""
    for component in range(len(starts) - 1):
        own = members[starts[component] : starts[component + 1]]
        total = 0.0
        left = 1.0
        work = 0
        while left > tolerance * abs(total) + NEGLIGIBLE:
            if len(own) > _SMALL_COMPONENT or work > _MOST_PLAIN_VISITS:
                return component
            work += len(own)
            for state in own:
                total += residuals[state]
                _visit(graph, onward, state, residuals[state], visits, residuals)
            left = 0.0
            for state in own:
                left += abs(residuals[state])
    return len(starts) - 1
