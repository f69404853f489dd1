"""The column of a result that a file of labels holds."""

from typing import Any

from graphkit.adapter import NodeTable
from graphkit.model.errors import InvalidOption, listing


def single_column(table: NodeTable, usual: str = "part") -> list[Any]:
    columns = [table.columns[usual]] if usual in table.columns else list(table.columns.values())
    if len(columns) != 1 or not all(isinstance(label, int) for label in columns[0][:1]):
        raise InvalidOption(
            f"This file holds one column of labels; pick it from {listing(table.columns)} with properties."
        )
    return columns[0]
