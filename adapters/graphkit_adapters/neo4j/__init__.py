"""Neo4j over Bolt, through a driver object or a URI."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from graphkit.adapter import NodeTable, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.options import Range
from graphkit_adapters.neo4j.bolt.selection import Selection

if TYPE_CHECKING:
    from neo4j import Driver


def accepts(store: object) -> bool:
    if isinstance(store, str):
        return re.match(r"(bolt|neo4j)(\+s|\+ssc)?:(//|$)", store, re.IGNORECASE) is not None
    return is_instance(store, "neo4j", "Driver")


def read(
    store: "Driver | str",
    request: Request,
    *,
    node_labels: Sequence[str] | None = None,
    relationship_types: Sequence[str] | None = None,
    query: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    key: str | None = None,
    database: str | None = None,
    previous: str | None = None,
) -> Edges:
    """Read nodes and the relationships between them, or the rows of a query.

    Args:
        node_labels: Neo4j: take the nodes that have any of these labels.
        relationship_types: Neo4j: take the relationships of these types.
        query: Neo4j: take the edges from this Cypher query, which returns source, target and perhaps weight.
        parameters: Neo4j: the query's parameters.
        key: A unique node property to use as the node id, instead of the file's or database's own id.
        database: Neo4j: the database; NEO4J_DATABASE or the user's home database if not given.
        previous: Neo4j: read this property as earlier labels. It may be absent on a first run. Labels held by
            nodes outside the selection are not reused.
    """
    from graphkit_adapters.neo4j.bolt.reader import read_graph

    if query is not None and (node_labels is not None or relationship_types is not None):
        raise InvalidOption("A query picks its own nodes and relationships: give it without labels and types.")
    if query is None and parameters is not None:
        raise InvalidOption("parameters belong to a query, and none was given.")
    selection = Selection.of(node_labels, relationship_types, query, parameters)
    return read_graph(store, database, selection, request, key, previous)


def write(
    store: "Driver | str",
    table: NodeTable,
    *,
    node_labels: Sequence[str] | None = None,
    key: str | None = None,
    database: str | None = None,
    batch_size: Annotated[int, Range(at_least=1)] | None = None,
    clear_stale: bool = False,
) -> None:
    """Set node properties. The database, key and labels default to those that the graph was read with.

    Args:
        node_labels: Neo4j: take the nodes that have any of these labels.
        key: A unique node property to use as the node id, instead of the file's or database's own id.
        database: Neo4j: the database; NEO4J_DATABASE or the user's home database if not given.
        batch_size: Neo4j: commit this many nodes at a time, instead of all at once. An interrupted write can be rerun.
        clear_stale: Neo4j: remove the written properties from the nodes that have left the selection.
    """
    from graphkit_adapters.neo4j.bolt.writer import write_table

    write_table(store, database, table, key, node_labels, batch_size, clear_stale)


def write_graph(
    store: "Driver | str",
    graph: Graph,
    overwrite: bool,
    *,
    label: str = "Node",
    relationship_type: str = "LINK",
    database: str | None = None,
) -> None:
    """Create the graph, with its ids as the property `name`. Nothing is ever deleted to make room."""
    from graphkit_adapters.neo4j.bolt.loader import load_graph

    load_graph(store, database, graph, label, relationship_type)
