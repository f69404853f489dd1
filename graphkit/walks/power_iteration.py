"""PageRank by power iteration with extrapolation, on all threads.

A step's change is the residual before it, and the step shrinks the residual by the damping factor at least.
"""

import math
from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.walks.config import WALK
from graphkit.walks.extrapolation import extrapolate
from graphkit.walks.inflows import add_inflows, workspaces
from graphkit.walks.iteration import Iteration, Stepper, finish_chunk, is_stopped, steps_taken, stop
from graphkit.walks.states import States

# A cycle of steps passes through these arrays. Every third iterate stays in one of the first five, for extrapolation.
_ROUTE = np.array([0, 5, 6, 1, 5, 6, 2, 5, 6, 3, 5, 6, 4], np.int64)
_KEPT = 5
_CYCLE = len(_ROUTE) - 1


class Guess(NamedTuple):
    """Visits from which to iterate, at any scale."""

    outflows: Floats
    """Each state's visits divided by its degree. The iteration overwrites them."""
    restarted: float
    """How many of the visits are followed by a restart."""


class _Solver(NamedTuple):
    restart: float
    tolerance: float
    route: Longs
    outflows: tuple[Floats, ...]
    """Each holds an iterate, as in a `Guess`."""
    restarted: Floats
    """An entry for each iterate, as in a `Guess`."""


@timed("power iteration")
def power_iteration(
    arrivals: Csr, states: States, guess: Guess, restart: float, tolerance: float, stay_at_dead_end: float
) -> Floats | None:
    """Return the stationary distribution, or None as soon as it promises to take too many steps.

    Each arrival at a dead end counts for `stay_at_dead_end` steps, and is followed by a restart.
    """
    size = arrivals.node_count
    outflows = (guess.outflows, *(np.empty(size) for _ in range(_ROUTE.max())))
    solver = _Solver(restart, tolerance, _ROUTE, outflows, np.full(len(outflows), guess.restarted))
    stepper = Stepper(row_chunks(arrivals.indptr), sum_count=3)
    loop = _take_step.bind(arrivals, states, solver, stepper.iteration, workspaces(stepper.threads))
    last_residual = math.inf
    while not stepper.run(loop, _CYCLE):
        change, moving, at_dead_ends = stepper.iteration.totals.tolist()
        residual = change / (moving + at_dead_ends)
        cycles_left = (WALK.most_power_steps - stepper.steps_taken) / _CYCLE
        if not residual * min(residual / last_residual, 1) ** max(cycles_left, 0) <= tolerance:
            return None
        last_residual = residual
        solver.restarted[0] = extrapolate(outflows[:_KEPT], states.degrees) @ solver.restarted[1:_KEPT]
    _, moving, at_dead_ends = stepper.iteration.totals.tolist()
    shares: Floats = outflows[_ROUTE[(stepper.steps_taken - 1) % _CYCLE + 1]]
    _turn_into_shares(chunks(size), states, moving + stay_at_dead_end * at_dead_ends, stay_at_dead_end, shares)
    return shares


@parallel
def _take_step(
    chunk: Chunk, arrivals: Csr, states: States, solver: _Solver, iteration: Iteration, workspaces: Floats
) -> None:
    """Take a step, and add up the change in the 1-norm, the visits that can move on, and those at dead ends."""
    if is_stopped(iteration):
        return
    source = solver.route[steps_taken(iteration) % _CYCLE]
    target = solver.route[steps_taken(iteration) % _CYCLE + 1]
    outflows = solver.outflows[source]
    next_outflows = solver.outflows[target]
    restarted = solver.restarted[source]
    damping = 1 - solver.restart
    add_inflows(chunk, arrivals, outflows, next_outflows, workspaces)
    change = moving = at_dead_ends = 0.0
    for state in range(index(chunk.first), index(chunk.stop)):
        degree = states.degrees[state]
        visits = damping * next_outflows[state] + restarted * states.weights[state]
        change += abs(visits - outflows[state] * degree)
        visits = max(visits, 0.0)  # A guess or an extrapolation may be a little below zero.
        at_dead_end = visits * np.uint8(states.is_dead_end[state])
        at_dead_ends += at_dead_end
        moving += visits - at_dead_end
        next_outflows[state] = visits / degree
    if finish_chunk(iteration, chunk, (change, moving, at_dead_ends)):
        change, moving, at_dead_ends = iteration.totals
        solver.restarted[target] = solver.restart * moving + at_dead_ends
        if damping * change <= solver.tolerance * (moving + at_dead_ends):
            stop(iteration)


@parallel
def _turn_into_shares(chunk: Chunk, states: States, total: float, stay_at_dead_end: float, outflows: Floats) -> None:
    for state in range(index(chunk.first), index(chunk.stop)):
        stay = 1 + (stay_at_dead_end - 1) * np.uint8(states.is_dead_end[state])
        outflows[state] *= states.degrees[state] * stay / total
