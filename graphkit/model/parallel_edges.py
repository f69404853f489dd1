"""The edges that stand for several parallel ones, such as the two circuits of a power line."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class ParallelEdges:
    ids: Sequence[Hashable]
    """These are the ids as read. A subgraph has only some of them."""
    ends: NDArray[np.integer[Any]]
    """Each edge has a row, with two positions in `ids`."""
    counts: NDArray[np.int32]

    def multiplicity(self, ids: Sequence[Hashable], ends: NDArray[np.integer[Any]]) -> NDArray[np.int32]:
        """Return how many edges were merged into each row of `ends`, which holds positions in these `ids`."""
        if ids is not self.ids:
            positions = {node: position for position, node in enumerate(self.ids)}
            ends = np.array([positions[node] for node in ids], np.int64)[ends]
        known, wanted = (np.sort(pairs, axis=1) @ np.array([len(self.ids), 1], np.int64) for pairs in (self.ends, ends))
        order = np.argsort(known)
        rows = order.take(np.searchsorted(known, wanted, sorter=order), mode="clip")
        return np.where(known[rows] == wanted, self.counts[rows], 1)
