"""Text tables with a row for each point."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Ids
from graphkit.model.points import Vectors
from graphkit_adapters.files.tables.cells import parse_ids, parse_weights
from graphkit_adapters.files.tables.table import TableOptions, open_table
from graphkit_adapters.headers import feature_columns

_SUMS = {"total", "totals", "grand total", "sum"}


def read_point_table(path: Path, features: Sequence[str] | None, options: TableOptions) -> Vectors:
    table = open_table(path, options, "points")
    names = table.names
    id_place, places, notes = feature_columns(names, table.layout.numeric, features)
    columns, lines, _ = table.columns([*places, *([] if id_place is None else [id_place])], has_ends=False)
    ids: Ids = range(len(lines))
    if id_place is not None:
        distinct, [positions] = parse_ids(columns.pop().chunks)
        if len(distinct) < len(lines):
            row = np.setdiff1d(np.arange(len(lines)), np.unique(positions, return_index=True)[1])[0]
            raise InvalidInput(f"line {lines[row]}: the id {distinct[positions[row]]!r} comes twice.")
        ids = tuple(distinct[place] for place in positions.tolist())
    values = {}
    for place, texts in zip(places, columns, strict=True):
        numbers = parse_weights(pc.if_else(pc.equal(texts, ""), "nan", texts), options.decimal, lines)
        if not isinstance(numbers, np.ndarray) or not np.isfinite(numbers).all():
            row = int(np.isfinite(numbers).argmin()) if isinstance(numbers, np.ndarray) else len(numbers or [0]) - 1
            raise InvalidInput(
                f"line {lines[row]}: {texts[row].as_py()!r} in the column {names[place]!r} is not a finite number."
            )
        values[f"{names[place]} ({place + 1})"] = numbers
    if str(ids[-1]).casefold() in _SUMS and all(np.isclose(each[:-1].sum(), each[-1]) for each in values.values()):
        raise InvalidInput(f"line {lines[-1]}: the row {ids[-1]!r} is the sum of the others, and no point. Delete it.")
    return Vectors(ids, values, notes)
