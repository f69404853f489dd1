"""Adjacency matrices in text files and workbooks, with labels on both sides, on one, or on none."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Ids
from graphkit_adapters.files.tables.cells import as_ids, parse_weights, with_nan
from graphkit_adapters.files.tables.layout import MISSING, NUMBER, TableLayout
from graphkit_adapters.files.tables.table import TextTable
from graphkit_adapters.headers import are_default_names, named_ends, numbered_ends
from graphkit_adapters.squares import is_adjacency, labels_are_ids, matrix_edges


def is_matrix(layout: TableLayout) -> bool:
    """Judge by the first rows. Where those are not all, `read_matrix` finds out whether the table is square."""
    places, has_labels = _value_columns(layout), _has_labels(layout)
    names = layout.header and [layout.header[place] for place in places]
    if len(places) < max(len(layout.rows), 2):
        return False
    rows = [["".join(row.cells[place : place + 1]) for place in places] for row in layout.rows]
    labels = [row.cells[places[0] - 1] for row in layout.rows] if has_labels else None
    if len(rows) == len(places) and names and labels == names and not are_default_names(names):
        return True
    if not all(NUMBER.fullmatch(cell) or cell.casefold() in MISSING for cell in set(chain.from_iterable(rows))):
        return False
    if not layout.header and not has_labels and len({len(row.cells) for row in layout.rows}) > 1:
        return False  # Ragged rows may be lists of neighbours.
    if len(rows) < len(places):
        return not layout.is_whole and not (names and (named_ends(names) or numbered_ends(names)))
    cells = pa.chunked_array([list(chain.from_iterable(rows))], pa.string())
    values = parse_weights(
        with_nan(cells),
        "comma" if any("," in cell for cell in rows[0] + rows[1]) else "point",
        np.zeros(len(cells), np.int64),
    )
    if not isinstance(values, np.ndarray):
        return False
    square = values.reshape(len(rows), -1)
    # Four edges, each with a weight and a time, are a square too.
    return not (
        len(rows) == 4 and not names and (square[:, 3] > 8e8).all() and (square[:, 0] < 8e8).all()
    ) and is_adjacency(square, names, labels)


def read_matrix(table: TextTable, request: Request) -> Edges:
    layout = table.layout
    places, has_labels = _value_columns(layout), _has_labels(layout)
    size = len(places)
    columns, lines, widths = table.columns([*[places[0] - 1] * has_labels, *places], has_ends=False)
    if len(lines) != size:
        raise InvalidInput(
            f"an adjacency matrix is square, but this has {len(lines):,} rows and {size:,} columns of numbers. "
            "If its rows are edges, name their columns with the option ends. Points are read by read_points."
        )
    if widths[-1] < widths[0] == widths[:-1].min(initial=widths[0]):
        raise InvalidInput(f"line {lines[-1]}: the last row is shorter than the others. Is the file cut short?")
    labels = columns.pop(0).to_pylist() if has_labels else None
    names = layout.header and [layout.header[place] for place in places]
    texts = with_nan(pa.chunked_array([chunk for column in columns for chunk in column.chunks]))
    values = parse_weights(texts, table.options.decimal, np.tile(lines, size))
    if not isinstance(values, np.ndarray):
        cell = len(values or [0]) - 1
        raise InvalidInput(f"line {lines[cell % size]}: {texts[cell].as_py()!r} in the adjacency matrix is no number.")
    ids = _ids(labels if labels_are_ids(names, labels) else names, size)
    edges = matrix_edges(values.reshape(size, size).T, names, labels, ids, request)
    return replace(
        edges,
        place=lambda record: f"{table.path}: line {lines[edges.sources[record]]}",
        notes={**edges.notes, **table.skipped},
    )


def _has_labels(layout: TableLayout) -> bool:
    """The first column labels the rows if it holds words, has no name, or repeats the columns' names."""
    left = layout.filled[0]
    if not layout.header:
        return left not in layout.numeric
    column = ["".join(row.cells[left : left + 1]) for row in layout.rows]
    names = layout.header[left:] or [""]
    return (
        left not in layout.numeric
        or not names[0]
        or (len(set(column)) == len(column) and set(column) <= set(names[1:]) and not names[0].isdigit())
    )


def _value_columns(layout: TableLayout) -> range:
    return range(layout.filled[0] + _has_labels(layout), layout.width)


def _ids(labels: Sequence[str] | None, size: int) -> Ids:
    return range(size) if labels is None else tuple(as_ids(pa.array(labels, pa.string())))
