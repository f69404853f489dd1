"""The inputs of the files that the releases wrote."""

import meshio
import networkx as nx
import numpy as np

import graphkit as gk

IDS = ["007", "=1+1", "@bob", "+1 555", "-3", "'quoted", "#tag", "Smith, Jo", "서울", "7"]
COMMUNITIES = [0] * 5 + [1] * 5
PARTS = [0, 0, 0, 0, 1, 1, 2, 2, 2, 2]
RANKS = [0, 0, 1, 1, 2, 2]
TABLES = ["csv", "tsv", "json", "xlsx", "parquet"]


def barbell():
    """Return two cliques of five nodes, joined by one light edge."""
    graph = nx.relabel_nodes(nx.barbell_graph(5, 0), dict(enumerate(IDS)))
    nx.set_edge_attributes(graph, 4, "weight")
    graph.edges["-3", "'quoted"]["weight"] = 1
    return graph


def pinned_partition(graph):
    """Return the barbell's partition into `PARTS`."""
    return gk.partition(graph, 3, pinned=dict(zip(IDS, PARTS, strict=True)), imbalance=1)


def beam():
    """Return a row of six cubes in two materials, with a tagged face at one end."""
    points = [[x, y, z] for x in range(7) for y, z in [(0.0, 0.0), (1, 0), (1, 1), (0, 1)]]
    cubes = np.arange(8) + 4 * np.arange(6)[:, None]
    tags = {"gmsh:physical": [[7], [1, 1, 1, 2, 2, 2]]}
    return meshio.Mesh(points, [("quad", [[0, 3, 2, 1]]), ("hexahedron", cubes)], cell_data=tags)
