"""Files that give each node a value: node tables, partition files and mcl's clusterings."""

import json
import re
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

from graphkit.model.errors import InvalidInput, listing
from graphkit_adapters.files import formats
from graphkit_adapters.files.graphs.mcl import read_native
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.tables import value_rows
from graphkit_adapters.files.tables.layout import Row
from graphkit_adapters.files.text import open_text


def load_values(path: Path) -> list[str] | dict[Any, Any]:
    """Values are text, in the order of the nodes or by id. Under a header, each id has a value for each column."""
    suffix = formats.plain_suffix(path)
    if suffix in (".parquet", ".pq"):
        return _from_parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        from graphkit_adapters.files.tables.excel import lines_of_sheet

        lines = [line for block in lines_of_sheet(path, None, "values") for line in block.items.to_pylist()]
        return _from_rows(value_rows.cut([f"{line}\n" for line in lines], ","))
    with open_text(path) as file:
        file.reconfigure(newline="")  # A quoted id may hold any line break.
        lines = list(file)
    if suffix == ".json":
        return _from_json("".join(lines))
    if any(line.lstrip().startswith("(mclheader") for line in lines):
        matrix = read_native(path)
        ids, clusters = map(str, matrix.row_ids[matrix.rows]), map(str, matrix.columns)
        return _by_id(zip(matrix.lines, ids, clusters, strict=True), "line")
    if any(line.strip() == "FoamFile" for line in lines):
        if not (labels := re.search(r"(?m)^\d+\s*\(([\d\s]*)\)", "".join(lines))):
            raise InvalidInput("there is no list of labels. Is the file cut short, or binary?")
        return labels[1].split()
    if re.fullmatch(r"\.(clusters|i\d+)", suffix):  # mcl's files have no quotes, comments or header.
        return _from_clusters(Row(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, 1))
    return _from_rows(value_rows.cut(lines, value_rows.separator_of(lines)))


def _from_rows(rows: list[Row]) -> list[str] | dict[Any, Any]:
    header, rows = value_rows.header_and_body(rows)
    if not rows:
        raise InvalidInput("there are no values.")
    if header:
        return _by_id(((row.line, *_id_and_values(value_rows.record(header, row))) for row in rows), "line")
    if all(len(row.cells) == 1 for row in rows):
        return [row.cells[0].strip() for row in rows]
    if all(len(row.cells) == 2 for row in rows):
        return _by_id(((line, node, value.strip()) for line, (node, value) in rows), "line")
    return _from_clusters(rows)


def _from_clusters(rows: Iterable[Row]) -> dict[Any, Any]:
    clusters = enumerate(row for row in rows if any(row.cells))
    return _by_id(((row.line, node, str(cluster)) for cluster, row in clusters for node in row.cells if node), "line")


def _from_parquet(path: Path) -> dict[Any, Any]:
    from graphkit_adapters.files.tables.parquet import load_table

    table = load_table(path)
    kept = [name for name in table.column_names if not name.startswith("__index_level_")]  # pandas adds these.
    return _from_records(table.select(kept).to_pylist())


def _from_json(text: str) -> list[str] | dict[Any, Any]:
    with parsing("JSON"):
        content = json.loads(text)
    if isinstance(content, list) and all(isinstance(item, dict) for item in content):
        return _from_records(content)
    items = list(content.values()) if isinstance(content, dict) else content
    if not isinstance(items, list) or any(isinstance(item, list | dict) for item in items):
        raise InvalidInput("it must hold a list of records with ids, a list of values, or an object from id to value.")
    texts = [_text(item) for item in items]
    return dict(zip(content, texts, strict=True)) if isinstance(content, dict) else texts


def _from_records(records: list[dict[str, Any]]) -> dict[Any, Any]:
    if not records:
        raise InvalidInput("there are no values.")
    id_name = value_rows.id_column(list(records[0]))
    for record in records:
        if id_name not in record:
            raise InvalidInput(f"there must be a column id beside {listing(record)}.")
    with_ids_first = ({id_name or "": None} | record for record in records)
    return _by_id(((number, *_id_and_values(record)) for number, record in enumerate(with_ids_first, 1)), "row")


def _id_and_values(record: dict[str, Any]) -> tuple[Hashable, dict[str, str]]:
    """The id comes first. Vectors are left out, as no option takes one for each node."""
    (_, node), *others = record.items()
    return _hashable(node), {name: _text(value) for name, value in others if not isinstance(value, list | dict)}


def _hashable(node: Any) -> Hashable:
    """JSON holds a tuple as a list."""
    if isinstance(node, list):
        return tuple(map(_hashable, node))
    return node if isinstance(node, Hashable) else str(node)


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _by_id(entries: Iterable[tuple[int, Hashable, object]], unit: str) -> dict[Any, Any]:
    values: dict[Hashable, object] = {}
    for number, node, value in entries:
        if values.setdefault(node, value) != value:
            if node in ("", None):
                raise InvalidInput(f"{unit} {number}: the id is empty.")
            raise InvalidInput(
                f"{unit} {number}: {node!r} comes twice. The file must have one value a line, an id and a value a "
                "line, one cluster's ids a line, or a header with the column id."
            )
    return values
