"""GEXF 1.1 to 1.3. A hierarchy is flattened, and a dynamic graph is read as the union of all its times."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters.files.graphs import xml_networks as shared
from graphkit_adapters.files.graphs.xml_elements import Elements, Rows, parse
from graphkit_adapters.files.graphs.xml_networks import Column, Columns, Key

_TIMES = ("start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals")
_VIZ = {
    "color": {"r": "int", "g": "int", "b": "int", "a": "double", "hex": "string"},
    "position": {"x": "double", "y": "double", "z": "double"},
    "size": {"value": "double"},
    "shape": {"value": "string"},
}


def load(content: bytes, counts: Counter[str]) -> Network:
    elements = parse(content, "GEXF")
    graph = shared.only_graph(elements)
    nodes, edges = _listed(elements, "node"), _listed(elements, "edge")
    kinds = ["directed"], ["undirected", "mutual"]
    by_default = shared.is_among(elements, graph, "defaultedgetype", kinds[0], [*kinds[1], "mixed"], False)
    is_arc = shared.is_among(elements, edges, "type", *kinds, by_default)

    node_columns, edge_columns = _columns(elements, nodes, "node", counts), _columns(elements, edges, "edge", counts)
    for name in ("label", "pid", "start", "end"):
        shared.fill(node_columns, name, elements.attribute(nodes, name))
    for name in ("id", "label", "kind", "start", "end"):
        if name not in edge_columns:
            shared.fill(edge_columns, name, elements.attribute(edges, name))
    edge_columns.pop("networkx_key", None)
    _add_hierarchy(elements, nodes, node_columns, counts)
    _add_viz(elements, nodes, node_columns)
    both = np.sort(np.concatenate([nodes, edges]))
    is_timed = _is_timed(elements, both)
    for tag in ("spells", "slices"):
        is_timed[elements.places(both)[elements.parents[elements.named(tag, both)]]] = True
    counts["lifetimes_ignored"] = int(is_timed.sum())
    return shared.network_of(elements, nodes, edges, is_arc, node_columns, edge_columns, counts)


def _listed(elements: Elements, tag: str) -> Rows:
    """Return all nodes or all edges. A list's stated count may include the nodes below its own."""
    rows, lists = elements.named(tag), elements.named(f"{tag}s")
    lengths = np.bincount(elements.parents[rows], minlength=len(elements.tags))[lists]
    for place, stated in enumerate(shared.typed(elements.attribute(lists, "count"), "int")):
        if stated not in (None, lengths[place], len(rows)):
            cause = f"the list states {stated!r:.30} {tag}s, but holds {lengths[place]:,}. Correct or remove its count."
            elements.refuse(lists[place:], cause)
    return rows


def _is_timed(elements: Elements, rows: Rows) -> NDArray[np.bool_]:
    is_timed = np.zeros(len(rows), bool)
    for name in _TIMES:
        is_timed |= elements.attribute(rows, name).is_valid().to_numpy(zero_copy_only=False)
    return is_timed


def _keys(elements: Elements, domain: str) -> dict[str, Key]:
    groups = elements.named("attributes")
    classes = shared.typed(elements.attribute(groups, "class").fill_null("node"))
    rows = elements.named("attribute", groups[classes == domain])
    given = elements.named("default", rows)
    defaults = dict(zip(elements.parents[given].tolist(), elements.text(given).to_pylist(), strict=True))
    ids, titles, types = elements.required(rows, "id"), *(elements.attribute(rows, name) for name in ("title", "type"))
    keys = {"weight": Key("weight", "double")}  # A weight that changes need not be declared.
    for row, key_id, title, type_name in zip(rows, ids.to_pylist(), titles.to_pylist(), types.to_pylist(), strict=True):
        name = "weight" if (domain, key_id) == ("edge", "weight") else title or key_id
        keys[key_id] = Key(name, type_name or "string", defaults.get(row))
    return keys


def _columns(elements: Elements, rows: Rows, domain: str, counts: Counter[str]) -> Columns:
    """Of several values in time, an edge's numbers give their mean, and anything else gives the last listed."""
    keys = _keys(elements, domain)
    columns, given = shared.defaults(keys, len(rows)), elements.named("attvalue", elements.named("attvalues", rows))
    owners, texts = elements.places(rows)[elements.parents[elements.parents[given]]], elements.required(given, "value")
    key_ids = elements.attribute(given, "for")
    key_ids = elements.required(given, "id") if key_ids.null_count else key_ids  # GEXF 1.0's name
    is_timed, changing_weights = _is_timed(elements, given), np.zeros(len(rows), bool)
    for key_id, positions in shared.by_key(key_ids):
        key, own = keys.get(key_id, Key(key_id)), owners[positions]
        values, column = shared.typed(texts.take(positions), key.type), shared.column_of(columns, key.name, len(rows))
        column[own] = values
        repeats, is_weight = shared.repeat_count(own), domain == "edge" and key.name.casefold() == "weight"
        if is_weight and key.name == "weight":
            changing_weights[own[is_timed[positions]]] = True
        if repeats and domain == "edge" and (is_weight or set(map(type, values)) <= {int, float}):
            counts["changing_values_averaged"] += _average(column, own, values)
        else:
            counts["earlier_values_dropped"] += repeats
    if domain == "edge":
        static = elements.attribute(rows, "weight")
        static = static.take(np.ma.masked_array(np.arange(len(rows)), changing_weights))
        shared.fill(columns, "weight", static, "double")
    return columns


def _average(column: Column, owners: NDArray[np.int32], values: Column) -> int:
    """Give each owner of several values their mean, and return the number of such owners."""
    lengths = np.bincount(owners)
    several = np.flatnonzero(lengths > 1)
    try:
        numbers = values.astype(float)
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidInput(f"a weight that changes over time is not a number: {error!s:.100}.") from None
    column[several] = np.bincount(owners, numbers)[several] / lengths[several]
    return len(several)


def _add_hierarchy(elements: Elements, nodes: Rows, columns: Columns, counts: Counter[str]) -> None:
    """A parent is given by nesting, by `pid`, or in a list of parents. None of these is an edge."""
    places = elements.places(nodes)
    groups = places[elements.parents[elements.parents[nodes]]]
    if (is_nested := groups >= 0).any():
        ids = shared.typed(elements.required(nodes, "id"))
        shared.column_of(columns, "pid", len(nodes))[is_nested] = ids[groups[is_nested]]
    links = elements.named("parent", elements.named("parents", nodes))
    children = places[elements.parents[elements.parents[links]]]
    parents: dict[int, list[str]] = {}
    for child, parent in zip(children.tolist(), elements.required(links, "for").to_pylist(), strict=True):
        shared.column_of(columns, "parents", len(nodes))[child] = parents.setdefault(child, [])
        parents[child].append(parent)
    counts["parent_links_ignored"] = len(links) + sum(parent is not None for parent in columns.get("pid", ()))


def _add_viz(elements: Elements, nodes: Rows, columns: Columns) -> None:
    """Keep positions, colours, sizes and shapes in one attribute, as networkx does."""
    looks: dict[int, dict[str, Any]] = {}
    for tag, fields in _VIZ.items():
        rows = elements.named(tag, nodes)
        values = (shared.typed(elements.attribute(rows, name), type_name) for name, type_name in fields.items())
        for node, *own in zip(elements.places(nodes)[elements.parents[rows]].tolist(), *values, strict=True):
            look = {name: value for name, value in zip(fields, own, strict=True) if value is not None}
            if look:
                looks.setdefault(node, {})[tag] = look.get("value", look)
    for node, look in looks.items():
        shared.column_of(columns, "viz", len(nodes))[node] = look
