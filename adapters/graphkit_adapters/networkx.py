"""networkx graphs of all four classes."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.graph import Ids
from graphkit.model.network import Network
from graphkit.model.snapshots import Records, Snapshot, detached, values_of

if TYPE_CHECKING:
    import networkx as nx


def accepts(store: object) -> bool:
    return is_instance(store, "networkx", "Graph")


def read(store: "nx.Graph[Any]", request: Request) -> Edges:
    ids, sources, targets, records = _numbered(store)
    nodes, edges = Records(map(itemgetter(1), store.nodes(data=True))), Records(records)
    weight = request.pick_weight(edges.names)
    names = request.pick_node_attributes(nodes.names)
    bare = Network(
        ids=ids, sources=sources, targets=targets, directed=store.is_directed(), node_attributes={}, edge_attributes={}
    )
    defaults = detached(store.graph.get(name, {}) for name in ("node_default", "edge_default"))
    return Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        weights=None if weight is None else edges.column(weight),
        node_attributes={name: [node.get(name) for node in store.nodes.values()] for name in names},
        oriented=store.is_directed(),
        notes={"weight": weight},
        original=Snapshot(partial(_with_attributes, bare, nodes, edges, defaults)),
    )


def _numbered(store: "nx.Graph[Any]") -> tuple[Ids, NDArray[np.int32], NDArray[np.int32], Iterable[Mapping[Any, Any]]]:
    """Return the ids, and each edge's source, target and attributes, in the order of `store.edges`."""
    ids, adjacency = tuple(store), dict(store.adjacency())
    # A view would filter its rows anew in every pass, and a subclass may yield the neighbours without their edges.
    rows = [row if type(row) is dict else dict(store[node].items()) for node, row in adjacency.items()]
    degrees = np.fromiter(map(len, rows), np.int64, len(rows))
    positions = positions_of(ids, chain(adjacency, chain.from_iterable(rows)), len(rows) + int(degrees.sum()))
    sources, targets, records = np.repeat(positions[: len(rows)], degrees), positions[len(rows) :], values_of(rows)
    if not store.is_directed():
        is_first = sources <= targets
        sources, targets, records = sources[is_first], targets[is_first], compress(records, is_first.tobytes())
    if store.is_multigraph():
        by_key = list(records)
        counts = np.fromiter(map(len, by_key), np.int64, len(by_key))
        sources, targets, records = np.repeat(sources, counts), np.repeat(targets, counts), values_of(by_key)
    return ids, sources, targets, records


def positions_of(ids: Ids, nodes: Iterable[Hashable], count: int) -> NDArray[np.int32]:
    """Return where each of the nodes stands in `ids`.

    Every node is among the ids, so where their hashes all differ, the hash alone finds it. Arrays of hashes are looked
    up far faster than objects in a large dict, which waits for memory several times at each.
    """
    known = np.fromiter(map(hash, ids), np.int64, len(ids))
    order = known.argsort()
    ascending = known[order]
    if (ascending[1:] == ascending[:-1]).any():
        return np.fromiter(map({node: place for place, node in enumerate(ids)}.__getitem__, nodes), np.int32, count)
    hashes = np.fromiter(map(hash, nodes), np.int64, count)
    table = np.zeros(4 << len(ids).bit_length(), np.int32)
    table[known & (len(table) - 1)] = np.arange(len(ids))
    positions = table.take(hashes & (len(table) - 1))
    displaced = np.flatnonzero(known.take(positions) != hashes)
    positions[displaced] = order[ascending.searchsorted(hashes[displaced])]
    return positions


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
    owner = _owner_of_attributes(store)
    others = owner.nodes.keys() - set(table.ids) if len(nodes) < len(owner) else ()
    table = table.fitted(
        inside=lambda name: (attributes.get(name) for attributes in nodes),
        outside=lambda name: (owner.nodes[node].get(name) for node in others),
    )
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


def _owner_of_attributes(graph: "nx.Graph[Any]") -> "nx.Graph[Any]":
    """Return the graph that a view shows, which a write to the view changes, or else the graph itself."""
    while hasattr(graph, "_graph"):
        graph = graph._graph
    return graph
