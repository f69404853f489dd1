"""Rows of any lengths, in two arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput

Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Ragged:
    values: NDArray[Any]
    offsets: Integers
    """Where each row starts, and where the last one ends."""

    @classmethod
    def of(cls, values: NDArray[Any], widths: Integers) -> "Ragged":
        if not 0 <= widths.min(initial=0) <= widths.max(initial=0) <= len(values) or widths.sum() != len(values):
            raise InvalidInput(f"the cells' stated sizes do not add up to the {len(values):,} numbers that are listed.")
        return cls(values, np.append(0, np.cumsum(widths, dtype=np.int64)))

    @classmethod
    def stacked(cls, tables: Sequence[Integers]) -> "Ragged":
        widths = np.repeat([table.shape[1] for table in tables], [len(table) for table in tables])
        return cls.of(np.concatenate([table.ravel() for table in tables], dtype=np.int64), widths)

    @classmethod
    def gathered(cls, values: NDArray[Any], starts: Integers, widths: Integers) -> "Ragged":
        """Return the rows that begin at `starts`."""
        if widths.min(initial=0) < 0 or (widths > len(values) - starts).any():
            raise InvalidInput("a cell has fewer numbers than it states. Is the file cut short?")
        offsets = np.append(0, np.cumsum(widths, dtype=np.int64))
        return cls(values[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], widths)], offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def widths(self) -> Integers:
        return np.diff(self.offsets)

    def take(self, rows: Integers) -> "Ragged":
        starts = self.offsets[:-1][rows]
        return Ragged.gathered(self.values, starts, self.offsets[1:][rows] - starts)

    def reversed(self, is_chosen: NDArray[Any]) -> "Ragged":
        """Return the rows, with the chosen ones running backward."""
        places, ends = np.arange(len(self.values)), np.repeat(self.offsets[:-1] + self.offsets[1:] - 1, self.widths)
        return Ragged(self.values[np.where(np.repeat(is_chosen, self.widths), ends - places, places)], self.offsets)

    def column(self, index: int) -> NDArray[Any]:
        if self.widths.min(initial=index + 1) <= index:
            raise InvalidInput(f"a line has fewer than {index + 1} numbers.")
        column: NDArray[Any] = self.values[self.offsets[:-1] + index]
        return column

    def without_first(self, count: int | Integers) -> "Ragged":
        return Ragged.gathered(self.values, self.offsets[:-1] + count, self.widths - count)

    def by_width(self, kinds: Integers | None = None) -> Iterator[tuple[Integers, NDArray[Any]]]:
        """Return the indices and the table of each group of rows that have one width and one kind."""
        widths = self.widths.astype(np.int64)
        keys = widths if kinds is None else kinds.astype(np.int64) * (widths.max(initial=0) + 1) + widths
        for rows in groups(keys).values():
            if len(rows) == len(self):
                yield rows, self.values.reshape(len(rows), widths[0])
            else:
                yield rows, self.values[self.offsets[rows, None] + np.arange(widths[rows[0]])]


def groups(keys: NDArray[Any]) -> dict[Any, Integers]:
    """Return the indices at which each key stands."""
    if len(keys) and (keys == keys[0]).all():
        return {keys[0].item(): np.arange(len(keys))}
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    pieces = np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
    return {keys[piece[0]].item(): piece for piece in pieces if len(piece)}
