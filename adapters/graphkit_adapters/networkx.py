"""networkx graphs of all four classes."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.graph import Ids
from graphkit.model.network import Network
from graphkit.model.snapshots import Records, Snapshot, detached

if TYPE_CHECKING:
    import networkx as nx


def accepts(store: object) -> bool:
    return is_instance(store, "networkx", "Graph")


def read(store: "nx.Graph[Any]", request: Request) -> Edges:
    ids, sources, targets, records = _numbered(store)
    nodes, edges = Records(list(store.nodes.values())), Records(records)
    weight = request.pick_weight(set(edges.names))
    names = request.pick_node_attributes(set(nodes.names))
    bare = Network(
        ids=ids, sources=sources, targets=targets, directed=store.is_directed(), node_attributes={}, edge_attributes={}
    )
    defaults = detached(store.graph.get(name, {}) for name in ("node_default", "edge_default"))
    return Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        weights=None if weight is None else [attributes.get(weight) for attributes in records],
        node_attributes={name: [node.get(name) for node in store.nodes.values()] for name in names},
        oriented=store.is_directed(),
        notes={"weight": weight},
        original=Snapshot(partial(_with_attributes, bare, nodes, edges, defaults)),
    )


def network_of(store: "nx.Graph[Any]") -> Network:
    return cast(Snapshot, read(store, Request(weight=None)).original)()


def _numbered(store: "nx.Graph[Any]") -> tuple[Ids, NDArray[np.int32], NDArray[np.int32], list[dict[Any, Any]]]:
    """Return the ids, and each edge's source, target and attributes."""
    positions = {node: position for position, node in enumerate(store)}
    # One flat list spares the garbage collector a tuple for each edge.
    flat: list[Any] = list(chain.from_iterable(store.edges(data=True)))
    sources, targets = (np.fromiter(map(positions.__getitem__, flat[end::3]), np.int32) for end in (0, 1))
    return tuple(positions), sources, targets, flat[2::3]


def _with_attributes(bare: Network, nodes: Records, edges: Records, defaults: list[dict[Any, Any]]) -> Network:
    """Attributes take the defaults that a GraphML or GEXF file declared."""
    return replace(bare, node_attributes=nodes.columns(defaults[0]), edge_attributes=edges.columns(defaults[1]))


def create(network: Network) -> "nx.Graph[Any]":
    import networkx as nx

    graph: nx.Graph[Any] = nx.DiGraph() if network.directed else nx.Graph()
    ids = network.ids
    graph.add_nodes_from(ids)
    for name, values in network.node_attributes.items():
        for node, value in zip(ids, detached(values), strict=True):
            if value is not None:
                graph.nodes[node][name] = value
    edges = zip(network.sources.tolist(), network.targets.tolist(), network.edge_attributes["weight"], strict=True)
    graph.add_weighted_edges_from((ids[source], ids[target], weight) for source, target, weight in edges)
    return graph


def write(store: "nx.Graph[Any]", table: NodeTable) -> None:
    table.refuse_missing([node for node in table.ids if node not in store])
    nodes = [store.nodes[node] for node in table.ids]
    table.refuse_existing(chain.from_iterable(nodes))
    earlier = [dict(attributes) for attributes in nodes]
    try:
        for name, values in table.columns.items():
            for attributes, value in zip(nodes, values, strict=True):
                attributes[name] = value
    except BaseException:  # Ctrl-C too
        for attributes, kept in zip(nodes, earlier, strict=True):
            attributes.clear()
            attributes.update(kept)
        raise
