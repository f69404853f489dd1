import numpy as np
import pytest

from graphkit.runtime.threads import Workers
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
