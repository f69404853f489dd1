"""One process's share of a partitioned graph."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Subdomain:
    """One part of a decomposition, with its halo of ghost nodes. A node's local number is its index in `nodes`.

    Attributes:
        part: The part's number.
        nodes: Positions in the graph's `ids`: first the owned nodes, then the halo, layer by layer.
        owned_count: The number of owned nodes.
        layers: For each of `nodes`, its distance from the owned nodes.
        adjacency: The weight matrix of the edges among `nodes`, in local numbers.
        send: For each neighbouring part, the local numbers of the nodes to send to it, in the order of its `receive`.
        receive: For each neighbouring part, the local numbers of the ghost nodes that it owns.
    """

    part: int
    nodes: NDArray[np.int64]
    owned_count: int
    layers: NDArray[np.int32]
    adjacency: "csr_array[np.float64]"
    send: Mapping[int, NDArray[np.int64]]
    receive: Mapping[int, NDArray[np.int64]]

    @property
    def owned(self) -> NDArray[np.int64]:
        return self.nodes[: self.owned_count]

    @property
    def halo(self) -> NDArray[np.int64]:
        return self.nodes[self.owned_count :]

    def __repr__(self) -> str:
        return f"Subdomain(part {self.part}: {self.owned_count:,} owned, {len(self.halo):,} in the halo)"
