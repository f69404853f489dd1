"""Millions of whole-number ids, held in an array. As Python objects they would outweigh a mesh's edges."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

_FEWEST = 2**20  # Fewer ids make a tuple, which is quicker to index.
_BLOCK = 2**14


def integer_ids(numbers: NDArray[np.integer[Any]]) -> Sequence[int]:
    """Return the numbers as a graph's ids."""
    return tuple(numbers.tolist()) if len(numbers) < _FEWEST else IntegerIds(numbers)


class IntegerIds(Sequence[int]):
    """An immutable sequence of Python integers, which compares as the tuple of them does."""

    def __init__(self, numbers: NDArray[np.integer[Any]]) -> None:
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, position: int) -> int: ...
    @overload
    def __getitem__(self, position: slice) -> tuple[int, ...]: ...
    def __getitem__(self, position: int | slice) -> int | tuple[int, ...]:
        return tuple(self._numbers[position].tolist()) if isinstance(position, slice) else self._numbers.item(position)

    def __iter__(self) -> Iterator[int]:
        blocks = (self._numbers[start : start + _BLOCK].tolist() for start in range(0, len(self), _BLOCK))
        return chain.from_iterable(blocks)

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        try:
            return super().index(value, start, len(self) if stop is None else stop)
        except ValueError:
            raise ValueError(f"{value!r} is not among the ids.") from None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        fits_signed = self._numbers.max() <= np.iinfo(np.int64).max
        return self._numbers.astype(dtype or (np.int64 if fits_signed else np.uint64))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IntegerIds | tuple) and len(self) == len(other) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"({self[0]}, {self[1]}, ..., {self[-1]})"
