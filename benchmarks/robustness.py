"""Components and weak points."""

import igraph
import numpy as np
from scipy.sparse import triu
from scipy.sparse.csgraph import connected_components

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.measure import header, measure, row

FAMILIES = ("roads", "tetrahedra", "hyperbolic", "rmat")


def components():
    """Connected components at a million edges. igraph runs once, as it remembers that a graph is connected."""
    header("graph", "graphkit", "SciPy", "igraph")
    gk.components(np.ones((3, 3)))
    for family in FAMILIES:
        graph = generated(family, 1e6, chosen_set())
        peer = igraph.Graph(graph.node_count, np.column_stack(triu(graph.adjacency).nonzero()))
        row(
            family,
            measure(lambda graph=graph: gk.components(graph).count),
            measure(lambda graph=graph: connected_components(graph.adjacency, directed=False)[0]),
            measure(lambda peer=peer: len(peer.connected_components()), repeats=1),
        )


TABLES = [components]
