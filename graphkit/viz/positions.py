"""The layout of pictures, for an export."""

import numpy as np
from numpy.typing import NDArray

from graphkit.arguments.graphs import rows_of
from graphkit.model.edges import undirected
from graphkit.model.graph import Graph
from graphkit.runtime.arrays import Floats
from graphkit.viz.layout import node_places

_MAX_NODES = 100_000
_SPACING = 40  # Gephi draws a node with a radius of 10.


def layout(graph: Graph, labels: NDArray[np.int32] | None) -> Floats | None:
    if not 0 < graph.node_count <= _MAX_NODES:
        return None
    places = node_places(rows_of(undirected(graph)), labels)
    return np.asarray(_SPACING * (places - places.mean(axis=0)))
