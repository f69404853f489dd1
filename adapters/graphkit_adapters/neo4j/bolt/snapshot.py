"""A selection's nodes and relationships as arrays."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.edges import RawWeights
from graphkit.model.errors import StoreError, listing

ELEMENT_ID = re.compile(r"(\d+:[0-9a-f-]{36}:)(\d+)")

_PAIRS_AT_ONCE = 2**17


class ElementIds(Sequence[str]):
    """Element ids, spelled out only when asked for: as text, a million take 100 MB."""

    def __init__(self, prefix: str, numbers: NDArray[np.int64]) -> None:
        self._prefix, self._numbers = prefix, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, place: int | slice) -> Any:
        if isinstance(place, slice):
            return tuple(ElementIds(self._prefix, self._numbers[place]))
        return f"{self._prefix}{self._numbers[place]}"

    def __iter__(self) -> Iterator[str]:
        return (f"{self._prefix}{number}" for number in self._numbers.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return f"ElementIds({listing(self, 3)})"


@dataclass(frozen=True)
class DatabaseSnapshot:
    prefix: str
    """What all the database's element ids start with; a node's number follows."""
    numbers: NDArray[np.int64]
    """Rising."""
    labels: list[tuple[str, ...]]
    properties: dict[str, list[Any]]
    """Of those asked for, the ones that some node has."""
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: RawWeights | None
    dangling: int = 0
    """Relationships left out because an end came or went during the read."""
    missing_weights: int = 0
    """Relationships whose weight was filled in."""

    def marks(self) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """Return for each node a hash of its labels and of the set of its neighbours, and the number of those."""
        count = len(self.numbers)
        pairs = np.minimum(self.sources, self.targets).astype(np.int64) * count
        pairs += np.maximum(self.sources, self.targets)
        pairs.sort()
        label_marks = {labels: _label_mark(labels) for labels in set(self.labels)}
        marks = np.fromiter(map(label_marks.get, self.labels), np.uint64, count)
        own, degrees = _scrambled(self.numbers), np.zeros(count, np.int64)
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            chunk = pairs[start : start + _PAIRS_AT_ONCE]
            ones, others = np.divmod(chunk[np.diff(chunk, prepend=pairs[start - 1] if start else -1) > 0], count)
            np.add.at(marks, ones, own[others])
            np.add.at(marks, others, own[ones])
            np.add.at(degrees, np.concatenate([ones[ones != others], others[ones != others]]), 1)
        return marks, degrees


def split_element_id(element_id: str) -> tuple[str, int]:
    if not (match := ELEMENT_ID.fullmatch(element_id)):
        raise StoreError(f"This server's element ids, such as {element_id!r}, have a form that graphkit does not know.")
    return match[1], int(match[2])


def _label_mark(labels: Iterable[str]) -> int:
    return int.from_bytes(hashlib.blake2b(repr(sorted(labels)).encode(), digest_size=8).digest())


def _scrambled(numbers: NDArray[np.int64]) -> NDArray[np.uint64]:
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(factor)
    bits ^= bits >> np.uint64(32)
    return bits
