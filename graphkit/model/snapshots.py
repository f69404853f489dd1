"""Copies of what a store in memory held when it was read, so that later changes to it reach no result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain, repeat
from operator import methodcaller
from types import NoneType
from typing import Any

import numpy as np

from graphkit.model.network import Network

_CONTAINERS = (list, tuple, dict, set, bytearray, np.ndarray)


@dataclass(frozen=True)
class Snapshot:
    """An `Edges.original` that may be far larger than the graph, and so comes out of a pickle as None."""

    network: Callable[[], Network]

    def __call__(self) -> Network:
        return self.network()

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        return NoneType, ()

    def __deepcopy__(self, memo: object) -> "Snapshot":
        return self


class Records:
    """The attributes of all nodes or all edges. Flat lists take a fraction of the time and memory of a dict each."""

    def __init__(self, records: Sequence[Mapping[Any, Any]]) -> None:
        self._count = len(records)
        self.names = list(chain.from_iterable(records))
        self._lengths = list(map(len, records)) if self.names else []
        self._values = detached(chain.from_iterable(map(methodcaller("values"), records))) if self.names else []

    def columns(self, defaults: Mapping[Any, Any]) -> dict[str, list[Any]]:
        """Return a value for each record under each name, with the default or None where it has none."""
        names = dict.fromkeys([*defaults, *self.names] if self._count else [])
        columns = {name: [defaults.get(name)] * self._count for name in names}
        rows = chain.from_iterable(map(repeat, range(self._count), self._lengths))
        for row, name, value in zip(rows, self.names, self._values, strict=True):
            columns[name][row] = value
        return {str(name): values for name, values in columns.items()}


def detached(values: Iterable[Any]) -> list[Any]:
    """Return the values, with copies of the lists, dicts and arrays among them. Other objects count as constants."""
    values = list(values)
    if any(issubclass(kind, _CONTAINERS) for kind in set(map(type, values))):
        copies: dict[int, Any] = {}
        return [_copied(value, copies) for value in values]
    return values


def _copied(value: Any, copies: dict[int, Any]) -> Any:
    """Copy a container. `copies` holds those already made, since containers may be shared or hold themselves."""
    if not isinstance(value, _CONTAINERS):
        return value
    if id(value) in copies:
        return copies[id(value)]
    own: Any = copy(value)
    copies[id(value)] = own
    if isinstance(value, dict):
        own.update({name: _copied(item, copies) for name, item in value.items()})
    elif isinstance(value, list | tuple) and any(issubclass(kind, _CONTAINERS) for kind in set(map(type, value))):
        items = [_copied(item, copies) for item in value]
        if isinstance(value, list):
            own[:] = items
        else:
            copies[id(value)] = own = tuple(items)
    return own
