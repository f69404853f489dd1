"""The three Laplacians are one problem, Lx = λMx, with different masses and scalings of x."""

from typing import Literal

import numpy as np

from graphkit.algorithms._input import node_weights_of, rows_of
from graphkit.graph import Graph
from graphkit.kernels.arrays import Floats
from graphkit.numerics.groups import degrees

Laplacian = Literal["combinatorial", "symmetric", "random_walk"]

_LEAST_MASS = 1e-10  # of the mean: as good as weightless, yet invertible


def masses_of(graph: Graph, laplacian: Laplacian) -> Floats:
    """The node weights if there are any; else 1, or the degree for a normalised Laplacian."""
    if graph.node_weights is not None:
        weights = node_weights_of(graph)[:, 0]
        return np.where(weights > 0, weights, _LEAST_MASS * weights.mean())
    return np.ones(graph.node_count) if laplacian == "combinatorial" else degree_masses(graph)


def degree_masses(graph: Graph) -> Floats:
    return np.where(np.diff(graph.indptr) > 0, degrees(rows_of(graph)), 1)
