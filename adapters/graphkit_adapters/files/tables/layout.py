"""How an edge table is laid out, judged from its first lines: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.text import BLANKS, Lines, split
from graphkit_adapters.headers import named_ends, names_weight, numbered_ends

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "blanks": BLANKS, "bar": "|"}
NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?")

_MISSING_NUMBERS = {"na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "infinity", "-", "?"}
_MAX_TITLE_ROWS = 20


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class TableLayout:
    separator: str
    header: list[str] | None
    rows: list[Row]
    """The first rows of data."""
    titles: list[int]
    """The lines above the table."""
    first_line: int
    """Where the data may start."""

    @property
    def width(self) -> int:
        return len(self.header) if self.header else max([self.filled[0] + 3, *(len(row.cells) for row in self.rows)])

    @property
    def filled(self) -> list[int]:
        """Return the columns that are not blank."""
        return sorted({place for row in self.rows for place, cell in enumerate(row.cells) if cell}) or [0]

    @property
    def numeric(self) -> list[int]:
        return _numeric_columns(self.rows)


def find_separator(texts: Sequence[str]) -> str:
    """Return the first separator that cuts most lines in two or more."""
    widths = {len(split_line(text, ",")) for text in texts}
    if len(widths) == 1 and widths.pop() > 2 and not all(re.search("[;\t]", text) for text in texts):
        return ","  # the semicolons or tabs of some lines are inside cells
    body = texts[min(len(texts) // 2, _MAX_TITLE_ROWS) :]
    by_blanks = [split_line(text, BLANKS) for text in body]
    for separator in SEPARATORS.values():
        rows = [split_line(text, separator) for text in body]
        if not any(len(row) >= 2 for row in rows) or 2 * sum(len(row) >= 2 for row in rows) < len(rows):
            continue
        if separator == BLANKS and all(row[1:2] == ["|"] for row in by_blanks):
            return "|"
        # In "a b 0,5" and "a b<tab>0.5", what looks like the separator is part of a weight or stands before it.
        cuts_off_weight = separator in ",\t" and all(
            len(row) <= 2 and len(cells) == 3 and NUMBER.fullmatch(cells[2])
            for row, cells in zip(rows, by_blanks, strict=True)
        )
        return BLANKS if cuts_off_weight else separator
    return BLANKS


def find_layout(head: Lines, last_comment: str, separator: str, header: bool | None) -> TableLayout:
    """`head` holds the first lines that are not comments; `last_comment` is the one just above them."""
    cut = split(head, separator)
    rows = [Row(*row) for row in zip(cut.numbers.tolist(), cut.items.to_pylist(), strict=True) if any(row[1])]
    padded_width = len(rows[-1].cells) if rows else 0
    for row in rows:
        while not row.cells[-1]:
            row.cells.pop()
    top = _first_table_row(rows, header, padded_width)
    titles, rows = [row.line for row in rows[:top]], rows[top:]
    if rows and (_is_header(rows[0].cells, rows[1:]) if header is None else header):
        return TableLayout(separator, rows[0].cells, rows[1:], titles, rows[0].line + 1)
    names = _commented_header(last_comment, separator, rows) if header is None else None
    # Among ids such as #tag, what seemed a comment at the top may be an edge.
    first_line = max(titles, default=0) + 1 if names is None and has_marked_ids(rows) else rows[0].line if rows else 1
    return TableLayout(separator, names, rows, titles, first_line)


def has_marked_ids(rows: list[Row]) -> bool:
    return any(cell.startswith(("#", "%")) for row in rows for cell in row.cells[:2])


def _commented_header(comment: str, separator: str, rows: list[Row]) -> list[str] | None:
    """Return a header behind a #, as in STRING's web export. It counts only if it names the weights' column."""
    names = split_line(comment.lstrip("#% "), separator)
    fits = len(names) == max((len(row.cells) for row in rows), default=0)
    return names if fits and names_weight(names) and (named_ends(names) or numbered_ends(names)) else None


def _first_table_row(rows: list[Row], header: bool | None, padded_width: int) -> int:
    """Titles are the lines above a header, or lines that cannot be an edge."""
    widths = Counter(len(row.cells) for row in rows[len(rows) // 2 :])
    overall = Counter(len(row.cells) for row in rows)
    usual_width = max(widths, key=lambda width: (widths[width], overall[width]), default=0)
    for top, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = rows[top + 1 :]
        if header is not False and len(row.cells) >= usual_width and _has_header_names(row.cells, below):
            return top if not any(_is_edge_among(title, below) for title in rows[:top]) else 0
    for top, row in enumerate(rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)]):
        below = rows[top + 1 :]
        is_lone_cell = sum(map(bool, row.cells)) < 2 <= usual_width
        is_prose = len(row.cells) not in (usual_width, padded_width) and _has_words_over_numbers(
            row.cells, below[1:] or below
        )
        if _is_edge_among(row, below) or not (is_lone_cell or is_prose):
            return top
    return max(min(_MAX_TITLE_ROWS, len(rows) - 1), 0)


def _is_header(cells: list[str], below: list[Row]) -> bool:
    if _has_header_names(cells, below):
        return True
    return _has_words_over_numbers(cells, below) and not _is_edge_among(Row(0, cells), below)


def _has_header_names(cells: list[str], below: list[Row]) -> bool:
    if pair := named_ends(cells) or numbered_ends(cells):
        # node1 and node2 are ids in a file that has a node3 too; "start" and "end" are if they come again.
        stems = {cells[place].rstrip("12abAB") for place in pair} if not named_ends(cells) else set()
        others = {cell for row in below if row.cells != cells for cell in row.cells}
        looks_like_ids = any(cells[place] in others for place in pair) or any(
            re.fullmatch(rf"{re.escape(stem)}(\d+|[A-Za-z])", cell) for stem in stems for cell in others
        )
        if not looks_like_ids:
            return True
    return len(cells) > 2 and names_weight(cells[2:] + cells[:1]) and _has_words_over_numbers(cells, below)


def _has_words_over_numbers(cells: list[str], below: list[Row]) -> bool:
    tops = [cells[place] for place in _numeric_columns(below) if place < len(cells) and cells[place]]
    return bool(tops) and not any(NUMBER.fullmatch(top) or top.casefold() in _MISSING_NUMBERS for top in tops)


def _is_edge_among(row: Row, others: list[Row]) -> bool:
    """Return whether the row starts with an id that other rows use."""
    ids = {cell for other in others if other.cells != row.cells for cell in [*filter(None, other.cells)][:2]}
    return not ids.isdisjoint([*filter(None, row.cells)][:2])


def _numeric_columns(rows: list[Row]) -> list[int]:
    """Return the columns in which most cells are numbers: one bad weight must not change how the table is read."""
    filled, numbers = Counter[int](), Counter[int]()
    for row in rows:
        filled.update(place for place, cell in enumerate(row.cells) if cell)
        numbers.update(place for place, cell in enumerate(row.cells) if NUMBER.fullmatch(cell))
    return sorted(place for place, count in numbers.items() if 2 * count > filled[place])


def split_line(text: str, separator: str) -> list[str]:
    spaced = text.expandtabs(1) if separator == BLANKS else text
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([spaced.strip(" ")], delimiter=separator, skipinitialspace=True), [])
        ]
    except csv.Error as error:
        raise InvalidInput(f"this is not an edge list: {error}.") from None
