"""The layout's kernels, against dense arithmetic."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.runtime.parallel import Chunks
from graphkit.sparse.csr import as_csr
from graphkit.viz.layout import kernels, multilevel


def first_moves(weights, masses, components, places):
    """Return each node's force over its stiffness, from the sums over all edges and all pairs of a component."""
    offsets = places[:, None] - places
    squared = (offsets**2).sum(axis=2)
    pushes = np.outer(masses, masses) * (components[:, None] == components) / np.where(squared, squared, np.inf)
    pulls = weights * np.sqrt(squared)
    return ((pushes - pulls)[..., None] * offsets).sum(axis=1) / (pushes + 2 * pulls).sum(axis=1)[:, None]


@pytest.mark.parametrize(("opening", "error"), [(0.0, 1e-12), (multilevel.CONFIG.opening, 0.15)])
@pytest.mark.parametrize("seed", range(2))
def test_a_move_follows_the_sum_over_the_edges_and_the_pairs_of_a_component(monkeypatch, seed, opening, error):
    monkeypatch.setattr(multilevel, "CONFIG", multilevel.CONFIG._replace(opening=opening))
    rng = np.random.default_rng(seed)
    places = rng.normal(size=(130, 2))
    places[:4] = places[4]
    masses = rng.uniform(1, 5, 130)
    components = rng.integers(0, 3, 130, np.int32)
    weights = np.triu(rng.uniform(1, 9, (130, 130)) * (rng.random((130, 130)) < 0.03), 1)
    weights = (weights + weights.T) * (components[:, None] == components)
    system = multilevel.SpringSystem(rows_of(gk.read(weights)), masses, components, places)
    system.move(cooling=1.0)
    exact = first_moves(weights, masses, components, places)
    assert np.linalg.norm(system.places - places - exact) < error * np.linalg.norm(exact)


def test_the_sums_over_a_nodes_edges():
    graph = as_csr(np.array([0, 1, 2]), np.array([1, 0]), np.array([2.0, 2.0]))
    sums = multilevel._edge_sums(graph, np.array([[0.0, 0.0], [3.0, 4.0]]))
    assert [each.tolist() for each in sums] == [[[3, 4], [0, 0]], [5, 5], [250, 250]]


def test_each_node_chooses_its_lightest_neighbour():
    chosen = np.empty(4, np.int32)
    kernels.choose_neighbours(Chunks.one(4), rows_of(gk.read(nx.path_graph(4))), np.array([1.0, 4, 2, 3]), chosen)
    assert chosen.tolist() == [1, 0, 3, 2]
