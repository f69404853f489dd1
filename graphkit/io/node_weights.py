"""Node weights that come from outside the store: an array, a mapping or a file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.adapter import StoredValues, is_instance
from graphkit.io.node_files import ColumnNames, as_number, file_values, in_node_order
from graphkit.io.value_tables import table_rows
from graphkit.model.edges import RawWeights, is_missing
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Ids

_COLUMNS = ColumnNames("weight", ("weights", "load", "cost", "size", "work"))


def outside_weights(given: object) -> object:
    """Return the path or the values that the option node_weight holds, or None if it names attributes."""
    given = table_rows(given)
    if given is None or isinstance(given, os.PathLike | Mapping) or hasattr(given, "items"):
        return given
    items: Any = [given] if isinstance(given, str) else given
    if not isinstance(items, Sequence | np.ndarray | set) or getattr(items, "ndim", 1) == 0:
        return None  # The option's own check names what is wrong.
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return given
    if not (paths := [Path(item) for item in items if _is_path(item)]):
        return None
    if len(items) > 1:
        raise InvalidOption("node_weight takes one file. For several weights a node, name columns of a node table.")
    return paths[0]


def weights_of(given: Any, stored: StoredValues | None, ids: Ids) -> RawWeights:
    """Return a weight, or a row of them, for each node. `stored` is what the file holds, if `given` is a path."""
    if stored is not None:
        given = file_values(stored, ids, "node_weight", _COLUMNS)
    elif is_instance(given, "pandas", "DataFrame"):
        return np.column_stack([np.array(weights_of(column, None, ids), object) for _, column in given.items()])
    array = np.array(given, None if isinstance(given, np.ndarray) else object) if not hasattr(given, "items") else None
    if array is not None and array.ndim == 2:
        if len(array) != len(ids):
            raise InvalidOption(f"node_weight must have a row for each of the {len(ids):,} nodes, not {len(array):,}.")
        return array
    values = in_node_order(given, ids, "node_weight", is_from_file=stored is not None)
    if hasattr(given, "items"):
        values = [None if is_missing(value) else value for value in values]
    return numbers_for_text(values)


def numbers_for_text(values: RawWeights) -> list[Any]:
    """Return the values with numerals as numbers. Other text stays, for the input rules to name."""
    numbers = (as_number(value) if isinstance(value, str) else value for value in values)
    return [value if is_missing(number) else number for value, number in zip(values, numbers, strict=True)]


def _is_path(item: object) -> bool:
    """A bare word stays an attribute's name, whatever files lie in the working folder. These tests never raise."""
    if not isinstance(item, str):
        return True
    return ("." in item or os.sep in item) and os.path.exists(os.path.expanduser(item))  # noqa: PTH110, PTH111
