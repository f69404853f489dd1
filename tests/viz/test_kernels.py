import numpy as np
import pytest

from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import as_csr
from graphkit.viz.layout import kernels
from graphkit.viz.layout.multilevel import _repel


@pytest.mark.parametrize("seed", range(3))
def test_repulsion_is_near_the_sum_over_the_pairs_of_a_component(seed):
    rng = np.random.default_rng(seed)
    places, masses, components = rng.normal(size=(120, 2)), rng.uniform(1, 5, 120), rng.integers(0, 3, 120)
    places[:4] = places[4]
    offsets = places[:, None] - places
    squared = (offsets**2).sum(axis=2)
    strengths = np.outer(masses, masses) * (components[:, None] == components) / np.where(squared, squared, np.inf)
    exact, forces = (strengths[..., None] * offsets).sum(axis=1), np.zeros((120, 4))
    with Workers(1) as workers:
        _repel(places, masses, components, np.append(0, np.bincount(components).cumsum()), forces, workers)
    assert np.linalg.norm(forces[:, :2] - exact) < 0.15 * np.linalg.norm(exact)


def test_each_edge_pulls_with_its_weight_times_the_squared_distance():
    graph = as_csr(np.array([0, 1, 2]), np.array([1, 0]), np.array([2.0, 2.0]))
    kernels.set_attraction(graph, np.array([[0.0, 0.0], [3.0, 4.0]]), forces := np.empty((2, 4)))
    np.testing.assert_allclose(forces, [[30, 40, 20, 250], [-30, -40, 20, 250]])
