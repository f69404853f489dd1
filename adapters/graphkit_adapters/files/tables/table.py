"""A table in a text file or a workbook, as people save it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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
from graphkit_adapters.files.tables.layout import SEPARATORS, TableLayout, find_layout, find_separator, has_marked_ids
from graphkit_adapters.files.text import BLANKS, Lines, TextBlock, blocks_of_text, flags, plain_columns, split

HEAD_LINES = 400

_MOST_HEAD_BLOCKS = 4


class TableOptions(NamedTuple):
    """What the user said of a table, with None for what is to be found out."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    is_workbook: bool = False
    names: tuple[str, ...] | None = None
    ends: Sequence[str] | None = None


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

    @property
    def names(self) -> list[str]:
        return self.layout.header or [str(number + 1) for number in range(self.layout.width)]

    def columns(self, wanted: Sequence[int], has_ends: bool) -> ParsedRows:
        """Read the rest of the file. With `has_ends`, the first two of `wanted` may not be empty."""
        parts, count = [], 0
        for block in self.blocks:
            plain = _plain_records(block, self.layout, wanted) if isinstance(block, TextBlock) else None
            parts.append(plain or _records(_as_lines(block), self.layout, wanted, has_ends))
            check_size(0, count := count + len(parts[-1].lines))
            progress.report(f"Reading, {count:,} rows so far")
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
    if first and options.ends and not options.names:
        items = pc.replace_substring_regex(first.items, rf"^#\s*(.*{re.escape(options.ends[1])})", r"\1")
        first, options = Lines(items, first.numbers), options._replace(header=True)
    layout = first and _layout(first, separator, False if options.names else options.header)
    if layout and options.names:
        layout = replace(layout, header=[*options.names, *map(str, range(len(options.names) + 1, layout.width + 1))])
    if not (first and layout and layout.rows):
        raise InvalidInput(f"there are no {content}.")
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


def _layout(block: Lines, separator: str | None, header: bool | None) -> TableLayout | None:
    is_marked = flags(pc.match_substring_regex(block.items, r"^\s*[#%]"))
    is_content = ~is_marked & flags(pc.match_substring_regex(block.items, r"[^\s,;]"))
    places = np.flatnonzero(is_content)[:HEAD_LINES]
    if not len(places):
        return None
    texts = block.items.take(places).to_pylist()
    if sum(text.count('"') for text in texts) % 2 and len(places) == HEAD_LINES:  # cut inside a quoted cell
        places = places[: max(row for row, text in enumerate(texts) if text.count('"') % 2)]
    separator = separator or find_separator(texts)
    comments = block.items.filter(is_marked)[: int(is_marked[: places[0]].sum())]
    last_comment = comments[-1].as_py() if len(comments) else ""
    return find_layout(Lines(block.items.take(places), block.numbers[places]), last_comment, separator, header)


def _plain_records(block: TextBlock, layout: TableLayout, wanted: Sequence[int]) -> ParsedRows | None:
    """Return None where a row may need a closer look: it lacks a leading cell, or repeats the header."""
    width = len(layout.header or layout.rows[-1].cells)
    if (columns := plain_columns(block, layout.separator, width, wanted)) is None:
        return None
    if any(
        pc.min(pc.binary_length(column)).as_py() == 0 for column in columns[: None if layout.separator == BLANKS else 2]
    ):
        return None
    if layout.header and pc.any(pc.equal(columns[0], layout.header[wanted[0]])).as_py():
        return None
    return ParsedRows(columns, block.numbers, np.full(block.line_count, width, np.int32))


def _records(block: Lines, layout: TableLayout, wanted: Sequence[int], has_ends: bool) -> ParsedRows:
    rows = split(_without_comments(block, layout), layout.separator)
    starts, cells = rows.items.offsets.to_numpy(), rows.items.values
    filled_before = np.concatenate([[0], np.cumsum(pc.binary_length(cells).to_numpy() > 0)])
    is_too_wide = filled_before[starts[1:]] > filled_before[np.minimum(starts[:-1] + layout.width, starts[1:])]
    keep = (np.diff(filled_before[starts]) > 0) & (rows.numbers >= layout.first_line)
    widths = np.diff(starts)
    columns = [cells.take(pa.array(starts[:-1] + place, mask=widths <= place)).fill_null("") for place in wanted]
    if layout.header:  # files joined end to end repeat it
        leading = zip(columns[:2], wanted, strict=False)
        keep &= ~np.all([flags(pc.equal(column, layout.header[place])) for column, place in leading], axis=0)
    lacks_end = np.any([flags(pc.equal(column, "")) for column in columns[:2]], axis=0) & has_ends
    if (is_bad := keep & (lacks_end | is_too_wide)).any():
        row = is_bad.argmax()
        problem = "needs two nodes" if lacks_end[row] else f"has more than the table's {layout.width} cells"
        raise InvalidInput(f"line {rows.numbers[row]}: the row {rows.items[row].as_py()!r:.200} {problem}.")
    return ParsedRows([column.filter(keep) for column in columns], rows.numbers[keep], widths[keep])


def _without_comments(block: Lines, layout: TableLayout) -> Lines:
    """# and % start a comment, but "#tag,x" is an edge in CSV, under a header, or among other such ids."""
    is_comment = flags(pc.match_substring_regex(block.items, r"^\s*[#%]"))
    if is_comment.any() and (layout.separator in ",;" or layout.header or has_marked_ids(layout.rows)):
        is_row = flags(pc.match_substring_regex(block.items, rf"^\s*[#%][^\s#%].*[{layout.separator}]"))
        is_comment = is_comment & ~is_row
    return block.where(~is_comment & (block.numbers > max(layout.titles, default=0)))
