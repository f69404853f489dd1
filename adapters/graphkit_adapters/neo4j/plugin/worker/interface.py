"""The catalog as Cypher sees it: camelCase names, and the keys that Graph Data Science users know."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any

from graphkit.catalog import CATALOG, Algorithm
from graphkit.model.options import Option, Range, options_of
from graphkit.model.read_options import NOT_IN_CYPHER, InputRules
from graphkit_adapters.neo4j.plugin.worker.tables import column_kinds, has_levels

INPUT_OPTIONS = {
    each.name: options_of(InputRules, skip=0)[each.name]
    for each in fields(InputRules)
    if each.metadata != NOT_IN_CYPHER
}

_PROTOCOL = 5  # raise it when the messages change
_RENAMED = {
    "seed": "randomSeed",
    "previous": "seedProperty",
    "threads": "concurrency",
    "weight": "relationshipWeightProperty",
    "node_weight": "nodeWeightProperty",
}


def _selecting(
    node_labels: Sequence[str] = ("*",),
    relationship_types: Sequence[str] = ("*",),
    nodes: bool | None = None,
    graph: bool | None = None,
    edges: bool | None = None,
) -> None:
    """These keys select a graph.

    Args:
        node_labels: Take the nodes that have any of these labels.
        relationship_types: Take the relationships of these types.
        nodes: Take the nodes of this list, with or without edges, and the edges among them.
        graph: The value of graphkit.graph(source, target, weight), to use in place of stored relationships.
        edges: A list of [source, target] or [source, target, weight] to use in place of stored relationships.
    """


def _writing(write_property: object = None, overwrite: bool = False, clear_stale: bool = False) -> None:
    """These keys belong to the write mode.

    Args:
        write_property: A name for the main column, or a map from the columns to write to their names. A
            stream with seedProperty takes it too, as the property that the query will set.
        overwrite: Replace properties that already exist.
        clear_stale: Remove the written properties from the nodes that have left the selection.
    """


def _grouping(by: str | None = None) -> None:
    """This key belongs to the groups mode.

    Args:
        by: For groups, the property or other column of the result by which to give their make-up.
    """


def _nesting(include_intermediate_communities: bool = False, max_depth: Annotated[int, Range(at_least=0)] = 0) -> None:
    """These keys reach the levels within communities.

    Args:
        include_intermediate_communities: Also stream or write levels: a node's group at each level, fine to coarse.
        max_depth: For groups, also give the subgroups down to this many levels below the communities.
    """


KEY_MODES = {
    "write_property": ("write", "stream"),
    "by": ("groups",),
    "max_depth": ("groups",),
    "include_intermediate_communities": ("stream", "write"),
}
"""The keys that other modes refuse."""


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return _RENAMED.get(name, first + "".join(word.title() for word in rest))


ALGORITHMS = {camel_case(name): algorithm for name, algorithm in CATALOG.items()}


def keys_of(algorithm: Algorithm) -> dict[str, Option]:
    options = algorithm.options | options_of(_selecting, skip=0) | INPUT_OPTIONS | options_of(_writing, skip=0)
    if "groups" in algorithm.tables:
        options |= options_of(_grouping, skip=0)
    if has_levels(algorithm):
        options |= options_of(_nesting, skip=0)
    return {camel_case(name): option for name, option in options.items()}


def modes_of(algorithm: Algorithm) -> list[str]:
    return ["stream", "stats", "write", *(table for table in algorithm.tables if table != "nodes")]


@cache
def cypher_keys() -> dict[str, str]:
    """Map Python's name of every option to Cypher's. One algorithm's message may name another's option."""
    return {option.name: key for algorithm in ALGORITHMS.values() for key, option in keys_of(algorithm).items()}


def _help(option: Option) -> str:
    return f"Required. {option.help}" if option.required else option.help


@cache
def describe() -> dict[str, Any]:
    """Return what the JAR is generated from. Its version changes with anything that the JAR relies on."""
    algorithms = [
        {
            "name": name,
            "description": algorithm.description,
            "procedures": [f"graphkit.{name}.{mode}" for mode in modes_of(algorithm)],
            "columns": column_kinds(algorithm)["stream"],
            "tables": column_kinds(algorithm),
            "options": {key: option.shown_default for key, option in keys_of(algorithm).items()},
            "help": {key: _help(option) for key, option in keys_of(algorithm).items()},
        }
        for name, algorithm in ALGORITHMS.items()
    ]
    shape = json.dumps([_PROTOCOL, [(entry["name"], entry["tables"]) for entry in algorithms]])
    digest = hashlib.sha256(shape.encode()).hexdigest()[:8]
    return {"version": f"{version('graphkit-analytics')}+{digest}", "algorithms": algorithms}
