"""Tables that give each node a value.

Values are text unless the format has types, in the order of the nodes or by id. Under a header, each id has
a value for each column.
"""

import json
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from graphkit.adapter import StoredValues
from graphkit.model.edges import is_missing
from graphkit.model.errors import InvalidInput, listing
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.files.tables.parquet import load_table


def read_delimited(file: InputFile) -> StoredValues:
    return _from_lines(file.lines, None)


def read_workbook(file: InputFile) -> StoredValues:
    return _from_lines(workbook_lines(file), ",")


def workbook_lines(file: InputFile) -> list[str]:
    from graphkit_adapters.files.tables.excel import lines_of_sheet

    blocks = lines_of_sheet(file.path, None, "values")
    return [f"{line}\n" for block in blocks for line in block.items.to_pylist()]


def _from_lines(lines: list[str], separator: str | None) -> StoredValues:
    from graphkit_adapters.files.tables import value_rows

    rows = value_rows.cut(lines, separator or value_rows.separator_of(lines))
    header, rows = value_rows.header_and_body(rows)
    if not rows:
        raise InvalidInput("there are no values.")
    if header:
        return by_id(((row.line, *_id_and_values(value_rows.record(header, row))) for row in rows), "line")
    if all(len(row.cells) == 1 for row in rows):
        return [row.cells[0].strip() for row in rows]
    if all(len(row.cells) == 2 for row in rows):
        return by_id(((line, node, value.strip()) for line, (node, value) in rows), "line")
    return from_clusters(rows)


def from_clusters(rows: Iterable[tuple[int, Sequence[str]]]) -> dict[Any, Any]:
    """Return each id's cluster, given a line number and the ids for each cluster."""
    clusters = enumerate((line, cells) for line, cells in rows if any(cells))
    return by_id(((line, node, str(cluster)) for cluster, (line, cells) in clusters for node in cells if node), "line")


def read_parquet(file: InputFile) -> StoredValues:
    table = load_table(file.path)
    kept = [name for name in table.column_names if not name.startswith("__index_level_")]  # pandas adds these.
    return from_records(table.select(kept).to_pylist())


def read_json(file: InputFile) -> StoredValues:
    text = "".join(file.lines)
    with parsing("JSON"):
        content = json.loads(text)
    if isinstance(content, list) and all(isinstance(item, dict) for item in content):
        return from_records(content)
    items = list(content.values()) if isinstance(content, dict) else content
    if not isinstance(items, list) or any(isinstance(item, list | dict) for item in items):
        raise InvalidInput("it must hold a list of records with ids, a list of values, or an object from id to value.")
    cells = [_stripped(item) for item in items]
    return dict(zip(content, cells, strict=True)) if isinstance(content, dict) else cells


def from_records(records: list[dict[str, Any]]) -> dict[Any, Any]:
    from graphkit_adapters.files.tables import value_rows

    if not records:
        raise InvalidInput("there are no values.")
    id_name = value_rows.id_column(list(records[0]))
    for record in records:
        if id_name not in record:
            raise InvalidInput(f"there must be a column id beside {listing(record)}.")
    with_ids_first = ({id_name or "": None} | record for record in records)
    return by_id(((number, *_id_and_values(record)) for number, record in enumerate(with_ids_first, 1)), "row")


def _id_and_values(record: dict[str, Any]) -> tuple[Hashable, dict[str, Any]]:
    """The id comes first. Vectors are left out, as no option takes one for each node."""
    (_, node), *others = record.items()
    return hashable(node), {name: _stripped(value) for name, value in others if not isinstance(value, list | dict)}


def hashable(node: Any) -> Hashable:
    """JSON holds a tuple as a list."""
    if isinstance(node, list):
        return tuple(map(hashable, node))
    return node if isinstance(node, Hashable) else str(node)


def _stripped(value: object) -> object:
    return "" if is_missing(value) else value.strip() if isinstance(value, str) else value


def by_id(entries: Iterable[tuple[int, Hashable, object]], unit: str) -> dict[Any, Any]:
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
