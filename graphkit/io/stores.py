"""`read` and `write` find the adapter for a store and call it."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from scipy.sparse import issparse

from graphkit.adapter import (
    GraphWriter,
    NodeReader,
    NodeTable,
    PointReader,
    Reader,
    Request,
    Rows,
    RowWriter,
    StoredValues,
    ValueReader,
    Writer,
    is_instance,
)
from graphkit.io.id_column import column_named, lacks_header
from graphkit.io.node_tables import join
from graphkit.io.node_weights import numbers_for_text, outside_weights, weights_of
from graphkit.model.arrow import from_arrow
from graphkit.model.edges import Edges, assemble, refuse_emptied, undirected, with_format_defaults
from graphkit.model.errors import InvalidInput, InvalidOption, StoreError, listing, suggestion
from graphkit.model.graph import Graph, Nodes
from graphkit.model.node_ids import NodeFinder
from graphkit.model.node_rows import JoinedTable, NodeRows
from graphkit.model.numbering import edgeless_error
from graphkit.model.options import Option, check_options, named_options, options_of, split_options
from graphkit.model.points import Points, Vectors, assemble_points
from graphkit.model.provenance import Call, source_name
from graphkit.model.read_options import InputRules
from graphkit.model.result import Result
from graphkit.model.tables import EDGE_ENDS, TableName, cells_of
from graphkit.runtime import progress
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed

Properties = str | Sequence[str] | Mapping[str, str] | None

_Nodes = TypeVar("_Nodes", bound=Nodes)


def read(source: object, **options: object) -> Graph:
    """Read a graph into this machine's memory. `graphkit.read` documents the options, and also reaches clusters."""
    rules, outside, store_options = split_read_options(options)
    if isinstance(source, Graph):
        if rules.directed is False:
            source = undirected(source)
            source = replace(source, origin=replace(source.origin, lost_arcs=False))
        refuse_rereading(source.directed, rules.changed() | outside | store_options)
        return source
    adapter = adapter_for(source)
    known = options_of(InputRules, skip=0) | read_options(adapter)  # A mistyped name may be meant as either kind.
    own = check_options(known, store_options, "Reading this source")
    progress.report("Reading")
    with timed("read"), Workers(None):
        edges, table = with_node_data(partial(adapter.read, source, **own), rules, outside)
        graph = graph_of(edges, rules)
    given = rules.changed() | outside | own
    if table:
        graph = replace(graph, origin=replace(graph.origin, node_table=table))
        given["nodes"] = Path(rules.nodes) if isinstance(rules.nodes, str) else rules.nodes
    return _with_provenance(graph, source, given)


def graph_of(edges: Edges, rules: InputRules) -> Graph:
    """Apply the input rules to a store's records. Raise if it had edges and the rules left none."""
    graph = assemble(edges, rules)
    if not graph.edge_count:
        transform = with_format_defaults(rules, edges).transform
        refuse_emptied(graph, transform, are_loops=np.array_equal(edges.sources, edges.targets))
    return graph


def split_read_options(options: Mapping[str, object]) -> tuple[InputRules, dict[str, object], dict[str, Any]]:
    """Return the input rules, the option node_weight if it holds weights from outside the store, and the rest."""
    weights = outside_weights(options.get("node_weight"))
    outside = {} if weights is None else {"node_weight": weights}
    rules, others = split_options(InputRules, {**options, **dict.fromkeys(outside)})
    return rules, outside, others


def with_node_data(
    read_edges: Callable[[Request], Edges], rules: InputRules, outside: Mapping[str, object]
) -> tuple[Edges, JoinedTable | None]:
    """Read the edges, and join any node table and any weights from outside the store to them."""
    if rules.nodes is None:
        edges, table, is_in_order = read_edges(Request.of(rules)), None, True
    else:
        edges, table, is_in_order = _with_node_table(read_edges, rules)
    return _with_node_weights(edges, outside["node_weight"], is_in_order) if outside else edges, table


def _with_node_table(read_edges: Callable[[Request], Edges], rules: InputRules) -> tuple[Edges, JoinedTable, bool]:
    """Return the edges, the table, and whether its rows are in the nodes' order."""
    table, request = read_nodes(rules.nodes, header=True), Request.of(rules)
    names = tuple(name for name in table.columns if name)
    supplied = [
        name for name in request.node_attributes if column_named(names, name) or re.fullmatch(r"column_\d+", name)
    ]
    stored = tuple(name for name in request.node_attributes if name not in supplied)
    edges = read_edges(replace(request, node_attributes=stored, node_table_columns=names))
    finder = NodeFinder(edges.ids)
    if rules.node_id not in table.columns and lacks_header(table, finder):
        table = read_nodes(rules.nodes, header=False)
    edges, attributes, is_in_order = join(edges, table, finder, rules.node_id, supplied)
    # One bad cell leaves a whole column as text, and the error should name that cell.
    weights = {
        name: numbers_for_text(edges.node_attributes[name]) for name in rules.node_weight or () if name in supplied
    }
    edges = replace(edges, node_attributes={**edges.node_attributes, **weights})
    path = Path(rules.nodes).expanduser().absolute() if isinstance(rules.nodes, str | os.PathLike) else None
    return edges, JoinedTable(attributes, path), is_in_order


def read_nodes(table: Any, header: bool) -> NodeRows:
    if is_instance(table := from_arrow(table), "pandas", "DataFrame"):
        rows = NodeRows.of_frame(table)
    elif isinstance(table, str | os.PathLike) and isinstance(adapter := adapter_for(table), NodeReader):
        rows = adapter.read_nodes(table, header)
    else:
        raise InvalidOption(f"nodes must be a data frame or the path of a table, not this {type(table).__name__}.")
    if not rows.columns or not (rows.texts or any(map(len, rows.columns.values()))):
        raise InvalidInput("The node table is empty.")
    return rows


def _with_node_weights(edges: Edges, given: object, is_in_order: bool) -> Edges:
    stored = read_values(given) if isinstance(given, os.PathLike) else None
    if not is_in_order and not hasattr(given if stored is None else stored, "items"):
        raise InvalidOption(
            "node_weight has no ids, and may follow the node table's order or the graph's, which differ. "
            "Make it a column of the table, and name that."
        )
    return replace(edges, node_weights=weights_of(given, stored, edges.ids))


def refuse_rereading(is_directed: bool, options: Mapping[str, object]) -> None:
    """Raise if the options ask for anything but the graph as it was read."""
    if options not in ({}, {"directed": is_directed}):
        raise InvalidOption("A Graph is already read; give these options when reading its source.")


def read_points(source: object, *, features: Sequence[str] | None = None, **options: Any) -> Points:
    """Read points, each a vector of numbers, from a file, a database or a Python object.

    Args:
        source: A dense or sparse array with a row for each point, a data frame, the path of a table, or any store
            that `read` takes.
        features: The columns or node properties that hold numbers or vectors. In a table, by default or for "*", all
            numeric columns but ids and labels. For AnnData, keys of `obsm`, layers or "X"; by default X_pca, or else X.
        options: The store's own options.

    >>> read_points([[0, 1], [2, 3], [4, 5]])
    Points(3 in 2 dimensions)
    """
    names = options_of(read_points)["features"].check(features) or []
    source = from_arrow(source)
    if isinstance(source, Points | np.ndarray | list) or issparse(source):
        if names or options:
            raise InvalidOption("These are points already, with no features or options to choose.")
        if isinstance(source, Points):
            return source
        rows: Any = source
        count = len(rows) if isinstance(rows, list) else rows.shape[0]
        return assemble_points(Vectors(range(count), {"the features": rows}, {}))
    if not isinstance(source, Graph) and isinstance(adapter := adapter_for(source), PointReader):
        own = check_options(named_options(adapter.read_points, skip=2), options, "Reading these points")
        with timed("read"), Workers(None):
            points = assemble_points(adapter.read_points(source, names or None, **own))
        return _with_provenance(points, source, own | {"features": names or ["*"]})
    if not names:
        raise InvalidOption("Name the node properties that hold the points with the option features.")
    graph = (
        with_attributes(source, names)
        if isinstance(source, Graph)
        else read(source, weight=None, node_attributes=names, **options)
    )
    columns = {repr(name): graph.node_attributes[name] for name in names}
    points = assemble_points(Vectors(graph.ids, columns, {"features": names}, graph.origin.evidence))
    return _with_provenance(points, source, options | {"features": names})


def _with_provenance(nodes: _Nodes, source: object, options: Mapping[str, object]) -> _Nodes:
    return replace(nodes, origin=replace(nodes.origin, call=Call.of(source_name(source), options)))


def with_attributes(graph: Graph, names: Sequence[str]) -> Graph:
    for name in names:
        if name not in graph.node_attributes:
            raise InvalidOption(f"The graph was read without {name!r}. Give read node_attributes=[{name!r}].")
    return graph


@timed("write")
def write(
    result: Result | Graph,
    target: object,
    *,
    table: TableName = "nodes",
    by: object = None,
    properties: Properties = None,
    overwrite: bool = False,
    **options: object,
) -> None:
    """Store a result's columns as node properties, or save one of its tables. By default it is atomic.

    Args:
        result: What an algorithm returned; or a `Graph`, to save it as a file or create it in Neo4j.
        target: A networkx or igraph graph, AnnData, a Neo4j driver or URI, or a path such as nodes.csv or graph.gexf.
        table: The table to write. Edges and groups go to a CSV, TSV, Excel, Parquet or JSON file.
        by: For the groups table: show each group's composition by this node attribute, or by a file of values.
        properties: The columns to write, or a mapping from columns to the names to store them under.
        overwrite: Replace properties, or a file, that already exist.
        options: The store's own options, such as `database` for Neo4j.

    >>> import graphkit as gk, networkx as nx
    >>> club = nx.karate_club_graph()
    >>> write(gk.mcl(club), club, properties={"community": "faction"})
    >>> club.nodes[0]
    {'club': 'Mr. Hi', 'faction': 0}
    """
    if not isinstance(result, Result | Graph):
        raise InvalidInput(f"write takes a result first and then its target, not a {type(result).__name__}.")
    adapter, joined = writer_for(target), result.origin.node_table
    if joined and joined.path and isinstance(target, str | os.PathLike):
        with suppress(OSError, ValueError, RuntimeError):
            if joined.path.samefile(Path(target).expanduser()):
                raise StoreError(f"This would replace the node table {target}; nothing was written.")
    if isinstance(result, Graph):
        if table != "nodes" or by is not None:
            raise InvalidOption("table and by go with a result. A Graph is saved whole.")
        if not isinstance(adapter, GraphWriter):
            raise InvalidInput("A Graph can be saved as a file, or in Neo4j. To store properties, write a result.")
        own = check_options(named_options(adapter.write_graph, skip=3), options, "Writing a Graph to this target")
        adapter.write_graph(target, result, overwrite, **own)
        return
    own = check_options(write_options(adapter), options, "Writing to this target")
    result.column_types(table, by)
    if table != "nodes":
        row_writer = row_writer_for(target, table, own)
        row_writer.write_rows(target, _rows(result, table, by, properties, overwrite), **own)
        return
    is_new_file = isinstance(adapter, RowWriter) and not overwrite
    if result.is_seeded_without_edges() and not is_new_file:
        raise edgeless_error()
    columns = result.columns()
    names = stored_names(list(columns), properties)
    values = {stored: columns[column].tolist() for column, stored in names.items()}
    progress.report("Writing")
    attributes = joined.attributes if joined and properties is None else {}
    labels = {names[column]: numbering for column, numbering in result.numberings().items() if column in names}
    adapter.write(target, NodeTable(values, overwrite, result.source, attributes, labels), **own)


def row_writer_for(target: object, table: TableName, options: Mapping[str, object]) -> RowWriter:
    if not isinstance(adapter := writer_for(target), RowWriter):
        raise InvalidOption(f"This target holds node properties only. Save the {table} as a file, such as {table}.csv.")
    adapter.check_rows_target(target, **options)
    return adapter


def _rows(result: Result, table: TableName, by: object, properties: Properties, overwrite: bool) -> Rows:
    """The columns that say which edge or group a row is about are written whatever `properties` picks."""
    types, keys = result.column_types(table, by), list(EDGE_ENDS) if table == "edges" else ["group"]
    picked = None if properties is None else {key: key for key in keys} | stored_names(list(types), properties)
    found = result.table(table, by=by, columns=None if picked is None else list(picked))
    names = stored_names(list(found), picked and {column: picked[column] for column in found})
    columns = {stored: cells_of(found[column]) for column, stored in names.items()}
    ends = {names[end]: columns.pop(names[end]) for end in EDGE_ENDS if table == "edges"}
    progress.report("Writing")
    return Rows(table, ends, columns, {stored: types.get(column, str) for column, stored in names.items()}, overwrite)


def read_values(path: os.PathLike[str]) -> StoredValues:
    return cast(ValueReader, adapter_for(path)).read_values(path)


def stored_names(columns: Sequence[str], properties: Properties) -> dict[str, str]:
    """Map each column that `properties` picks to the name it is stored under."""
    picked = columns if properties is None else [properties] if isinstance(properties, str) else properties
    names = dict(picked) if isinstance(picked, Mapping) else {column: column for column in picked}
    for column, stored in names.items():
        if column not in columns:
            raise InvalidOption(f"The result has no column {column!r}. {suggestion(column, columns)}")
        if not isinstance(stored, str) or not stored:
            raise InvalidOption(f"The column {column!r} needs a name to be stored under, not {stored!r}.")
    if not names:
        raise InvalidOption(f"No column was picked; the result has {listing(columns)}.")
    if len(set(names.values())) < len(names):
        raise InvalidOption(f"Two columns would be stored under one name: {names}.")
    return names


@cache
def adapters() -> list[Reader]:
    points = sorted(entry_points(group="graphkit.adapters"), key=lambda point: point.name)
    loaded = []
    # Any text can be a path, and another adapter's store may be a tuple or a dict, so these two are asked last.
    for point in sorted(points, key=lambda point: point.name in ("files", "lists")):
        with skipping_if_broken(f"The adapter {point.name!r}"):
            adapter = point.load()
            read_options(adapter)  # An adapter with no usable signature fails here, and not in every command.
            if isinstance(adapter, Writer):
                write_options(adapter)
            loaded.append(adapter)
    return loaded


@contextmanager
def skipping_if_broken(what: str) -> Iterator[None]:
    """Log an error in another distribution's code, so that the rest of graphkit keeps working."""
    try:
        yield
    except (Exception, SystemExit) as error:
        logging.getLogger("graphkit").warning("%s is broken and was left out: %r", what, error)


def _accepts(adapter: Reader, store: object) -> bool:
    try:
        return bool(adapter.accepts(store))
    except Exception as error:  # Its message is not shown, since it may quote an address with a password.
        name = getattr(adapter, "__name__", type(adapter).__name__)
        logging.getLogger("graphkit").warning("The adapter %r was passed over: %s.", name, type(error).__name__)
        return False


def adapter_for(store: object) -> Reader:
    for adapter in adapters():
        if _accepts(adapter, store):
            return adapter
    # The text is not shown: an address may hold a password.
    what = "this kind of address" if isinstance(store, str) else f"a {type(store).__name__}"
    raise InvalidInput(
        f"No adapter takes {what}. Give a networkx or igraph graph, a SciPy or NumPy matrix, "
        "a data frame or list of edges, an AnnData object, a Neo4j driver, a bolt:// or neo4j:// URI, or a path."
    )


def writer_for(store: object) -> Writer:
    adapter: Any = None if isinstance(store, Graph) else adapter_for(store)
    if not isinstance(adapter, Writer):
        raise InvalidInput(
            "This target cannot hold node properties. Write to a networkx or igraph graph, AnnData, Neo4j or a file."
        )
    return adapter


def read_options(adapter: Reader) -> dict[str, Option]:
    return named_options(adapter.read, skip=2)


def previous_option(source: object, previous: object) -> dict[str, str]:
    """Return the option of `read` for the attribute that `previous` names, if the store reads earlier labels itself."""
    if isinstance(previous, str) and not isinstance(source, Graph) and "previous" in read_options(adapter_for(source)):
        return {"previous": previous}
    return {}


def write_options(adapter: Writer) -> dict[str, Option]:
    return named_options(adapter.write, skip=2)
