"""A value for each node, from a table or a column in memory."""

from typing import TYPE_CHECKING, Any

from graphkit.io.node_files import ColumnNames, pick_column
from graphkit.model.arrow import from_arrow, is_arrow
from graphkit.model.errors import InvalidOption
from graphkit.model.libraries import is_instance
from graphkit.model.node_rows import ID_WORDS, word_of

if TYPE_CHECKING:
    import pandas as pd


def table_values(given: Any, option: str, column_names: ColumnNames) -> Any:
    """Return a table's values as a series by id, or as a list if it has no ids. Anything else stays as it is.

    The ids are a column such as `id`, or else the index, or else the first of several columns.
    """
    is_from_arrow, given = is_arrow(given), from_arrow(given)
    if not is_instance(given, "pandas", "DataFrame"):
        return given
    table = _indexed_by_id(given)
    # A frame that was filtered or sorted keeps its row numbers, which would name numbered nodes by accident.
    if table.index.name is None and table.index.dtype.kind in "iu" and table.shape[1] > 1:
        first = table.iloc[:, 0]
        if not (first.is_unique and (first.dtype.kind == "O" or (first.dtype.kind in "iu" and table.shape[1] == 2))):
            raise InvalidOption(f"Cannot tell which column of {option} holds the nodes' ids. Name it 'id'.")
        table = table.set_index(table.columns[0])
    elif _lacks_ids(table) and table.shape[1] and is_from_arrow:
        return _with_none(table).iloc[:, 0].tolist()
    names = list(map(str, table.columns))
    return _with_none(table).iloc[:, names.index(pick_column(names, option, column_names))]


def table_rows(given: Any) -> Any:
    """Return an Arrow table as a data frame indexed by its column of ids, or as an array if it has none."""
    if not is_arrow(given) or isinstance(given := from_arrow(given), list):
        return given
    table = _indexed_by_id(given)
    return _with_none(table).to_numpy() if _lacks_ids(table) else table


def _indexed_by_id(table: "pd.DataFrame") -> "pd.DataFrame":
    names = [name for word in ID_WORDS for name in table.columns if word_of(str(name)) == word]
    return table.set_index(names[0]) if names else table


def _lacks_ids(table: "pd.DataFrame") -> bool:
    return is_instance(table.index, "pandas", "RangeIndex") and table.index.name is None


def _with_none(table: "pd.DataFrame") -> "pd.DataFrame":
    return table.astype(object).where(table.notna(), None)
