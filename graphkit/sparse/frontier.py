"""The nodes that wait for a visit, in a traversal whose outcome does not depend on the order of the visits.

A thread takes a few nodes from the shared queue into a short one of its own, and goes on with the nodes that it finds
from them. Only when its own queue is full does it hand them to the next round. So a long path takes few rounds.

    @parallel
    def _visit(chunk: Chunk, graph: Csr, queues: Queues, ...) -> None:
        end = take_nodes(queues, chunk)
        place = 0
        while place < end:
            node = next_node(queues, chunk, graph, place, end)
            place += 1
            ...
            end = add_node(queues, chunk, end, found)

    for nodes in frontier.rounds():
        _visit(nodes, graph, frontier.queues, ...)
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Indices, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks
from graphkit.runtime.simd import prefetch
from graphkit.runtime.threads import current_workers, stop_if_abandoned
from graphkit.sparse.csr import Csr

_OWN_NODES = 2_048  # A thread's own queue holds this many nodes.
_FEWEST_NODES = 16  # A chunk starts with so many nodes at least, and with a quarter of its queue at most.
_CHUNKS = 256  # Within those limits, a round has this many chunks.
_AHEAD = 4  # A node's row is asked for this many places before its turn.
_NODE_WORK = 256  # With the nodes that it leads to, a node takes roughly this many steps.


class Queues(NamedTuple):
    shared: Indices
    """The nodes of all rounds so far. None is added twice."""
    end: Longs
    """Its one entry is the number of nodes in `shared`."""
    own: Indices
    """A row for each thread."""


class Frontier:
    """The queues of one traversal, which begins with the `sources`."""

    def __init__(self, node_count: int, sources: Longs | tuple[()] = ()) -> None:
        workers = current_workers()
        own = np.empty((workers.threads if workers else 1, _OWN_NODES), np.uint32)
        self.queues = Queues(np.empty(node_count, np.uint32), np.array([len(sources)], np.int64), own)
        self.queues.shared[: len(sources)] = sources
        self._done = 0

    def rounds(self) -> Iterator[Chunks]:
        """Yield the chunks of the waiting nodes, until a round has added none."""
        while count := int(self.queues.end[0]) - self._done:
            stop_if_abandoned()
            size = min(max(count // _CHUNKS, _FEWEST_NODES), _OWN_NODES // 4)
            bounds = np.arange(self._done, self._done + count + size, size)
            self._done += count
            bounds[-1] = self._done
            yield Chunks.between(bounds, count * _NODE_WORK)


@step
def take_nodes(queues: Queues, chunk: Chunk) -> int:
    """Fill the thread's own queue with the chunk's nodes, and return their number."""
    for place in range(chunk.stop - chunk.first):
        queues.own[chunk.thread, place] = queues.shared[chunk.first + place]
    return chunk.stop - chunk.first


@step
def next_node(queues: Queues, chunk: Chunk, graph: Csr, place: int, end: int) -> int:
    """Return the node at this place of the thread's own queue, and start loading the rows of later ones."""
    own = queues.own[chunk.thread]
    prefetch(graph.indptr, signed(own[min(place + 2 * _AHEAD, end - 1)]))
    prefetch(graph.indices, signed(graph.indptr[own[min(place + _AHEAD, end - 1)]]))
    return index(own[place])


@step
def add_node(queues: Queues, chunk: Chunk, end: int, node: int) -> int:
    """Queue a node, and return the new end of the thread's own queue."""
    if end < queues.own.shape[1]:
        queues.own[index(chunk.thread), index(end)] = node
        return end + 1
    queues.shared[atomic_add(queues.end, 0, 1)] = node
    return end
