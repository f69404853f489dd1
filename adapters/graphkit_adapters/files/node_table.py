"""A result as a file: the column `id`, then one for each property."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphkit.adapter import NodeTable
from graphkit.errors import InvalidOption
from graphkit.node_sets import plain

_FORMULA = re.compile(r"(?![+-]?[\d.]*\Z)\s*[=+\-@]")


def save_delimited(path: Path, table: NodeTable, delimiter: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        table = replace(table, columns=_one_number_a_cell(table))
        writer.writerow(map(_as_text, _names(table)))
        writer.writerows(zip(map(_as_text, table.ids), *table.columns.values(), strict=True))


def save_json(path: Path, table: NodeTable) -> None:
    names = _names(table)
    rows = [dict(zip(names, row, strict=True)) for row in zip(table.ids, *table.columns.values(), strict=True)]
    path.write_text(json.dumps(rows, ensure_ascii=False, default=plain), encoding="utf-8")


def _one_number_a_cell(table: NodeTable) -> dict[str, list[Any]]:
    """A vector becomes the columns name_0, name_1, ..."""
    columns: dict[str, list[Any]] = {}
    for name, values in table.columns.items():
        if values and isinstance(values[0], list):
            columns |= {f"{name}_{axis}": list(own) for axis, own in enumerate(zip(*values, strict=True))}
        else:
            columns[name] = values
    return columns


def _names(table: NodeTable) -> list[str]:
    if "id" in table.columns:
        raise InvalidOption("A node table's first column is 'id'; store the property under another name.")
    return ["id", *table.columns]


def _as_text(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
