import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from graphkit.embedding.global_coupling import close_groups
from graphkit.embedding.space import unit_rows
from graphkit.estimators import DiffusionMap, SpectralClustering, SyncClustering
from tests.mixtures import DIMENSIONS, mixture

with pytest.MonkeyPatch.context() as environment:
    environment.setenv("SCIPY_ARRAY_API", "1")  # scikit-learn 1.6 needs it to import where array_api_compat is present.
    from sklearn.utils.estimator_checks import parametrize_with_checks


def test_two_orthogonal_points_close_as_tanh():
    result = gk.sync_clustering(np.eye(2), "global", strength=1.5, tolerance=1e-3)
    assert 2 * result.order_parameter**2 - 1 == pytest.approx(np.tanh(1.5 * result.stop_time), abs=1e-8)


def test_iris_as_in_the_paper():
    iris = load_iris()
    result = gk.sync_clustering(iris.data, "global")
    assert np.bincount(result.labels).tolist() == [100, 50]
    assert adjusted_rand_score(iris.target, result.labels) == pytest.approx(0.568, abs=1e-3)


def test_household_as_in_the_paper(data):
    path = data / "points/household.csv"
    result = gk.sync_clustering(path, "global", min_size=1)
    assert adjusted_rand_score(pd.read_csv(path)["gender"], result.labels) == pytest.approx(0.478, abs=1e-3)


@given(st.integers(1, 150), st.integers(2, 4), st.floats(1e-4, 0.1))
def test_close_groups_agree_with_the_dense_matrix(count, dimensions, epsilon):
    points = unit_rows(np.random.default_rng(count).normal(size=(count, dimensions)))
    assert (
        adjusted_rand_score(close_groups(points, epsilon), connected_components(1 - points @ points.T <= epsilon)[1])
        == 1
    )


@pytest.mark.parametrize("dimensions", DIMENSIONS)
def test_mixtures_are_found_with_no_count_given(dimensions):
    cases = [mixture(dimensions, seed) for seed in range(100, 103)]
    assert np.mean([adjusted_rand_score(truth, gk.sync_clustering(points).labels) for points, truth in cases]) > 0.93


@pytest.mark.parametrize("dimensions", [3, 10, 100])
@pytest.mark.parametrize("offset", [0, 5], ids=["uniform", "one blob"])
def test_structureless_data_is_one_cluster(dimensions, offset):
    assert gk.sync_clustering(np.random.default_rng(0).normal(size=(600, dimensions)) + offset).count == 1


@pytest.mark.parametrize(("dimensions", "count"), [(8, 800), (64, 6_000)])
def test_scattered_outliers_are_set_aside(dimensions, count):
    points, truth = mixture(dimensions, 100, count, outliers=count // 20)
    result = gk.sync_clustering(points)
    assert result.count == truth.max() + 1
    assert (result.labels[truth < 0] < 0).mean() > 0.75
    assert (result.labels[truth >= 0] < 0).mean() < 0.01


@pytest.mark.parametrize("dimensions", [3, 8, 64])
def test_a_small_cluster_among_many_points_is_found(dimensions):
    sizes = [8_000, 6_000, 50, 30]
    truth = np.repeat(range(4), sizes)
    centres = np.vstack([np.eye(2, dimensions), -np.eye(2, dimensions)])
    result = gk.sync_clustering(centres[truth] + np.random.default_rng(0).normal(0, 0.05, (len(truth), dimensions)))
    assert result.count == 4
    assert ((result.labels == truth) | (result.labels < 0)).all()  # a thin fringe counts as outliers
    assert (np.bincount(truth[result.labels >= 0]) > np.divide(sizes, 2)).all()


def test_hundreds_of_small_clusters_are_found():
    random, truth = np.random.default_rng(0), np.repeat(range(300), 20)
    points = random.normal(size=(300, 32))[truth] + random.normal(0, 0.2, (len(truth), 32))
    assert adjusted_rand_score(truth, gk.sync_clustering(points).labels) > 0.99


@pytest.mark.parametrize("dimensions", [2, 3, 16])
@pytest.mark.parametrize("offset", [0, 5], ids=["uniform", "one blob"])
def test_many_structureless_points_are_one_cluster(dimensions, offset):
    assert gk.sync_clustering(np.random.default_rng(0).normal(size=(5_000, dimensions)) + offset).count == 1


def _forbidden(estimator):
    """The checks that one of graphkit's input rules forbids."""
    return (
        {"check_estimators_dtypes": "a zero vector has no direction"} if isinstance(estimator, SyncClustering) else {}
    )


@parametrize_with_checks([SpectralClustering(), DiffusionMap(each_component=True), SyncClustering()])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips
    if check.func.__name__ in _forbidden(estimator):
        with pytest.raises(gk.InvalidInput, match="zero vector"):
            check(estimator)
    else:
        assert check(estimator) is None


@pytest.mark.parametrize("dimensions", [3, 32])
def test_unanimous_pieces_get_the_labels_of_a_vote(dimensions, monkeypatch):
    points = mixture(dimensions, 4, 4_000, outliers=200)[0]
    labels = gk.sync_clustering(points).labels
    monkeypatch.setattr(
        "graphkit.embedding.local_coupling._unanimous_labels", lambda points, *_: np.full(len(points), -1, np.int32)
    )
    assert np.array_equal(labels, gk.sync_clustering(points).labels)
