"""The two ways to name a subgraph's nodes in text: a file of ids, and attribute=value."""

import csv
import os
from pathlib import Path
from typing import Any

from graphkit.io import stores
from graphkit.io.id_column import id_column, lacks_header
from graphkit.model.graph import Ids
from graphkit.model.node_ids import NodeFinder
from graphkit.model.node_rows import ID_WORDS, NAME_WORDS, word_of


def condition_of(given: object) -> tuple[str, str] | None:
    """Return the attribute and the value, if this is such a text and no file's name."""
    if not isinstance(given, str) or "=" not in given or os.path.isfile(given):  # noqa: PTH113 (never raises)
        return None
    name, _, value = given.partition("=")
    return name.strip(), value


def listed_nodes(path: Path, ids: Ids) -> list[Any]:
    """Return the ids in a file that has one on each line, or in a node table."""
    finder = NodeFinder(ids)
    if lines := _id_lines(path, finder):
        return lines
    table = stores.read_nodes(path, header=True)
    if lacks_header(table, finder):
        table = stores.read_nodes(path, header=False)
    cells = (table.texts or table.columns)[id_column(table, ids, finder, None)]
    return [cell for cell in cells if cell is not None and cell != ""]


def _id_lines(path: Path, finder: NodeFinder) -> list[str]:
    """Return the lines if most of them name a node. A table's reader would split an id at its blanks."""
    try:
        with path.expanduser().open(encoding="utf-8-sig", newline="") as file:
            lines = [row[0] for row in csv.reader(file, delimiter="\x1f") if row and row[0].strip()]
    except (OSError, UnicodeDecodeError, csv.Error):  # The table's reader takes it, or names the cause.
        return []
    are_known = [position is not None for position in finder.positions(lines)]
    kept = [
        line
        for number, (line, is_known) in enumerate(zip(lines, are_known, strict=True))
        if is_known or not (line.startswith("#") or (number == 0 and word_of(line) in (*ID_WORDS, *NAME_WORDS)))
    ]
    return kept if 2 * sum(are_known) >= len(kept) else []
