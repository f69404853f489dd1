"""Files whose lines are lists of names, of any length."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit.runtime import progress
from graphkit_adapters.files.text import BLANKS, Lines, blocks_of_text, flags, split

MAX_BYTES = 2**29
SAMPLE = 400


class Cells(NamedTuple):
    """The filled cells of all rows, one after another."""

    texts: pa.Array
    starts: NDArray[np.int64]
    """Where each row starts in `texts`."""
    widths: NDArray[np.int64]
    lines: NDArray[np.int64]

    def column(self, place: int) -> pa.Array:
        return self.texts.take(self.starts[self.widths > place] + place)

    def tails(self, first: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the row and the position of each cell from the column `first` on."""
        rows = np.repeat(np.arange(len(self.starts)), self.widths)
        positions = np.flatnonzero(np.arange(len(rows)) - self.starts[rows] >= first)
        return rows[positions], positions


def load_lines(path: Path) -> Lines:
    """Return the lines that hold something, without the blanks around them."""
    parts, size = [], 0
    for block in blocks_of_text(path):
        if (size := size + len(block.content)) > MAX_BYTES:
            raise InvalidInput(
                f"it is past this format's limit of {MAX_BYTES // 2**20} MiB. Save it as CSV or Parquet."
            )
        items, numbers = block.lines()
        parts.append(Lines(pc.utf8_trim_whitespace(items), numbers).where(matches(items, r"[^\s,;]")))
        progress.report(f"Reading, {numbers[-1]:,} lines so far")
    if not any(len(part.numbers) for part in parts):
        raise InvalidInput("there are no edges.")
    return Lines(pa.concat_arrays([part.items for part in parts]), np.concatenate([part.numbers for part in parts]))


def without_comments(lines: Lines) -> Lines:
    """A line that starts with # is a comment, but "#tag" is a name where other lines list such names too."""
    is_marked = matches(lines.items, "^#")
    if is_marked.any() and matches(lines.items, r"^(#[^\s#]|[^#]).*[\s,;]#[^\s#]").any():
        is_marked = matches(lines.items, r"^#([\s#]|$)")
    if is_marked.all():
        raise InvalidInput("there are no edges.")
    return lines.where(~is_marked)


def filled_cells(lines: Lines, separator: str) -> Cells:
    rows = cut(lines, separator)
    texts = rows.items.flatten()
    is_filled = flags(pc.not_equal(texts, ""))
    bounds = np.concatenate([[0], np.cumsum(is_filled)])[rows.items.offsets.to_numpy()]
    has_cells = np.diff(bounds) > 0
    return Cells(texts.filter(is_filled), bounds[:-1][has_cells], np.diff(bounds)[has_cells], rows.numbers[has_cells])


def cut(lines: Lines, separator: str) -> Lines:
    """Between tabs, a quote is mere text in these formats, and must not swallow the lines that follow."""
    if separator != "\t":
        return split(lines, separator if separator in ",;|" else BLANKS)
    return Lines(_unquoted(pc.split_pattern(lines.items, "\t")), lines.numbers)


def unquoted(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(texts)
    has_quotes = pc.any(pc.starts_with(texts, '"')).as_py()
    return pc.replace_substring_regex(texts, r'^"(.*)"$', r"\1") if has_quotes else texts


def _unquoted(rows: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(rows.offsets, unquoted(rows.values))


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(texts, pattern))


def refuse_first(is_bad: NDArray[np.bool_], lines: NDArray[np.int64], problem: str) -> None:
    if is_bad.any():
        raise InvalidInput(f"line {lines[is_bad.argmax()]}: {problem}")
