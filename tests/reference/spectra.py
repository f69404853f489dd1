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
    """For weights that LAPACK cannot resolve. Nodes are 0, 1, ..."""
    return precise_pairs(nx.to_numpy_array(graph, nodelist=range(len(graph))), np.ones(len(graph)))[0].tolist()


def precise_pairs(weights, masses):
    """Return the values of Lx = λMx and a row for each vector, with 40 digits more than the weights and masses span."""
    span = np.ptp(np.log10(weights[weights > 0])) + np.ptp(np.log10(masses))
    with mpmath.workdps(40 + int(span)):
        roots = [mpmath.sqrt(mass) for mass in masses.tolist()]
        matrix = mpmath.zeros(len(weights))
        for row, column in np.argwhere(weights).tolist():
            weight = mpmath.mpf(float(weights[row, column]))
            matrix[row, column] -= weight / roots[row] / roots[column]
            matrix[row, row] += weight / roots[row] ** 2
        values, vectors = mpmath.eigsy(matrix)
        vectors = mpmath.diag([1 / root for root in roots]) * vectors
        return np.array(values.tolist(), float).ravel(), np.array(vectors.tolist(), float).T
