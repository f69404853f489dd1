"""Edges and other sets of nodes, named by the user's own ids."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import listing
from graphkit.model.graph import Ids

IN_A_SUMMARY = 100  # how many of a long list a summary names


class NodeSets(Sequence[tuple[Hashable, ...]]):
    """A sequence of tuples of ids. They are looked up when asked for, since a graph may have millions."""

    def __init__(self, ids: Ids, starts: NDArray[np.int64], nodes: NDArray[np.int64]) -> None:
        self._ids, self._starts, self._nodes = ids, starts, nodes

    @classmethod
    def of_edges(cls, ids: Ids, ends: NDArray[np.int64]) -> "NodeSets":
        return cls(ids, np.arange(0, ends.size + 1, 2), ends.ravel())

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, place: int | slice) -> Any:
        picked = range(len(self))[place]
        if isinstance(picked, range):
            return [self[each] for each in picked]
        return tuple(self._ids[node] for node in self._nodes[self._starts[picked] : self._starts[picked + 1]].tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"[{listing(self[:5])}{', ...' if len(self) > 5 else ''}]" if self else "[]"


def plain(value: object) -> Any:
    """Return an id, or a tuple of them, as JSON can hold it."""
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value if isinstance(value, str | int | float) else str(value)
