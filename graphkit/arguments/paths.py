"""Tells whether the text given for an option is a file's path, or a name within the graph."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from graphkit.io import stores
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit.model.graph import Graph, Nodes
from graphkit.model.options import NodeValues, Option

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".parquet", ".xlsx")


def may_be_path(text: str) -> bool:
    """A table's name counts even if the file is missing, so that the error is about the file."""
    path = os.path.expanduser(text)  # noqa: PTH111 (Path's methods raise for a long name or an unknown user)
    exists = os.path.isfile if _is_bare_word(text) else os.path.exists
    return exists(path) or text.lower().endswith(_TABLE_SUFFIXES)


def path_or_value(source: object, option: Option | None, given: object) -> object:
    """Return text as a path if the option takes a file, unless the text names a node attribute or the start node."""
    if option is None or not isinstance(given, str) or not (option.kind is NodeValues or option.name == "start"):
        return given
    if not may_be_path(given):
        return given
    if option.name == "start":
        graph = _graph_of(source, weight=None)
        return given if graph is not None and given in map(str, graph.ids) else Path(given)
    # A database need not have the property of earlier labels yet.
    if option.name == "previous" and _is_bare_word(given) and _reads_previous(source, given):
        return given
    return given if _has_attribute(source, given, {"weight": None}) else Path(given)


def with_weights_file(source: object, options: Mapping[str, object]) -> dict[str, object]:
    """Return the options of `read`, with node_weight as a path if it is a bare word that names only a file."""
    given = options.get("node_weight")
    is_file = isinstance(given, str) and _is_bare_word(given) and may_be_path(given)
    if is_file and not _has_attribute(source, str(given), {**options, "node_weight": None}):
        return {**options, "node_weight": Path(str(given))}
    return dict(options)


def _is_bare_word(text: str) -> bool:
    return not {".", "/", os.sep} & set(text)


def _reads_previous(source: object, name: str) -> bool:
    try:
        return bool(stores.previous_option(source, name))
    except InvalidInput:  # Points have no adapter.
        return False


def _has_attribute(source: object, name: str, options: Mapping[str, object]) -> bool:
    graph = _graph_of(source, **{**options, "node_attributes": [name]})
    return graph is not None and name in graph.node_attributes


def _graph_of(source: object, **options: object) -> Graph | None:
    """Return None if the source cannot be read that way. Any other fault in it shows when the real read follows."""
    if isinstance(source, Nodes | Iterator):  # Reading would use an iterator up.
        return source if isinstance(source, Graph) else None
    try:
        return stores.read(source, **options)
    except (InvalidInput, InvalidOption):
        return None
