"""One process's share of a partitioned graph."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Subdomain:
    """One part with its halo. A local number is a place in `nodes`."""

    part: int
    nodes: NDArray[np.int64]
    """Positions in the graph's `ids`: the owned nodes, then the halo layer by layer."""
    owned_count: int
    layers: NDArray[np.int32]
    """By local number: the distance from the owned nodes."""
    adjacency: "csr_array[np.float64]"
    """The edges among `nodes`, by local number."""
    send: Mapping[int, NDArray[np.int64]]
    """For each other part, the local numbers of what it needs from this one, in the order of its `receive`."""
    receive: Mapping[int, NDArray[np.int64]]

    @property
    def owned(self) -> NDArray[np.int64]:
        return self.nodes[: self.owned_count]

    @property
    def halo(self) -> NDArray[np.int64]:
        return self.nodes[self.owned_count :]

    def __repr__(self) -> str:
        return f"Subdomain(part {self.part}: {self.owned_count:,} owned, {len(self.halo):,} in the halo)"
