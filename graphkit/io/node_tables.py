"""Join a node table to a store's edges: its attributes, and its nodes that have no edge."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from graphkit.io.id_column import column_named, id_column
from graphkit.model.edges import Edges, RawWeights, check_size
from graphkit.model.errors import InvalidInput, listing
from graphkit.model.graph import Ids
from graphkit.model.network import Attributes, Network
from graphkit.model.node_ids import NodeFinder, plain_spelling
from graphkit.model.node_rows import INDEX, NodeRows, name_attributes
from graphkit.model.snapshots import Snapshot, detached

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,3999}")
_FOOTER = re.compile(r"(?i)(grand )?totals?:?|[-=_`*]{3,}")


def join(
    edges: Edges, table: NodeRows, finder: NodeFinder, node_id: str | None, wanted: Sequence[str]
) -> tuple[Edges, dict[str, tuple[Any, ...]], bool]:
    """Return the edges with the table's nodes, its attributes, and whether its rows are in the nodes' order.

    `wanted` are the attributes that options name and the store was not asked for.
    """
    id_name, known = id_column(table, edges.ids, finder, node_id), len(edges.ids)
    if not table.columns[id_name]:
        raise InvalidInput("The node table has a header and no rows.")
    positions, lone = _positions(table, id_name, edges.ids, finder)
    # A store that is written back to by position, such as a mesh or a database, can be given no further nodes.
    added = lone if edges.evidence is None else []
    check_size(known + len(added), 0)
    ids, order = _in_order(edges.ids, added)
    rows = _rows_of_nodes(positions, known + len(lone))
    repeats = [(row, node) for row, node in enumerate(positions) if node is not None and rows[node] != row]
    columns = {name: _merged(table, name, id_name, repeats, rows) for name in table.columns}
    columns = {name: [values[node] for node in order] for name, values in columns.items()}
    attributes = {name: tuple(detached(values)) for name, values in columns.items() if name not in (id_name, INDEX)}

    named = {}
    for name in wanted:
        if (column := column_named(list(columns), name)) is None:
            raise InvalidInput(f"No node has the attribute {name!r}. Present: {listing(columns)}.")
        named[name] = columns[column]
    own = {name: _extended(values, order) for name, values in edges.node_attributes.items()}
    listed = sum(row is not None for row in rows)
    notes = {
        **table.notes,
        "node_id": id_name or "(index)",
        "lone_nodes_added": len(added),
        "nodes_not_in_table": rows[:known].count(None),
        "duplicate_node_rows_merged": len(positions) - positions.count(None) - listed,
        "node_rows_skipped": len(lone) - len(added) + positions.count(None),
    }
    original = edges.original and partial(_with_table, edges.original, ids, attributes)
    new_positions = np.argsort(order).astype(np.int32)
    joined = replace(
        edges,
        ids=ids,
        sources=new_positions[edges.sources] if added else edges.sources,
        targets=new_positions[edges.targets] if added else edges.targets,
        node_weights=None if edges.node_weights is None else _extended(edges.node_weights, order),
        node_attributes=_overlaid(own, attributes) | named,
        notes={**edges.notes, **notes},
        original=Snapshot(original) if original and isinstance(edges.original, Snapshot) else original,
    )
    return joined, attributes, positions == order


def _positions(table: NodeRows, id_name: str, ids: Ids, finder: NodeFinder) -> tuple[list[int | None], list[Hashable]]:
    """Return each row's node, with None for an empty row, and the new nodes. These are numbered after the graph's."""
    positions: list[int | None] = []
    lone: dict[Hashable, int] = {}
    kinds = set(map(type, ids))
    keys = (table.texts or table.columns)[id_name]
    unhashable = {kind for kind in set(map(type, keys)) if not issubclass(kind, Hashable)}
    are_numbers = all(issubclass(kind, Integral | float) for kind in kinds)
    found = finder.positions([None if type(key) in unhashable else key for key in keys])
    for row, (key, position) in enumerate(zip(keys, found, strict=True)):
        if key is None or (isinstance(key, str) and not key.strip()):
            if any(values[row] not in (None, "") for name, values in table.columns.items() if name != INDEX):
                raise InvalidInput(f"In the node table, {table.place(row)} has no id in the column {id_name!r}.")
            positions.append(None)
        elif type(key) in unhashable:
            raise InvalidInput(f"In the node table, {table.place(row)} has a {type(key).__name__} for an id.")
        elif position is None:
            positions.append(lone.setdefault(_like_the_others(key, kinds, are_numbers), len(ids) + len(lone)))
        else:
            positions.append(position)
    if lone and positions[-1] == len(ids) + len(lone) - 1 and _FOOTER.fullmatch(str(keys[-1])):
        raise InvalidInput(f"In the node table, {table.place(len(keys) - 1)} ({keys[-1]!r}) is no node. Delete it.")
    return positions, list(lone)


def _like_the_others(key: Hashable, kinds: set[type], are_numbers: bool) -> Hashable:
    """Return a new node's id in the type that the graph's ids have."""
    if not isinstance(key, (str, int, float)):
        return key
    text = plain_spelling(key)
    if kinds == {str}:
        return text
    if are_numbers and _INTEGER.fullmatch(text):
        return float(text) if kinds == {float} else int(text)
    return text if isinstance(key, str) else key


def _in_order(ids: Ids, added: list[Hashable]) -> tuple[Ids, list[int]]:
    """Return all ids, and where each was. Ids that were sorted stay so, and otherwise the new ones come last."""
    everyone: list[Any] = [*ids, *added] if added else []
    order = list(range(len(ids) + len(added)))
    if not added:
        return ids, order
    with suppress(TypeError):  # Ids of several types have no order.
        if all(one < other for one, other in pairwise(everyone[: len(ids)])):
            order = sorted(order, key=everyone.__getitem__)
    return tuple(everyone[node] for node in order), order


def _rows_of_nodes(positions: list[int | None], node_count: int) -> list[int | None]:
    """Return each node's first row."""
    rows: list[int | None] = [None] * node_count
    for row, node in enumerate(positions):
        if node is not None and rows[node] is None:
            rows[node] = row
    return rows


def _merged(
    table: NodeRows, name: str, id_name: str, repeats: list[tuple[int, int]], rows: list[int | None]
) -> list[Any]:
    """Return a column's value for each node. A node's further rows may fill its empty cells, but not contradict it."""
    cells = table.columns[name]
    values: list[Any] = [None if row is None else cells[row] for row in rows]
    for row, node in repeats if name not in (id_name, INDEX) else []:
        if cells[row] is None:
            continue
        if values[node] is not None and not np.array_equal(values[node], cells[row]):
            raise InvalidInput(
                f"In the node table, {table.place(row)} gives the node {table.columns[id_name][row]!r} a second value "
                f"for {name!r}: {cells[row]!r:.60} after {values[node]!r:.60}. Keep one row for each node."
            )
        values[node] = cells[row]
    return values


def _extended(values: RawWeights, order: list[int]) -> RawWeights:
    """Return the store's own values in the new order, with none for a new node, or 1 in a row of weights."""
    if len(values) == len(order):
        return values
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return np.vstack([values, np.ones((len(order) - len(values), values.shape[1]))])[order]
    own = values.tolist() if isinstance(values, np.ndarray) else values
    return [own[node] if node < len(own) else None for node in order]


def _overlaid(own: Mapping[str, Any], attributes: Attributes) -> dict[str, Any]:
    """Return both kinds of attribute. Under one name, the store's value stays where the table has none."""
    shared = {
        name: [old if new is None else new for old, new in zip(own[name], attributes[name], strict=True)]
        for name in own.keys() & attributes.keys()
    }
    return {**own, **attributes, **shared}


def _with_table(original: Callable[[], Network], ids: Ids, attributes: Attributes) -> Network:
    network, rows = original(), {node: row for row, node in enumerate(ids)}
    known = set(network.ids)
    everyone = [*network.ids, *(node for node in ids if node not in known)]
    padding = [None] * (len(everyone) - len(network.ids))
    joined = {
        name: [values[rows[node]] if node in rows else None for node in everyone] for name, values in attributes.items()
    }
    if "label" not in joined and (names := name_attributes(joined)):  # Gephi shows the attribute label.
        joined["label"] = joined.pop(names[0]) if names[0].casefold() == "label" else joined[names[0]]
    own = {name: [*values, *padding] for name, values in network.node_attributes.items()}
    return replace(network, ids=everyone, node_attributes=_overlaid(own, joined))
