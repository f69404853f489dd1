"""igraph graphs. A node's id is its `name` where all names differ, and its index otherwise."""

import gc
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.errors import StoreError
from graphkit.model.graph import Ids
from graphkit.model.network import Network
from graphkit.model.node_rows import beside
from graphkit.model.snapshots import Snapshot, detached, detached_column

if TYPE_CHECKING:
    import igraph as ig

_Columns = dict[str, list[Any] | NDArray[Any]]


@dataclass(frozen=True)
class _Numbering:
    """Deleting a vertex renumbers the rest, so indices name the same nodes only while the edges stand."""

    edges_hash: int


def accepts(store: object) -> bool:
    return is_instance(store, "igraph", "Graph")


def read(store: "ig.Graph", request: Request) -> Edges:
    ids, ends, nodes, edges = _ids(store), _ends(store), _columns(store.vs), _columns(store.es)
    weight, names = request.pick_weight(edges), request.pick_node_attributes(nodes)
    bare = Network(
        ids=ids, sources=ends[0], targets=ends[1], directed=store.is_directed(), node_attributes={}, edge_attributes={}
    )
    return Edges(
        ids=ids,
        sources=bare.sources,
        targets=bare.targets,
        weights=None if weight is None else edges[weight],
        node_attributes={name: nodes[name] for name in names},
        oriented=store.is_directed(),
        notes={"weight": weight},
        evidence=_Numbering(crc32(ends.data)) if isinstance(ids, range) else None,
        original=Snapshot(partial(_with_attributes, bare, nodes, edges)),
    )


def _ends(store: "ig.Graph") -> NDArray[np.int32]:
    """Return a row of sources and a row of targets."""
    was_collecting = gc.isenabled()
    try:
        gc.disable()  # The collector would inspect each edge's tuple, though none outlives the next line.
        ends = np.fromiter(chain.from_iterable(store.get_edgelist()), np.int32, 2 * store.ecount())
    finally:
        if was_collecting:
            gc.enable()
    return ends.reshape(-1, 2).T.copy()


def _columns(sequence: Any) -> _Columns:
    columns = {name: sequence[name] for name in sequence.attributes()}
    return {name: detached_column(values) for name, values in columns.items() if _is_in_use(values)}


def _with_attributes(bare: Network, *owners: _Columns) -> Network:
    nodes, edges = (
        {name: values.tolist() if isinstance(values, np.ndarray) else values for name, values in columns.items()}
        for columns in owners
    )
    return replace(bare, node_attributes=nodes, edge_attributes=edges)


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
    if by_index and table.evidence != _Numbering(crc32(_ends(store).data)):
        raise StoreError(
            "The graph's edges have changed since it was read, so its indices may name other vertices; "
            "nothing was written. Read it again, or give its vertices a `name` before reading."
        )
    vertices = store.vs[[positions[node] for node in table.ids]]
    table.refuse_existing(name for name in vertices.attributes() if _is_in_use(vertices[name]))
    earlier = {name: store.vs[name] for name in store.vs.attributes() if name in table.columns}
    others = set(range(store.vcount())).difference(vertices.indices)
    table = table.fitted(
        inside=lambda name: vertices[name] if name in earlier else [None] * len(vertices),
        outside=lambda name: [earlier[name][index] for index in others] if name in earlier else [],
    )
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


def _is_in_use(values: list[Any]) -> bool:
    """igraph gives every element every attribute, with None where it was never set."""
    return any(value is not None for value in values)
