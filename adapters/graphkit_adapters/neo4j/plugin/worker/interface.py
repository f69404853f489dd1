"""The catalog as Cypher sees it: camelCase names, and the keys that Graph Data Science users know."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from graphkit.catalog import CATALOG, Algorithm
from graphkit.model.edges import Merge, Transform
from graphkit.model.options import Option, options_of

MODES = ("stream", "stats", "write")

_PROTOCOL = 1  # raise it when the messages change
_RENAMED = {"seed": "randomSeed", "threads": "concurrency"}


def _reading(
    node_labels: Sequence[str] = ("*",),
    relationship_types: Sequence[str] = ("*",),
    relationship_weight_property: str | None = "weight",
    node_weight_property: Sequence[str] | None = None,
    edges: bool | None = None,
    directed: bool | None = None,
    parallel: Merge = "sum",
    reciprocal: Merge = "max",
    transform: Transform | None = None,
    ceiling: float | None = None,
) -> None:
    """The keys that select a graph.

    Args:
        node_labels: Take the nodes that have any of these labels.
        relationship_types: Take the relationships of these types.
        relationship_weight_property: The weights' property; null for none. Left out, weight is used if it exists.
        node_weight_property: The node weights' property; a list for several balance constraints.
        edges: A list of [source, target] or [source, target, weight] to use in place of stored relationships.
        directed: Keep arcs and self-loops. Left out, only the algorithms that follow arcs keep them.
        parallel: How repeats of an edge merge.
        reciprocal: How a-b merges with b-a.
        transform: Applied to each weight first: neg-log10 for E-values, abs, or pattern.
        ceiling: Caps each weight; 200 by default after neg-log10.
    """


def _writing(write_property: object = None, overwrite: bool = False) -> None:
    """The keys of the write mode.

    Args:
        write_property: A name for the main column, or a map from the columns to write to their names.
        overwrite: Replace properties that already exist.
    """


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return _RENAMED.get(name, first + "".join(word.title() for word in rest))


ALGORITHMS = {camel_case(name): algorithm for name, algorithm in CATALOG.items()}


def keys_of(algorithm: Algorithm) -> dict[str, Option]:
    options = algorithm.options | options_of(_reading, skip=0) | options_of(_writing, skip=0)
    return {camel_case(name): option for name, option in options.items()}


@cache
def describe() -> dict[str, Any]:
    """What the JAR is generated from. Its version changes with anything that the JAR relies on."""
    algorithms = [
        {
            "name": name,
            "description": algorithm.description,
            "procedures": [f"graphkit.{name}.{mode}" for mode in MODES],
            "columns": {column: declared.type.__name__ for column, declared in algorithm.columns.items()},
            "options": {key: option.default for key, option in keys_of(algorithm).items()},
            "help": {key: "Required. " * option.required + option.help for key, option in keys_of(algorithm).items()},
        }
        for name, algorithm in ALGORITHMS.items()
    ]
    shape = json.dumps([_PROTOCOL, [(entry["name"], entry["columns"]) for entry in algorithms]])
    digest = hashlib.sha256(shape.encode()).hexdigest()[:8]
    return {"version": f"{version('graphkit-analytics')}+{digest}", "algorithms": algorithms}
