"""The catalog as Cypher sees it: camelCase names, and the keys that Graph Data Science users know."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from typing import Any

from graphkit.catalog import CATALOG, Algorithm
from graphkit.model.options import Option, options_of
from graphkit.model.read_options import NOT_IN_CYPHER, InputRules

MODES = ("stream", "stats", "write")
INPUT_OPTIONS = {
    each.name: options_of(InputRules, skip=0)[each.name]
    for each in fields(InputRules)
    if each.metadata != NOT_IN_CYPHER
}

_PROTOCOL = 3  # raise it when the messages change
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
        write_property: A name for the main column, or a map from the columns to write to their names.
        overwrite: Replace properties that already exist.
        clear_stale: Remove the written properties from all nodes outside the selection.
    """


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return _RENAMED.get(name, first + "".join(word.title() for word in rest))


ALGORITHMS = {camel_case(name): algorithm for name, algorithm in CATALOG.items()}


def keys_of(algorithm: Algorithm) -> dict[str, Option]:
    options = algorithm.options | options_of(_selecting, skip=0) | INPUT_OPTIONS | options_of(_writing, skip=0)
    return {camel_case(name): option for name, option in options.items()}


def _help(option: Option) -> str:
    return f"Required. {option.help}" if option.required else option.help


@cache
def describe() -> dict[str, Any]:
    """Return what the JAR is generated from. Its version changes with anything that the JAR relies on."""
    algorithms = [
        {
            "name": name,
            "description": algorithm.description,
            "procedures": [f"graphkit.{name}.{mode}" for mode in MODES],
            "columns": {column: declared.type.__name__ for column, declared in algorithm.columns.items()},
            "options": {key: option.shown_default for key, option in keys_of(algorithm).items()},
            "help": {key: _help(option) for key, option in keys_of(algorithm).items()},
        }
        for name, algorithm in ALGORITHMS.items()
    ]
    shape = json.dumps([_PROTOCOL, [(entry["name"], entry["columns"]) for entry in algorithms]])
    digest = hashlib.sha256(shape.encode()).hexdigest()[:8]
    return {"version": f"{version('graphkit-analytics')}+{digest}", "algorithms": algorithms}
