"""A table in a text file or a workbook, as people save it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.model.edges import check_size
from graphkit.model.errors import InvalidInput
from graphkit.runtime import progress
from graphkit_adapters.files.tables.layout import SEPARATORS, Row, TableLayout, find_layout, find_separator, split_line
from graphkit_adapters.files.text import BLANKS, Lines, TextBlock, blocks_of_text, flags, plain_columns, split
from graphkit_adapters.headers import named_ends

HEAD_LINES = 400

_MOST_HEAD_BLOCKS = 4
_HEAD_BYTES = 2**17
_FEWEST_HEAD_LINES = 25
_MARKED_ROW = r"^\s*[#%]+[^\s#%].*"


class TableOptions(NamedTuple):
    """What the user said of a table, with None for what is to be found out."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    comment: str | None = None
    sheet: str | None = None
    is_workbook: bool = False
    names: tuple[str, ...] | None = None
    ends: Sequence[str] | None = None
    no_partner: str | None = None

    @property
    def marks(self) -> str:
        """Return a regular expression for one comment mark."""
        marks = "#%" if self.comment is None else self.comment
        return f"[{re.escape(marks)}]" if marks else r"[^\s\S]"


class ParsedRows(NamedTuple):
    columns: list[pa.ChunkedArray]
    lines: NDArray[np.int64]
    widths: NDArray[np.int32]


@dataclass(frozen=True)
class TextTable:
    path: Path
    options: TableOptions
    layout: TableLayout
    blocks: Iterator[Lines | TextBlock]
    comments: list[Lines] = field(default_factory=list)
    """The comments in the blocks that `columns` has read."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many lines `columns` has left out, for each reason."""

    @property
    def names(self) -> list[str]:
        return self.layout.header or [str(number + 1) for number in range(self.layout.width)]

    def columns(self, wanted: Sequence[int], has_ends: bool) -> ParsedRows:
        """Read the rest of the file. With `has_ends`, the first two of `wanted` may not be empty."""
        parts, count = [], 0
        for block in self.blocks:
            plain = _plain_records(block, self, wanted) if isinstance(block, TextBlock) else None
            parts.append(plain or _records(_as_lines(block), self, wanted, has_ends))
            check_size(0, count := count + len(parts[-1].lines))
            progress.report(f"Reading, {count:,} rows so far")
        self.skipped["title_lines_skipped"] = len(self.layout.titles)
        columns, lines, widths = zip(*parts, strict=True)
        chunked = [pa.chunked_array(chunks) for chunks in zip(*columns, strict=True)]
        return ParsedRows(chunked, np.concatenate(lines), np.concatenate(widths))


def open_table(path: Path, options: TableOptions, content: str) -> TextTable:
    """`content` is what the rows are, for a message."""
    blocks: Iterator[Lines | TextBlock]
    if options.is_workbook:
        from graphkit_adapters.files.tables.excel import lines_of_sheet

        blocks, separator = lines_of_sheet(path, options.sheet, content), SEPARATORS.get("comma")
    else:
        blocks, separator = blocks_of_text(path), SEPARATORS.get(options.separator or "")
    first = _head(blocks)
    layout = first and _layout(first, separator, options)
    if not (first and layout and layout.rows):
        has_marks = first and _matches(first, rf"^\s*{options.marks}").any()
        hint = " If lines that start with # or % are rows, set the option comment to ''." if has_marks else ""
        raise InvalidInput(f"there are no {content}.{hint}")
    if options.names:
        layout = replace(layout, header=[*options.names, *map(str, range(len(options.names) + 1, layout.width + 1))])
    return TextTable(path, options, layout, chain([first], blocks))


def _head(blocks: Iterator[Lines | TextBlock]) -> Lines | None:
    """Return enough lines to judge the layout from, however long the comments or the lines."""
    taken, rows = list[Lines](), 0
    while rows < HEAD_LINES and len(taken) < _MOST_HEAD_BLOCKS and (block := next(blocks, None)):
        taken.append(_as_lines(block))
        rows += pc.sum(pc.match_substring_regex(taken[-1].items, r"^\s*[^\s#%,;]")).as_py()
    items, numbers = [each.items for each in taken], [each.numbers for each in taken]
    return Lines(pa.concat_arrays(items), np.concatenate(numbers)) if taken else None


def _as_lines(block: Lines | TextBlock) -> Lines:
    return block.lines() if isinstance(block, TextBlock) else block


def _layout(block: Lines, separator: str | None, options: TableOptions) -> TableLayout | None:
    is_marked = _matches(block, rf"^\s*{options.marks}")
    is_content = ~is_marked & _matches(block, r"[^\s,;]")
    if options.comment is None and is_content.sum() < 2:  # The rows, or all but the header, may start with a mark.
        is_content |= _matches(block, _MARKED_ROW + "[,;\t]")
    places = np.flatnonzero(is_content)[:HEAD_LINES]
    if not len(places):
        return None
    sizes = np.cumsum(pc.binary_length(block.items.take(places)).to_numpy())
    places = places[: max(_FEWEST_HEAD_LINES, int(np.searchsorted(sizes, _HEAD_BYTES)))]
    texts = block.items.take(places).to_pylist()
    if sum(text.count('"') for text in texts) % 2 and len(places) < is_content.sum():  # cut inside a quoted cell
        places = places[: max(row for row, text in enumerate(texts) if text.count('"') % 2)]
    separator = separator or find_separator(texts)
    for place in np.flatnonzero(is_marked[:_FEWEST_HEAD_LINES]):  # A header behind a # may stand below a title.
        if place > places[0] and re.match(r"#\w", text := block.items[place].as_py()):
            places = np.union1d(places, [place]) if named_ends(split_line(text, separator)) else places
    above = np.flatnonzero(is_marked[: np.argmax(is_content)])[-HEAD_LINES:]
    comments = [Row(int(block.numbers[k]), split_line(block.items[k].as_py(), separator)) for k in above]
    head = _without_remarks(Lines(block.items.take(places), block.numbers[places]), separator, options)
    header = False if options.names else options.header
    layout = find_layout(head, comments, separator, header, options.ends, may_be_ids=options.comment is None)
    return replace(layout, is_whole=is_content.sum() <= len(places) < HEAD_LINES and block.items.nbytes < 2**20)


def _plain_records(block: TextBlock, table: TextTable, wanted: Sequence[int]) -> ParsedRows | None:
    """Return None where a row may need a closer look: it lacks a leading cell, or repeats the header."""
    layout, marks = table.layout, "#%" if table.options.comment is None else table.options.comment
    if (columns := plain_columns(block, layout.separator, layout.width, wanted, marks)) is None:
        return None
    if any(
        pc.min(pc.binary_length(column)).as_py() == 0 for column in columns[: None if layout.separator == BLANKS else 2]
    ):
        return None
    if layout.has_names and pc.any(pc.equal(columns[0], table.names[wanted[0]])).as_py():
        return None
    return ParsedRows(columns, block.numbers, np.full(block.line_count, layout.width, np.int32))


def _records(block: Lines, table: TextTable, wanted: Sequence[int], has_ends: bool) -> ParsedRows:
    layout = table.layout
    rows = split(_without_comments(block, table), layout.separator)
    starts, cells = rows.items.offsets.to_numpy(), rows.items.values
    filled_before = np.concatenate([[0], np.cumsum(pc.binary_length(cells).to_numpy() > 0)])
    is_too_wide = filled_before[starts[1:]] > filled_before[np.minimum(starts[:-1] + layout.width, starts[1:])]
    keep = (np.diff(filled_before[starts]) > 0) & (rows.numbers >= layout.first_line)
    widths = np.diff(starts)
    columns = [cells.take(pa.array(starts[:-1] + place, mask=widths <= place)).fill_null("") for place in wanted]
    if layout.has_names:  # Files joined end to end repeat their header.
        leading = zip(columns[:2], (table.names[place] for place in wanted), strict=False)
        is_header = np.all([flags(pc.is_in(column, pa.array([name, f"#{name}"]))) for column, name in leading], axis=0)
        table.skipped.update(["repeated_headers_skipped"] * int((keep & is_header).sum()))
        keep &= ~is_header
    lacks_end = np.any([flags(pc.equal(column, "")) for column in columns[:2]], axis=0) & has_ends
    if (is_bad := keep & (lacks_end | is_too_wide)).any():
        row = is_bad.argmax()
        problem = "needs two nodes" if lacks_end[row] else f"has more than the table's {layout.width} cells"
        hint = "" if layout.header else " Rows that list a node's neighbours have the format adjacency-list or metis."
        raise InvalidInput(f"line {rows.numbers[row]}: the row {rows.items[row].as_py()!r:.200} {problem}.{hint}")
    return ParsedRows([column.filter(keep) for column in columns], rows.numbers[keep], widths[keep])


def _without_comments(block: Lines, table: TextTable) -> Lines:
    """Unless the user named the marks, "#tag,x" is a row in CSV, under a header, or among other such ids."""
    layout, is_comment = table.layout, _matches(block, rf"^\s*{table.options.marks}")
    if is_comment.any():
        if layout.marks_start_ids and table.options.comment is None:
            bare = "" if layout.separator == BLANKS else rf"|^[#%]+{re.escape(layout.separator)}[^#%]"
            is_row = _matches(block, f"{_MARKED_ROW}[{layout.separator}]{bare}")
            is_comment = is_comment & ~(is_row & (block.numbers >= layout.first_line))
        table.comments.append(block.where(is_comment))
        table.skipped["comment_lines_skipped"] += int(is_comment.sum())
    block = block.where(~is_comment & (block.numbers > max(layout.titles, default=0)))
    return _without_remarks(block, layout.separator, table.options)


def _without_remarks(block: Lines, separator: str, options: TableOptions) -> Lines:
    """Between blanks, a mark that stands alone after two cells starts a comment, as it does for networkx."""
    remark = rf"^(\s*[^\s\"]+\s+[^\s\"][^\"]*?)\s+{options.marks}\s.*"
    if separator != BLANKS or not _matches(block, rf"\s{options.marks}\s").any():
        return block
    return Lines(pc.replace_substring_regex(block.items, remark, r"\1"), block.numbers)


def _matches(block: Lines, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(block.items, pattern))
