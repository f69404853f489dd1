"""Graphs with known answers, and random ones."""

import math

import meshio
import networkx as nx
import numpy as np
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay

import graphkit as gk


def barbell(bridge, clique=5):
    graph = nx.barbell_graph(clique, 0)
    graph.edges[clique - 1, clique]["weight"] = bridge
    return graph


def barbell_connectivity(bridge, clique=5):
    b = clique + 2 * bridge
    return 4 * bridge / (b + math.sqrt(b * b - 8 * bridge))


def weighted(*edges):
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges)
    return graph


def with_weights(graph, weight):
    nx.set_edge_attributes(graph, weight, "weight")
    return graph


def with_loads(graph, loads):
    nx.set_node_attributes(graph, dict(zip(graph, loads, strict=True)), "load")
    return graph


def triangles(points, seed=0):
    return Delaunay(np.random.default_rng(seed).random((points, 2)))


def delaunay(points, seed=0):
    corners = triangles(points, seed).simplices
    ends = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    return coo_array((np.ones(corners.size), ends), shape=(points, points))


def groups(result, column):
    """A labelling as a set of sets of ids."""
    members = {}
    for node, label in zip(result.ids, result.columns()[column].tolist(), strict=True):
        members.setdefault(label, set()).add(node)
    return {frozenset(nodes) for nodes in members.values()}


@st.composite
def random_graphs(draw, min_nodes=2, max_nodes=40, connected=False):
    count = draw(st.integers(min_nodes, max_nodes))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    graph = nx.gnm_random_graph(count, draw(st.integers(0, 3 * count)), seed=random)
    if connected:
        graph.add_edges_from((node, int(random.integers(node))) for node in range(1, count))
    if draw(st.booleans()):
        with_weights(graph, {edge: float(random.uniform(0.1, 10)) for edge in graph.edges})
    return graph


def triangle_mesh(points, keep=None, seed=0):
    """`keep` picks triangles by their centres."""
    mesh = triangles(points, seed)
    cells = mesh.simplices if keep is None else mesh.simplices[keep(*mesh.points[mesh.simplices].mean(axis=1).T)]
    return meshio.Mesh(mesh.points, [("triangle", cells)])


def giant(graph):
    labels = connected_components(graph.adjacency)[1]
    nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
    return gk.read(graph.adjacency[nodes][:, nodes])
