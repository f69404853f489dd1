"""Files in which each link says whether it has a direction."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphkit.model.network import Network


def with_directions(network: Network, is_arc: NDArray[np.bool_], counts: Counter[str]) -> Network:
    """Among arcs, an edge with no direction becomes an arc each way."""
    if is_arc.all() or not is_arc.any():
        return replace(network, directed=bool(is_arc.any()))
    back = np.flatnonzero(~is_arc & (network.sources != network.targets))
    counts["undirected_edges_read_both_ways"] = len(back)
    return replace(
        network,
        sources=np.concatenate([network.sources, network.targets[back]]),
        targets=np.concatenate([network.targets, network.sources[back]]),
        directed=True,
        edge_attributes={
            name: [*values, *map(values.__getitem__, back.tolist())] for name, values in network.edge_attributes.items()
        },
    )
