"""Tell networks from meshes by how widely their degrees vary."""

import numpy as np

from graphkit.sparse.csr import Csr

_IRREGULAR_VARIATION = 0.6  # A graph is irregular if its degrees' coefficient of variation reaches this.
_SAMPLE = 2**14  # So many nodes stand for a larger graph.


def is_irregular(graph: Csr) -> bool:
    """Return whether the degrees vary as in a social network. The highest are clipped: a mesh may have hubs."""
    nodes = np.arange(min(graph.node_count, _SAMPLE))
    if graph.node_count > _SAMPLE:
        nodes = nodes * 2654435761 % graph.node_count  # Knuth's multiplicative hash spreads them.
    degrees = graph.indptr.take(nodes + 1) - graph.indptr.take(nodes)
    if degrees.std() <= _IRREGULAR_VARIATION * degrees.mean():
        return False
    clipped = np.minimum(degrees, np.quantile(degrees, 0.99))
    return bool(clipped.std() > _IRREGULAR_VARIATION * clipped.mean())
