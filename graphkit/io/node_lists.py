"""The two ways to name a subgraph's nodes in text: a file of ids, and attribute=value."""

import os
from pathlib import Path
from typing import Any

from graphkit.io import stores
from graphkit.io.id_column import id_column, lacks_header
from graphkit.model.graph import Ids
from graphkit.model.node_ids import NodeFinder


def condition_of(given: object) -> tuple[str, str] | None:
    """Return the attribute and the value, if this is such a text and no file's name."""
    if not isinstance(given, str) or "=" not in given or os.path.isfile(given):  # noqa: PTH113 (never raises)
        return None
    name, _, value = given.partition("=")
    return name.strip(), value


def listed_nodes(path: Path, ids: Ids) -> list[Any]:
    """Return the ids in a node table, which may be a single column with no header."""
    finder, table = NodeFinder(ids), stores.read_nodes(path, header=True)
    if lacks_header(table, finder):
        table = stores.read_nodes(path, header=False)
    cells = (table.texts or table.columns)[id_column(table, ids, finder, None)]
    return [cell for cell in cells if cell is not None and cell != ""]
