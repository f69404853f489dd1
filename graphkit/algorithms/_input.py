"""What the algorithms need of their input."""

import numpy as np

from graphkit.edges import undirected
from graphkit.errors import InvalidInput
from graphkit.graph import Graph
from graphkit.kernels.arrays import Csr, Floats, as_csr
from graphkit.stores import read


def undirected_graph(source: object, least_nodes: int = 0, purpose: str = "") -> Graph:
    graph = undirected(read(source))
    if graph.node_count < least_nodes:
        raise InvalidInput(f"{purpose} needs at least {least_nodes:,} nodes; the graph has {graph.node_count:,}.")
    return graph


def rows_of(graph: Graph) -> Csr:
    return as_csr(graph.indptr, graph.indices, graph.weights)


def node_weights_of(graph: Graph) -> Floats:
    if graph.node_weights is None:
        return np.ones(graph.node_count)
    if not graph.node_weights.any():
        raise InvalidInput("Every node weighs zero, so there is nothing to balance.")
    return graph.node_weights.copy()
