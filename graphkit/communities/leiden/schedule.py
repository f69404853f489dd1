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
from graphkit.sparse.kernels.contraction import DEGREE_CLASSES, sort_by_degree


class SubRounds(NamedTuple):
    chunks: Chunks
    """The chunks, one sub-round after another."""
    numbers: Longs
    """By chunk: its sub-round, counted from 1."""
    ends: Longs


class Schedule(NamedTuple):
    order: Indices
    """Each chunk's nodes, in the chunk's own places."""
    chunks: Chunks
    spaces: Workspaces
    rng: np.random.Generator

    @classmethod
    def of(cls, graph: Csr, rng: np.random.Generator) -> "Schedule":
        """Return the schedule that suits the graph's size."""
        arcs = len(graph.indices)
        if arcs < CONFIG.small_arcs:
            return cls.in_turn(graph, rng)
        chunk_arcs = int(np.clip(arcs // CONFIG.chunks, *CONFIG.chunk_arcs))
        return cls._ordered(graph, rng, row_chunks(graph.indptr, chunk_arcs))

    @classmethod
    def in_turn(cls, graph: Csr, rng: np.random.Generator) -> "Schedule":
        """Return a schedule of one chunk, in which each node sees all earlier moves."""
        return cls._ordered(graph, rng, Chunks.one(graph.node_count))

    @classmethod
    def _ordered(cls, graph: Csr, rng: np.random.Generator, chunks: Chunks) -> "Schedule":
        order = np.empty(graph.node_count, np.uint32)
        bounds = np.empty((chunks.threads, 2, DEGREE_CLASSES), np.int32)
        seed = int(rng.integers(2**62)) | 1
        max_degree = int(_order_chunk(chunks, graph, seed, bounds, order).max())
        chunks = chunks.limited_by(max_degree)
        return cls(order, chunks, Workspaces.of(graph.node_count, max_degree, chunks.threads), rng)

    @property
    def is_in_turn(self) -> bool:
        return len(self.chunks.spans) == 1

    def deal(self) -> SubRounds:
        """Deal the chunks out at random. Each sweep deals anew, so that two neighbours do not keep swapping places."""
        if self.is_in_turn:
            return SubRounds(self.chunks, np.ones(1, np.int64), np.ones(1, np.int64))
        numbers = self.rng.permutation(len(self.chunks.spans)) % CONFIG.sub_rounds + 1
        # Within a sub-round, the chunks come in the order of memory.
        order = numbers.astype(np.uint8).argsort(kind="stable")
        chunks = Chunks(
            self.chunks.spans.take(order, axis=0), CONFIG.visit_steps * self.chunks.work, self.chunks.most_threads
        )
        return SubRounds(chunks, numbers.take(order), np.bincount(numbers)[1:].cumsum())


@parallel
def _order_chunk(chunk: Chunk, graph: Csr, seed: int, bounds: Ints, order: Indices) -> float:
    """Sort the chunk's nodes by degree, with ties shuffled. Return their largest degree."""
    sort_by_degree(graph, chunk.first, chunk.stop, seed, bounds[chunk.thread], order)
    largest = 0
    for node in range(index(chunk.first), index(chunk.stop)):
        largest = max(largest, signed(graph.indptr[node + 1]) - signed(graph.indptr[node]))
    return largest
