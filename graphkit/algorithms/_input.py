"""What the algorithms need of their input."""

from collections.abc import Iterable

import numpy as np

from graphkit.edges import undirected
from graphkit.errors import InvalidInput, InvalidOption
from graphkit.graph import Graph
from graphkit.kernels.arrays import Csr, Floats, as_csr
from graphkit.stores import read


def graph_with(source: object, needs: Iterable[object]) -> Graph:
    """Read the source, with the node attributes that any of the options in `needs` name."""
    names = [option for option in needs if isinstance(option, str)]
    if not isinstance(source, Graph):
        return read(source, node_attributes=names)
    for name in names:
        if name not in source.node_attributes:
            raise InvalidOption(f"The graph was read without {name!r}. Give read node_attributes=[{name!r}].")
    return source


def undirected_graph(source: object, least_nodes: int = 0, purpose: str = "", needs: Iterable[object] = ()) -> Graph:
    graph = undirected(graph_with(source, needs))
    if graph.node_count < least_nodes:
        raise InvalidInput(f"{purpose} needs at least {least_nodes:,} nodes; the graph has {graph.node_count:,}.")
    return graph


def rows_of(graph: Graph) -> Csr:
    return as_csr(graph.indptr, graph.indices, graph.weights)


def node_weights_of(graph: Graph) -> Floats:
    """A column for each balance constraint."""
    if graph.node_weights is None:
        return np.ones((graph.node_count, 1))
    weights = graph.node_weights.reshape(graph.node_count, -1).copy()
    if not weights.any(axis=0).all():
        raise InvalidInput("Every node weighs zero, so there is nothing to balance.")
    return weights
