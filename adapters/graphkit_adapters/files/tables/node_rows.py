"""Tables with a row for each node, in text, a workbook or JSON."""

import json
from collections.abc import Sequence
from itertools import filterfalse, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphkit.model.edges import is_missing
from graphkit.model.errors import InvalidInput
from graphkit.model.network import by_attribute
from graphkit.model.node_rows import ID_WORDS, INDEX, NAME_WORDS, NodeRows, distinct_names, word_of
from graphkit.runtime.threads import has_threads
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.files.tables import value_rows
from graphkit_adapters.files.tables.cells import typed_values
from graphkit_adapters.files.tables.layout import NUMBER, Row
from graphkit_adapters.files.tables.values import hashable
from graphkit_adapters.files.text import BLANKS

_MISSING_NUMBERS = {"na", "n/a", "#n/a", "nan", "null", "none"}
_TOP_ROWS = 20
_HEAD_LINES = 400


def from_lines(lines: list[str], separator: str | None, header: bool) -> NodeRows:
    separator = separator or _separator(lines)
    rows, tail = _head_and_tail(lines, separator) or (value_rows.cut(lines, separator), [])
    names, body = _header_and_body(rows, header)
    columns = list(zip_longest(*[row.cells for row in body], fillvalue=""))
    if names is None:
        names = ["id", *(f"column_{place + 1}" for place in range(1, len(columns)))]
    elif body and all(len(row.cells) == len(names) + 1 for row in body) and any(columns[-1]):
        names = [INDEX, *names]  # R's write.table has no cell above the row names.
    if wide := next(
        (row for row in body if len(row.cells) > len(names) and "".join(row.cells[len(names) :]).strip()), None
    ):
        raise InvalidInput(f"line {wide.line}: the row {wide.cells!r:.200} has more cells than the header.")
    columns += [("",) * len(body)] * (len(names) - len(columns))
    names = distinct_names(name or (f"column_{place + 1}" if place else INDEX) for place, name in enumerate(names))
    texts = {name: [cell.strip() or None for cell in cells] for name, cells in zip(names, columns, strict=False)}
    numbers = [row.line for row in body]
    if tail:
        numbers += range(_HEAD_LINES + 1, len(lines) + 1)
        for cells, rest in zip(texts.values(), tail, strict=True):
            cells.extend([cell.strip() or None for cell in rest])
    typed = {name: _typed(cells, numbers) for name, cells in texts.items()}
    skipped = len(rows) - len(body) - header
    return NodeRows(columns=typed, texts=texts, lines=numbers, notes={"node_table_lines_skipped": max(skipped, 0)})


def _head_and_tail(lines: list[str], separator: str) -> tuple[list[Row], list[list[str]]] | None:
    """Return the top rows, which settle the layout, and the columns below them as Arrow parses them.

    The result is None where a row further down may need a closer look, as a comment or a repeated header does.
    """
    if len(lines) <= _HEAD_LINES or separator == BLANKS or f'{separator} "' in lines[0] or lines[-1].count('"') % 2:
        return None
    try:
        rows = value_rows.cut(lines[:_HEAD_LINES], separator)
        width = max((len(row.cells) for row in rows), default=0)
        is_even = all(len(row.cells) == width for row in rows[1:])  # A title or R's header may be shorter.
        if len(rows) < _HEAD_LINES // 2 or rows[-1].line != _HEAD_LINES or not is_even:
            return None
        names = list(map(str, range(width)))
        # The last top row is parsed again, to see that no column was left out as empty.
        table = csv.read_csv(
            pa.BufferReader("".join(lines[_HEAD_LINES - 1 :]).encode()),
            csv.ReadOptions(column_names=names, use_threads=has_threads()),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).slice(1)
    except (InvalidInput, pa.ArrowInvalid):
        return None
    tops = pa.array([row.cells[0] for row in rows[: 2 * _TOP_ROWS]])
    is_doubted = pc.or_(pc.is_in(table[0], tops), pc.match_substring_regex(table[0], r"^([#%]|[\s\pZ\pC]*$)"))
    if len(table) != len(lines) - _HEAD_LINES or pc.any(is_doubted).as_py():
        return None
    return rows, [column.to_numpy().tolist() for column in table.columns]


def from_json(file: InputFile) -> NodeRows:
    text = "".join(file.lines)
    with parsing("JSON"):
        content = json.loads(text)
    if isinstance(content, dict) and isinstance(content.get("nodes"), list):
        content = content["nodes"]
    if isinstance(content, dict) and not any(isinstance(item, list) for item in content.values()):
        records = [item if isinstance(item, dict) else {"name": item} for item in content.values()]
        return NodeRows(columns={INDEX: list(content), **_columns(records)})
    if not isinstance(content, list):
        raise InvalidInput("it must hold a list of records or of ids, or an object from id to record.")
    return NodeRows(columns=_columns([item if isinstance(item, dict) else {"id": item} for item in content]))


def _columns(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    return {
        name: [None if is_missing(value) else hashable(value) if name == "id" else value for value in values]
        for name, values in by_attribute(records).items()
    }


def _separator(lines: Sequence[str]) -> str:
    """A header that names the ids settles it. If that is its only column, blanks belong to the ids."""
    for line in lines[:_TOP_ROWS]:
        for separator in "\t;,|":
            if len(cells := line.split(separator)) > 1 and _names_ids(cells):
                return separator
    separator = value_rows.separator_of(lines)
    first, second, *_ = map(str.split, [*filter(str.strip, lines[:_TOP_ROWS]), "", ""])
    is_one_column = len(first) == 1 and _names_ids(first) and not (len(second) > 1 and _names_ids(second))
    return "\t" if is_one_column and separator == BLANKS else separator


def _header_and_body(rows: list[Row], header: bool) -> tuple[list[str] | None, list[Row]]:
    """Leave out titles, comments, and a header's repeats in files that were joined end to end."""
    content = [row for row in rows if not value_rows.is_comment(row)]
    if not content:
        raise InvalidInput("there are no nodes.")
    width = max(value_rows.filled_count(row) for row in content[: 2 * _TOP_ROWS])
    top = _first_table_row(rows, content, width, header)
    if not header:
        return None, [row for row in content if row.line >= top.line]
    # A line that fills the table is a row, though its id starts like a comment.
    body = [
        row
        for row in rows
        if row.line > top.line
        and row.cells != top.cells
        and (not value_rows.is_comment(row) or value_rows.filled_count(row) == width > 1)
    ]
    return _names(top), body


def _first_table_row(rows: list[Row], content: list[Row], width: int, header: bool) -> Row:
    """Return the row that names the ids, or else the first that is no title. A title is a lone cell of text."""
    first = next(
        row
        for row in content
        if value_rows.filled_count(row) >= min(width, 2)
        or not row.cells[0].strip()
        or NUMBER.fullmatch(row.cells[0].strip())
    )
    for row in rows[:_TOP_ROWS] if header else []:
        names = _names(row)
        # Further down, a word such as "node" is more likely a value.
        is_header = _names_ids(names) if row.line <= first.line else "id" in map(word_of, names[:1])
        if is_header and sum(map(bool, names)) >= max(width - 1, min(width, 2)):
            return row
    return first


def _names(row: Row) -> list[str]:
    names = [cell.strip() for cell in row.cells]
    if not value_rows.is_comment(row):
        return names
    first = names[0].lstrip("#% ")
    return [first, *names[1:]] if first else names[1:]


def _names_ids(cells: Sequence[str]) -> bool:
    return any(word_of(cell.strip().strip('"')) in (*ID_WORDS, *NAME_WORDS) for cell in cells)


def _typed(cells: list[str | None], lines: list[int]) -> list[Any]:
    """Return numbers if all cells are. A word such as NA among them is an empty cell."""
    missing = set()
    for cell in filterfalse(NUMBER.fullmatch, filter(None, cells)):
        if cell.casefold() not in _MISSING_NUMBERS:
            return cells
        missing.add(cell)
    filled = ["" if cell is None or cell in missing else cell for cell in cells]
    if not any(filled):
        return cells
    return typed_values(pa.chunked_array([filled], pa.string()), None, np.array(lines))
