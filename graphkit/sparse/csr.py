"""The compressed sparse rows that kernels take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.runtime.arrays import Floats, Indices, Ints


class Csr(NamedTuple):
    """A graph's rows. Make one with `as_csr`, so that every kernel keeps a single signature."""

    indptr: Indices
    indices: Indices
    weights: Floats

    @property
    def node_count(self) -> int:
        return len(self.indptr) - 1


def as_csr(indptr: NDArray[Any], indices: NDArray[Any], weights: Floats) -> Csr:
    """Read-only views of 32-bit index arrays and their weights."""
    graph = Csr(indptr.view(np.uint32), indices.view(np.uint32), weights.view())
    for array in graph:
        array.setflags(write=False)
    return graph


class Level(NamedTuple):
    """A graph to partition, at one level of coarsening."""

    graph: Csr
    loads: Floats
    """A row for each node, with a weight for each balance constraint."""
    pins: Ints
    """The part that each node must stay in, or FREE."""


FREE = -1


def as_matrix(graph: Csr) -> "csr_array[np.float64]":
    arrays = (graph.weights, graph.indices.view(np.int32), graph.indptr.view(np.int32))
    return csr_array(arrays, shape=(graph.node_count, graph.node_count))


def degrees(graph: Csr) -> Floats:
    return np.asarray(as_matrix(graph) @ np.ones(graph.node_count))
