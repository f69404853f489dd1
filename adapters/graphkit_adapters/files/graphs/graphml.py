"""GraphML, with the additions of yEd and APOC. Nested graphs are flattened, and a group stays a node."""

from collections import Counter

import numpy as np

from graphkit.model.network import Network
from graphkit_adapters.files.graphs import xml_networks as shared
from graphkit_adapters.files.graphs.xml_elements import Elements, Rows, parse
from graphkit_adapters.files.graphs.xml_networks import Columns, Key


def load(content: bytes, counts: Counter[str]) -> Network:
    elements = parse(content, "GraphML")
    top, graphs = shared.only_graph(elements), elements.named("graph")
    in_data = _enclosing(elements, elements.named("data"), graphs) >= 0
    graphs = graphs[~in_data]
    nodes, edges = elements.named("node", graphs), elements.named("edge", graphs)
    for tag, known in (("node", nodes), ("edge", edges)):
        stray = np.setdiff1d(elements.named(tag), known, assume_unique=True)
        stray = stray[_enclosing(elements, elements.named("data"), stray) < 0] if len(stray) else stray
        elements.refuse(stray, f"this <{tag}> is not directly inside a <graph>.")
    elements.refuse(
        elements.named("hyperedge", graphs),
        "a hyperedge joins any number of nodes. Replace it with edges, or with a node joined to its endpoints.",
    )
    elements.refuse(
        elements.named("locator", np.concatenate([graphs, nodes])),
        "a locator points to another file, which is never read. Put that graph in this file.",
    )
    counts["nested_graphs_flattened"] = len(graphs) - len(top)
    counts["ports_ignored"] = len(elements.named("port"))

    holds_arcs = shared.is_among(elements, top, "edgedefault", ["directed"], ["undirected"], False)
    holds_arcs = shared.is_among(elements, graphs, "edgedefault", ["directed"], ["undirected"], holds_arcs)
    by_default = holds_arcs[elements.places(graphs)[elements.parents[edges]]]
    is_arc = shared.is_among(elements, edges, "directed", ["true", "1"], ["false", "0"], by_default)

    node_columns, edge_columns = _columns(elements, nodes, "node", counts), _columns(elements, edges, "edge", counts)
    _add_drawing(elements, nodes, edges, node_columns, edge_columns)
    if len(graphs) > 1 and "parent" not in node_columns:
        groups = _enclosing(elements, nodes, nodes)
        ids = shared.typed(elements.required(nodes, "id"))
        node_columns["parent"] = np.where(groups >= 0, ids[groups], np.array(None))
    for rows, columns, name in ((nodes, node_columns, "labels"), (edges, edge_columns, "label")):  # APOC's
        if name not in columns:
            shared.fill(columns, name, elements.attribute(rows, name))
    if not any(name.casefold() == "weight" for name in edge_columns):  # Some programs write it as GEXF does.
        shared.fill(edge_columns, "weight", elements.attribute(edges, "weight"), "double")
    return shared.network_of(elements, nodes, edges, is_arc, node_columns, edge_columns, counts)


def _keys(elements: Elements, domain: str) -> dict[str, Key]:
    """APOC declares one id for nodes and again for edges, so a key for this domain outweighs any other."""
    rows = elements.named("key", inside=np.zeros(1, np.intp))
    given = elements.named("default", rows)
    defaults = dict(zip(elements.parents[given].tolist(), elements.text(given).to_pylist(), strict=True))
    fields = (elements.attribute(rows, name).to_pylist() for name in ("for", "attr.name", "attr.type", "attr.list"))
    keys: dict[str, Key] = {}
    for row, key_id, scope, name, type_name, item_type in zip(
        rows.tolist(), elements.required(rows, "id").to_pylist(), *fields, strict=True
    ):
        applies, default = scope in (domain, "all", None), defaults.get(row, "")
        if applies or key_id not in keys:
            type_name = f"list{item_type}" if item_type else type_name or "string"
            keys[key_id] = Key(name or key_id, type_name, default if applies and default.strip() else None)
    return keys


def _columns(elements: Elements, rows: Rows, domain: str, counts: Counter[str]) -> Columns:
    keys = _keys(elements, domain)
    columns, data = shared.defaults(keys, len(rows)), elements.named("data", rows)
    has_children = np.zeros(len(elements.tags), bool)
    has_children[elements.parents] = True
    counts["markup_values_ignored"] += int(has_children[data].sum())
    data = data[~has_children[data]]
    owners, texts = elements.places(rows)[elements.parents[data]], elements.text(data)
    for key_id, positions in shared.by_key(elements.required(data, "key")):
        key = keys.get(key_id, Key(key_id))  # Unless asked for types, APOC declares no keys.
        shared.column_of(columns, key.name, len(rows))[owners[positions]] = shared.typed(
            texts.take(positions), key.type
        )
        counts["earlier_values_dropped"] += shared.repeat_count(owners[positions])
    return columns


def _add_drawing(elements: Elements, nodes: Rows, edges: Rows, node_columns: Columns, edge_columns: Columns) -> None:
    """Add the labels, positions and shapes that yEd keeps in markup of its own."""
    for rows, columns, tag, name, attribute, type_name in (
        (nodes, node_columns, "NodeLabel", "label", None, "string"),
        (nodes, node_columns, "Geometry", "x", "x", "double"),
        (nodes, node_columns, "Geometry", "y", "y", "double"),
        (nodes, node_columns, "Shape", "shape_type", "type", "string"),
        (edges, edge_columns, "EdgeLabel", "label", None, "string"),
    ):
        if name in columns or not len(found := elements.named(tag)):
            continue
        owners, first = np.unique(_enclosing(elements, rows, found), return_index=True)
        texts = (elements.attribute(found, attribute) if attribute else elements.text(found)).take(first[owners >= 0])
        shared.column_of(columns, name, len(rows))[owners[owners >= 0]] = shared.typed(texts, type_name)


def _enclosing(elements: Elements, candidates: Rows, rows: Rows) -> Rows:
    """Return the place among `candidates` of each row's nearest ancestor, or -1."""
    places, above = elements.places(candidates), elements.parents[rows]
    # Pointer jumping takes a number of steps that is logarithmic in the depth.
    jumps = None
    while (is_open := (places[above] < 0) & (above > 0)).any():
        jumps = np.where(places >= 0, np.arange(len(places)), elements.parents) if jumps is None else jumps[jumps]
        above[is_open] = jumps[above[is_open]]
    return places[above].astype(np.intp)
