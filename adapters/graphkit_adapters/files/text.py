"""A text file's lines and cells, as Arrow arrays that remember their line numbers."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit.runtime.threads import has_threads
from graphkit_adapters.files.unpacking import open_text

MAX_LINE_LENGTH = 2**24
BLANKS = " "

_FIRST_BLOCK_LENGTH = 2**20
_BLOCK_LENGTH = 2**22


class Lines(NamedTuple):
    """Lines of text, or rows of cells."""

    items: pa.Array
    numbers: NDArray[np.int64]

    def where(self, keep: NDArray[np.bool_]) -> "Lines":
        return self if keep.all() else Lines(self.items.filter(keep), self.numbers[keep])


class TextBlock(NamedTuple):
    """Whole lines, in UTF-8."""

    content: bytes
    first_line: int
    line_count: int

    @property
    def numbers(self) -> NDArray[np.int64]:
        return np.arange(self.first_line, self.first_line + self.line_count)

    def lines(self) -> Lines:
        return Lines(pc.split_pattern(pa.array([self.content], pa.string()), "\n").flatten(), self.numbers)


def blocks_of_text(path: Path) -> Iterator[TextBlock]:
    with open_text(path) as file:
        first = 1
        while text := file.read(_FIRST_BLOCK_LENGTH if first == 1 else _BLOCK_LENGTH):
            text += _rest_of_line(file)
            # A quoted cell may hold line breaks; do not end a block inside one.
            is_open = '"' in text and text.count('"') % 2
            for _ in range(1000 if is_open else 0):
                text += (line := _rest_of_line(file))
                if line.count('"') % 2 or not line:
                    break
            content = text.encode().removesuffix(b"\n")
            yield TextBlock(content, first, count := int(np.count_nonzero(np.frombuffer(content, np.uint8) == 10)) + 1)
            first += count


def plain_columns(
    block: TextBlock, separator: str, width: int, wanted: Sequence[int], marks: str
) -> list[pa.Array] | None:
    """Return the columns by Arrow's parser, far quicker than `split`, or None unless each line has `width` cells."""
    content = block.content
    for mark in map(str.encode, marks):
        if mark in content and re.search(rb"\n[ \t]*%b| %b " % (re.escape(mark), re.escape(mark)), b"\n" + content):
            return None
    if b'"' in content and (content.count(b'"') % 2 or (separator != BLANKS and b' "' in content)):
        return None
    if separator == BLANKS and (b"\t" in content or b"  " in content):
        return None
    names, kept = list(map(str, range(width))), list(map(str, wanted))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=has_threads()),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=kept, check_utf8=False
            ),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    if len(table) != block.line_count:
        return None
    has_blanks = not content.isascii() or any(blank in content for blank in {b" ", b"\t"} - {separator.encode()})
    return [(pc.utf8_trim_whitespace(each) if has_blanks else each).combine_chunks() for each in table.columns]


def split(lines: Lines, separator: str) -> Lines:
    """Cut lines into cells, with the blanks around each cell removed."""
    if separator == "\t" and not pc.all(has_tab := pc.match_substring(lines.items, "\t")).as_py():
        # As in mcl, a line with no tab is cut at its blanks.
        tabbed = pc.replace_substring_regex(pc.utf8_trim_whitespace(lines.items), " +", "\t")
        lines = Lines(pc.if_else(has_tab, lines.items, tabbed), lines.numbers)
    if pc.any(pc.match_substring(lines.items, '"')).as_py():
        rows = _split_quoted(lines, separator)
    elif separator == BLANKS:
        return Lines(pc.ascii_split_whitespace(pc.utf8_trim_whitespace(lines.items)), lines.numbers)
    else:
        rows = Lines(pc.split_pattern(lines.items, separator), lines.numbers)
    cells = pa.ListArray.from_arrays(rows.items.offsets, pc.utf8_trim_whitespace(rows.items.values))
    return Lines(cells, rows.numbers)


def flags(mask: pa.Array) -> NDArray[np.bool_]:
    return mask.to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def _split_quoted(lines: Lines, separator: str) -> Lines:
    texts = lines.items.to_pylist()
    if separator == BLANKS:
        texts = [text.expandtabs(1).strip() for text in texts]
    # The last, empty line ends every row but one whose quote is still open.
    reader = csv.reader([*(text + "\n" for text in texts), "\n"], delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
        is_closed = not rows.pop()
        starts.pop()
    except csv.Error:
        is_closed = False
    if not is_closed:
        raise InvalidInput(f"line {lines.numbers[starts[-1]]}: a quote is never closed.")
    return Lines(pa.array(rows, pa.list_(pa.string())), lines.numbers[starts[:-1]])


def _rest_of_line(file: io.TextIOWrapper) -> str:
    rest = file.readline(MAX_LINE_LENGTH)
    if len(rest) == MAX_LINE_LENGTH:
        raise InvalidInput(f"a line is past the limit of {MAX_LINE_LENGTH:,} characters.")
    return rest
