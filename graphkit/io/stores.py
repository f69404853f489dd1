"""`read` and `write`: find the adapter for a store, and hand over."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from graphkit.adapter import (
    Default,
    GraphWriter,
    NodeTable,
    PointReader,
    Reader,
    Request,
    StoredValues,
    ValueReader,
    Writer,
    is_instance,
)
from graphkit.model.edges import InputRules, Merge, Transform, assemble, undirected
from graphkit.model.errors import InvalidInput, InvalidOption, listing, suggestion
from graphkit.model.graph import Graph, Nodes, Remote
from graphkit.model.options import Option, check_options, named_options
from graphkit.model.points import Points, Vectors, assemble_points
from graphkit.model.provenance import Call, source_name
from graphkit.model.result import Result
from graphkit.runtime import progress

Properties = str | Sequence[str] | Mapping[str, str] | None

_Nodes = TypeVar("_Nodes", bound=Nodes)


def read(
    source: object,
    *,
    weight: str | Default | None = Default.WEIGHT,
    node_weight: str | Sequence[str] | None = None,
    node_attributes: Sequence[str] = (),
    directed: bool | None = None,
    parallel: Merge = "sum",
    reciprocal: Merge = "max",
    transform: Transform | None = None,
    ceiling: float | None = None,
    client: object = None,
    **options: object,
) -> Graph:
    """Pull a graph from a store.

    Args:
        source: A networkx or igraph graph, a SciPy or NumPy matrix, a data frame of edges, a Neo4j driver
            or URI, or the path of a file. A `Graph` is returned as it is.
        weight: The edge attribute that holds weights. By default `weight` is used where it exists; None
            reads every edge as 1.
        node_weight: The node attribute that holds node weights; several for several balance constraints.
        node_attributes: Other node attributes to keep, for options that name one.
        directed: True keeps arcs and self-loops. False drops them even for the methods that follow arcs.
        parallel: How repeats of one edge merge.
        reciprocal: How a → b merges with b → a.
        transform: Applied to each weight first: −log10 for E-values, the absolute value, or 1 for any but zero.
        ceiling: Caps each weight; 200 by default after −log10.
        client: A Dask client. Tables of edges are then read into a `DistributedGraph` on its workers, with the further
            options `gather_edges` and `blocks`.
        options: The store's own options, such as `node_labels` for Neo4j.

    >>> import networkx as nx
    >>> read(nx.karate_club_graph())
    Graph(34 nodes, 78 edges)
    """
    if not isinstance(weight, str | Default | None):
        raise InvalidOption(f"weight must be an attribute's name or None, not {weight!r}.")
    weight_names = _names(node_weight, "node_weight")
    request = Request(weight, tuple(dict.fromkeys([*weight_names, *_names(node_attributes, "node_attributes")])))
    rules = InputRules(directed, parallel, reciprocal, transform, ceiling, weight_names)
    if isinstance(source, Graph | Remote):
        is_plain = not (options or client) and request == Request() and rules == InputRules(directed, node_weight=[])
        if is_plain and isinstance(source, Graph) and directed is False:
            return replace(plain := undirected(source), origin=replace(plain.origin, lost_arcs=False))
        if not is_plain or directed not in (None, getattr(source, "directed", False)):
            raise InvalidOption("A Graph is already read; give these options when reading its source.")
        return cast(Graph, source)
    chosen = {name: value for name, value in vars(rules).items() if value not in ([], getattr(InputRules(), name))}
    chosen |= {"node_attributes": node_attributes} if node_attributes else {}
    chosen |= {} if isinstance(weight, Default) else {"weight": weight}
    if client is not None or is_distributed(source):
        call = Call.of(source_name(source), chosen | options | {"client": ...})
        return cast(Graph, distributed().read(source, client, request, rules, call, options))
    adapter = adapter_for(source)
    own = check_options(read_options(adapter), options, "Reading this source")
    progress.report("Reading")
    return _noting(assemble(adapter.read(source, request, **own), rules), source, chosen | own)


def is_distributed(source: object) -> bool:
    return isinstance(source, Remote) or is_instance(source, "dask.dataframe", "DataFrame")


def distributed() -> ModuleType:
    """Dask is an optional extra, so nothing loads it before a user brings a cluster."""
    try:
        return import_module("graphkit.distributed")
    except ModuleNotFoundError as error:
        raise InvalidOption(
            f"A cluster needs the module {error.name}: install graphkit with its extra 'dask'."
        ) from None


def read_points(source: object, *, features: str | Sequence[str] | None = None, **options: Any) -> Points:
    """Pull a vector for each point from a store.

    Args:
        source: An array with a row for each point, a data frame, the path of a table, or any store that `read` takes.
        features: The columns or node properties that hold numbers or vectors. In a table, by default or for "*", all
            numeric columns but ids and labels.
        options: The store's own options.

    >>> read_points([[0, 1], [2, 3], [4, 5]])
    Points(3 in 2 dimensions)
    """
    names = _names(features, "features")
    if isinstance(source, Points | np.ndarray | list):
        if names or options:
            raise InvalidOption("These are points already, with no features or options to choose.")
        if isinstance(source, Points):
            return source
        return assemble_points(Vectors(range(len(source)), {"the features": source}, {}))
    if not isinstance(source, Graph) and isinstance(adapter := adapter_for(source), PointReader):
        own = check_options(named_options(adapter.read_points, skip=2), options, "Reading these points")
        points = assemble_points(adapter.read_points(source, names or None, **own))
        return _noting(points, source, own | {"features": names or ["*"]})
    if not names:
        raise InvalidOption("Name the node properties that hold the points with the option features.")
    graph = (
        with_attributes(source, names)
        if isinstance(source, Graph)
        else read(source, weight=None, node_attributes=names, **options)
    )
    columns = {repr(name): graph.node_attributes[name] for name in names}
    points = assemble_points(Vectors(graph.ids, columns, {"features": names}, graph.origin.evidence))
    return _noting(points, source, options | {"features": names})


def _noting(nodes: _Nodes, source: object, options: Mapping[str, object]) -> _Nodes:
    return replace(nodes, origin=replace(nodes.origin, call=Call.of(source_name(source), options)))


def with_attributes(graph: Graph, names: Sequence[str]) -> Graph:
    for name in names:
        if name not in graph.node_attributes:
            raise InvalidOption(f"The graph was read without {name!r}. Give read node_attributes=[{name!r}].")
    return graph


def write(
    result: Result | Graph, target: object, *, properties: Properties = None, overwrite: bool = False, **options: object
) -> None:
    """Store a result's columns as node properties, or save them as a node table. All or nothing.

    Args:
        result: What an algorithm returned; or a `Graph`, to save it as a file or create it in Neo4j.
        target: A networkx or igraph graph, a Neo4j driver or URI, or a path such as nodes.csv or graph.gexf.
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
    adapter = writer_for(target)
    if isinstance(result, Graph):
        if not isinstance(adapter, GraphWriter):
            raise InvalidInput("A Graph can be saved as a file, or in Neo4j. To store properties, write a result.")
        own = check_options(named_options(adapter.write_graph, skip=3), options, "Writing a Graph to this target")
        adapter.write_graph(target, result, overwrite, **own)
        return
    own = check_options(write_options(adapter), options, "Writing to this target")
    columns = result.columns()
    names = stored_names(list(columns), properties)
    values = {stored: columns[column].tolist() for column, stored in names.items()}
    progress.report("Writing")
    adapter.write(target, NodeTable(values, overwrite, result.source), **own)


def read_values(path: os.PathLike[str]) -> StoredValues:
    return cast(ValueReader, adapter_for(path)).read_values(path)


def _names(given: object, option: str) -> list[str]:
    names = [] if given is None else given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str) for name in names):
        raise InvalidOption(f"{option} must name node attributes, not {given!r:.60}.")
    return [str(name) for name in names]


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
    # Any text can be a path, so files are asked last.
    for point in sorted(points, key=lambda point: point.name == "files"):
        with passing_over(f"The adapter {point.name!r}"):
            adapter = point.load()
            read_options(adapter)  # An adapter with no usable signature fails here, and not in every command.
            if isinstance(adapter, Writer):
                write_options(adapter)
            loaded.append(adapter)
    return loaded


@contextmanager
def passing_over(what: str) -> Iterator[None]:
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
        "a data frame of edges, a Neo4j driver, a bolt:// or neo4j:// URI, or a path."
    )


def writer_for(store: object) -> Writer:
    adapter: Any = None if isinstance(store, Graph) else adapter_for(store)
    if not isinstance(adapter, Writer):
        raise InvalidInput(
            "This target cannot hold node properties. Write to a networkx or igraph graph, Neo4j or a file."
        )
    return adapter


def read_options(adapter: Reader) -> dict[str, Option]:
    return named_options(adapter.read, skip=2)


def write_options(adapter: Writer) -> dict[str, Option]:
    return named_options(adapter.write, skip=2)
