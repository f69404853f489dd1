"""A selection's nodes and relationships as arrays, and the evidence that they are still the same nodes."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.edges import RawWeights
from graphkit.errors import StoreError, listing
from graphkit_adapters.neo4j.selection import Selection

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
class Snapshot:
    prefix: str
    """What all the database's element ids start with; a node's number follows."""
    numbers: NDArray[np.int64]
    """Rising."""
    label_marks: NDArray[np.uint64]
    properties: dict[str, list[Any]]
    """Of those asked for, the ones that some node has."""
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: RawWeights | None
    dangling: int = 0
    """Relationships left out because an end came or went during the read."""

    def marks(self) -> NDArray[np.uint64]:
        """For each node, a hash of its labels and of the set of its neighbours."""
        count = len(self.numbers)
        pairs = np.minimum(self.sources, self.targets).astype(np.int64) * count
        pairs += np.maximum(self.sources, self.targets)
        pairs.sort()
        own, marks = _scrambled(self.numbers), self.label_marks.copy()
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            chunk = pairs[start : start + _PAIRS_AT_ONCE]
            ones, others = np.divmod(chunk[np.diff(chunk, prepend=pairs[start - 1] if start else -1) > 0], count)
            np.add.at(marks, ones, own[others])
            np.add.at(marks, others, own[ones])
        return marks


@dataclass(frozen=True)
class Evidence:
    """Neo4j gives a deleted node's id to a later node, so an id alone proves nothing at write time."""

    database: str | None
    selection: Selection
    key: str | None
    last_commit: frozenset[str]
    prefix: str
    numbers: NDArray[np.int64]
    marks: NDArray[np.uint64]

    def changed_in(self, later: Snapshot) -> ElementIds:
        """The nodes that are gone, or have other labels or neighbours."""
        same = np.zeros(len(self.numbers), bool)
        if later.prefix == self.prefix and len(later.numbers):
            places = np.searchsorted(later.numbers, self.numbers).clip(max=len(later.numbers) - 1)
            same = (later.numbers[places] == self.numbers) & (later.marks()[places] == self.marks)
        return ElementIds(self.prefix, self.numbers[~same])


def split_element_id(element_id: str) -> tuple[str, int]:
    if not (match := ELEMENT_ID.fullmatch(element_id)):
        raise StoreError(f"This server's element ids, such as {element_id!r}, have a form that graphkit does not know.")
    return match[1], int(match[2])


def label_mark(labels: Iterable[str]) -> int:
    return int.from_bytes(hashlib.blake2b(repr(sorted(labels)).encode(), digest_size=8).digest())


def _scrambled(numbers: NDArray[np.int64]) -> NDArray[np.uint64]:
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(factor)
    bits ^= bits >> np.uint64(32)
    return bits
