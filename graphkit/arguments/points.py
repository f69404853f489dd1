"""Whether an array, a list or a data frame holds points or a graph, for the methods that take both."""

from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from graphkit.adapter import Request, is_instance
from graphkit.io.stores import adapter_for
from graphkit.model.errors import InvalidInput
from graphkit.model.points import Points


def holds_points(source: Any) -> bool:
    """Numbers are points where no graph fits them. Where both do, this raises."""
    if isinstance(source, np.ndarray):
        return source.ndim != 2 or source.shape[0] != source.shape[1] or _square_holds_points(source, "array")
    if issparse(source):
        return len(set(cast(Any, source).shape)) > 1
    if is_instance(source, "pandas", "DataFrame"):
        return _frame_holds_points(source)
    return _list_holds_points(source) if isinstance(source, list) else isinstance(source, Points)


def _list_holds_points(rows: list[Any]) -> bool:
    if not rows or not all(isinstance(row, list | tuple) for row in rows):
        return True
    lengths, end_kinds = set(map(len, rows)), {type(cell) for row in rows for cell in row[:2]}
    if not all(issubclass(kind, Integral) for kind in end_kinds):
        return not (lengths <= {2, 3} and all(issubclass(kind, str | tuple | Integral) for kind in end_kinds))
    if len(lengths) > 1 or any(isinstance(cell, dict) for cell in rows[0]):
        return False
    if lengths <= {2, 3} and all(isinstance(row, tuple) for row in rows):
        raise _ambiguous("These tuples start with two whole numbers, so they may be edges")
    return True


def _square_holds_points(square: NDArray[Any], kind: str) -> bool:
    values = np.asarray(np.ma.filled(square, 0))
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        return False  # Reading it names the fault.
    if np.allclose(values, values.T, rtol=1e-5, atol=1e-8 * float(np.abs(values).max(initial=0))):
        return False
    if (values < 0).any():
        return True
    raise _ambiguous(f"This square {kind} is not symmetric, so it may be a directed graph's adjacency matrix")


def _frame_holds_points(frame: Any) -> bool:
    features = frame.loc[:, [str(name).casefold() != "id" for name in frame.columns]]
    if features.empty or any(dtype.kind != "f" for dtype in features.dtypes):
        return False
    ends, ends_from_the_right = _ends(features), _ends(features.iloc[:, ::-1])
    if ends and ends == ends_from_the_right:  # The names tell the ends, and not just the columns' order.
        return False
    values = features.to_numpy(float, na_value=np.nan)
    if values.shape[0] == values.shape[1]:
        has_row_names, has_column_names = (list(labels) != list(range(len(values))) for labels in features.axes)
        row_names = frame.index if features.shape == frame.shape else frame.drop(columns=features.columns).iloc[:, 0]
        if not has_column_names and not has_row_names:
            return _square_holds_points(values, "data frame")
        if set(map(str, row_names)) == set(map(str, features.columns)):
            return False
        if not has_row_names or not has_column_names:
            return _square_holds_points(values, "data frame")
    is_whole = (values == np.round(values)).all(axis=0)
    if ends and all(whole for name, whole in zip(features.columns, is_whole, strict=True) if str(name) in ends):
        raise _ambiguous(f"The columns {ends[0]!r} and {ends[1]!r} hold whole numbers, so the rows may be edges")
    return True


def _ends(frame: Any) -> list[str] | None:
    """Return the columns that would be an edge's ends, judged from the names alone."""
    row = type(frame)([np.arange(frame.shape[1], dtype=float)], columns=frame.columns)
    try:
        return adapter_for(row).read(row, Request(weight=None)).notes.get("ends")
    except InvalidInput:
        return None


def _ambiguous(reason: str) -> InvalidInput:
    return InvalidInput(f"{reason}, or points. Say which by passing it through graphkit.read or graphkit.read_points.")
