"""Node-link JSON, as networkx and D3 have it, and its relatives from Cytoscape, graphology and vis.js."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, listing
from graphkit.model.network import Network, by_attribute
from graphkit_adapters.files.dialects.lines import MAX_BYTES
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.tables.networks import edges_of, keyed
from graphkit_adapters.files.unpacking import whole_file

_ID_NAMES = ("id", "key", "name", "label")
_END_NAMES = (("source", "target"), ("from", "to"))
_WRAPPERS = ("data", "attributes", "metadata", "properties")
_ADVICE = "Export the graph as node-link JSON, as GraphML or as a CSV file of edges."

_Columns = dict[str, list[Any]]


def read_node_link(path: Path, request: Request, key: str | None = None) -> Edges:
    with parsing("node-link JSON"):
        document = _graph_in(json.loads(whole_file(path, MAX_BYTES)))
    lists = [name for name in ("links", "edges") if document.get(name)]
    if len(lists) > 1:
        raise InvalidInput("it has both links and edges. Remove one of the lists.")
    node_count, nodes = _columns(document["nodes"], "node")
    link_count, links = _columns(document[lists[0]] if lists else [], "link")
    end_names = next((pair for pair in _END_NAMES if set(pair) <= links.keys()), None)
    if link_count and not end_names:
        raise InvalidInput(f"its links have no source and target, only {listing(links)}.")
    ends = [end for name in end_names or () for end in links.pop(name)]
    # Before version 2, networkx linked by position, and it long wrote the graph's attributes as a list.
    ids, positions = _resolved(nodes, node_count, ends, prefers_positions=isinstance(document.get("graph"), list))
    directed = document.get("directed")
    network = Network(
        ids=ids,
        sources=np.array(positions[:link_count], np.int32),
        targets=np.array(positions[link_count:], np.int32),
        directed=directed if isinstance(directed, bool) else None,
        node_attributes={name: values for name, values in nodes.items() if name != "id"},
        edge_attributes=links,
    )
    network, key = keyed(network, key, prefers_labels=False)
    edges = edges_of(network, request, "value", ids=key)
    return replace(edges, parallel="max") if document.get("multigraph") is False else edges


def _graph_in(document: Any) -> dict[str, Any]:
    if isinstance(document, dict):
        for each in (document, document.get("elements"), document.get("graph")):
            if isinstance(each, dict) and "nodes" in each and each.keys() & {"links", "edges"}:
                return document | each
    raise InvalidInput(f"this JSON has no list of nodes beside one of links or edges. {_ADVICE}")


def _columns(records: object, kind: str) -> tuple[int, _Columns]:
    """Some libraries keep a record's attributes in an object of their own."""
    if kind == "node" and isinstance(records, list):
        records = [record if isinstance(record, dict) else {"id": record} for record in records]
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InvalidInput(f"its {kind}s are not a list of objects. {_ADVICE}")
    columns = by_attribute(records)
    for name in _WRAPPERS:
        if name in columns and all(isinstance(value, dict | None) for value in columns[name]):
            columns = by_attribute(value or {} for value in columns.pop(name)) | columns
    return len(records), columns


def _resolved(nodes: _Columns, count: int, ends: list[Any], prefers_positions: bool) -> tuple[Any, list[int]]:
    """Return the ids, and each end's position. Links name their nodes, or else count them from 0."""
    if None in ends:
        raise InvalidInput(f"link {ends.index(None) % (len(ends) // 2) + 1} lacks one of its two nodes.")
    named = [[*map(_text, nodes[name])] for name in _ID_NAMES if name in nodes and None not in nodes[name]]
    keys = [ids for ids in named if len(set(ids)) == count]
    if "id" in nodes and (None in nodes["id"] or len(set(named[0])) < count):
        raise InvalidInput("some nodes lack an id, or share one.")
    are_positions = all(type(end) is int and 0 <= end < count for end in ends)
    texts = [_text(end.get("id", end.get("name")) if isinstance(end, dict) else end) for end in ends]
    for ids in (
        keys if not (are_positions and (prefers_positions or ("id" not in nodes and "key" not in nodes))) else ()
    ):
        positions = {node: position for position, node in enumerate(ids)}
        if positions.keys() >= set(texts):
            return keys[0], [positions[text] for text in texts]
    if are_positions:
        return keys[0] if keys else range(count), ends
    known = set(keys[0] if keys else map(str, range(count)))
    stray = next((text for text in texts if text not in known), texts[0])
    raise InvalidInput(f"a link names the node {stray!r:.100}, which is not among the nodes.")


def _text(node: object) -> str:
    """A tuple is saved as a list, and JSON does not tell 2 from 2.0."""
    if isinstance(node, str):
        return node if node.isascii() else node.encode(errors="backslashreplace").decode()
    return str(node) if type(node) is int else json.dumps(node).removesuffix(".0")
