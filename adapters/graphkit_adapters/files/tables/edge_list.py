"""Edge lists and tables in text files, as people save them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphkit.adapter import Default, Request
from graphkit.model.edges import Edges, RawWeights
from graphkit.model.errors import InvalidInput, StoreError
from graphkit.model.graph import Ids
from graphkit.model.network import Network
from graphkit_adapters.files.tables import conditions
from graphkit_adapters.files.tables.cells import parse_ids, parse_weights, typed_values, with_nan
from graphkit_adapters.files.tables.table import TableOptions, TextTable, open_table
from graphkit_adapters.files.text import flags
from graphkit_adapters.headers import are_default_names, column_notes, edge_columns, named_columns


def read_edge_list(table: TextTable, request: Request, ends: Sequence[str] | None, is_stated: bool = True) -> Edges:
    """`is_stated` means that the user or a format says that the rows are edges, so their look is not checked."""
    path, options, layout = table.path, table.options, table.layout
    by_position = layout.header is None or are_default_names(layout.header)
    # A margin is no column.
    names = [name if layout.header or place >= layout.filled[0] else "" for place, name in enumerate(table.names)]
    is_doubted = not is_stated and ends is None
    if by_position and is_doubted:
        conditions.check_rows(layout, named_columns(names), request)
    used = edge_columns(names, layout.numeric, request, ends, by_position)
    if by_position and used[2] is not None and isinstance(request.weight, Default):
        conditions.check_weights(layout, used[2], names[used[2]])
    ids, sources, targets, columns, lines = _records(table, [place for place in used if place is not None])
    edges = Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        place=lambda record: f"{path}: line {lines[record]}",
        notes={**column_notes(names, layout.numeric, used), **table.skipped},
        original=partial(_with_all_columns, path.absolute(), _version(path), options, used),
    )
    conditions.check_comments(table, edges)
    if layout.header is None and options.header is None:
        conditions.check_first_row(layout, edges, is_doubted)
    if is_doubted:
        conditions.check_ids(table, edges)
        conditions.check_ends(table, edges, *used[:2])
        conditions.check_missing_ends(table, edges, lines)
        conditions.check_stated_size(table, edges)
    return replace(edges, weights=_weights(columns[0], table, request, lines)) if columns else edges


def _records(
    table: TextTable, places: list[int]
) -> tuple[Ids, NDArray[np.int32], NDArray[np.int32], list[pa.ChunkedArray], NDArray[np.int64]]:
    """Return the ids, and each edge's ends, further cells and line. The first two of `places` are the ends'."""
    columns, lines = table.columns(places, has_ends=True)[:2]
    lone = []
    if (mark := table.options.no_partner) is not None:
        is_edge = flags(pc.and_(pc.not_equal(columns[0], mark), pc.not_equal(columns[1], mark)))
        if not is_edge.all():
            table.skipped["rows_without_partner"] = int((~is_edge).sum())
            named = pa.chunked_array([chunk for end in columns[:2] for chunk in end.filter(~is_edge).chunks])
            lone = [named.filter(pc.not_equal(named, mark)).chunks]
            columns, lines = [column.filter(is_edge) for column in columns], lines[is_edge]
    ids, (sources, targets, *_) = parse_ids(columns.pop(0).chunks, columns.pop(0).chunks, *lone, notes=table.skipped)
    return ids, sources, targets, columns, lines


def _weights(texts: pa.ChunkedArray, table: TextTable, request: Request, lines: NDArray[np.int64]) -> RawWeights | None:
    if request.missing_weight is not None:
        texts = with_nan(texts)
    elif pc.min(pc.binary_length(texts)).as_py() == 0:
        row = pc.index(texts, "").as_py()
        hint = " Or is the file cut short?" if row == len(lines) - 1 else ""
        hint += "" if table.layout.header else " If a row lists a node's neighbours, give the format adjacency-list."
        raise InvalidInput(
            f"line {lines[row]}: the weight is empty. Say what that stands for with the option missing_weight, "
            f"or read the graph as unweighted.{hint}"
        )
    return parse_weights(texts, table.options.decimal, lines)


def _with_all_columns(
    path: Path, version: tuple[int, int], options: TableOptions, used: tuple[int, int, int | None]
) -> Network:
    """The other columns may be many times the graph's size, so they are read only for an export."""
    if not path.is_file() or _version(path) != version:
        raise StoreError(f"{path} has changed or gone since it was read, so its columns cannot be exported.")
    table = open_table(path, options, "edges")
    others = [place for place, name in enumerate(table.names) if name and place not in used[:2]]
    ids, sources, targets, columns, lines = _records(table, [*used[:2], *others])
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
