"""GraphML and GEXF files for Gephi and Cytoscape: the source's own attributes, and a result's columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import NodeTable, whole_of
from graphkit.model import extensions
from graphkit.model.edges import network_of
from graphkit.model.errors import StoreError
from graphkit.model.graph import Graph, Nodes
from graphkit.model.network import Attributes, Network, by_attribute
from graphkit_adapters.files.graphs.positions import with_positions
from graphkit_adapters.files.tables.node_table import one_number_a_cell

# networkx would read attributes of these names as GEXF's own ids, times, nesting and kinds of edge.
_GEXF_WORDS = {"id", "key", "pid", "parents", "start", "end", "slices", "spells", "type"}


def save_graphml(path: Path, table: NodeTable) -> None:
    from graphkit_adapters.files.graphs.xml_writing import write_graphml

    network = _with_results(table)
    nodes, edges = (_without_viz(each) for each in (network.node_attributes, network.edge_attributes))
    write_graphml(path, replace(network, node_attributes=nodes, edge_attributes=edges))


def save_gexf(path: Path, table: NodeTable) -> None:
    from graphkit_adapters.files.graphs.xml_writing import write_gexf

    network = _with_results(table)
    nodes, edges = (
        {_unused(name, each) if name in _GEXF_WORDS else name: values for name, values in each.items()}
        for each in (network.node_attributes, network.edge_attributes)
    )
    looks = nodes.pop("viz") if _is_viz("viz", nodes.get("viz", [0])) else []
    looks = with_positions(looks, network.node_attributes, partial(_laid_out, table, network))
    write_gexf(path, replace(network, node_attributes=nodes, edge_attributes=edges), looks)


def _laid_out(table: NodeTable, network: Network) -> NDArray[np.float64] | None:
    """Return the places of the network's nodes, with the result's groups kept together as in its picture."""
    padded = table.padded() if table.columns else table
    groups = next((padded.columns[name] for name in ("community", "part", "side") if name in padded.columns), None)
    labels = None
    if groups and isinstance(groups[0], int):
        # Labels may need 64 bits, so the layout gets their ranks. The label -1 stays as it is.
        labels = np.unique([-1, *groups], return_inverse=True)[1][1:].astype(np.int32) - 1
    if not isinstance(padded.source, Graph) or (places := extensions.layout(padded.source, labels)) is None:
        return None
    rows = {node: row for row, node in enumerate(padded.ids)}
    return np.asarray(np.vstack([places, [np.nan, np.nan]])[[rows.get(node, -1) for node in network.ids]])


def _unused(name: str, taken: Attributes) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _with_results(table: NodeTable) -> Network:
    """A result on a subgraph goes onto the whole graph, whose other nodes keep what they have."""
    network, origin = _original(whole_of(table.source) if table.columns else table.source), table.source.origin
    rows = {node: row for row, node in enumerate(table.ids)}
    table.refuse_missing(rows.keys() - set(network.ids))
    own = network.node_attributes
    stored = {name: dict(zip(network.ids, own.get(name, ()), strict=False)) for name in table.labels}
    table = table.fitted(
        inside=lambda name: map(stored[name].get, table.ids),
        outside=lambda name: (value for node, value in stored[name].items() if node not in rows),
    )
    results = one_number_a_cell(table.columns)
    clashes = []
    for name, values in results.items():
        earlier = own.get(name, [None] * len(network.ids))
        pairs = zip(network.ids, earlier, strict=True)
        results[name] = [values[rows[node]] if node in rows else old for node, old in pairs]
        if any(old is not None and old != new for old, new in zip(earlier, results[name], strict=True)):
            clashes.append(name)
    table.refuse_existing(clashes)
    edges, weight = dict(network.edge_attributes), origin.notes.get("weight")
    if weight in edges and not any(name.casefold() == "weight" for name in edges):  # the name that Gephi looks for
        edges["weight"] = edges[weight]
    return replace(network, node_attributes={**own, **results}, edge_attributes=edges)


def _original(source: Nodes) -> Network:
    """Return the store's own network or, where the store cannot be asked again, the graph as it was read."""
    if source.origin.original:
        network = source.origin.original()
        if network.directed is not None:
            return network
        # A table's rows are arcs where they were read as such, or where some run both ways.
        is_directed = isinstance(source, Graph) and source.directed
        return replace(network, directed=is_directed or bool(source.origin.notes["reciprocal_edges_merged"]))
    if not isinstance(source, Graph):
        raise StoreError("This result has no edges at hand to export. Save it as a node table.")
    return network_of(source, source.node_attributes)


def _is_viz(name: str, values: Sequence[Any]) -> bool:
    """Return whether the attribute holds GEXF's positions, sizes and colours."""
    return name == "viz" and all(isinstance(value, dict | None) for value in values)


def _without_viz(attributes: Attributes) -> Attributes:
    """Flatten GEXF's viz attribute, since in GraphML Gephi looks for x, y, z, size, r, g and b."""
    if not _is_viz("viz", looks := attributes.get("viz", [0])):
        return attributes
    flat = by_attribute(
        {"size": own.get("size"), **own.get("position", {}), **own.get("color", {})}
        for own in (each or {} for each in looks)
    )
    return flat | {name: values for name, values in attributes.items() if name != "viz"}
