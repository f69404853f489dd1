"""What the loops of a walk need to know of each state."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, StridedWeights, read_only
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.walks.transitions import Transitions


@StridedWeights.register
class States(NamedTuple):
    """Each array has an entry for each state."""

    weights: Floats
    """The chances at the start, and so after a restart. Equal ones are `repeated`."""
    degrees: Floats
    is_dead_end: Flags

    @classmethod
    def of(cls, transitions: Transitions, start: Floats) -> "States":
        return cls(read_only(start), transitions.degrees, transitions.is_dead_end)

    def first_outflows(self, copy: Floats | None = None) -> tuple[Floats, float]:
        """Return the outflows at the start, and the chance of starting at a dead end. `copy` gets the chances.

        A state's outflow is its chance divided by its degree, which is what it sends along an arc of weight 1.
        """
        outflows = np.empty(len(self.degrees))
        at_dead_ends = _start(chunks(len(outflows)), self, outflows if copy is None else copy, outflows)
        return outflows, float(at_dead_ends.sum())


@parallel
def _start(chunk: Chunk, states: States, chances: Floats, outflows: Floats) -> float:
    at_dead_ends = 0.0
    for state in range(index(chunk.first), index(chunk.stop)):
        chance = states.weights[state]
        at_dead_ends += chance * np.uint8(states.is_dead_end[state])
        chances[state] = chance
        outflows[state] = chance / states.degrees[state]
    return at_dead_ends
