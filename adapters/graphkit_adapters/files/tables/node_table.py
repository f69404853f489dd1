"""A result's tables as files.

A node table has the column `id`, those of the node table that was read, then one for each property.
"""

import csv
import json
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from math import isfinite
from pathlib import Path
from types import NoneType
from typing import Any, cast

import numpy as np

from graphkit.adapter import NodeTable, Rows
from graphkit.model.errors import InvalidOption, StoreError
from graphkit.model.formulas import protected
from graphkit.model.graph import Ids
from graphkit.model.node_rows import beside
from graphkit.model.node_sets import plain

Columns = Mapping[str, Sequence[Any]]
_Conversion = Callable[[Sequence[Any]], Sequence[Any]]


def save_delimited(path: Path, table: NodeTable | Rows, delimiter: str) -> None:
    columns = _laid_out(table, _protected_cells, lambda values: _protected_cells(_cells(values)))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(_protected_cells(list(columns)))
        writer.writerows(zip(*columns.values(), strict=True))


def save_json(path: Path, table: NodeTable | Rows) -> None:
    columns = _laid_out(table, list, _cells, holds_vectors=True)
    rows = list(map(dict, map(zip, repeat(columns), zip(*columns.values(), strict=True))))
    path.write_text(json.dumps(rows, ensure_ascii=False, default=plain), encoding="utf-8")


def save_excel(path: Path, table: NodeTable | Rows) -> None:
    """Text is never taken for a formula or a link, and an id with more digits than Excel keeps is text."""
    import xlsxwriter

    columns = _laid_out(table, lambda ids: _for_excel(_of_one_type(ids)), lambda values: _for_excel(_cells(values)))
    options = {"constant_memory": True, "tmpdir": path.parent}
    book = xlsxwriter.Workbook(path, options)
    sheet = book.add_worksheet(table.name if isinstance(table, Rows) else "nodes")
    sheet.add_write_handler(str, lambda _, *cell: sheet.write_string(*cell))
    sheet.freeze_panes(1, 1)
    for number, row in enumerate(chain([list(columns)], zip(*columns.values(), strict=True))):
        if sheet.write_row(number, 0, row):
            raise StoreError(
                f"The {'row of' if isinstance(table, Rows) else 'node'} {row[0]!r:.60} is past a sheet's limits of "
                "1,048,576 rows, 16,384 columns and 32,767 characters a cell. Save the table as CSV or Parquet."
            )
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def save_parquet(path: Path, table: NodeTable | Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def typed(values: Sequence[Any]) -> Any:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):  # A column has one type.
            return pa.array([None if value is None else str(value) for value in values])

    arrow = pa.table(_laid_out(table, _of_one_type, typed, holds_vectors=True))
    if isinstance(table, Rows):  # A column without values shows no type.
        kinds = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
        declared = (
            field.with_type(kinds.get(table.types[field.name], pa.string())) if field.type == pa.null() else field
            for field in arrow.schema
        )
        arrow = arrow.cast(pa.schema(declared))
    pq.write_table(arrow, path)


def one_number_a_cell(columns: Columns) -> dict[str, Sequence[Any]]:
    """A vector becomes the columns name_0, name_1, ..."""
    flat: dict[str, Sequence[Any]] = {}
    for name, values in columns.items():
        if values and isinstance(values[0], list):
            flat |= {f"{name}_{axis}": list(own) for axis, own in enumerate(zip(*values, strict=True))}
        else:
            flat[name] = values
    return flat


def id_texts(ids: Ids) -> list[str]:
    texts = list(map(str, ids))
    if len(set(texts)) < len(texts):
        [(text, _)] = Counter(texts).most_common(1)
        raise StoreError(f"Two nodes would both be written as {text!r}; nothing was written. JSON keeps them apart.")
    return texts


def _of_one_type(ids: Ids) -> Sequence[Any]:
    with suppress(TypeError, OverflowError):
        return array("q", cast(Sequence[int], ids)).tolist()
    return id_texts(ids)


def _cells(values: Sequence[Any]) -> list[Any]:
    """Return an attribute's values as text, finite numbers, truth values or None, which every format holds."""
    kinds = set(map(type, values))
    if kinds <= {str, int, bool, NoneType} or (kinds == {float} and all(map(isfinite, values))):
        return list(values)
    plain_values = (value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values)
    return [
        value if isinstance(value, str | int | None) or (isinstance(value, float) and isfinite(value)) else str(value)
        for value in plain_values
    ]


def _for_excel(cells: Sequence[Any]) -> list[Any]:
    return [str(cell) if isinstance(cell, int) and abs(cell) >= 10**15 else cell for cell in cells]


def _laid_out(
    table: NodeTable | Rows, as_ids: _Conversion, as_cells: _Conversion, holds_vectors: bool = False
) -> dict[str, Sequence[Any]]:
    """Return all columns in their order, with the ids and all else that may hold users' text in the format's form."""
    if isinstance(table, Rows):
        distinct = list(dict.fromkeys(chain.from_iterable(table.ends.values())))
        written = dict(zip(distinct, as_ids(distinct), strict=True))
        ends = {name: [written[node] for node in nodes] for name, nodes in table.ends.items()}
        return {**ends, **{name: as_cells(values) for name, values in table.columns.items()}}
    attributes = {name: as_cells(values) for name, values in table.attributes.items()}
    own = table.columns if holds_vectors else one_number_a_cell(table.columns)
    # A spreadsheet would round a long label, as it would a long id.
    columns = {
        name: as_cells(values) if name in table.labels or (values and isinstance(values[0], str)) else values
        for name, values in own.items()
    }
    if "id" in columns:
        raise InvalidOption("A node table's first column is 'id'; store the property under another name.")
    return {"id": as_ids(table.ids), **beside(attributes, {"id", *columns}), **columns}


def _protected_cells(cells: Sequence[Any]) -> Sequence[Any]:
    return [protected(cell) if isinstance(cell, str) else cell for cell in cells]
