"""Create a graph's nodes and relationships, in one transaction."""

from numbers import Integral

import neo4j
from scipy.sparse import triu

from graphkit.model.errors import StoreError
from graphkit.model.graph import Graph
from graphkit.runtime import progress
from graphkit_adapters.neo4j.bolt.connection import connected
from graphkit_adapters.neo4j.bolt.writer import all_or_nothing

KEY = "name"

_ROWS_A_QUERY = 10_000
_CREATE_NODES = f"UNWIND $ids AS id CREATE (node:$($label) {{{KEY}: id}}) RETURN id, elementId(node)"
_CREATE_LINKS = """UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row[0]
MATCH (target) WHERE elementId(target) = row[1]
CREATE (source)-[:$($type) {weight: row[2]}]->(target)"""


def load_graph(store: neo4j.Driver | str, name: str | None, graph: Graph, label: str, type_: str) -> None:
    """An undirected edge becomes one relationship."""
    ids = [int(node) if isinstance(node, Integral) and abs(int(node)) < 2**63 else str(node) for node in graph.ids]
    if len(set(ids)) < len(ids):
        raise StoreError("Two nodes would get the same name; nothing was written.")
    edges = (graph.adjacency if graph.directed else triu(graph.adjacency)).tocoo()
    with connected(store, name) as database, all_or_nothing(database) as transaction:
        if transaction.run("MATCH (node:$($label)) RETURN 1 LIMIT 1", label=label).single():
            raise StoreError(f"There are already nodes with the label {label!r}; nothing was written. Choose another.")
        created: dict[object, str] = {}
        for first in range(0, len(ids), _ROWS_A_QUERY):
            created.update(transaction.run(_CREATE_NODES, ids=ids[first : first + _ROWS_A_QUERY], label=label).values())  # type: ignore[arg-type]
        nodes = [created[node] for node in ids]
        for first in range(0, edges.nnz, _ROWS_A_QUERY):
            progress.report("Creating relationships", first / edges.nnz)
            columns = (each[first : first + _ROWS_A_QUERY].tolist() for each in (edges.row, edges.col, edges.data))
            rows = [[nodes[source], nodes[target], weight] for source, target, weight in zip(*columns, strict=True)]
            transaction.run(_CREATE_LINKS, rows=rows, type=type_).consume()
        transaction.commit()
