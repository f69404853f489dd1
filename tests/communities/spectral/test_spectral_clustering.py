import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.communities.spectral import planted_partition
from tests.commands import graphkit
from tests.graphs import random_graphs

VARIANTS = ["ng_jordan_weiss", "shi_malik", "unnormalized"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_six_cliques_with_int64_indices(variant):
    matrix = nx.to_scipy_sparse_array(nx.ring_of_cliques(6, 10))
    wide = csr_array((matrix.data, matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)))
    assert gk.spectral_clustering(wide, 6, variant=variant).labels.tolist() == np.repeat(range(6), 10).tolist()


@pytest.mark.parametrize("clusters", [3, None])
def test_stray_components_use_up_no_cluster(clusters):
    graph = nx.disjoint_union_all([nx.ring_of_cliques(3, 20), nx.path_graph(2), nx.path_graph(2)])
    result = gk.spectral_clustering(graph, clusters)
    assert (result.labels.tolist(), result.set_aside) == ([0] * 20 + [1] * 20 + [2] * 20 + [-1] * 4, 4)


@given(random_graphs(), st.data(), st.sampled_from(VARIANTS))
def test_exactly_the_clusters_asked_for(graph, data, variant):
    count = data.draw(st.integers(1, len(graph)))
    assert set(gk.spectral_clustering(graph, count, variant=variant).labels) - {-1} == set(range(count))


@pytest.mark.parametrize(("nodes", "count"), [(100, 4), (400, 1), (400, 4), (1200, 14)])
def test_regularised_eigenvalues_agree_with_lapack(nodes, count):
    graph = nx.barabasi_albert_graph(nodes, 2, seed=0)
    result, weights = gk.spectral_clustering(graph, count), nx.to_numpy_array(graph)
    degrees = weights.sum(axis=1) + result.regularization
    assert result.regularization == pytest.approx(weights.sum() / nodes / 20)
    assert result.eigenvalues == pytest.approx(
        1 - np.linalg.eigvalsh(weights / np.sqrt(np.outer(degrees, degrees)))[: -count - 3 : -1], rel=2e-3
    )


def test_plain_eigenvalues_of_a_large_grid_have_their_closed_form():
    found = gk.spectral_clustering(nx.grid_2d_graph(50, 130, periodic=True), 5, variant="unnormalized").eigenvalues
    assert found == pytest.approx(2 - 2 * np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2, 2.6]) / 130), rel=2e-3)


def test_refining_mends_wrong_labels_and_empties_no_cluster():
    rows = rows_of(gk.read(nx.planted_partition_graph(4, 50, 0.3, 0.02, seed=0)))
    truth = np.repeat(np.arange(4, dtype=np.int32), 50)
    noisy = np.where(np.arange(200) % 4, truth, (truth + 1) % 4)
    assert planted_partition.refined(rows, noisy, 4).tolist() == truth.tolist()
    noisy[1] = 4
    assert set(planted_partition.refined(rows, noisy, 5)) == set(range(5))


def test_scaling_the_weights_changes_no_cluster():
    matrix = nx.to_scipy_sparse_array(nx.powerlaw_cluster_graph(600, 3, 0.5, seed=0), dtype=float)
    first, *others = (gk.spectral_clustering(matrix * scale, 5).labels.tolist() for scale in (1, 2.0**-200, 2.0**200))
    assert others == [first, first]


@pytest.mark.parametrize("count", [2, 5, 12])
def test_the_eigengap_finds_the_count(count):
    result = gk.spectral_clustering(nx.planted_partition_graph(count, 40, 0.4, 0.04 / count, seed=0))
    assert result.count == count
    assert result.gap_clarity > 2
    assert gk.spectral_clustering(make_blobs(60 * count, centers=12 * np.eye(count), random_state=0)[0]).count == count


@pytest.mark.parametrize("landmarks", [None, 600])
def test_rings_and_moons_and_new_points(landmarks):
    for points, truth in (
        make_circles(2_000, noise=0.04, factor=0.5, random_state=0),
        make_moons(2_000, noise=0.06, random_state=0),
    ):
        result = gk.spectral_clustering(points[:1_500], 2, landmarks=landmarks)
        assert adjusted_rand_score(truth, [*result.labels, *result.predict(points[1_500:])]) > 0.98


@pytest.mark.parametrize(("name", "count"), [("spiral", 3), ("chainlink", 2), ("atom", 2), ("jain", 2)])
def test_published_shapes(data, name, count):
    path = data / "points" / f"{name}.csv"
    truth = np.loadtxt(path, delimiter=",", skiprows=1)[:, -1]
    assert adjusted_rand_score(truth, gk.spectral_clustering(gk.read_points(path), count).labels) >= 0.95


def test_regularising_finds_the_departments(data):
    result = gk.spectral_clustering(data / "networks/email-Eu-core.txt", 42)
    truth = np.loadtxt(data / "networks/email-Eu-core-department-labels.txt")[:, 1]
    assert adjusted_mutual_info_score(truth[result.labels >= 0], result.labels[result.labels >= 0]) > 0.62


def test_a_picture_becomes_a_label_picture(tmp_path):
    rows, columns = np.indices((50, 70))
    truth = 1 * (np.hypot(rows - 25, columns - 20) < 14) + 2 * (columns > 50)
    noise = np.random.default_rng(0).integers(0, 25, (50, 70, 3))
    Image.fromarray((np.array([[30, 30, 200], [220, 40, 40], [40, 200, 40]])[truth] + noise).astype(np.uint8)).save(
        tmp_path / "a.png"
    )
    graphkit("spectral-clustering", "a.png", "--clusters", 3, "--output", "b.png", cwd=tmp_path)
    assert adjusted_rand_score(truth.ravel(), np.asarray(Image.open(tmp_path / "b.png")).ravel()) > 0.99
