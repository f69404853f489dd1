"""How a table of node values is laid out: separator, title, comments and header."""

import csv
import re
from collections.abc import Sequence
from itertools import islice

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.tables.layout import NUMBER, Row, find_separator, split_line
from graphkit_adapters.files.tables.table import HEAD_LINES
from graphkit_adapters.files.text import BLANKS

_ID_NAMES = ("id", "nodeid", "node", "vertex", "name")
_COMMENT = ("# ", "% ", "%%")
_TOP_ROWS = 20


def separator_of(lines: Sequence[str]) -> str:
    content = (line.strip() for line in lines if line.strip(",; \t\r\n") and not line.startswith(_COMMENT))
    head = list(islice(content, HEAD_LINES))
    for line in head[:_TOP_ROWS]:  # A header settles it, whatever the ids hold.
        for separator in "\t;,":
            if len(cells := split_line(line.casefold(), separator)) > 1 and "id" in cells:
                return separator
    return "\t" if any("\t" in line for line in head) else find_separator(head)


def cut(lines: Sequence[str], separator: str) -> list[Row]:
    """Return the table without its empty rows and columns. Cells keep their blanks, which an id may have."""
    if separator == BLANKS:
        lines = [f"{line.strip()}\n" for line in lines]
    is_spaced = separator == BLANKS or any(f'{separator} "' in line for line in lines[:1])
    # The last, empty line ends every row but one whose quote is still open.
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=is_spaced)
    rows, start = [], 1
    try:
        for cells in reader:
            rows.append(Row(start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"line {start}: {error}. Is a quote never closed?") from None
    if rows[-1].cells:
        raise InvalidInput(f"line {rows[-1].line}: a quote is never closed.")
    rows = [row for row in rows if "".join(row.cells).strip()]
    width, filled = max((len(row.cells) for row in rows), default=0), set[int]()
    for row in rows:
        filled.update(place for place, cell in enumerate(row.cells) if cell.strip())
        if len(filled) == width:
            return rows
    is_padded = filled == {0} and all(len(row.cells) > 1 for row in rows)
    if is_padded and len({row.cells[0] for row in rows}) == len(rows):
        raise InvalidInput("the column beside the ids is empty.")
    return [Row(line, [cell for place, cell in enumerate(cells) if place in filled]) for line, cells in rows]


def header_and_body(rows: list[Row]) -> tuple[dict[str, int] | None, list[Row]]:
    """The header gives each column's place, with the ids' first.

    Whether the first row of two columns is a header may depend on the graph's ids; then it stays in the body.
    """
    content = [row for row in rows if not is_comment(row)]
    top = next((place for place, row in enumerate(content) if filled_count(row) > 1), None)
    for place, row in enumerate(content[:_TOP_ROWS]):
        if header := _header(row, content[:place], content[place + 1 : place + HEAD_LINES]):
            body = [each for each in rows if each.line > row.line and each.cells != row.cells]
            # A line that fills the table is a row, though its id starts like a comment.
            return header, [each for each in body if not is_comment(each) or filled_count(each) == filled_count(row)]
    is_pairs = all(len(row.cells) == 2 for row in content[top:])
    has_title = is_pairs and not any(NUMBER.fullmatch(row.cells[0]) for row in content[: top or 0])
    return None, content[top:] if has_title else content


def record(header: dict[str, int], row: Row) -> dict[str, str]:
    if any(cell.strip() for cell in row.cells[max(header.values()) + 1 :]):
        raise InvalidInput(f"line {row.line}: the row {row.cells!r:.200} has more cells than the header.")
    return {name: row.cells[place] if place < len(row.cells) else "" for name, place in header.items()}


def id_column(names: Sequence[str]) -> str | None:
    plain = {re.sub(r"[\s_#]", "", name).casefold(): name for name in names}
    return next((plain[name] for name in _ID_NAMES if name in plain), None)


def _header(row: Row, above: list[Row], below: list[Row]) -> dict[str, int] | None:
    names, width = [cell.strip() for cell in row.cells], filled_count(row)
    places = {name: place for place, name in enumerate(names) if name}
    if len(names) < 2 or any(NUMBER.fullmatch(name) for name in names):
        return None
    others = [each for each in below if each.cells != row.cells]
    is_over_numbers = any(_are_numbers(others, place) for place in places.values())
    has_only_titles_above = all(filled_count(each) < max(width, 2) for each in above)
    if id_name := id_column(names):
        comes_again = any(
            each.cells[place : place + 1] == [name]
            for each in others
            for name, place in places.items()
            if name != id_name
        )
        is_header = width > 1 and (is_over_numbers or (has_only_titles_above and not comes_again))
    else:  # pandas and R leave the name of the ids' column empty.
        id_name = names[0]
        is_table = len(names) > 2 and is_over_numbers and all(len(each.cells) == len(names) for each in others)
        is_header = has_only_titles_above and (is_table or not id_name)
    # A title may hold a word such as "name", but is not as wide as the table.
    if not is_header or (others and all(filled_count(each) > len(names) for each in others)):
        return None
    if len(places) < width:
        raise InvalidInput(f"line {row.line}: two columns have the same name.")
    return {id_name: names.index(id_name)} | places


def _are_numbers(rows: list[Row], place: int) -> bool:
    cells = [cell.strip() for row in rows for cell in row.cells[place : place + 1] if cell.strip()]
    return bool(cells) and all(NUMBER.fullmatch(cell) for cell in cells)


def is_comment(row: Row) -> bool:
    return row.cells[0].startswith(_COMMENT) or row.cells[0] in ("#", "%")


def filled_count(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)
