"""Options that give a value for each node, in whatever form the user has them."""

import os
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np

from graphkit.io.node_files import GROUPS, PARTS, WEIGHTS, ColumnNames, as_number, file_values, in_node_order
from graphkit.io.stores import read_values
from graphkit.io.value_tables import table_values
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.options import NodeValues
from graphkit.model.result import Result
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import FREE


def by_node(graph: Graph, given: NodeValues, option: str, column_names: ColumnNames = GROUPS) -> list[Any]:
    """Return the values in the order of the graph's nodes, with None where there is none."""
    if isinstance(given, str):
        return list(graph.node_attributes[given])
    values = table_values(given, option, column_names)
    if isinstance(given, os.PathLike):
        values = file_values(read_values(given), graph.ids, option, column_names)
    elif isinstance(given, Result):
        if not hasattr(given, "labels"):
            raise InvalidOption(f"{option} needs a result that has labels, not a {type(given).__name__}.")
        values = given.labels if given.ids is graph.ids else dict(zip(given.ids, given.labels.tolist(), strict=True))
    return in_node_order(values, graph.ids, option, is_from_file=isinstance(given, os.PathLike))


def part_numbers(graph: Graph, given: NodeValues, option: str, parts: int, may_lack: bool) -> Ints:
    values = by_node(graph, given, option, PARTS)
    numbers = np.array([FREE if value is None else as_number(value) for value in values])
    is_valid = (numbers == np.floor(numbers)) & (numbers >= (FREE if may_lack else 0)) & (numbers < parts)
    if not is_valid.all():
        node = int(is_valid.argmin())
        raise InvalidOption(
            f"{option} gives node {graph.ids[node]!r} the part {values[node]!r}; parts run from 0 to {parts - 1}."
        )
    return numbers.astype(np.int32)


def position(graph: Graph, node: object, option: str) -> int:
    """Return the node's position. A command line gives every id as text, so that is tried too."""
    if not isinstance(node, Hashable):
        raise InvalidOption(f"{option} must be a node's id, not a {type(node).__name__}.")
    with suppress(ValueError):
        return graph.ids.index(node)
    with suppress(ValueError):
        return [str(each) for each in graph.ids].index(node)  # type: ignore[arg-type]
    raise InvalidOption(f"{option} names {node!r}, which is not a node of the graph.")


def distribution(graph: Graph, given: object, option: str) -> Floats:
    """Return a probability for each node: uniform for None, all on one given node, or in proportion to weights."""
    if given is None:
        return np.full(graph.node_count, 1 / graph.node_count)
    given = table_values(given, option, WEIGHTS)
    if isinstance(given, Hashable) and not isinstance(given, os.PathLike | Result):
        return np.eye(1, graph.node_count, position(graph, given, option)).ravel()
    values = by_node(graph, given, option, WEIGHTS)
    weights = np.array([0 if value is None else as_number(value) for value in values], float)
    rule = f"{option} must give the nodes weights that are zero or more, and not all zero"
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        node = int(is_valid.argmin())
        raise InvalidOption(f"{rule}; node {graph.ids[node]!r} has {values[node]!r}.")
    if not weights.any():
        raise InvalidOption(f"{rule}.")
    return np.asarray(weights / weights.sum())
