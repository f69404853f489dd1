"""Id order, which makes a result independent of the order of a table's rows."""

from collections.abc import Hashable, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.graph import Ids
from graphkit.model.integer_ids import integer_ids
from graphkit.runtime.threads import side_by_side

_BLOCK = 2**18  # A task numbers this many values.
_MOST_SPAN = 2**31 - 1

_Block = tuple[NDArray[np.integer[Any]], NDArray[np.int32]]  # Some values, and the room for their positions.


def in_id_order(ids: Sequence[Any]) -> tuple[tuple[Hashable, ...], NDArray[np.int32]]:
    """Return the ids sorted, and the new position of each. Mixed ids sort numbers first, then type by type."""
    try:
        order = sorted(range(len(ids)), key=ids.__getitem__)
    except TypeError:
        order = sorted(range(len(ids)), key=lambda place: _mixed_key(ids[place]))
    return tuple(ids[place] for place in order), positions_after(order)


def numbered_integers(columns: Sequence[NDArray[np.integer[Any]]]) -> tuple[Ids, list[NDArray[np.int32]]]:
    """Return the distinct values of columns of one type in order, and each column's positions among them."""
    codes = [np.empty(len(column), np.int32) for column in columns]
    blocks = [
        (column[start : start + _BLOCK], own[start : start + _BLOCK])
        for column, own in zip(columns, codes, strict=True)
        for start in range(0, len(column), _BLOCK)
    ]
    count = sum(map(len, columns))
    bounds = side_by_side(lambda block: (int(block[0].min()), int(block[0].max())), blocks, count // 16)
    least = min((bound[0] for bound in bounds), default=0)
    span = max((bound[1] for bound in bounds), default=-1) - least + 1
    number = partial(_by_table, least=least, span=span) if span <= min(2 * count, _MOST_SPAN) else _by_search
    return integer_ids(number(blocks)), codes


def _by_table(blocks: list[_Block], least: int, span: int) -> NDArray[np.integer[Any]]:
    """Fill in the positions from a table with an entry for each value of the span. Return the distinct values."""
    is_used = np.zeros(span, bool)

    def mark(block: _Block) -> None:
        values, codes = block
        np.subtract(values, least, out=codes, dtype=wide, casting="unsafe")
        is_used[codes] = True

    wide = np.uint64 if least > 0 else np.int64
    side_by_side(mark, blocks, span)
    if not is_used.all():
        positions = np.cumsum(is_used, dtype=np.int32)
        positions -= 1
        side_by_side(lambda block: np.copyto(block[1], positions.take(block[1])), blocks, span)
    return np.flatnonzero(is_used).astype(wide, copy=False) + least


def _by_search(blocks: list[_Block]) -> NDArray[np.integer[Any]]:
    """Fill in the positions by binary search. Return the distinct values."""

    def search(block: _Block) -> None:
        values, codes = block
        order = values.argsort()  # Searches in rising order stay in the cache.
        codes[order] = distinct.searchsorted(values.take(order))

    distinct = _without_repeats(np.concatenate(side_by_side(lambda block: _without_repeats(block[0].copy()), blocks)))
    side_by_side(search, blocks)
    return distinct


def _without_repeats(values: NDArray[np.integer[Any]]) -> NDArray[np.integer[Any]]:
    """Sort the values in place, and return the distinct ones. `np.unique` hashes them, which is slower."""
    values.sort()
    return values.compress(np.append(True, values[1:] != values[:-1]))


def positions_after(order: Sequence[int] | NDArray[np.integer[Any]]) -> NDArray[np.int32]:
    """Return where each item stands once the items are put in `order`."""
    positions = np.empty(len(order), np.int32)
    positions[order] = np.arange(len(order))
    return positions


def _mixed_key(node: object) -> tuple[str, Any]:
    if isinstance(node, Real):
        return "", node
    return type(node).__name__, node if isinstance(node, str) else repr(node)
