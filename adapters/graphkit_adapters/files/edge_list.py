"""Edge lists and tables in text files, as people save them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit import progress
from graphkit.adapter import Request
from graphkit.edges import Edges, check_size
from graphkit.errors import InvalidInput
from graphkit_adapters.files.cells import parse_ids, parse_weights
from graphkit_adapters.files.layout import SEPARATORS, Layout, find_layout, find_separator, has_marked_ids
from graphkit_adapters.files.text import Lines, blocks_of_lines, flags, split
from graphkit_adapters.headers import column_notes, end_columns, weight_column

_HEAD_LINES = 400


class _Records(NamedTuple):
    columns: list[pa.Array]
    lines: NDArray[np.int64]
    widths: NDArray[np.int32]


def read_edge_list(
    path: Path,
    request: Request,
    ends: Sequence[str] | None,
    header: bool | None,
    separator: str | None,
    decimal: str | None,
) -> Edges:
    blocks = blocks_of_lines(path)
    first = next(blocks, Lines(pa.array([], pa.string()), np.empty(0, np.int64)))
    layout = _layout(first, SEPARATORS[separator] if separator else None, header)
    names, used = _columns(layout, request, ends)
    parts = list(_records(chain([first], blocks), layout, [place for place in used if place is not None]))
    columns = [pa.chunked_array(chunks) for chunks in zip(*(part.columns for part in parts), strict=True)]
    lines = np.concatenate([part.lines for part in parts])
    _refuse_truncated(np.concatenate([part.widths for part in parts]), lines, used[2])
    ids, sources, targets = parse_ids(columns[0], columns[1])
    if header is None and layout.header is None:
        _refuse_possible_header(ids, sources, targets, int(lines[0]))
    weights = parse_weights(columns[2], decimal, lines) if len(columns) > 2 else None
    notes = column_notes(names, layout.numeric, used if weights is not None else (*used[:2], None))
    return Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        weights=weights,
        place=lambda record: f"{path}: line {lines[record]}",
        notes={**notes, "title_lines_skipped": len(layout.titles)},
    )


def _layout(block: Lines, separator: str | None, header: bool | None) -> Layout:
    is_marked = flags(pc.match_substring_regex(block.items, r"^\s*[#%]"))
    is_content = ~is_marked & flags(pc.match_substring_regex(block.items, r"[^\s,;]"))
    places = np.flatnonzero(is_content)[:_HEAD_LINES]
    if not len(places):
        raise InvalidInput("there are no edges.")
    texts = block.items.take(places).to_pylist()
    if sum(text.count('"') for text in texts) % 2 and len(places) == _HEAD_LINES:  # cut inside a quoted cell
        places = places[: max(row for row, text in enumerate(texts) if text.count('"') % 2)]
    separator = separator or find_separator(texts)
    comments = block.items.filter(is_marked)[: int(is_marked[: places[0]].sum())]
    last_comment = comments[-1].as_py() if len(comments) else ""
    layout = find_layout(Lines(block.items.take(places), block.numbers[places]), last_comment, separator, header)
    if not layout.rows:
        raise InvalidInput("there are no edges.")
    return layout


def _columns(
    layout: Layout, request: Request, ends: Sequence[str] | None
) -> tuple[list[str], tuple[int, int, int | None]]:
    """The columns' names, and the places of the source, the target and the weight."""
    if layout.header:
        return layout.header, (*end_columns(layout.header, layout.numeric, ends), weight_column(layout.header, request))
    names, left = [str(number + 1) for number in range(layout.width)], layout.filled[0]
    source, target = end_columns(names, [], ends or names[left : left + 2])
    third = left + 2 if request.weight_name == "weight" and left + 2 not in (source, target) else None
    if third is None or (isinstance(request.weight, str) and third not in layout.filled):
        return names, (source, target, weight_column(names, request))
    request.pick_node_attributes([])
    return names, (source, target, third)


def _records(blocks: Iterator[Lines], layout: Layout, wanted: list[int]) -> Iterator[_Records]:
    count, header_line = 0, max(layout.titles, default=0)
    for block in blocks:
        rows = split(_without_comments(block, layout, header_line), layout.separator)
        starts, cells = rows.items.offsets.to_numpy(), rows.items.values
        filled_before = np.concatenate([[0], np.cumsum(pc.binary_length(cells).to_numpy() > 0)])
        is_too_wide = filled_before[starts[1:]] > filled_before[np.minimum(starts[:-1] + layout.width, starts[1:])]
        keep = (np.diff(filled_before[starts]) > 0) & (rows.numbers >= layout.first_line)
        widths = np.diff(starts)
        columns = [cells.take(pa.array(starts[:-1] + place, mask=widths <= place)).fill_null("") for place in wanted]
        if layout.header:  # files joined end to end repeat it
            keep &= ~np.all([flags(pc.equal(columns[end], layout.header[wanted[end]])) for end in (0, 1)], axis=0)
        lacks_end = flags(pc.or_(pc.equal(columns[0], ""), pc.equal(columns[1], "")))
        for row in np.flatnonzero(keep & (lacks_end | is_too_wide))[:1]:
            problem = "needs two nodes" if lacks_end[row] else f"has more than the table's {layout.width} cells"
            raise InvalidInput(f"line {rows.numbers[row]}: the row {rows.items[row].as_py()!r:.200} {problem}.")
        count += int(keep.sum())
        check_size(0, count)
        progress.report(f"Reading, {count:,} edges so far")
        yield _Records([column.filter(keep) for column in columns], rows.numbers[keep], widths[keep])


def _without_comments(block: Lines, layout: Layout, last_title: int) -> Lines:
    """# and % start a comment, but "#tag,x" is an edge in CSV, under a header, or among other such ids."""
    is_comment = flags(pc.match_substring_regex(block.items, r"^\s*[#%]"))
    if is_comment.any() and (layout.separator in ",;" or layout.header or has_marked_ids(layout.rows)):
        is_row = flags(pc.match_substring_regex(block.items, rf"^\s*[#%][^\s#%].*[{layout.separator}]"))
        is_comment = is_comment & ~is_row
    return block.where(~is_comment & (block.numbers > last_title))


def _refuse_truncated(widths: NDArray[np.int32], lines: NDArray[np.int64], weight: int | None) -> None:
    if weight is not None and len(widths) > 3 and widths[-1] <= weight < widths[:-1].min():
        raise InvalidInput(f"line {lines[-1]}: the last row alone has no weight. Is the file cut short?")


def _refuse_possible_header(
    ids: Sequence[object], sources: NDArray[np.int32], targets: NDArray[np.int32], line: int
) -> None:
    """Two words that no other row uses, in a file with few such rows, may be the columns' names."""
    first = ids[sources[0]], ids[targets[0]]
    if not all(isinstance(node, str) and re.search(r"[^\W\d]{2}", node) for node in first):
        return
    uses = np.bincount(np.concatenate([sources, targets]))
    stands_alone = (uses[sources] == 1) & (uses[targets] == 1)
    shapes = {_shape(node) for node in first}
    is_like_others = any(re.search(r"\d", shape) for shape in shapes) and shapes <= {
        _shape(ids[node]) for node in chain(sources[1:_HEAD_LINES], targets[1:_HEAD_LINES])
    }
    if stands_alone[0] and stands_alone[1:].sum() < 0.25 * (len(sources) - 1) and not is_like_others:
        raise InvalidInput(
            f"line {line}: cannot tell whether {first[0]!r} and {first[1]!r} are nodes or the columns' names. "
            "Say which with the option header."
        )


def _shape(node: object) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", str(node)))
