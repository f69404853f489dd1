"""How a result declares its tables of edges and of groups."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.graph import Ids

TableName = Literal["nodes", "edges", "groups"]
Table = dict[str, NDArray[Any]]
"""Arrays of one length, by column name."""

EDGE_ENDS: Mapping[str, type] = {"source": object, "target": object}
"""The first columns of every edge table. They hold node ids, of whatever type the store has."""
GROUP_COLUMNS: Mapping[str, type] = {
    "group": int,
    "size": int,
    "conductance": float,
    "algebraic_connectivity": float,
    "leading_members": str,
}
"""The first columns of every group table."""
MAKE_UP_COLUMNS: Mapping[str, type] = {"commonest": str, "commonest_share": float, "make_up": str}
"""The last columns of a group table that is asked for `by` an attribute."""


class Groups(NamedTuple):
    """A result's group table."""

    path: str
    """The field that holds each node's group; dotted where it is in a nested result. A negative label is no group."""
    columns: Mapping[str, type] = {}
    """The result's own columns, which its `group_columns` gives."""


def ids_at(ids: Ids, positions: NDArray[np.integer[Any]]) -> NDArray[np.object_]:
    return objects([ids[node] for node in positions.tolist()])


def objects(values: Sequence[Any]) -> NDArray[np.object_]:
    """Return a flat array, also of tuples."""
    return np.fromiter(values, object, len(values))


def cells_of(column: NDArray[Any]) -> list[Any]:
    """Return plain Python values, with None for NaN."""
    cells: list[Any] = column.tolist()
    return [None if cell != cell else cell for cell in cells] if column.dtype.kind == "f" else cells
