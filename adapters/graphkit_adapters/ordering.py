"""Id order, which makes a result independent of the order of a table's rows."""

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def in_id_order(ids: Sequence[Any]) -> tuple[tuple[Hashable, ...], NDArray[np.int32]]:
    """Return the ids sorted, and the new position of each. Mixed ids sort numbers first, then type by type."""
    try:
        order = sorted(range(len(ids)), key=ids.__getitem__)
    except TypeError:
        order = sorted(range(len(ids)), key=lambda place: _mixed_key(ids[place]))
    return tuple(ids[place] for place in order), positions_after(order)


def positions_after(order: Sequence[int] | NDArray[np.integer[Any]]) -> NDArray[np.int32]:
    """Return where each item stands once the items are put in `order`."""
    positions = np.empty(len(order), np.int32)
    positions[order] = np.arange(len(order))
    return positions


def _mixed_key(node: object) -> tuple[str, Any]:
    if isinstance(node, Real):
        return "", node
    return type(node).__name__, node if isinstance(node, str) else repr(node)
