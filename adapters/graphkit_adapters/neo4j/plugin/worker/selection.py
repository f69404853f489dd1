"""The keys that select a graph, and the names of its nodes."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidOption


def check_selection(options: Mapping[str, object]) -> None:
    """Raise if the keys that were given contradict each other."""
    given = options.keys()
    if {"graph", "edges"} <= given:
        raise InvalidOption("graph and edges each bring a whole graph: give one of them.")
    for key in given & {"graph", "edges"}:
        if given & {"node_labels", "relationship_types"}:
            raise InvalidOption(f"{key} brings its own nodes: give it without nodeLabels and relationshipTypes.")
        if isinstance(weight := options.get("weight"), str) and weight != "weight":
            raise InvalidOption(
                f"{key} brings its own weights, so relationshipWeightProperty cannot name {weight!r}. "
                "Give each edge its weight after its source and target."
            )
    if {"nodes", "node_labels"} <= given:
        raise InvalidOption("nodes and nodeLabels each select the nodes: give one of them.")


def element_ids(prefix: str, numbers: NDArray[np.int64]) -> tuple[str, ...]:
    return tuple([f"{prefix}{number}" for number in numbers.tolist()])
