"""PageRank, which is the stationary distribution of a walk with restarts.

It is in proportion to the visits between two restarts, y = s + αPᵀy, where s is the start and α = 1 − restart. A
residual of ρ in the 1-norm leaves an error of at most ρ / restart, and no answer is accepted without that bound.
"""

import numpy as np

from graphkit.runtime.arrays import Floats
from graphkit.runtime.timers import timed
from graphkit.walks.config import TOLERANCE
from graphkit.walks.conjugate_gradients import conjugate_gradients
from graphkit.walks.gauss_seidel import visits_by_components
from graphkit.walks.power_iteration import Guess, power_iteration
from graphkit.walks.states import States
from graphkit.walks.transitions import Transitions

_LEAST_RESTART = 1e-5  # Below this chance, rounding hides the residual that the bound needs.


@timed("PageRank")
def pagerank(transitions: Transitions, start: Floats, restart: float, stays: bool) -> Floats | None:
    """Return the stationary distribution, or None where too rare a restart would make this slow.

    A walker restarts from a dead end, unless it `stays` there until its next restart by chance.
    """
    if restart < _LEAST_RESTART:
        return None
    tolerance = TOLERANCE * restart
    stay_at_dead_end = 1 / restart if stays else 1.0
    if transitions.suits_parallel_iteration:
        states = States.of(transitions, start)
        guess = _first_guess(transitions, states, restart, tolerance)
        shares = power_iteration(transitions.arrivals, states, guess, restart, tolerance, stay_at_dead_end)
        if shares is not None:
            return shares
    visits = visits_by_components(transitions, start, restart, tolerance)
    if visits is None:
        return None
    if stays:
        visits[transitions.is_dead_end] *= stay_at_dead_end
    np.maximum(visits, 0, out=visits)
    visits /= visits.sum()
    return visits


def _first_guess(transitions: Transitions, states: States, restart: float, tolerance: float) -> Guess:
    """Return the start, or on symmetric weights a solution that the first step of power iteration usually confirms."""
    if transitions.is_symmetric:
        outflows = conjugate_gradients(transitions.rows, states, restart, tolerance)
        if outflows is not None:
            return Guess(outflows, restarted=1.0)
    outflows, at_dead_ends = states.first_outflows()
    return Guess(outflows, restarted=restart * (1 - at_dead_ends) + at_dead_ends)
