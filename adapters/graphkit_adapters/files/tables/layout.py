"""How a table is laid out, judged from its first lines: separator, title, header and comments."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import NamedTuple

import pyarrow.compute as pc

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.text import BLANKS, Lines, flags, split
from graphkit_adapters.headers import are_default_names, named_ends, names_weight, numbered_ends

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "blanks": BLANKS, "bar": "|"}
NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?")
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")

_MAX_TITLE_ROWS = 20
_NO_WEIGHT = re.compile(r"time|date|year|type|label|layer|^ts?$|id$", re.IGNORECASE)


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
    marks_start_ids: bool
    """Whether a line such as "#tag,x" is a row."""
    is_whole: bool = False
    """Whether `rows` reaches the table's end."""

    @property
    def width(self) -> int:
        return len(self.header) if self.header else _width(self.rows)

    @property
    def has_names(self) -> bool:
        """Return whether the header holds names, which no row of data can be taken for."""
        return self.header is not None and not all(NUMBER.fullmatch(name or "0") for name in self.header[1:])

    @cached_property
    def filled(self) -> list[int]:
        """Return the columns that are not blank."""
        return sorted({place for row in self.rows for place, cell in enumerate(row.cells) if cell}) or [0]

    @cached_property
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


def find_layout(
    head: Lines, comments: list[Row], separator: str, header: bool | None, ends: Sequence[str] | None, may_be_ids: bool
) -> TableLayout:
    """`head` holds the first lines but comments, and `comments` the marked lines above them, which `may_be_ids`."""
    cut = split(head, separator)
    rows = [Row(*row) for row in zip(cut.numbers.tolist(), cut.items.to_pylist(), strict=True) if any(row[1])]
    padded_width = len(rows[-1].cells) if rows else 0
    for row in rows:
        while not row.cells[-1]:
            row.cells.pop()
    quoted = set(head.numbers[flags(pc.starts_with(head.items, '"'))].tolist())
    top, names = _find_header(rows, header, ends, padded_width, quoted)
    titles, rows = [row.line for row in rows[:top]], rows[top:]
    commented = None if names or header is False else _commented_header(comments, rows, bool(header), ends)
    if rows and not commented and (names or header):
        first, *others = names or rows[0].cells
        return TableLayout(
            separator, [first.removeprefix("#") if titles else first, *others], rows[1:], titles, rows[0].line + 1, True
        )
    marks_start_ids = separator in ",;" or any(cell.startswith(("#", "%")) for row in rows for cell in row.cells[:2])
    if may_be_ids and marks_start_ids and not (commented or titles):
        numeric, width = _numeric_columns(rows), _width(rows)
        rows[:0] = [row for row in comments if is_marked_row(row.cells, width, numeric)]
    return TableLayout(separator, commented, rows, titles, rows[0].line if rows else 1, marks_start_ids)


def is_marked_row(cells: list[str], width: int, numeric: list[int]) -> bool:
    """Return whether a line that starts with a mark has the shape of the table's rows."""
    has_shape = len(cells) == width > 1 and " " not in cells[0] and bool(cells[0].strip("#%"))
    return has_shape and all(NUMBER.fullmatch(cells[place]) for place in numeric)


def _find_header(
    rows: list[Row], header: bool | None, ends: Sequence[str] | None, padded_width: int, quoted: set[int]
) -> tuple[int, list[str] | None]:
    """Return the table's first row, and the names in it. Titles are above a header, or cannot be an edge."""
    usual_width = mode([len(row.cells) for row in rows[len(rows) // 2 :]] or [0])
    for top, row in enumerate(rows[: 0 if header is False else _MAX_TITLE_ROWS]):
        if top and _is_edge_among(rows[top - 1], rows[top + 1 :]) and len(rows[top - 1].cells) > 1:
            break
        if not named_ends(row.cells) and any(named_ends(each.cells) for each in rows[top + 1 : top + 2]):
            continue  # This is the upper row of a header of two.
        if names := _certain_names(row, rows[top + 1 :], usual_width, ends, quoted):
            return top, names
    for top, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = rows[top + 1 :]
        if not below or _is_edge_among(row, below):
            return top, None
        if len(row.cells) in (usual_width, padded_width) and sum(map(bool, row.cells)) >= min(2, usual_width):
            return top, row.cells if header is None and _has_words_over_numbers(row.cells, below) else None
        if sum(map(bool, row.cells)) > 1 and not _has_words_over_numbers(row.cells, below[1:] or below):
            return top, None
    return 0, None


def _certain_names(
    row: Row, below: list[Row], width: int, ends: Sequence[str] | None, quoted: set[int]
) -> list[str] | None:
    """Return the columns' names, if the row can be nothing but a header."""
    cells, labels = row.cells, [each.cells[0] for each in below]
    if len(cells) == width - 1 > 1 and len(set(labels)) == len(labels) > 0:  # R writes no name above the row names.
        is_counted = labels == [str(number + 1) for number in range(len(labels))]
        is_named = _has_header_names(cells, [Row(0, each.cells[1:]) for each in below], ends)
        if is_counted and is_named and row.line not in quoted and width == 3 and 2 in _numeric_columns(below):
            raise InvalidInput(
                f"line {row.line}: the header lacks a name, for R's row numbers or for the weights. Add that name."
            )
        if (
            (labels[1:] and cells[: len(labels)] == labels and len({len(each.cells) for each in below}) == 1)
            or {row.line, below[0].line} <= quoted
            or (is_counted and is_named)
        ):
            return ["", *cells]
    if len(cells) < width:
        return None
    has_corner = len(cells) > 2 and not NUMBER.fullmatch(cells[0]) and len(labels) > 1
    is_over_labels = (
        has_corner
        and all(labels)
        and (not cells[0] or (cells[1:][: len(labels)] == labels and bool(_numeric_columns(below))))
    )
    return cells if is_over_labels or _has_header_names(cells, below, ends) else None


def _commented_header(
    comments: list[Row], rows: list[Row], is_expected: bool, ends: Sequence[str] | None
) -> list[str] | None:
    """Return the names in the last comment that has one for each column."""
    for _, (first, *others) in reversed(comments):
        names = [first.lstrip("#% "), *others][not first.strip("#% ") and len(others) == _width(rows) :]
        if len(names) < _width(rows) or (len(names) > _width(rows) and not first.strip("#% ")):
            continue
        # Under "# from to cost", the third column is the weight, as it is without that line.
        has_weight = len(names) == 3 and _numeric_columns(rows)[-1:] == [2] and not _NO_WEIGHT.search(names[2])
        is_known = _has_header_names(names, rows, ends) and (ends or not has_weight or names_weight(names))
        if (is_known and (ends or len(names) == _width(rows))) or (is_expected and names[0] == first[1:]):
            return names
    return None


def _has_header_names(cells: list[str], below: list[Row], ends: Sequence[str] | None) -> bool:
    others = {cell for row in below if row.cells != cells for cell in row.cells[: len(cells)]}
    if ends and not any(map(str.isdigit, ends)) and set(map(str.casefold, ends)) <= set(map(str.casefold, cells)):
        return True
    if cells[0] == "0":  # pandas' default names are an edge too, unless they are many or stand over words.
        is_plain = {len(row.cells) for row in below} == {len(cells)} and are_default_names(cells)
        return is_plain and (len(cells) > 3 or not any(NUMBER.fullmatch(row.cells[0]) for row in below))
    if pair := named_ends(cells) or numbered_ends(cells) or (cells[0] and are_default_names(cells) and (0, 1)):
        # node1 and node2 are ids in a file that has a node3 too; "start" and "end" are if they come again.
        stems = set() if named_ends(cells) else {re.escape(cells[place].rstrip("12abAB")) for place in pair}
        like_ids = re.compile("|".join([*(re.escape(cells[k]) for k in pair), *(rf"{s}(\d+|[A-Za-z])" for s in stems)]))
        if not any(map(like_ids.fullmatch, others)):
            return True
    return len(cells) > 2 and names_weight(cells[2:] + cells[:1]) and _has_words_over_numbers(cells, below)


def _has_words_over_numbers(cells: list[str], below: list[Row]) -> bool:
    tops = [cells[place] for place in _numeric_columns(below) if place < len(cells) and cells[place]]
    return bool(tops) and not any(NUMBER.fullmatch(top) or top.casefold() in (*MISSING, "inf", "-inf") for top in tops)


def _width(rows: list[Row]) -> int:
    return max((len(row.cells) for row in rows), default=0)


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
