"""The product of a chain's reversed arcs with a vector, as PageRank's iterations need it.

A loop over each row ends where the processor does not expect it, and that takes longer than a short row itself. So one
loop keeps a running sum over a block of arcs, and a row's sum is the difference between the values at its ends. The
rounding error is then relative to the block's sum, which is enough for an error bound in the 1-norm.
"""

import numpy as np

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.parallel import Chunk
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr

_BLOCK = 255  # The running sum starts again after so many arcs.
_AHEAD = 64  # A tail's outflow is asked for this many arcs in advance.


def workspaces(threads: int) -> Floats:
    """Return each thread's room for the running sums."""
    return np.empty((threads, _BLOCK + 1))


@step
def prefetch_ahead(arrivals: Csr, arc: int, outflows: Floats) -> None:
    """Start loading the outflow that a later arc will need."""
    later = min(unsigned(arc) + unsigned(_AHEAD), unsigned(len(arrivals.indices) - 1))
    prefetch(outflows, signed(arrivals.indices[later]))


@step
def add_inflows(chunk: Chunk, arrivals: Csr, outflows: Floats, inflows: Floats, workspaces: Floats) -> None:
    """Give each of the chunk's states the sum, over the arcs into it, of the weight times the tail's outflow."""
    running = workspaces[chunk.thread]
    state = chunk.first
    last_arc = signed(arrivals.indptr[chunk.stop])
    total = 0.0
    for first_arc in range(signed(arrivals.indptr[state]), last_arc + 1, _BLOCK):
        count = min(_BLOCK, last_arc - first_arc)
        running[0] = total
        for offset in range(unsigned(count)):
            arc = unsigned(first_arc) + offset
            prefetch_ahead(arrivals, arc, outflows)
            total += arrivals.weights[arc] * outflows[arrivals.indices[arc]]
            running[offset + unsigned(1)] = total
        at_row_start = 0.0
        while state < chunk.stop and arrivals.indptr[index(state + 1)] <= first_arc + count:
            at_row_end = running[index(arrivals.indptr[index(state + 1)] - first_arc)]
            inflows[index(state)] = at_row_end - at_row_start
            at_row_start = at_row_end
            state += 1
        total -= at_row_start  # What is left belongs to a row that goes on in the next block.
