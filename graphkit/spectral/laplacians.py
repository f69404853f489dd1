"""The three Laplacians are one problem, Lx = λMx, with different masses and scalings of x."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import node_weights_of, rows_of, undirected_graph
from graphkit.model.graph import Graph
from graphkit.runtime.arrays import Floats
from graphkit.sparse.csr import degrees

Laplacian = Literal["combinatorial", "symmetric", "random_walk"]

_LEAST_MASS = 1e-10  # This share of the mean is as good as weightless, yet keeps M invertible.


def masses_of(graph: Graph, laplacian: Laplacian) -> Floats:
    """Return M's diagonal: the node weights if there are any, else 1, or the degree for a normalised Laplacian."""
    if graph.node_weights is not None:
        weights = node_weights_of(graph)[:, 0]
        return np.where(weights > 0, weights, _LEAST_MASS * weights.mean())
    return np.ones(graph.node_count) if laplacian == "combinatorial" else degree_masses(graph)


def degree_masses(graph: Graph) -> Floats:
    return np.where(np.diff(graph.indptr) > 0, degrees(rows_of(graph)), 1)


@checked
def laplacian_matrix(graph: object, laplacian: Laplacian = "combinatorial") -> "csr_array[np.float64]":
    """Return the Laplacian as a sparse matrix. Node weights, if any, replace the degrees in the normalisation.

    Args:
        laplacian: D − W (combinatorial), I − D^-½ W D^-½ (symmetric) or I − D⁻¹W (random_walk).

    >>> import networkx as nx
    >>> laplacian_matrix(nx.path_graph(2)).toarray().tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    graph = undirected_graph(graph)
    matrix = diags_array(degrees(rows_of(graph))) - graph.adjacency
    if laplacian == "symmetric":
        scale = diags_array(masses_of(graph, laplacian) ** -0.5)
        return csr_array(scale @ matrix @ scale)
    return csr_array(matrix if laplacian == "combinatorial" else diags_array(1 / masses_of(graph, laplacian)) @ matrix)
