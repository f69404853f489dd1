import networkx as nx
import numpy as np
from scipy.spatial import KDTree, procrustes

import graphkit as gk
from graphkit.viz.layout import node_places


def test_a_grid_unfolds():
    grid = nx.grid_2d_graph(50, 30)
    assert procrustes(np.array(list(grid), float), node_places(gk.read(grid).adjacency))[2] < 0.05


def test_no_two_nodes_share_a_place_and_components_lie_apart():
    parts = [nx.star_graph(500), nx.complete_graph(9), *[nx.path_graph(2)] * 300, nx.empty_graph(1)]
    places = node_places(gk.read(nx.disjoint_union_all(parts)).adjacency)
    assert KDTree(places).query(places, 2)[0][:, 1].min() > 0.01
    star, others = places[:501], places[501:]
    assert ((others < star.min(axis=0)) | (others > star.max(axis=0))).any(axis=1).all()
