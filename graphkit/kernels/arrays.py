"""The array types that kernels take. Importing this loads no Numba."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
"""Unsigned, which spares Numba's wrap-around check on every access."""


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


class Parts(NamedTuple):
    """A partition while it is being improved."""

    labels: Ints
    loads: Floats
    """A row for each part, as is `limits`."""
    limits: Floats
    spare_nodes: Ints
    """How many nodes each part can still lose."""
    teams: Ints
    """Nodes move only between the parts of one team, so each team can have a thread of its own."""


FREE = -1
