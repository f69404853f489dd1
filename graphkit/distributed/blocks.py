"""A graph's rows, in blocks of consecutive nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from distributed import Future
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, vstack

from graphkit.distributed.cluster import Job
from graphkit.distributed.shuffle import Records, block_of, shuffled
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.csr import Csr, as_csr, as_matrix
from graphkit.sparse.label_propagation import contract_graph


class RowBlock(NamedTuple):
    """A small graph of its own, which is why the local kernels run on it."""

    nodes: Ints
    """The block's own nodes, and then its halo: their other neighbours."""
    size: int
    """How many are its own."""
    graph: Csr
    """In the numbering of `nodes`. The halo's rows are empty."""

    @classmethod
    def of(cls, rows: "csr_array[np.float64]", first: int) -> "RowBlock":
        size, count = rows.shape
        is_halo = np.zeros(count, bool)
        is_halo[rows.indices] = True
        is_halo[first : first + size] = False
        nodes = np.concatenate([np.arange(first, first + size), is_halo.nonzero()[0]]).astype(np.int32)
        numbers = np.empty(count, np.int32)
        numbers[nodes] = np.arange(len(nodes))
        indptr = np.pad(rows.indptr.astype(np.int32), (0, len(nodes) - size), "edge")
        return cls(nodes, size, as_csr(indptr, numbers.take(rows.indices), rows.data))

    @property
    def first(self) -> int:
        return int(self.nodes[0])

    def rows(self) -> Csr:
        """Return the block's own rows, with neighbours in the whole graph's numbering."""
        return as_csr(self.graph.indptr[: self.size + 1], self.nodes.take(self.graph.indices), self.graph.weights)

    def matrix(self, node_count: int) -> "csr_array[np.float64]":
        indptr, indices, weights = self.rows()
        return csr_array((weights, indices.view(np.int32), indptr.view(np.int32)), shape=(self.size, node_count))

    def contracted(self, parents: Ints, count: int) -> "coo_array[np.float64, tuple[int, int]]":
        """Return the weights between the whole graph's `count` clusters, summed over the block's own rows."""
        clusters, own_parents = np.unique(parents.take(self.nodes), return_inverse=True)
        arcs = as_matrix(contract_graph(self.graph, own_parents.astype(np.int32), len(clusters))).tocoo()
        return coo_array((arcs.data, (clusters.take(arcs.row), clusters.take(arcs.col))), shape=(count, count))

    def symmetric(self) -> Csr:
        """Return the block's graph with the halo's edges back into the block added."""
        indptr, indices, weights = self.graph
        crossing = np.flatnonzero(indices >= self.size)
        sources = (np.searchsorted(indptr, crossing, "right") - 1).astype(np.int32)
        ends = indices[crossing].view(np.int32) - self.size, sources
        back = coo_array((weights[crossing], ends), shape=(len(self.nodes) - self.size, self.size)).tocsr()
        return as_csr(
            np.concatenate([indptr[: self.size], (back.indptr + len(indices)).astype(np.uint32)]),
            np.concatenate([indices, back.indices.astype(np.uint32)]),
            np.concatenate([weights, back.data]),
        )


@dataclass(frozen=True)
class BlockedGraph:
    blocks: list[Future]
    bounds: Longs
    """Where each block starts, and the last one ends."""
    indptr: Longs

    @classmethod
    def of(cls, job: Job, blocks: list[Future], bounds: Longs, stage: str) -> "BlockedGraph":
        lengths = job.gather(job.map(_row_lengths, blocks), stage)
        return cls(blocks, bounds, np.concatenate([[0], *lengths]).cumsum())

    @property
    def node_count(self) -> int:
        return int(self.bounds[-1])

    @property
    def arc_count(self) -> int:
        return int(self.indptr[-1])

    @property
    def spans(self) -> list[slice]:
        return [slice(*span) for span in pairwise(self.bounds.tolist())]

    def by_node(self, job: Job, task: Callable[..., NDArray[Any]], **shared: Any) -> NDArray[Any]:
        """Run a task that gives a value for each of a block's own nodes."""
        return np.concatenate(job.gather(job.map(task, self.blocks, **shared)))

    def shared_by_node(self, job: Job, task: Callable[..., NDArray[Any]], **shared: Any) -> Future:
        """Do as `by_node` does, but leave the values on the cluster, which spares a round trip."""
        return job.submit(np.concatenate, job.map(task, self.blocks, **shared))

    def overlapping(self, first: int, last: int) -> list[Future]:
        return self.blocks[np.searchsorted(self.bounds, first, "right") - 1 : np.searchsorted(self.bounds, last)]

    def regrouped(
        self,
        job: Job,
        renumber: Callable[..., "coo_array[np.float64, tuple[int, int]]"],
        numbers: Ints,
        bounds: Longs,
        stage: str,
    ) -> "BlockedGraph":
        """Return, in new blocks, the arcs that `renumber(block, numbers, their count)` gives. Repeats add up."""
        parts = job.map(_renumbered, self.blocks, renumber=renumber, numbers=job.share(numbers), bounds=bounds)
        return BlockedGraph.of(job, shuffled(job, parts, bounds, _summed, int(bounds[-1])), bounds, stage)

    def contracted(self, job: Job, parents: Ints, node_count: int, block_count: int) -> "BlockedGraph":
        bounds = even_bounds(np.arange(node_count + 1), block_count)
        return self.regrouped(job, RowBlock.contracted, parents, bounds, "Coarsening")


def subgraph(blocks: Sequence[RowBlock], first: int, last: int, node_count: int) -> Csr:
    """Return the subgraph on the nodes from `first` to `last`, which no edge may leave."""
    rows = vstack(
        [block.matrix(node_count)[max(first - block.first, 0) : last - block.first] for block in blocks], "csr"
    )
    return as_csr(rows.indptr.astype(np.int32), (rows.indices - first).astype(np.int32), rows.data)


def even_bounds(loads: Longs, count: int) -> Longs:
    """Return the bounds of at most `count` spans of about equal load. `loads` is cumulative, from 0."""
    inner = np.searchsorted(loads, np.linspace(0, loads[-1], count + 1)[1:-1])
    return np.unique(np.concatenate([[0], inner, [len(loads) - 1]]))


def _row_lengths(block: RowBlock) -> Ints:
    return np.diff(block.graph.indptr[: block.size + 1]).view(np.int32)


def _renumbered(
    block: RowBlock, renumber: Callable[..., "coo_array[np.float64, tuple[int, int]]"], numbers: Ints, bounds: Longs
) -> Records:
    arcs = renumber(block, numbers, int(bounds[-1]))
    sources, targets = (ends.astype(np.int32, copy=False) for ends in arcs.coords)
    return Records.of(block_of(sources, bounds), sources, targets, arcs.data)


def _summed(sources: Ints, targets: Ints, weights: Floats, first: int, last: int, node_count: int) -> RowBlock:
    return RowBlock.of(
        coo_array((weights, (sources - first, targets)), shape=(last - first, node_count)).tocsr(), first
    )
