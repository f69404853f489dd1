import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

import graphkit as gk
from tests.graphs import random_graphs


def circle(count, shift=0.0):
    even = 2 * np.pi * (np.arange(count) + shift) / count
    angles = even + 0.6 * np.sin(even)
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("time", [1, 2, 5])
def test_the_path_of_three(time):
    result = gk.diffusion_map(nx.path_graph("ABC"), time=time, root="A")
    assert result.stationary == pytest.approx([0.25, 0.5, 0.25])
    assert result.eigenvalues == pytest.approx([0.5, 0])
    assert result.coordinates[:, 0] == pytest.approx(np.array([-1, 0, 1]) * 2**0.5 / 2**time)
    assert [result.distance("A", other) ** 2 for other in "BC"] == pytest.approx([2 / 4**time, 8 / 4**time])
    assert result.pseudotime == pytest.approx([0, 0.5, 1])


@given(random_graphs(min_nodes=3, max_nodes=25, connected=True), st.integers(0, 6), st.sampled_from([0, 0.5, 1]))
def test_distances_agree_with_dense_powers(graph, time, alpha):
    weights = nx.to_numpy_array(graph)
    weights /= np.outer(weights.sum(axis=1), weights.sum(axis=1)) ** alpha
    stationary = weights.sum(axis=1) / weights.sum()
    rows = (
        np.linalg.matrix_power((np.eye(len(graph)) + weights / weights.sum(axis=1)[:, None]) / 2, time)
        / stationary**0.5
    )
    squares = cdist(rows, rows, "sqeuclidean")
    whole, flat = (gk.diffusion_map(graph, dimensions, time=time, alpha=alpha) for dimensions in (len(graph) - 1, 1))
    assert whole.stationary == pytest.approx(stationary)
    assert cdist(whole.coordinates, whole.coordinates, "sqeuclidean") == pytest.approx(squares, abs=1e-8)
    assert flat.distance(0, 2) ** 2 == pytest.approx(squares[0, 2], abs=1e-8)
    kept = cdist(flat.coordinates, flat.coordinates, "sqeuclidean")
    assert flat.retained == pytest.approx((stationary @ kept @ stationary) / (stationary @ squares @ stationary))


def test_the_retained_share_of_a_large_graph_is_estimated_well():
    graph = nx.grid_2d_graph(30, 40)
    values = (1 - np.linalg.eigvalsh(nx.normalized_laplacian_matrix(graph).toarray())[1:] / 2).clip(0) ** 21
    assert gk.diffusion_map(graph, 4, time=10.5).retained == pytest.approx(values[:4].sum() / values.sum(), rel=0.1)


def test_density_correction_makes_the_circle_round_and_new_points_fall_on_it():
    graph = gk.similarity_graph(circle(400), kind="full", bandwidth=0.1)
    plain, corrected = (gk.diffusion_map(graph, alpha=alpha) for alpha in (0, 1))
    radii = [np.linalg.norm(result.coordinates, axis=1) for result in (plain, corrected)]
    assert radii[1].std() < 0.04 * radii[1].mean() < radii[0].std() / 3
    between = (corrected.coordinates + np.roll(corrected.coordinates, -1, axis=0)) / 2
    assert corrected.transform(circle(400, 0.5)) == pytest.approx(between, abs=5e-3)


def test_an_axis_near_one_half_cannot_be_extended():
    with pytest.raises(gk.InvalidInput, match="Axis 0 has an eigenvalue near ½"):
        gk.diffusion_map(gk.similarity_graph([[0], [1], [2]], 1), 1).transform([[0.5]])


def test_separate_cycles_are_refused_or_embedded_apart():
    graph = nx.disjoint_union(nx.cycle_graph(12), nx.cycle_graph(12))
    with pytest.raises(gk.InvalidInput, match="sizes 12, 12"):
        gk.diffusion_map(graph)
    result = gk.diffusion_map(graph, each_component=True)
    assert result.coordinates == pytest.approx(np.tile(gk.diffusion_map(nx.cycle_graph(12)).coordinates, (2, 1)))
    assert result.distance(0, 12) == np.inf


def test_pseudotime_follows_differentiation(data):
    cells = pd.read_csv(data / "points/krumsiek11.csv")
    result = gk.diffusion_map(gk.read_points(cells.drop(columns=["step", "realization"])), 10, root=0, neighbors=15)
    for _, run in cells.assign(pseudotime=result.pseudotime).groupby("realization"):
        assert spearmanr(run["step"], run["pseudotime"]).statistic > 0.85
