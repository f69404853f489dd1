"""networkx graphs of all four classes."""

from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.edges import Edges
from graphkit.network import Network, by_attribute

if TYPE_CHECKING:
    import networkx as nx


def accepts(store: object) -> bool:
    return is_instance(store, "networkx", "Graph")


def read(store: "nx.Graph[Any]", request: Request) -> Edges:
    positions = {node: position for position, node in enumerate(store)}
    records = list(store.edges(data=True))
    weight = request.pick_weight(set(chain.from_iterable(attributes for _, _, attributes in records)))
    names = request.pick_node_attributes(set(chain.from_iterable(store.nodes.values())))
    return Edges(
        ids=tuple(positions),
        sources=np.array([positions[source] for source, _, _ in records], np.int64),
        targets=np.array([positions[target] for _, target, _ in records], np.int64),
        weights=None if weight is None else [attributes.get(weight) for _, _, attributes in records],
        node_attributes={name: [node.get(name) for node in store.nodes.values()] for name in names},
        oriented=store.is_directed(),
        notes={"weight": weight},
        original=partial(network_of, store),
    )


def network_of(store: "nx.Graph[Any]") -> Network:
    """Attributes take the defaults that a GraphML or GEXF file declared."""
    positions = {node: position for position, node in enumerate(store)}
    records = list(store.edges(data=True))
    node_default, edge_default = store.graph.get("node_default", {}), store.graph.get("edge_default", {})
    return Network(
        ids=tuple(positions),
        sources=np.array([positions[source] for source, _, _ in records], np.int64),
        targets=np.array([positions[target] for _, target, _ in records], np.int64),
        directed=store.is_directed(),
        node_attributes=by_attribute(node_default | own for own in store.nodes.values()),
        edge_attributes=by_attribute(edge_default | own for _, _, own in records),
    )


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
