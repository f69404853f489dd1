"""The positions that a GEXF export gives its nodes."""

from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.network import Attributes

_AXES = (("x", "y", "z"), ("longitude", "latitude"), ("lon", "lat"))
_Position = dict[str, float]


def with_positions(
    looks: Sequence[Any], attributes: Attributes, lay_out: Callable[[], NDArray[np.float64] | None]
) -> Sequence[Any]:
    """Return the nodes' looks with the user's positions, or else the layout's. The two kinds are never mixed."""
    if any(look and look.get("position") for look in looks):
        return looks
    positions = _given(attributes)
    if not positions and (places := lay_out()) is not None:
        positions = list(map(_position, places.round(2).tolist()))
    if not positions:
        return looks
    pairs = zip(looks or [None] * len(positions), positions, strict=True)
    return [{**(look or {}), "position": position} for look, position in pairs]


def _given(attributes: Attributes) -> list[_Position | None]:
    columns = {name.casefold(): values for name, values in attributes.items()}
    candidates: list[Any] = [columns.get("pos", ())]
    for axes in _AXES:
        if axes[0] in columns and axes[1] in columns:
            candidates.append(zip(*(columns[axis] for axis in axes if axis in columns), strict=True))
    return next((positions for each in candidates if any(positions := list(map(_position, each)))), [])


def _position(value: Any) -> _Position | None:
    """A position is two or three numbers, perhaps as text such as Graphviz's "1.5,2!" or our own "[1.5, 2]"."""
    try:
        parts = value.strip("[]()! ").split(",") if isinstance(value, str) else list(value)
        numbers = [float(part) for part in (parts[:2] if parts[2:] == [None] else parts)]
    except (TypeError, ValueError, OverflowError):
        return None
    if len(numbers) not in (2, 3) or not all(map(isfinite, numbers)):
        return None
    return dict(zip("xyz", [*numbers, 0.0][:3], strict=True))
