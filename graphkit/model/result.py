"""What every algorithm returns."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit.model.formatting import readable, shortened
from graphkit.model.graph import Ids, Immutable, Nodes, Origin
from graphkit.model.node_rows import beside
from graphkit.model.provenance import Call
from graphkit.model.tables import EDGE_ENDS, GROUP_COLUMNS, Table, TableName, ids_at
from graphkit.model.tables import Groups as Groups

if TYPE_CHECKING:
    import pandas as pd

_Class = TypeVar("_Class", bound=type)

_ROWS_IN_A_NOTEBOOK = 5


class Column(NamedTuple):
    """A node property that a result writes."""

    path: str
    """The field that holds it; dotted where it is in a nested result."""
    type: type


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def result_class(cls: _Class) -> _Class:
    """Make a frozen dataclass that keeps `Result`'s short repr."""
    dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)
    return cls


@result_class
class Result(Immutable):
    """Per-node columns in the order of `ids`, and figures about the whole graph."""

    COLUMNS: ClassVar[Mapping[str, Column]] = {}
    HAS_MAIN_COLUMN: ClassVar[bool] = True
    """Whether the first column is the answer itself, and the others only go with it."""
    EDGES: ClassVar[Mapping[str, type] | None] = None
    """The columns of the edge table after `source` and `target`, which `edge_columns` gives."""
    GROUPS: ClassVar[Groups | None] = None
    MAIN_TABLE: ClassVar[TableName | None] = None
    """The table that is the answer. By default that is the groups, else the edges, else the nodes."""

    source: Nodes
    """The graph or points that it is about."""
    call: Call | None = None

    @property
    def ids(self) -> Ids:
        return self.source.ids

    @property
    def origin(self) -> Origin:
        return self.source.origin

    def columns(self) -> dict[str, NDArray[Any]]:
        """Return the node properties that `write` stores, by name."""
        found = {name: self._follow(column.path) for name, column in self.COLUMNS.items()}
        return {name: values for name, values in found.items() if values is not None}

    def edge_columns(self) -> Table:
        """Return `source` and `target` as node positions, and the columns of `EDGES`."""
        raise NotImplementedError

    def group_columns(self) -> Table:
        """Return the result's own columns, with a value for each label in use, in rising order.

        A shared column that the result knows already, such as `conductance`, may be among them.
        """
        return {}

    @classmethod
    def table_types(cls) -> dict[TableName, dict[str, type]]:
        """Return the type of each column, for each table that this kind of result has."""
        types: dict[TableName, dict[str, type]] = {
            "nodes": {"id": object, **{name: column.type for name, column in cls.COLUMNS.items()}}
        }
        if cls.EDGES is not None:
            types["edges"] = {**EDGE_ENDS, **cls.EDGES}
        if cls.GROUPS is not None:
            types["groups"] = {**GROUP_COLUMNS, **cls.GROUPS.columns}
        return types

    @classmethod
    def main_table(cls) -> TableName:
        return cls.MAIN_TABLE or list(cls.table_types())[-1]

    def table(self, name: TableName = "nodes", *, by: str | None = None) -> Table:
        """Return a whole table, as arrays by column name."""
        if name not in self.table_types():
            raise InvalidOption(f"{type(self).__name__} has no table {name!r}.")
        if name == "edges":
            columns = self.edge_columns()
            ends = {end: ids_at(self.ids, np.asarray(columns[end])) for end in EDGE_ENDS}
            return {**ends, **{column: np.asarray(columns[column]) for column in self.EDGES or {} if column in columns}}
        if name == "groups" and self.GROUPS:
            labels = self._follow(self.GROUPS.path)
            groups, sizes = np.unique(labels[labels >= 0], return_counts=True)
            return {"group": groups, "size": sizes, **self.group_columns()}
        return {"id": ids_at(self.ids, np.arange(len(self.ids))), **self.columns()}

    def figures(self) -> dict[str, Any]:
        """Return the result's own numbers, and those of the results nested in it."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: value.figures() if isinstance(value, Result) else value
            for name, value in values.items()
            if isinstance(value, Result | int | float | str)
        }

    def summary(self) -> dict[str, Any]:
        """Return the graph's size, the figures, and how the input was read, in a form fit for JSON."""
        return {
            "node_count": self.origin.node_count,
            "edge_count": self.origin.edge_count,
            **self.figures(),
            "input": deepcopy(dict(self.origin.notes)),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """Return a node table: the column `id`, those of the table that was read as `nodes`, then `columns()`."""
        import pandas as pd

        # Left to itself pandas would turn the ids 1 and 2.5 into floats.
        mixed = len(set(map(type, self.ids))) > 1
        ids = pd.Series(list(self.ids), dtype=object if mixed else None)
        columns = {name: values.tolist() if values.ndim > 1 else values for name, values in self.columns().items()}
        table = self.origin.node_table
        attributes = beside(table.attributes, {"id", *columns}) if table else {}
        return pd.DataFrame({"id": ids, **{name: _series(values) for name, values in attributes.items()}, **columns})

    def _follow(self, path: str) -> Any:
        value: Any = self
        for name in path.split("."):
            value = None if value is None else getattr(value, name)
        return value

    def _headline(self) -> Mapping[str, object]:
        return {name: value for name, value in self.figures().items() if not isinstance(value, list)}

    def __repr__(self) -> str:
        shown = [
            f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in self._headline().items()
        ]
        return f"{type(self).__name__}({', '.join([f'{len(self.ids):,} nodes', *shown])})"

    def _repr_html_(self) -> str:
        """Show a notebook the headline figures over the first rows of the node table."""
        columns = {name: values[:_ROWS_IN_A_NOTEBOOK].tolist() for name, values in self.columns().items()}
        ids = [shortened(node, 60) for node in self.ids[:_ROWS_IN_A_NOTEBOOK]]
        rows = [[node, *map(readable, values)] for node, *values in zip(ids, *columns.values(), strict=True)]
        if len(self.ids) > len(ids):
            rows.append(["…"] * (1 + len(columns)))
        head = "".join(f"<th>{escape(name)}</th>" for name in ["id", *columns])
        body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
        return f"<p>{escape(repr(self))}</p><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _series(values: Sequence[Any]) -> "pd.Series[Any]":
    """Whole numbers stay so beside an empty cell, where pandas would round long ones to floats."""
    import pandas as pd

    has_gaps = set(map(type, values)) == {int, type(None)}
    return pd.Series(pd.array(list(values)) if has_gaps else list(values))


def require_result(given: object) -> Result:
    if not isinstance(given, Result):
        raise InvalidInput(f"This takes a result, such as that of analyze, not a {type(given).__name__}.")
    return given
