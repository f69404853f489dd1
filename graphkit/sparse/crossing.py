"""The edges that a labelling cuts."""

import numpy as np

from graphkit.model.graph import Graph
from graphkit.model.tables import Table
from graphkit.runtime.arrays import Ints


def crossing_edges(graph: Graph, labels: Ints) -> Table:
    """Return the ends' positions and the weight of each cut edge of an undirected graph, the heaviest first."""
    entries = np.flatnonzero(np.repeat(labels, np.diff(graph.indptr)) < labels[graph.indices])
    entries = entries[np.argsort(-graph.weights[entries], kind="stable")]
    sources = np.searchsorted(graph.indptr, entries, side="right") - 1
    return {"source": sources, "target": graph.indices[entries], "weight": graph.weights[entries]}
