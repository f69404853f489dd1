"""These functions turn an algorithm's input into the kind of graph that it needs."""

from collections.abc import Iterable

import numpy as np

from graphkit.io.stores import previous_option, read, with_attributes
from graphkit.model.edges import undirected
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit.model.graph import Graph, Nodes
from graphkit.runtime.arrays import Floats, Longs
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.groups import Subgraphs, components, group_count


def graph_with(source: object, needs: Iterable[object], directed: bool | None = None) -> Graph:
    """Read the source, with the node attributes that any of the options in `needs` name."""
    names = [option for option in needs if isinstance(option, str)]
    return (
        with_attributes(source, names)
        if isinstance(source, Graph)
        else read(source, node_attributes=names, directed=directed)
    )


def graph_with_previous(source: object, previous: object) -> Graph:
    """Read the source, with the earlier labels if `previous` names an attribute."""
    if isinstance(source, Graph) and isinstance(previous, str) and previous not in source.node_attributes:
        raise InvalidOption(
            f"The graph was read without {previous!r}. "
            f"Give read node_attributes=[{previous!r}], or previous={previous!r} for Neo4j."
        )
    option = previous_option(source, previous)
    return read(source, **option) if option else graph_with(source, [previous])


def undirected_graph(source: object, least_nodes: int = 0, purpose: str = "", needs: Iterable[object] = ()) -> Graph:
    graph = undirected(graph_with(source, needs))
    require_nodes(graph, least_nodes, purpose)
    return graph


def require_nodes(graph: Nodes, least: int, purpose: str) -> None:
    if graph.node_count < least:
        raise InvalidInput(f"{purpose} needs at least {least:,} nodes; the graph has {graph.node_count:,}.")


def directed_graph(source: object, needs: Iterable[object] = ()) -> Graph:
    graph = graph_with(source, needs, directed=True)
    if graph.origin.lost_arcs:
        raise InvalidInput(
            "This follows arcs and self-loops, which the Graph has lost. "
            "Read it with directed=True, or with directed=False to do without them."
        )
    return graph


def largest_component(graph: Graph, purpose: str) -> tuple[Csr, Longs]:
    """Return the largest component's subgraph and its nodes."""
    if not graph.edge_count:
        raise InvalidInput(f"{purpose} needs an edge; the graph has {graph.node_count:,} nodes and none.")
    rows = rows_of(graph)
    is_outside = components(rows).clip(max=1)
    blocks = Subgraphs.of(rows, is_outside, group_count(is_outside))
    return blocks.subgraph(0), blocks.nodes(0).astype(np.int64)


def rows_of(graph: Graph) -> Csr:
    return as_csr(graph.indptr, graph.indices, graph.weights)


def node_weights_of(graph: Graph) -> Floats:
    """Return the node weights, with a column for each balance constraint."""
    if graph.node_weights is None:
        return np.ones((graph.node_count, 1))
    weights = graph.node_weights.reshape(graph.node_count, -1).copy()
    if not weights.any(axis=0).all():
        raise InvalidInput("Every node weighs zero, so there is nothing to balance.")
    return weights
