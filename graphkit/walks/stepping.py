"""A walk taken step by step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import index, kernel
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.walks.config import TOLERANCE, WALK
from graphkit.walks.inflows import prefetch_ahead
from graphkit.walks.states import States
from graphkit.walks.transitions import Transitions


class _Mix(NamedTuple):
    """The factors of the terms of a state's next chance."""

    inflow: float
    own: float
    """This multiplies the state's present chance."""
    own_at_dead_end: float
    """This does so as well at a dead end."""
    start: float


@dataclass(frozen=True)
class Walker:
    """A walker who returns to `start` with the chance `restart`, and from dead ends unless it `stays` there."""

    transitions: Transitions
    start: Floats
    restart: float
    lazy: bool
    stays: bool

    @timed("steps")
    def after(self, count: int, limit: Callable[[Floats, int], Floats]) -> Floats:
        """Return the distribution after `count` steps.

        `limit(now, steps)` is the limit cycle nearest to `now`, moved on by `steps`. A walker never moves away from
        such a cycle, so once it is there the remaining steps are known. A small change in one step proves nothing.
        """
        size = self.transitions.size
        states = States.of(self.transitions, self.start)
        nodes = chunks(size)
        now = np.empty(size)
        outflows, at_dead_ends = states.first_outflows(copy=now)
        flows = np.empty(size)
        add_inflows = self._inflow_method(count)
        squaring_cost = count.bit_length() * size**3 // (30 * (len(self.transitions.rows.indices) + 10_000))  # in steps
        for step in range(count):
            progress.report("Walking", step / count)
            if step % WALK.steps_per_check == WALK.steps_per_check - 1:
                total = now.sum()  # Rounding makes it drift.
                now /= total
                outflows /= total
                if total_variation(now, limit(now, 0)) <= 2 * TOLERANCE:
                    return limit(now, count - step)
                if size <= WALK.max_squared_states and count - step > squaring_cost < 4 * step:
                    return self._by_squaring(now, count - step)
            add_inflows(outflows, flows)
            at_dead_ends = float(_update_chances(nodes, states, self._mix(at_dead_ends), now, flows).sum())
            outflows, flows = flows, outflows
        return now

    def _inflow_method(self, count: int) -> Callable[[Floats, Floats], object]:
        """Return a function that turns outflows into inflows, and keeps the relative accuracy of each.

        Pulling runs on all threads, but needs the reversed arcs. Pushing adds the same terms in the same order.
        """
        if self.transitions.suits_parallel_iteration or count > WALK.steps_before_transposing:
            return partial(_pull, row_chunks(self.transitions.arrivals.indptr), self.transitions.arrivals)
        return partial(_push, self.transitions.rows)

    def _mix(self, at_dead_ends: float) -> _Mix:
        """Return the factors of the next step, given the walker's chance of being at a dead end."""
        rests = (1 - self.restart) / 2 if self.lazy else 0.0
        moves = 1 - self.restart - rests
        if self.stays:
            return _Mix(inflow=moves, own=rests, own_at_dead_end=moves, start=self.restart)
        return _Mix(inflow=moves, own=rests, own_at_dead_end=0.0, start=self.restart + moves * at_dead_ends)

    def _by_squaring(self, now: Floats, count: int) -> Floats:
        power = self.transitions.matrix().toarray()
        dead_ends = np.flatnonzero(self.transitions.is_dead_end)
        if self.stays:
            power[dead_ends, dead_ends] = 1
        else:
            power[dead_ends] = self.start
        if self.lazy:
            power = (power + np.eye(len(now))) / 2
        power *= 1 - self.restart
        power += self.restart * self.start
        for bit in range(count.bit_length()):
            progress.report("Walking", bit / count.bit_length())
            if bit:
                power = np.vstack(side_by_side(power.__rmatmul__, np.array_split(power, -(-len(now) // 128))))
            power /= power.sum(axis=1, keepdims=True)  # Rounding would otherwise double with every squaring.
            if count >> bit & 1:
                now = now @ power
        return now


def total_variation(one: Floats, other: Floats) -> float:
    """Return the total variation distance between two distributions."""
    return float(_add_differences(chunks(len(one)), one, other).sum() / 2)


@parallel
def _pull(chunk: Chunk, arrivals: Csr, outflows: Floats, inflows: Floats) -> None:
    for state in range(index(chunk.first), index(chunk.stop)):
        inflow = 0.0
        for arc in range(arrivals.indptr[state], arrivals.indptr[state + 1]):
            prefetch_ahead(arrivals, arc, outflows)
            inflow += arrivals.weights[arc] * outflows[arrivals.indices[arc]]
        inflows[state] = inflow


@kernel
def _push(graph: Csr, outflows: Floats, inflows: Floats) -> None:
    for state in range(len(inflows)):
        inflows[state] = 0
    for state in range(len(outflows)):
        outflow = outflows[state]
        for arc in range(graph.indptr[state], graph.indptr[state + 1]):
            inflows[graph.indices[arc]] += graph.weights[arc] * outflow


@parallel
def _update_chances(chunk: Chunk, states: States, mix: _Mix, chances: Floats, flows: Floats) -> float:
    """Finish a step, and replace the inflows in `flows` by the next outflows. Return the chance at dead ends."""
    at_dead_ends = 0.0
    for state in range(index(chunk.first), index(chunk.stop)):
        is_dead_end = np.uint8(states.is_dead_end[state])
        own = (mix.own + mix.own_at_dead_end * is_dead_end) * chances[state]
        chance = mix.inflow * flows[state] + own + mix.start * states.weights[state]
        at_dead_ends += chance * is_dead_end
        chances[state] = chance
        flows[state] = chance / states.degrees[state]
    return at_dead_ends


@parallel
def _add_differences(chunk: Chunk, one: Floats, other: Floats) -> float:
    total = 0.0
    for state in range(index(chunk.first), index(chunk.stop)):
        total += abs(one[state] - other[state])
    return total
