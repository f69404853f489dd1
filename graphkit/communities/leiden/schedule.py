"""The order in which a level's nodes are visited.

The nodes are cut into chunks of consecutive ones, and the chunks are dealt out to a few sub-rounds. A node sees the
moves of its own chunk at once, and those of other chunks when their sub-round has ended. So no decision depends on
timing, and a mesh in a local order is treated almost as it would be by one thread.
"""

from typing import NamedTuple

import numpy as np

from graphkit.communities.leiden.config import CONFIG
from graphkit.communities.leiden.ratings import Workspaces
from graphkit.runtime.arrays import Indices, Ints, Longs
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, Chunks, parallel, row_chunks
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.visiting import DEGREE_CLASSES, sort_by_degree


class SubRounds(NamedTuple):
    chunks: Chunks
    """The chunks, one sub-round after another."""
    numbers: Longs
    """By chunk: its sub-round, counted from 1."""
    ends: Longs


_ONE = np.ones(1, np.int64)


class Schedule(NamedTuple):
    order: Indices
    """Each chunk's nodes, in the chunk's own places."""
    sub_rounds: SubRounds
    spaces: Workspaces
    rng: np.random.Generator

    @classmethod
    def of(cls, graph: Csr, rng: np.random.Generator, earlier: "Schedule | None" = None) -> "Schedule":
        """Return the schedule that suits the graph's size. It may share workspaces with an `earlier` one."""
        arcs = len(graph.indices)
        if arcs < CONFIG.small_arcs:
            return cls.in_turn(graph, rng)
        least, most = CONFIG.chunk_arcs
        chunks = row_chunks(graph.indptr, min(max(arcs // CONFIG.chunks, least), most))
        return cls._ordered(graph, rng, chunks, earlier.spaces if earlier else None)

    @classmethod
    def in_turn(cls, graph: Csr, rng: np.random.Generator) -> "Schedule":
        """Return a schedule of one chunk, in which each node sees all earlier moves."""
        return cls._ordered(graph, rng, Chunks.one(graph.node_count), None)

    @classmethod
    def _ordered(cls, graph: Csr, rng: np.random.Generator, chunks: Chunks, earlier: Workspaces | None) -> "Schedule":
        order = np.empty(graph.node_count, np.uint32)
        bounds = np.empty((chunks.threads, 2, DEGREE_CLASSES), np.int32)
        seed = rng.bit_generator.random_raw() >> 2 | 1
        degrees = _order_chunk(chunks, graph, seed, bounds, order)
        count = len(chunks.spans)
        if count == 1:
            return cls(order, SubRounds(chunks, _ONE, _ONE), Workspaces.of(len(order), int(degrees[0]), 1, None), rng)
        max_degree = int(degrees.max())
        chunks = chunks.limited_by(max_degree)._replace(work=CONFIG.visit_steps * chunks.work)
        numbers = np.arange(count) * min(CONFIG.sub_rounds, count) // count + 1
        sub_rounds = SubRounds(chunks, numbers, np.bincount(numbers)[1:].cumsum())
        return cls(order, sub_rounds, Workspaces.of(len(order), max_degree, chunks.threads, earlier), rng)

    @property
    def is_in_turn(self) -> bool:
        return len(self.sub_rounds.numbers) == 1

    def deal(self) -> None:
        """Shuffle the chunks in place. Each sweep deals anew, so that two neighbours do not keep swapping places."""
        if not self.is_in_turn:
            self.rng.shuffle(self.sub_rounds.chunks.spans.view("V16").ravel())  # A span is 16 bytes.


@parallel
def _order_chunk(chunk: Chunk, graph: Csr, seed: int, bounds: Ints, order: Indices) -> float:
    """Sort the chunk's nodes by degree, with ties shuffled. Return their largest degree."""
    sort_by_degree(graph, chunk.first, chunk.stop, seed, bounds[chunk.thread], order)
    largest = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        largest = max(largest, signed(graph.indptr[node + 1]) - signed(graph.indptr[node]))
    return largest
