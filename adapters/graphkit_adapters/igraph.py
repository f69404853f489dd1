"""igraph graphs. A node's id is its `name` where all names differ, and its index otherwise."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.errors import StoreError
from graphkit.model.graph import Ids
from graphkit.model.network import Network
from graphkit.model.node_rows import beside
from graphkit.model.snapshots import Snapshot, detached

if TYPE_CHECKING:
    import igraph as ig


@dataclass(frozen=True)
class _Numbering:
    """Deleting a vertex renumbers the rest, so indices name the same nodes only while the edges stand."""

    edges_hash: int


def accepts(store: object) -> bool:
    return is_instance(store, "igraph", "Graph")


def read(store: "ig.Graph", request: Request) -> Edges:
    network = _network(store, pairs := store.get_edgelist())
    weight = request.pick_weight(network.edge_attributes)
    names = request.pick_node_attributes(network.node_attributes)
    return Edges(
        ids=network.ids,
        sources=network.sources,
        targets=network.targets,
        weights=None if weight is None else network.edge_attributes[weight],
        node_attributes={name: network.node_attributes[name] for name in names},
        oriented=store.is_directed(),
        notes={"weight": weight},
        evidence=_Numbering(hash(tuple(pairs))) if isinstance(network.ids, range) else None,
        original=Snapshot(partial(replace, network)),
    )


def _network(store: "ig.Graph", pairs: list[tuple[int, int]]) -> Network:
    ends = np.fromiter(chain.from_iterable(pairs), np.int32, 2 * len(pairs)).reshape(-1, 2)
    return Network(
        ids=_ids(store),
        sources=ends[:, 0],
        targets=ends[:, 1],
        directed=store.is_directed(),
        node_attributes={name: detached(store.vs[name]) for name in _attributes_in_use(store.vs)},
        edge_attributes={name: detached(store.es[name]) for name in _attributes_in_use(store.es)},
    )


def create(network: Network) -> "ig.Graph":
    import igraph as ig

    ids = list(network.ids)
    attributes = {name: detached(values) for name, values in network.node_attributes.items()}
    # Names that differ from the ids would be read back as the ids.
    if attributes.get("name") != ids and ("name" in attributes or ids != list(range(len(ids)))):
        attributes = {"name": ids, **{name: list(values) for name, values in beside(attributes, {"name"}).items()}}
    ends = np.column_stack([network.sources, network.targets]).tolist()
    weights = dict(network.edge_attributes)
    return ig.Graph(len(ids), ends, bool(network.directed), vertex_attrs=attributes, edge_attrs=weights)


def write(store: "ig.Graph", table: NodeTable) -> None:
    # A subgraph's `to_igraph` has the earlier indices as its names.
    is_copy = table.positions is not None and isinstance(names := _ids(store), tuple) and names == tuple(table.ids)
    by_index = isinstance(table.evidence, _Numbering) and not is_copy
    positions = {node: index for index, node in enumerate(range(store.vcount()) if by_index else _ids(store))}
    table.refuse_missing([node for node in table.ids if node not in positions])
    if by_index and table.evidence != _Numbering(hash(tuple(store.get_edgelist()))):
        raise StoreError(
            "The graph's edges have changed since it was read, so its indices may name other vertices; "
            "nothing was written. Read it again, or give its vertices a `name` before reading."
        )
    vertices = store.vs[[positions[node] for node in table.ids]]
    table.refuse_existing(_attributes_in_use(vertices))
    earlier = {name: store.vs[name] for name in store.vs.attributes() if name in table.columns}
    try:
        for name, values in table.columns.items():
            if values:
                vertices[name] = values
    except BaseException:  # Ctrl-C too
        for name in table.columns.keys() & store.vs.attributes():
            del store.vs[name]
        for name, values in earlier.items():
            store.vs[name] = values
        raise


def _ids(store: "ig.Graph") -> Ids:
    names = tuple(store.vs["name"]) if "name" in store.vs.attributes() else ()
    return names if len(set(names) - {None}) == store.vcount() else range(store.vcount())


def _attributes_in_use(sequence: Any) -> list[str]:
    """igraph gives every element every attribute, with None where it was never set."""
    return [name for name in sequence.attributes() if any(value is not None for value in sequence[name])]
