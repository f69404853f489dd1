"""What is known of the nodes besides their edges: their attributes, and the names that people call them by."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidOption, suggestion
from graphkit.model.graph import Graph, Nodes
from graphkit.model.node_rows import name_attributes
from graphkit.model.snapshots import serves_exports_alone


def all_attributes(nodes: Nodes) -> dict[str, Sequence[Any]]:
    """Return the attributes that were read, and the store's others where it can be asked for them."""
    stored: dict[str, Sequence[Any]] = {}
    if nodes.origin.original and not serves_exports_alone(nodes.origin.original):
        network = nodes.origin.original()
        if network.node_attributes:
            places = {node: row for row, node in enumerate(network.ids)}
            rows = [places.get(node) for node in nodes.ids]
            for name, values in network.node_attributes.items():
                stored[name] = [None if row is None else values[row] for row in rows]
    return stored | dict(_read_attributes(nodes))


def attribute(nodes: Nodes, name: str) -> Sequence[Any]:
    known = _read_attributes(nodes)
    if name not in known:
        known = all_attributes(nodes)
    if name not in known:
        advice = "Read it with the option node_attributes, or from a node table with the option nodes."
        if not isinstance(nodes, Graph):
            advice = "Points and graphs on a cluster keep none: give a value for each node, or a file of them."
        hint = f"{suggestion(name, known)} " if known else ""
        raise InvalidOption(f"The nodes have no attribute {name!r}. {hint}{advice}")
    return known[name]


def naming_columns(nodes: Nodes) -> list[Sequence[Any]]:
    """Return the attributes that name nodes. A node table's come before the store's own."""
    attributes, table = _read_attributes(nodes), nodes.origin.node_table
    names = [*name_attributes(table.attributes if table else ()), *name_attributes(attributes)]
    return [attributes[name] for name in names if name in attributes]


def names_at(nodes: Nodes, positions: NDArray[np.integer[Any]]) -> list[str]:
    """Return the nodes' names, and the id as text for a node that has none."""
    places = positions.tolist()
    names = [str(nodes.ids[node]) for node in places]
    for column in reversed(naming_columns(nodes)):
        own = map(column.__getitem__, places)
        names = [new if isinstance(new, str) and new else old for new, old in zip(own, names, strict=True)]
    return names


def _read_attributes(nodes: Nodes) -> Mapping[str, Sequence[Any]]:
    return nodes.node_attributes if isinstance(nodes, Graph) else {}
