"""GraphML and GEXF files for Gephi and Cytoscape: the source's own attributes, and a result's columns."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import triu

from graphkit.adapter import NodeTable
from graphkit.model.errors import StoreError
from graphkit.model.graph import Graph, Nodes
from graphkit.model.network import Attributes, Network, by_attribute
from graphkit.model.node_sets import plain
from graphkit_adapters.files.tables.node_table import id_texts, one_number_a_cell

if TYPE_CHECKING:
    import networkx as nx

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# networkx would write attributes of these names as GEXF's own ids, times, nesting and kinds of edge.
_GEXF_WORDS = {"id", "key", "pid", "parents", "start", "end", "slices", "spells", "type"}


def save_graphml(path: Path, table: NodeTable) -> None:
    import networkx as nx

    network = _with_results(table)
    nodes, edges = (_without_viz(each) for each in (network.node_attributes, network.edge_attributes))
    nx.write_graphml_xml(_as_networkx(network, nodes, edges), path)


def save_gexf(path: Path, table: NodeTable) -> None:
    import networkx as nx

    network = _with_results(table)
    nodes, edges = (
        {_unused(name, each) if name in _GEXF_WORDS else name: values for name, values in each.items()}
        for each in (network.node_attributes, network.edge_attributes)
    )
    nx.write_gexf(_as_networkx(network, nodes, edges), path)


def _unused(name: str, taken: Attributes) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _with_results(table: NodeTable) -> Network:
    network, origin = _original(table.source), table.source.origin
    rows = {node: row for row, node in enumerate(table.ids)}
    table.refuse_missing(rows.keys() - set(network.ids))
    own, results = network.node_attributes, one_number_a_cell(table.columns)
    results = {
        name: [values[rows[node]] if node in rows else None for node in network.ids] for name, values in results.items()
    }
    table.refuse_existing(name for name in results if name in own and list(own[name]) != results[name])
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
    edges = (source.adjacency if source.directed else triu(source.adjacency)).tocoo()
    return Network(
        ids=source.ids,
        sources=edges.row,
        targets=edges.col,
        directed=source.directed,
        node_attributes=source.node_attributes,
        edge_attributes={"weight": edges.data.tolist()},
    )


def _as_networkx(network: Network, nodes: Attributes, edges: Attributes) -> "nx.Graph[str]":
    import networkx as nx

    ids = [_checked(text) for text in id_texts(network.ids)]
    graph: nx.MultiGraph[str] = nx.MultiDiGraph() if network.directed else nx.MultiGraph()
    graph.add_nodes_from(zip(ids, _records(nodes, len(ids)), strict=True))
    ends = zip(network.sources.tolist(), network.targets.tolist(), _records(edges, len(network.sources)), strict=True)
    for number, (one, other, own) in enumerate(ends):
        graph.add_edge(ids[one], ids[other], number)
        graph.edges[ids[one], ids[other], number].update(own)
    return graph


def _records(attributes: Attributes, count: int) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, values in attributes.items():
        for record, value in zip(records, values if _is_viz(name, values) else _of_one_type(values), strict=True):
            if value is not None:
                record[name] = value
        _checked(name)
    return records


def _of_one_type(values: Sequence[Any]) -> list[Any]:
    """Both formats declare one type for an attribute."""
    kinds = set(map(type, values)) - {type(None)}
    for accepted, convert in ((bool | np.bool_, bool), (Integral, int), (Real, float)):
        if all(issubclass(kind, accepted) for kind in kinds):
            return [None if value is None else convert(value) for value in values]
    return [None if value is None else _checked(_text(value)) for value in values]


def _text(value: object) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        value = {str(name): item for name, item in value.items()}
    return (
        json.dumps(value, ensure_ascii=False, default=plain) if isinstance(value, dict | list | tuple) else str(value)
    )


def _checked(text: str) -> str:
    if _NOT_IN_XML.search(text):
        raise StoreError(f"XML cannot hold the control character in {text!r:.60}; nothing was written.")
    return text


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
