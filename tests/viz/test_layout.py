import networkx as nx
import numpy as np
from scipy.spatial import KDTree, procrustes

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.runtime import parallel
from graphkit.runtime.threads import Workers
from graphkit.viz.layout import multilevel, node_places


def test_a_grid_unfolds():
    grid = nx.grid_2d_graph(50, 30)
    assert procrustes(np.array(list(grid), float), node_places(rows_of(gk.read(grid))))[2] < 0.05


def test_no_two_nodes_share_a_place_and_components_lie_apart():
    parts = [nx.star_graph(500), nx.complete_graph(9), *[nx.path_graph(2)] * 300, nx.empty_graph(1)]
    places = node_places(rows_of(gk.read(nx.disjoint_union_all(parts))))
    assert KDTree(places).query(places, 2)[0][:, 1].min() > 0.01
    star, others = places[:501], places[501:]
    assert ((others < star.min(axis=0)) | (others > star.max(axis=0))).any(axis=1).all()


def test_the_places_are_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 64)
    monkeypatch.setattr(parallel, "_THREAD_WORK", 64)
    monkeypatch.setattr(multilevel, "CONFIG", multilevel.CONFIG._replace(most_iterations=10))
    graph = rows_of(gk.read(nx.gnm_random_graph(3000, 4000, seed=0)))
    places = set()
    for threads in (1, 2, 3, 16, 64):
        with Workers(threads):
            places.add(node_places(graph, np.arange(3000, dtype=np.int32) % 7).tobytes())
    assert len(places) == 1
