"""A graph as the kernels that pass over its edges many times read it fastest."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.orderings import narrowed


class Rows(NamedTuple):
    graph: Csr
    is_unweighted: bool
    """Whether each weight is 1, so that none need be read."""
    degrees: Floats

    @classmethod
    def of(cls, graph: Csr) -> "Rows":
        if (graph.weights == 1).all():
            return cls(graph, True, np.diff(graph.indptr).astype(np.float64))
        return cls(narrowed(graph), False, degrees(graph))
