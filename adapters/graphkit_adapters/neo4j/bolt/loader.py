"""Create a graph's nodes and relationships, in one transaction."""

from numbers import Integral
from typing import Any

import neo4j
import numpy as np
from scipy.sparse import triu

from graphkit.model.attributes import all_attributes
from graphkit.model.errors import StoreError
from graphkit.model.graph import Graph
from graphkit.model.node_rows import beside
from graphkit.runtime import progress
from graphkit_adapters.neo4j.bolt.connection import connected
from graphkit_adapters.neo4j.bolt.writer import all_or_nothing

KEY = "name"

_ROWS_A_QUERY = 10_000
_CREATE_NODES = f"UNWIND $rows AS row CREATE (node:$($label)) SET node = row RETURN row.{KEY}, elementId(node)"
_CREATE_LINKS = """UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row[0]
MATCH (target) WHERE elementId(target) = row[1]
CREATE (source)-[:$($type) {weight: row[2]}]->(target)"""


def load_graph(store: neo4j.Driver | str, name: str | None, graph: Graph, label: str, type_: str) -> None:
    """An undirected edge becomes one relationship."""
    ids = [int(node) if isinstance(node, Integral) and abs(int(node)) < 2**63 else str(node) for node in graph.ids]
    if len(set(ids)) < len(ids):
        raise StoreError("Two nodes would get the same name; nothing was written.")
    properties = {KEY: ids, **_node_properties(graph)}
    edges = (graph.adjacency if graph.directed else triu(graph.adjacency)).tocoo()
    with connected(store, name) as database, all_or_nothing(database) as transaction:
        if transaction.run("MATCH (node:$($label)) RETURN 1 LIMIT 1", label=label).single():
            raise StoreError(f"There are already nodes with the label {label!r}; nothing was written. Choose another.")
        created: dict[object, str] = {}
        for first in range(0, len(ids), _ROWS_A_QUERY):
            chunk = zip(*(values[first : first + _ROWS_A_QUERY] for values in properties.values()), strict=True)
            records = [dict(zip(properties, row, strict=True)) for row in chunk]
            created.update(transaction.run(_CREATE_NODES, rows=records, label=label).values())  # type: ignore[arg-type]
        nodes = [created[node] for node in ids]
        for first in range(0, edges.nnz, _ROWS_A_QUERY):
            progress.report("Creating relationships", first / edges.nnz)
            columns = (each[first : first + _ROWS_A_QUERY].tolist() for each in (edges.row, edges.col, edges.data))
            rows = [[nodes[source], nodes[target], weight] for source, target, weight in zip(*columns, strict=True)]
            transaction.run(_CREATE_LINKS, rows=rows, type=type_).consume()
        transaction.commit()


def _node_properties(graph: Graph) -> dict[str, list[Any]]:
    """Return all the nodes' attributes, and their weights unless those are among the attributes."""
    table = graph.origin.node_table
    attributes = {**all_attributes(graph), **(table.attributes if table else {}), **graph.node_attributes}
    named = graph.origin.call.options.get("node_weight")
    if graph.node_weights is not None and not (isinstance(named, list) and attributes.keys() >= set(named)):
        attributes = {**beside(attributes, ["node_weight"]), "node_weight": graph.node_weights.tolist()}
    return {name: [_storable(value) for value in values] for name, values in beside(attributes, [KEY]).items()}


def _storable(value: object) -> object:
    """A property is a plain value or a list of one type. Anything else is stored as text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    items: Any = value if isinstance(value, list | tuple) else [value]
    kinds = set(map(type, items))
    fits = (
        len(kinds) <= 1
        and kinds <= {bool, int, float, str}
        and all(abs(item) < 2**63 for item in items if int in kinds)
    )
    return value if fits or value is None else str(value)
