"""A text file's lines and cells, as Arrow arrays that remember their line numbers."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.errors import InvalidInput
from graphkit_adapters.files.unpacking import open_bytes

MAX_LINE_LENGTH = 2**24
BLANKS = " "

_BLOCK_LENGTH = 2**22


class Lines(NamedTuple):
    """Lines of text, or rows of cells."""

    items: pa.Array
    numbers: NDArray[np.int64]

    def where(self, keep: NDArray[np.bool_]) -> "Lines":
        return self if keep.all() else Lines(self.items.filter(keep), self.numbers[keep])


def open_text(path: Path) -> io.TextIOWrapper:
    """Unpacks by the file's suffix, and takes any line ends."""
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig")


def blocks_of_lines(path: Path) -> Iterator[Lines]:
    with open_text(path) as file:
        first = 1
        while block := file.read(_BLOCK_LENGTH):
            block += _rest_of_line(file)
            # A quoted cell may hold line breaks; do not end a block inside one.
            is_open = block.count('"') % 2
            for _ in range(1000 if is_open else 0):
                block += (line := _rest_of_line(file))
                if line.count('"') % 2 or not line:
                    break
            lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
            yield Lines(lines, np.arange(first, first + len(lines)))
            first += len(lines)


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
