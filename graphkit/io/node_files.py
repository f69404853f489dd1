"""A file's values for a graph's nodes: which column is meant, and which node each id names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from graphkit.model.edges import is_missing
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.graph import Ids
from graphkit.model.node_ids import NodeFinder


class ColumnNames(NamedTuple):
    """From a table of several columns, an option takes the usual one, or else the only one of `others`."""

    usual: str
    others: tuple[str, ...] = ()


GROUPS = ColumnNames("community", ("part", "side", "component", "cluster", "group", "class"))
PARTS = ColumnNames("part", ("side", "partition"))
WEIGHTS = ColumnNames("visit_probability", ("stationary", "weight", "probability"))

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_NUMERAL = re.compile(r"[+-]?[\d.,]*\d[\d.]*([eE][+-]?\d+)?")
_HEADINGS = re.compile(r"(?i)id|(label|group|cluster|class|community|complex|category|type|truth)s?")


def file_values(values: Any, ids: Ids, option: str, column_names: ColumnNames) -> list[Any] | dict[Hashable, Any]:
    """Return a file's value or None for each node, in its order or by node. An id that names no node stays as it is."""
    if not isinstance(values, Mapping):
        above, below = values[: -len(ids)], values[-len(ids) :]
        has_heading = _are_numerals(below) and not any(
            _are_numerals([cell]) or str(cell).casefold() in _MISSING for cell in above
        )
        return _with_missing_as_none(below if has_heading else values)
    keys, cells = list(values), list(values.values())
    nodes = _nodes_named(keys, ids, option)
    if any(isinstance(cell, Mapping) for cell in cells):
        column = pick_column(list(dict.fromkeys(name for row in cells for name in row)), option, column_names)
        cells = [row.get(column, "") for row in cells]
    elif column_names is GROUPS and (pairs := _clusters_of_two(nodes, cells, ids, option)):
        return pairs
    elif nodes and nodes[0] not in ids and _starts_with_header(keys, cells, len(ids)):
        nodes, cells = nodes[1:], cells[1:]
    return _one_value_each(zip(nodes, _with_missing_as_none(cells), strict=True), option)


def in_node_order(values: Any, ids: Ids, option: str, is_from_file: bool) -> list[Any]:
    """Return a mapping's or a sequence's value for each node, with None where there is none."""
    if hasattr(values, "items"):  # A pandas series is no Mapping.
        values = _one_value_each(values.items(), option)
        if unknown := values.keys() - set(ids):
            starts_unknown = is_from_file and unknown == {next(iter(values))}
            hint = " If the first row is a header, name its first column id." if starts_unknown else ""
            raise InvalidOption(
                f"{option} names nodes that the graph does not have: {listing(sorted(unknown, key=str), 3)}.{hint}"
            )
        return [values.get(node) for node in ids]
    shape = np.shape(np.array(values, object) if isinstance(values, list | tuple) else values)
    if shape != (len(ids),):
        raise InvalidOption(f"{option} must have one value for each of the {len(ids):,} nodes; its shape is {shape}.")
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def as_number(value: object) -> float:
    """Return NaN for what is no number. A comma marks decimals, unless it might mark thousands."""
    if isinstance(value, str) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", value):
        with suppress(ValueError):
            return float(value.replace(",", "."))
    return float(value) if isinstance(value, Real) else np.nan


def _one_value_each(items: Iterable[tuple[Hashable, Any]], option: str) -> dict[Hashable, Any]:
    values: dict[Hashable, Any] = {}
    for node, value in items:
        if values.setdefault(node, value) is not value and values[node] != value:
            raise InvalidOption(f"{option} gives node {node!r} two values, {values[node]!r} and {value!r}.")
    return values


def pick_column(names: list[str], option: str, column_names: ColumnNames) -> str:
    for wanted in ((option,), (column_names.usual,), column_names.others):
        if len(fitting := [name for name in names if name.casefold() in wanted]) == 1:
            return fitting[0]
    if not names:
        raise InvalidOption(f"{option} needs a column with one value for each node, and the table has none.")
    if len(names) > 1:
        raise InvalidOption(
            f"{option} could mean any of the columns {listing(names)}. Keep only one beside the ids, "
            f"or name it {option!r}."
        )
    return names[0]


def _nodes_named(keys: Sequence[Hashable], ids: Ids, option: str) -> list[Hashable]:
    """Return each key's node, or the key where it names none."""
    if all(isinstance(key, str) for key in keys) and len(set(map(type, ids))) > 1:
        counts = Counter[Hashable](map(str, ids))
        if shared := [key for key in keys if counts[key] > 1]:
            raise InvalidOption(f"{option} names {shared[0]!r}, which two nodes are written as. JSON keeps them apart.")
    positions = NodeFinder(ids).positions(keys)
    return [key if position is None else ids[position] for key, position in zip(keys, positions, strict=True)]


def _clusters_of_two(nodes: list[Hashable], cells: list[str], ids: Ids, option: str) -> dict[Hashable, str] | None:
    """Return each node's row if the two columns together list each node once, for the rows are then clusters."""
    rows = [row for row, cell in enumerate(cells) if cell not in ("", None)]
    if not rows or len(nodes) + len(rows) != len(ids):
        return None
    members = [*nodes, *_nodes_named([cells[row] for row in rows], ids, option)]
    clusters = dict(zip(members, map(str, [*range(len(nodes)), *rows]), strict=True))
    return clusters if clusters.keys() == set(ids) else None


def _starts_with_header(keys: list[Any], cells: list[str], node_count: int) -> bool:
    """Return whether a first row that names no node is a header. That takes evidence, as it may be a mistyped id."""
    if keys[0] in ("", "id"):
        return True
    if _are_numerals([keys[0]]) or _are_numerals(cells[:1]) or cells[0] in cells[1:]:
        return False
    has_every_node = len(keys) > node_count
    return (
        has_every_node
        or _are_numerals(keys[1:])
        or _are_numerals(cells[1:])
        or bool(_HEADINGS.fullmatch(str(cells[0])))
    )


def _with_missing_as_none(cells: Sequence[Any]) -> list[Any]:
    """Return the cells with None for each empty one, and for a word such as NA among numbers."""
    gaps = _MISSING if _are_numerals([cell for cell in set(cells) if str(cell).casefold() not in _MISSING]) else ("",)

    def cleaned(cell: object) -> object:
        if not isinstance(cell, str):
            return None if is_missing(cell) else cell
        return None if cell.casefold() in gaps else unicodedata.normalize("NFC", cell)

    return [cleaned(cell) for cell in cells]


def _are_numerals(cells: Sequence[object]) -> bool:
    filled = [str(cell).strip() for cell in cells if cell not in ("", None)]
    return bool(filled) and all(_NUMERAL.fullmatch(cell) for cell in filled)
