"""A result's tables of edges and of groups, as the columns that Table.java turns into rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.catalog import Algorithm
from graphkit.communities.leiden.leiden import LeidenClustering
from graphkit.model.errors import InvalidInput, InvalidOption, suggestion
from graphkit.model.graph import Graph
from graphkit.model.result import Result
from graphkit.model.tables import MAKE_UP_COLUMNS, Table, objects

Positions = NDArray[np.integer[Any]]

_NODES_AS_TEXT = {"leading_members": "nodes", "broker": "node", "hub": "node"}
"""The library names nodes in these columns, and Cypher gets the nodes themselves."""


def has_levels(algorithm: Algorithm) -> bool:
    return issubclass(algorithm.result_type, LeidenClustering)


def column_kinds(algorithm: Algorithm) -> dict[str, dict[str, str]]:
    """Return the kind of each column, for each mode that yields a table."""
    kinds = {
        table: {name: "node" if kind is object else kind.__name__ for name, kind in columns.items()}
        for table, columns in algorithm.tables.items()
    }
    modes = {"stream": {name: kind for name, kind in kinds["nodes"].items() if name != "id"}}
    if "edges" in kinds:
        modes["edges"] = {"source": "node", "target": "node", "relationships": "relationships"} | kinds["edges"]
    if "groups" in kinds:
        modes["groups"] = (
            {"group": "int", "size": "int", "members": "nodes"}
            | {name: _NODES_AS_TEXT.get(name, kind) for name, kind in kinds["groups"].items()}
            | {name: kind.__name__ for name, kind in MAKE_UP_COLUMNS.items()}
        )
    if has_levels(algorithm):
        modes["stream"]["levels"] = "ints"
        modes["groups"] |= {"depth": "int", "parent": "label"}
    return modes


def node_columns(result: Result, includes_levels: bool) -> Table:
    if includes_levels and isinstance(result, LeidenClustering):
        return result.columns() | {"levels": np.column_stack(result.levels)}
    return result.columns()


def edge_table(
    result: Result, kinds: Mapping[str, str], order: Positions, is_derived: bool, max_rows: int
) -> dict[str, Any]:
    """`order` holds the JAR's position of each of the graph's nodes."""
    table = result.edge_columns()
    sources, targets = np.asarray(table["source"], np.int64), np.asarray(table["target"], np.int64)
    _check_size(len(sources), max_rows)
    columns = {"source": {"values": order[sources]}, "target": {"values": order[targets]}}
    for name in kinds.keys() & table.keys() - columns.keys():
        columns[name] = _column(np.asarray(table[name]), kinds[name], result, order)
    rows: Positions = sources[:0]
    scanned = rows
    if len(sources) and not is_derived and isinstance(result.source, Graph):
        rows, scanned = _scans(result.source, sources, targets)
    return {"size": len(sources), "columns": columns, "storedRows": rows, "scanned": order[scanned]}


def group_table(
    result: Result, kinds: Mapping[str, str], order: Positions, by: object, max_depth: int, max_rows: int
) -> dict[str, Any]:
    if isinstance(result.source, Graph):  # Without names, the library gives ids, which lead back to the nodes.
        result = replace(result, source=replace(result.source, node_attributes={}))
    levels = [result]
    if max_depth and isinstance(result, LeidenClustering):
        levels += [replace(result, labels=labels, history=None) for labels in result.levels[-2::-1][:max_depth]]
    tables, members = [], []
    for depth, level in enumerate(levels):
        labels = level.group_labels()
        members.append(np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :])
        table = level.table("groups", by=by)
        firsts = members[-1][table["size"].cumsum() - table["size"]]
        parents = levels[depth - 1].group_labels()[firsts] if depth else np.full(len(firsts), -1)
        tables.append(table | {"depth": np.full(len(firsts), depth), "parent": parents})
    whole = _stacked(tables)
    _check_size(len(whole["size"]), max_rows)
    columns = {name: _column(whole[name], kinds[name], result, order) for name in kinds.keys() & whole.keys()}
    columns["members"] = {"values": order[np.concatenate(members)], "offsets": _offsets(whole["size"])}
    return {"size": len(whole["size"]), "columns": columns}


def _check_size(rows: int, max_rows: int) -> None:
    if rows > max_rows:
        raise InvalidInput(
            f"The table has {rows:,} rows, and the server's heap has room for {max_rows:,}. "
            "Select a smaller graph, or raise server.memory.heap.max_size."
        )


def _scans(graph: Graph, sources: Positions, targets: Positions) -> tuple[Positions, Positions]:
    """Return the rows whose edge is in the graph, and for each the end among whose relationships to look for it.

    That is the end with fewer neighbours. Rows are sorted by it, so that no node is scanned twice.
    """
    adjacency = graph.adjacency
    rows = np.flatnonzero((adjacency[sources, targets] != 0) | (adjacency[targets, sources] != 0))
    degrees = np.diff(adjacency.indptr) + np.bincount(adjacency.indices, minlength=graph.node_count)
    scanned = np.where(degrees[sources] <= degrees[targets], sources, targets)[rows]
    by_node = np.argsort(scanned, kind="stable")
    return rows[by_node], scanned[by_node]


def _stacked(tables: Sequence[Table]) -> Table:
    """Only the first table has a history, so the others get unknown values there."""
    stacked = {}
    for name, first in tables[0].items():
        unknown = np.nan if first.dtype.kind == "f" else None
        parts = [table[name] if name in table else np.full(len(table["size"]), unknown) for table in tables]
        stacked[name] = np.concatenate(parts)
    return stacked


def _column(values: NDArray[Any], kind: str, result: Result, order: Positions) -> dict[str, Any]:
    if kind == "str":
        return {"values": [None if cell in (None, "") else str(cell) for cell in values.tolist()]}
    if kind == "node":
        return {"values": _positions(values.tolist(), result, order)}
    if kind == "nodes":
        lists = [cell.split("; ") for cell in values.tolist()]
        return {
            "values": _positions([node for nodes in lists for node in nodes], result, order),
            "offsets": _offsets(np.fromiter(map(len, lists), np.int64)),
        }
    return {"values": values.astype(np.float64 if kind == "float" else np.int64)}


def _positions(ids: Sequence[object], result: Result, order: Positions) -> Positions:
    """Return the JAR's position for each id, or -1 for an empty cell."""
    found = dict.fromkeys(map(str, ids), -1)
    found |= {name: place for name, place in zip(map(str, result.ids), order.tolist(), strict=True) if name in found}
    return np.fromiter((found[str(node)] for node in ids), np.int64)


def _offsets(sizes: Positions) -> Positions:
    return np.concatenate([[0], sizes.cumsum()])


def values_to_group_by(result: Result, name: str, stored: Sequence[Any], node_keys: Sequence[str]) -> NDArray[Any]:
    """Return the property's values, or else those of the result's own column of that name."""
    if any(value is not None for value in stored):
        return objects([value.tolist() if isinstance(value, np.ndarray) else value for value in stored])
    own = {column: values for column, values in result.columns().items() if column in result.columns_to_group_by()}
    if name not in own:
        raise InvalidOption(f"by names {name!r}, which no selected node has. {suggestion(name, [*node_keys, *own])}")
    return own[name]
