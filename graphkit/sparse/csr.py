"""The compressed sparse rows that kernels take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model.errors import InvalidInput
from graphkit.runtime import checks
from graphkit.runtime.arrays import Floats, Indices, Ints, StridedWeights
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, parallel, row_chunks

_MAX_INDEX = 2**31 - 1  # SciPy reads the same arrays as signed.


@StridedWeights.register
class Csr(NamedTuple):
    """A graph's rows. Make one with `as_csr`, so that every kernel keeps a single signature."""

    indptr: Indices
    indices: Indices
    weights: Floats
    """Those of an unweighted graph are `repeated`."""

    @property
    def node_count(self) -> int:
        return len(self.indptr) - 1

    def validate(self) -> None:
        """Check the structure. These may be some rows of a larger graph, so bounds checks see to the columns."""
        indptr, indices, weights = self
        checks.require(indptr.ndim == indices.ndim == weights.ndim == 1, "a Csr's arrays are flat")
        checks.require(len(indices) == len(weights), "a Csr has a weight for each index")
        checks.require(len(indptr) and indptr[-1] <= len(indices), "a Csr's rows end within its entries")
        checks.require((indptr[:-1] <= indptr[1:]).all(), "a Csr's indptr never falls")
        checks.require(indices[indptr[0] : indptr[-1]].max(initial=0) <= _MAX_INDEX, "a Csr has no negative index")


def as_csr(indptr: NDArray[Any], indices: NDArray[Any], weights: Floats) -> Csr:
    """Return read-only views of the arrays. Indices of another width than 32 bits are converted."""
    graph = Csr(_as_indices(indptr), _as_indices(indices), weights.view())
    for array in graph:
        array.setflags(write=False)
    if checks.ENABLED:
        graph.validate()
    return graph


def _as_indices(array: NDArray[Any]) -> Indices:
    if array.dtype in (np.int32, np.uint32):
        return array.view(np.uint32)
    if array.min(initial=0) < 0 or array.max(initial=0) > _MAX_INDEX:
        raise InvalidInput(
            f"Node and arc numbers must lie from 0 to {_MAX_INDEX:,}, not {array.min()} to {array.max()}."
        )
    return array.astype(np.uint32, casting="unsafe" if array.dtype.kind == "i" else "same_kind")


class Level(NamedTuple):
    """A graph to partition, at one level of coarsening."""

    graph: Csr
    loads: Floats
    """A row for each node, with a weight for each balance constraint."""
    pins: Ints
    """The part that each node must stay in, or FREE."""

    @classmethod
    def unpinned(cls, graph: Csr, weights: Floats | None = None) -> "Level":
        """Return the level in which all nodes are free, and weigh 1 unless `weights` are given."""
        count = graph.node_count
        return cls(graph, np.ones((count, 1)) if weights is None else weights[:, None], np.full(count, FREE, np.int32))


FREE = -1


def as_matrix(graph: Csr) -> "csr_array[np.float64]":
    arrays = (np.ascontiguousarray(graph.weights), graph.indices.view(np.int32), graph.indptr.view(np.int32))
    return csr_array(arrays, shape=(graph.node_count, graph.node_count))


def degrees(graph: Csr) -> Floats:
    """Return the sum of each row's weights."""
    sums = np.empty(graph.node_count)
    _add_rows(row_chunks(graph.indptr), graph, sums)
    return sums


@parallel
def _add_rows(chunk: Chunk, graph: Csr, sums: Floats) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        total = 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            total += graph.weights[edge]
        sums[node] = total
