"""Copies of what a store in memory held when it was read, so that later changes to it reach no result."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from itertools import chain, compress, islice, repeat
from operator import eq, itemgetter, methodcaller
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.network import Network

_CONTAINERS = (list, tuple, dict, set, bytearray, np.ndarray)
_RECORDS_A_BLOCK = 512  # So few dicts stay in the processor's cache from one pass over them to the next.


@dataclass(frozen=True)
class Snapshot:
    """An `Edges.original` that may be far larger than the graph, and so comes out of a pickle as None."""

    network: Callable[[], Network]
    has_node_attributes: bool = True

    def __call__(self) -> Network:
        return self.network()

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        return NoneType, ()

    def __deepcopy__(self, memo: object) -> "Snapshot":
        return self


def serves_exports_alone(original: Callable[[], Network] | None) -> bool:
    """Return whether an `Edges.original` holds only edges, which nothing but an export of the graph needs."""
    return isinstance(original, Snapshot) and not original.has_node_attributes


class Records:
    """The attributes of all nodes or all edges. Flat lists take a fraction of the time and memory of a dict each."""

    def __init__(self, records: Iterable[Mapping[Any, Any]]) -> None:
        self._names: list[Any] = []
        self._lengths: list[int] = []
        self._values: list[Any] = []
        self._kinds: set[type] = set()
        unread = iter(records)
        while block := list(islice(unread, _RECORDS_A_BLOCK)):
            self._lengths += (lengths := list(map(len, block)))
            if any(lengths):
                names, values = _flattened(block, lengths)
                self._kinds.update(map(type, values))
                self._names += names
                self._values += values
        self._values = _detached(self._values, self._kinds)
        self._count = len(self._lengths)
        self.names = dict.fromkeys(self._names)

    def column(self, name: str) -> list[Any] | NDArray[Any]:
        """Return each record's value, or None where it has none. Plain numbers may come as an array."""
        values, kinds = self._values, self._kinds
        if len(self.names) > 1:
            values = list(compress(values, map(eq, self._names, repeat(name))))
            kinds = set(map(type, values))
        if len(values) == self._count:
            return _packed(values, kinds)
        column = [None] * self._count
        for row, value in zip(compress(self._rows(), map(eq, self._names, repeat(name))), values, strict=True):
            column[row] = value
        return column

    def columns(self, defaults: Mapping[Any, Any]) -> dict[str, list[Any]]:
        """Return a value for each record under each name, with the default or None where it has none."""
        names = dict.fromkeys([*defaults, *self.names] if self._count else [])
        columns = {name: [defaults.get(name)] * self._count for name in names}
        for row, name, value in zip(self._rows(), self._names, self._values, strict=True):
            columns[name][row] = value
        return {str(name): values for name, values in columns.items()}

    def _rows(self) -> Iterator[int]:
        return chain.from_iterable(map(repeat, range(self._count), self._lengths))


def _flattened(records: Sequence[Mapping[Any, Any]], lengths: list[int]) -> tuple[list[Any], list[Any]]:
    """Return the name and the value of each attribute of each record."""
    # Mostly all have the same names, and looking those up takes half as long as going through each dict.
    if lengths.count(lengths[0]) == len(records) and set(map(type, records)) == {dict}:
        names = list(records[0])
        with suppress(KeyError):
            values = map(itemgetter(*names), records)
            return names * len(records), list(chain.from_iterable(values) if len(names) > 1 else values)
    return list(chain.from_iterable(records)), list(values_of(records))


def values_of(mappings: Sequence[Mapping[Any, Any]]) -> Iterator[Any]:
    """Return the values of one mapping after another."""
    # Looking the method up for each dict would take as long as the rest.
    getter: Any = dict.values if set(map(type, mappings)) == {dict} else methodcaller("values")
    return chain.from_iterable(map(getter, mappings))


def detached(values: Iterable[Any]) -> list[Any]:
    """Return the values, with copies of the lists, dicts and arrays among them. Other objects count as constants."""
    values = list(values)
    return _detached(values, set(map(type, values)))


def detached_column(values: list[Any]) -> list[Any] | NDArray[Any]:
    """Take over a list as `detached` would return it, or as an array whose `tolist` gives that."""
    kinds = set(map(type, values))
    return _packed(_detached(values, kinds), kinds)


def _packed(values: list[Any], kinds: set[type]) -> list[Any] | NDArray[Any]:
    if kinds in ({float}, {int}):
        with suppress(OverflowError):
            return np.fromiter(values, np.float64 if float in kinds else np.int64, len(values))
    return values


def _detached(values: list[Any], kinds: set[type]) -> list[Any]:
    if any(issubclass(kind, _CONTAINERS) for kind in kinds):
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
