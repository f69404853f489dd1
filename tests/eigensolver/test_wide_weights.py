"""Weights and masses that span 60 orders of magnitude or more, as those of Gaussian kernels do."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver.components import component_spectra
from graphkit.runtime import progress
from graphkit.runtime.threads import Workers
from tests.reference.spectra import precise_pairs


def gaussian_kernel(points):
    weights = np.exp(-cdist(points, points, "sqeuclidean"))
    np.fill_diagonal(weights, 0)
    return weights


def blobs(size, *places):
    random = np.random.default_rng(0)
    return np.vstack([random.normal((place, 0), 0.3, (size, 2)) for place in places])


def chained_expanders(size, links):
    """Return random graphs of one size in a row, each joined to the next by one edge."""
    firsts = size * np.arange(len(links) + 1)
    sources = np.arange(size * len(firsts)).repeat(4)
    targets = sources // size * size + np.random.default_rng(0).integers(size, size=len(sources))
    ends = np.append(sources, firsts[:-1]), np.append(targets, firsts[1:] + 1)
    arcs = coo_array((np.append(np.ones(len(sources)), links), ends), shape=(size * len(firsts),) * 2)
    return gk.read(arcs + arcs.T)


def test_a_faint_end_does_not_repeat_a_pair():
    result = gk.spectrum([(0, 1, 1), (1, 2, 1), (2, 3, 1), (3, 4, 1e-28)], 4)
    assert result.values == pytest.approx([0, 1.25e-28, 2 - 2**0.5, 2], rel=1e-6, abs=0)
    assert result.vectors.T @ result.vectors == pytest.approx(np.eye(4), abs=1e-9)


@pytest.mark.parametrize("size", [30, 100])
def test_two_blobs_are_told_apart(size):
    graph = gk.read(gaussian_kernel(blobs(size, 0, 11)))
    sides = np.repeat([0, 1], size)
    for labels in (
        gk.spectral_clustering(graph).labels,
        gk.spectral_clustering(graph, 2).labels,
        gk.diffusion_map(graph).coordinates[:, 0] > 0,
        gk.spectrum(graph, 3).vectors[:, 1] > 0,
        gk.fiedler(graph).vector > 0,
        gk.bisect(graph).labels,
        gk.bottleneck(graph).labels,
    ):
        np.testing.assert_array_equal(labels != labels[0], sides)
    # Each blob moves as one node of its whole mass.
    value = graph.adjacency[:size, size:].sum() * 2 / size
    assert gk.connectivity(graph).algebraic_connectivity == pytest.approx(value, rel=1e-6, abs=0)


@st.composite
def wide_problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    size = draw(st.integers(3, 13))
    if draw(st.booleans()):
        centres = random.uniform(0, 12, (4, 2))
        weights = gaussian_kernel(random.normal(centres[random.integers(4, size=size)], 0.5))
    else:
        is_edge = np.triu(random.random((size, size)) < 0.2, 1) | np.eye(size, k=1, dtype=bool)
        weights = is_edge * 10.0 ** -random.choice([0, 0, 7, 14, 28, 60], (size, size))
        weights += weights.T
    masses = draw(st.sampled_from([np.ones(size), weights.sum(axis=1), 10 ** random.uniform(-30, 0, size)]))
    return weights, masses, draw(st.integers(1, size - 1))


@settings(max_examples=30)
@given(wide_problems())
def test_agrees_with_mpmath(problem):
    weights, masses, count = problem
    with Workers(1):
        spectra = component_spectra(rows_of(gk.read(weights)), 0, masses, count)
    values, vectors = precise_pairs(weights, masses)
    found = spectra.vectors[:count]
    assert spectra.converged.all()
    assert spectra.values[0, :count] == pytest.approx(values[1 : count + 1], rel=1e-6, abs=0)
    assert found * masses @ found.T == pytest.approx(np.eye(count), abs=1e-6)
    is_elsewhere = np.abs(values / values[1 : count + 1, None] - 1) > 0.1
    assert np.abs(found * masses @ vectors.T)[is_elsewhere].max() < 1e-2


def test_outliers_get_their_true_coordinates():
    weights = gaussian_kernel(np.vstack([blobs(6, 0, 2), [[-10, 0], [2, 12], [13, 0]]]))
    degrees = weights.sum(axis=1)
    expected = precise_pairs(weights, degrees)[1][1] * degrees.sum() ** 0.5
    found = gk.diffusion_map(gk.read(weights), 1, time=0).coordinates[:, 0]
    assert found == pytest.approx(expected * np.sign(expected[0] * found[0]), rel=1e-4)


def test_a_pair_of_outliers_is_not_overlooked():
    weights = gaussian_kernel(np.vstack([blobs(200, 0), [[8, 0], [13, 0]]]))
    value = weights[200:, :200].sum() / weights[200:].sum()
    assert gk.fiedler(gk.read(weights), "random_walk").value == pytest.approx(value, rel=1e-6, abs=0)


def test_weak_links_at_several_scales_in_a_sparse_graph():
    graph = chained_expanders(500, [1e-60, 1e-35, 1e-12])
    stages = []
    with progress.listening(lambda stage, _: stages.append(stage)):
        result = gk.spectrum(graph, 4, threads=1)
    expected = np.array([0, 1e-60 * (1 + 1 / 3), 1e-35 * (1 + 1 / 2), 1e-12 * (1 + 1)]) / 500
    assert result.values == pytest.approx(expected, rel=1e-6, abs=0)
    assert result.vectors.T @ result.vectors == pytest.approx(np.eye(4), abs=1e-9)
    assert stages.count("Finding eigenvectors") < 60
    np.testing.assert_array_equal(gk.spectrum(graph, 4, threads=2).vectors, result.vectors)


def test_copies_of_a_faint_value_are_all_found():
    graph = nx.disjoint_union_all([nx.complete_graph(20)] * 5)
    graph.add_edges_from(((0, 20 * leaf) for leaf in range(1, 5)), weight=1e-50)
    result = gk.spectrum(graph, 6)
    assert result.values == pytest.approx([0, 5e-52, 5e-52, 5e-52, 2.5e-51, 20], rel=1e-6, abs=0)
    assert result.vectors.T @ result.vectors == pytest.approx(np.eye(6), abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_many_equal_leaves_below_links_of_several_scales(seed):
    random = np.random.default_rng(seed)
    graph = nx.barabasi_albert_graph(300, 2, seed=seed)
    nx.set_edge_attributes(graph, {edge: 10.0 ** -random.choice([0, 20, 40, 60]) for edge in graph.edges}, "weight")
    graph.add_edges_from(((leaf, int(random.integers(300))) for leaf in range(300, 400)), weight=1e-80)
    assert gk.spectrum(graph, 20, seed=seed).values[1:] == pytest.approx([1e-80] * 19, rel=1e-6, abs=0)


def test_residuals_are_small_where_rounding_allows():
    graph = chained_expanders(500, [1e-60, 1e-6])
    result = gk.spectrum(graph, 4)
    residuals = gk.laplacian_matrix(graph) @ result.vectors - result.vectors * result.values
    assert (np.linalg.norm(residuals, axis=0)[2:] <= 1e-4 * result.values[2:]).all()


def test_edges_are_ranked_across_a_faint_link():
    graph = nx.disjoint_union(nx.complete_graph(10), nx.complete_graph(10))
    graph.add_weighted_edges_from([(0, 10, 3e-50), (1, 11, 1e-50)])
    losses = gk.critical_edges(graph, 1)
    assert losses.edges == [(0, 10)]
    assert losses.values == pytest.approx([2e-51], rel=1e-6, abs=0)
    assert gk.suggest_edges(graph, 1, new_weight=1e-50).values == pytest.approx([1e-50], rel=1e-6, abs=0)


@pytest.mark.filterwarnings("error")
def test_the_density_correction_of_a_subnormal_degree():
    weights = gaussian_kernel(np.append(np.linspace(-1, 0, 10), 26.8)[:, None])
    degrees = weights.sum(axis=1)
    assert 0 < degrees[-1] < 1e-310
    corrected = weights / np.minimum.outer(degrees, degrees) / np.maximum.outer(degrees, degrees)
    roots = corrected.sum(axis=1) ** 0.5
    expected = (1 + np.linalg.eigvalsh(corrected / np.outer(roots, roots))[[-2, -3]]) / 2
    assert gk.diffusion_map(gk.read(weights), alpha=1).eigenvalues == pytest.approx(expected)
