"""What each group is made of, by an attribute of its members."""

import os
from collections.abc import Hashable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.adapter import whole_of
from graphkit.arguments.paths import may_be_path
from graphkit.io.node_files import GROUPS, file_values, in_node_order
from graphkit.io.stores import read_values
from graphkit.io.value_tables import table_values
from graphkit.model.attributes import attribute
from graphkit.model.edges import is_missing
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.node_ids import plain_spelling
from graphkit.model.result import Result
from graphkit.model.tables import Table, objects
from graphkit.runtime.arrays import Ints

_VALUES_NAMED = 5
_NO_VALUE = "(no value)"


def values_by(result: Result, by: Any) -> Sequence[Any]:
    """Return each node's value. A name means an attribute, or else one of the result's own columns, or else a file."""
    nodes = result.source
    if isinstance(by, str):
        try:
            return attribute(nodes, by)
        except InvalidOption:
            is_column = by in result.columns().keys() & result.columns_to_group_by()
            if not is_column and not may_be_path(by):
                raise
        return values_by(result, result.columns()[by] if is_column else Path(by))
    if isinstance(by, os.PathLike):
        ids = whole_of(nodes).ids
        by = file_values(read_values(by), ids, "by", GROUPS)
        if isinstance(by, list):
            by = dict(zip(ids, in_node_order(by, ids, "by", is_from_file=True), strict=True))
    elif isinstance(by, Result):
        pairs = zip(by.ids, by.group_labels().tolist(), strict=True)
        by = {node: label for node, label in pairs if label >= 0}
    by = table_values(by, "by", GROUPS)
    if hasattr(by, "items"):  # The values may be those of a larger graph.
        known, given = set(nodes.ids), list(by.keys())
        by = {node: value for node, value in by.items() if node in known}
        if known and not by:
            raise InvalidOption(
                f"by ({listing(given[:3])}) names none of the graph's nodes ({listing(nodes.ids[:3])})."
            )
    return in_node_order(by, nodes.ids, "by", is_from_file=False)


def make_up(values: Sequence[Any], rows: Ints, count: int) -> Table:
    """Return each group's commonest value, its share of the members, and the make-up in words.

    `rows` holds each node's row in the table, or -1. Shares count the members that have no value too.
    """
    members = np.flatnonzero(rows >= 0)
    rows, sizes = rows[members].astype(np.int64), np.bincount(rows[members], minlength=count)
    cells = [values[node] for node in members.tolist()]
    try:
        distinct = list(dict.fromkeys(cells))
    except TypeError:  # A list counts as one value.
        cells = [cell if isinstance(cell, str | Real | None) else str(cell) for cell in cells]
        distinct = list(dict.fromkeys(cells))
    texts = {cell: None if is_missing(cell) or cell == "" else plain_spelling(cell) for cell in distinct}
    # Sorting settles ties whatever the nodes' order.
    names = [*sorted({text for text in texts.values() if text is not None}), _NO_VALUE]
    numbers = {name: number for number, name in enumerate(names[:-1])}
    code_of = {cell: len(numbers) if text is None else numbers[text] for cell, text in texts.items()}
    codes = np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells))

    pairs, counts = np.unique(rows * len(names) + codes, return_counts=True)
    groups, kinds = np.divmod(pairs, len(names))
    order = np.lexsort((-counts, kinds == len(numbers), groups))
    groups, kinds, shares = groups[order], kinds[order], counts[order] / sizes[groups[order]]
    starts = np.searchsorted(groups, np.arange(count))
    has_value = kinds[starts] < len(numbers)

    words: list[list[str]] = [[] for _ in range(count)]
    is_named = np.arange(len(groups)) - starts[groups] < _VALUES_NAMED
    for group, kind, share in zip(*(each[is_named].tolist() for each in (groups, kinds, shares)), strict=True):
        words[group].append(f"{names[kind]} {_percent(share)}")
    rest = np.bincount(groups[~is_named], shares[~is_named], count)
    for group in np.flatnonzero(rest).tolist():
        words[group].append(f"others {_percent(rest[group])}")
    descriptions = ["; ".join(own) for own in words]
    if _are_measurements([cell for cell, text in texts.items() if text is not None]):
        descriptions = _ranges(np.array([*map(float, names[:-1]), np.nan])[codes], rows, count)
    return {
        "commonest": np.where(has_value, objects(names)[kinds[starts]], objects([None])),
        "commonest_share": np.where(has_value, shares[starts], np.nan),
        "make_up": objects(descriptions),
    }


def _are_measurements(distinct: list[Hashable]) -> bool:
    """Whole numbers may be codes, such as those of departments; fractions never are."""
    numbers = [cell for cell in distinct if isinstance(cell, int | float | np.number) and not isinstance(cell, bool)]
    return len(numbers) == len(distinct) and any(float(number) % 1 for number in numbers)


def _ranges(numbers: Any, rows: Any, count: int) -> list[str]:
    is_given = ~np.isnan(numbers)
    numbers, rows = numbers[is_given], rows[is_given]
    ordered, sizes = numbers[np.lexsort((numbers, rows))].tolist(), np.bincount(rows, minlength=count)
    descriptions = []
    for start, size in zip((sizes.cumsum() - sizes).tolist(), sizes.tolist(), strict=True):
        if own := ordered[start : start + size]:
            median = (own[size // 2] + own[(size - 1) // 2]) / 2
            descriptions.append(f"median {median:.4g}, from {own[0]:.4g} to {own[-1]:.4g}")
        else:
            descriptions.append(f"{_NO_VALUE} 100%")
    return descriptions


def _percent(share: float) -> str:
    """Rounding never makes a mixed group look pure."""
    return "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
