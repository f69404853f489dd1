"""Eigenvalues by other means than graphkit's."""

import mpmath
import networkx as nx
import numpy as np


def laplacian(graph):
    adjacency = nx.to_numpy_array(graph)
    np.fill_diagonal(adjacency, 0)
    return np.diag(adjacency.sum(axis=1)) - adjacency


def dense_connectivity(graph):
    return np.linalg.eigvalsh(laplacian(graph))[1] if len(graph) > 1 else 0.0


def connectivity_by_node(graph, groups):
    values = {}
    for nodes in groups:
        subgraph = graph.subgraph(nodes)
        values |= dict.fromkeys(nodes, dense_connectivity(subgraph) if nx.is_connected(subgraph) else 0.0)
    return values


def precise_eigenvalues(graph):
    """With 60 digits, for weights that LAPACK cannot resolve. Nodes are 0, 1, ..."""
    with mpmath.workdps(60):
        matrix = mpmath.zeros(len(graph))
        for one, other, weight in graph.edges(data="weight", default=1):
            for row, column in ((one, other), (other, one)):
                matrix[row, column] -= weight
                matrix[row, row] += weight
        return [float(value) for value in mpmath.eigsy(matrix, eigvals_only=True)]
