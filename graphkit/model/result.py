"""What every algorithm returns."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from graphkit.model import extensions
from graphkit.model.attributes import names_at, naming_columns
from graphkit.model.errors import InvalidInput, InvalidOption, listing, suggestion
from graphkit.model.formatting import readable, shortened
from graphkit.model.graph import Graph, Ids, Immutable, Nodes, Origin, Remote
from graphkit.model.node_rows import beside
from graphkit.model.numbering import Numbering
from graphkit.model.provenance import Call
from graphkit.model.tables import EDGE_ENDS, GROUP_COLUMNS, MAKE_UP_COLUMNS, Table, TableName, ids_at, objects
from graphkit.model.tables import Groups as Groups

if TYPE_CHECKING:
    import pandas as pd

_Class = TypeVar("_Class", bound=type)

_ROWS_IN_A_NOTEBOOK = 5
_INDEX_COLUMNS = ("part", "side", "bottleneck_side")


class Column(NamedTuple):
    """A node property that a result writes."""

    path: str
    """The field that holds it; dotted where it is in a nested result."""
    type: type


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def result_class(cls: _Class) -> _Class:
    """Make a frozen dataclass that keeps `Result`'s short repr."""
    dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)
    vars(cls)["__init__"].__annotations__ = {}  # In help(), NumPy's long type names would bury the docstring.
    return cls


@result_class
class Result(Immutable):
    """The base of every algorithm's result. Arrays with a value for each node are in the order of `ids`.

    `to_pandas()` gives a table, `summary()` gives the figures for the whole graph, and `graphkit.write` stores it.
    """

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

    def numberings(self) -> dict[str, Numbering]:
        """Return where the numbers come from, for each of `columns()` whose numbers name groups."""
        return {name: self._numbering(name) for name in self.columns() if self.COLUMNS[name].path.endswith("labels")}

    def is_seeded_without_edges(self) -> bool:
        """Return whether earlier labels were to be kept on a graph that has no edge."""
        is_graph = isinstance(self.source, Graph | Remote)
        return is_graph and not self.origin.edge_count and self._option("previous") is not None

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

    @classmethod
    def column_types(cls, name: TableName, by: object = None) -> dict[str, type]:
        """Return the declared columns of one table. Raise if there is no such table, or `by` does not go with it."""
        tables = cls.table_types()
        if not isinstance(name, str) or name not in tables:
            raise InvalidOption(f"{cls.__name__} has no table {name!r}; it has {listing(tables)}.")
        if by is not None and name != "groups":
            raise InvalidOption(f"by gives the make-up of groups, so it does not go with the table {name!r}.")
        return tables[name] | ({} if by is None else dict(MAKE_UP_COLUMNS))

    @classmethod
    def columns_to_group_by(cls) -> list[str]:
        """Return the node columns that `by` may name, which are all but the groups' own."""
        return [name for name, column in cls.COLUMNS.items() if cls.GROUPS and column.path != cls.GROUPS.path]

    def group_labels(self) -> NDArray[np.integer[Any]]:
        """Return each node's group in the group table, or a negative number."""
        if self.GROUPS is None:
            raise InvalidOption(f"{type(self).__name__} has no groups.")
        return np.asarray(self._follow(self.GROUPS.path))

    def table(self, name: TableName = "nodes", *, by: object = None, columns: Sequence[str] | None = None) -> Table:
        """Return a whole table, as arrays by column name.

        Args:
            by: For the groups table: show each group's composition by this node attribute. It may also be a file's
            path, a value for each node, or another result.
            columns: Compute only these. The groups' `algebraic_connectivity` takes an eigensolve.
        """
        declared = list(self.column_types(name, by))
        if name == "groups":
            found: Table = extensions.group_table(self, declared if columns is None else columns, by)
        elif name == "edges":
            found = self.edge_columns()
            ends = {end: np.asarray(found[end]) for end in EDGE_ENDS}
            found = found | {end: ids_at(self.ids, nodes) for end, nodes in ends.items()}
            if naming_columns(self.source):
                names = {f"{end}_name": objects(names_at(self.source, nodes)) for end, nodes in ends.items()}
                if any(names[f"{end}_name"].tolist() != list(map(str, found[end])) for end in ends):
                    found, declared = found | names, [*declared, *names]
        else:
            found = {"id": ids_at(self.ids, np.arange(len(self.ids))), **self.columns()}
        for column in columns or ():
            if column not in declared:
                raise InvalidOption(f"The table {name!r} has no column {column!r}. {suggestion(column, declared)}")
        return {column: np.asarray(found[column]) for column in columns or declared if column in found}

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

    def to_pandas(self, table: TableName = "nodes", *, by: object = None) -> "pd.DataFrame":
        """Return the table of nodes, edges or groups. `table()` describes `by`.

        The node table has the column `id`, those of the table that was read as `nodes`, then `columns()`.
        """
        import pandas as pd

        self.column_types(table, by)
        if table != "nodes":
            return pd.DataFrame({name: _column(values) for name, values in self.table(table, by=by).items()})
        # Left to itself pandas would turn the ids 1 and 2.5 into floats.
        mixed = len(set(map(type, self.ids))) > 1
        ids = pd.Series(list(self.ids), dtype=object if mixed else None)
        columns = {name: values.tolist() if values.ndim > 1 else values for name, values in self.columns().items()}
        joined = self.origin.node_table
        attributes = beside(joined.attributes, {"id", *columns}) if joined else {}
        return pd.DataFrame({"id": ids, **{name: _series(values) for name, values in attributes.items()}, **columns})

    def _numbering(self, column: str) -> Numbering:
        if column in _INDEX_COLUMNS:
            is_chosen = any(self._option(name) is not None for name in ("initial", "pinned"))
            return Numbering(first_new=None if is_chosen else 0, is_index=True)
        nested, _, _ = self.COLUMNS[column].path.rpartition(".")
        if nested:
            owner: Result = self._follow(nested)
            return owner._numbering(next(iter(owner.COLUMNS)))
        if (previous := self._option("previous")) is None:
            return Numbering()
        seed = previous if isinstance(previous, str) else None
        if (history := self._follow("history")) is None:
            return Numbering(seed=seed, fault="names a property that no node has", is_first_run=True)
        return Numbering(first_new=history.first_new, seed=seed, fault=history.fault)

    def _option(self, name: str) -> object:
        return self.call.options.get(name) if self.call else None

    def _follow(self, path: str) -> Any:
        value: Any = self
        for name in path.split("."):
            value = None if value is None else getattr(value, name)
        return value

    def _headline(self) -> Mapping[str, object]:
        return {name: value for name, value in self.figures().items() if not isinstance(value, list)}

    if not TYPE_CHECKING:  # A type checker should still catch a misspelt field.

        def __getattr__(self, name: str) -> object:
            """Return a figure that `print` shows and that is no field."""
            # Copying and unpickling look for attributes before there are any fields to compute a headline from.
            if not name.startswith("_") and name not in self.__dataclass_fields__ and not hasattr(type(self), name):
                headline = self._headline()
                if name in headline:
                    return headline[name]
            return object.__getattribute__(self, name)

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


def _column(values: NDArray[Any]) -> "pd.Series[Any]":
    """Objects of one type get pandas' type for it. Mixed ones, such as the ids 1 and 2.5, stay as they are."""
    import pandas as pd

    if values.dtype != object and values.ndim == 1:
        return pd.Series(values)
    cells = values.tolist()
    return _series(cells) if len(set(map(type, cells)) - {type(None)}) == 1 else pd.Series(cells, dtype=object)


def _series(values: Sequence[Any]) -> "pd.Series[Any]":
    """Whole numbers stay so beside an empty cell, where pandas would round long ones to floats."""
    import pandas as pd

    has_gaps = set(map(type, values)) == {int, type(None)}
    return pd.Series(pd.array(list(values)) if has_gaps else list(values))


def require_result(given: object) -> Result:
    if not isinstance(given, Result):
        raise InvalidInput(f"This takes a result, such as that of analyze, not a {type(given).__name__}.")
    return given
