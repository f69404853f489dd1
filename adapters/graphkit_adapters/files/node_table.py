"""A result as a file: the column `id`, then one for each property."""

import csv
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from graphkit.adapter import NodeTable
from graphkit.errors import InvalidOption, listing
from graphkit_adapters.files.atomic import replacing

_FORMULA = re.compile(r"(?![+-]?[\d.]*\Z)\s*[=+\-@]")


def save_node_table(path: Path, table: NodeTable) -> None:
    save = _FORMATS.get(path.suffix.lower())
    if save is None:
        raise InvalidOption(f"Cannot tell a format from the name {path.name!r}. End it in one of {listing(_FORMATS)}.")
    if "id" in table.columns:
        raise InvalidOption("A node table's first column is 'id'; store the property under another name.")
    with replacing(path, table.overwrite) as draft:
        save(draft, table)


def _save_delimited(path: Path, table: NodeTable, delimiter: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(_as_text, ["id", *table.columns]))
        writer.writerows(zip(map(_as_text, table.ids), *table.columns.values(), strict=True))


def _save_json(path: Path, table: NodeTable) -> None:
    names = ["id", *table.columns]
    rows = [dict(zip(names, row, strict=True)) for row in zip(table.ids, *table.columns.values(), strict=True)]
    path.write_text(json.dumps(rows, ensure_ascii=False, default=_plain), encoding="utf-8")


def _as_text(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _plain(node: object) -> object:
    return node.item() if hasattr(node, "item") else str(node)


_FORMATS: dict[str, Callable[[Path, NodeTable], None]] = {
    ".csv": partial(_save_delimited, delimiter=","),
    ".tsv": partial(_save_delimited, delimiter="\t"),
    ".json": _save_json,
}
