"""Edge lists and tables in text files, as people save them."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, StoreError
from graphkit.model.network import Network
from graphkit_adapters.files.tables.cells import parse_ids, parse_weights, typed_values
from graphkit_adapters.files.tables.table import HEAD_LINES, TableOptions, TextTable, open_table
from graphkit_adapters.headers import column_notes, end_columns, weight_column


def read_edge_list(table: TextTable, request: Request, ends: Sequence[str] | None) -> Edges:
    path, options, layout, used = table.path, table.options, table.layout, _columns(table, request, ends)
    columns, lines, widths = table.columns([place for place in used if place is not None], has_ends=True)
    _refuse_truncated(widths, lines, used[2])
    ids, (sources, targets) = parse_ids(columns.pop(0).chunks, columns.pop(0).chunks)
    if options.header is None and layout.header is None:
        _refuse_possible_header(ids, sources, targets, int(lines[0]))
    weights = parse_weights(columns[0], options.decimal, lines) if columns else None
    notes = column_notes(table.names, layout.numeric, used if weights is not None else (*used[:2], None))
    return Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        weights=weights,
        place=lambda record: f"{path}: line {lines[record]}",
        notes={**notes, "title_lines_skipped": len(layout.titles)},
        original=partial(_with_all_columns, path.absolute(), _version(path), options, used),
    )


def _with_all_columns(
    path: Path, version: tuple[int, int], options: TableOptions, used: tuple[int, int, int | None]
) -> Network:
    """The other columns may be many times the graph's size, so they are read only for an export."""
    if not path.is_file() or _version(path) != version:
        raise StoreError(f"{path} has changed or gone since it was read, so its columns cannot be exported.")
    table = open_table(path, options, "edges")
    others = [place for place, name in enumerate(table.names) if name and place not in used[:2]]
    (starts, ends, *columns), lines, _ = table.columns([*used[:2], *others], has_ends=True)
    ids, (sources, targets) = parse_ids(starts.chunks, ends.chunks)
    names = table.layout.header or [
        "weight" if place == used[2] else f"column_{place + 1}" for place in range(table.layout.width)
    ]
    attributes = {}
    for place, texts in zip(others, columns, strict=True):
        is_repeated = names.index(names[place]) < place
        name = f"{names[place]}_{place + 1}" if is_repeated else names[place]
        attributes[name] = typed_values(texts, options.decimal, lines)
    return Network(
        ids=ids, sources=sources, targets=targets, directed=None, node_attributes={}, edge_attributes=attributes
    )


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _columns(table: TextTable, request: Request, ends: Sequence[str] | None) -> tuple[int, int, int | None]:
    """Return the places of the source, the target and the weight."""
    layout, names, left = table.layout, table.names, table.layout.filled[0]
    if layout.header:
        return *end_columns(names, layout.numeric, ends), weight_column(names, request)
    source, target = end_columns(names, [], ends or names[left : left + 2])
    third = left + 2 if request.weight_name == "weight" and left + 2 not in (source, target) else None
    if third is None or (isinstance(request.weight, str) and third not in layout.filled):
        return source, target, weight_column(names, request)
    request.pick_node_attributes([])
    return source, target, third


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
        _shape(ids[node]) for node in chain(sources[1:HEAD_LINES], targets[1:HEAD_LINES])
    }
    if stands_alone[0] and stands_alone[1:].sum() < 0.25 * (len(sources) - 1) and not is_like_others:
        raise InvalidInput(
            f"line {line}: cannot tell whether {first[0]!r} and {first[1]!r} are nodes or the columns' names. "
            "Say which with the option header."
        )


def _shape(node: object) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", str(node)))
