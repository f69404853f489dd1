import numpy as np
import pytest

from graphkit.embedding.k_means import k_means
from graphkit.runtime.threads import Workers


def _clustered(rows, count, seed=0):
    with Workers(1):
        return k_means(rows, np.zeros(len(rows), np.int32), count, seed)


@pytest.mark.parametrize("seed", range(3))
def test_k_means_finds_separate_blobs(seed):
    truth = np.arange(60) % 5
    rows = np.eye(5)[truth] / 2 + np.random.default_rng(seed).normal(0, 0.03, (60, 5))
    labels = _clustered(rows, 5, seed)
    assert np.array_equal(labels[:, None] == labels, truth[:, None] == truth)


@pytest.mark.parametrize("seed", range(3))
def test_k_means_leaves_each_row_with_the_nearest_mean(seed):
    rows = np.random.default_rng(seed).uniform(-1, 1, (50, 2))
    labels = _clustered(rows, 4, seed)
    means = np.array([rows[labels == label].mean(axis=0) for label in range(4)])
    assert np.array_equal(np.linalg.norm(rows[:, None] - means, axis=2).argmin(axis=1), labels)


def test_k_means_fills_every_cluster_though_rows_repeat():
    assert set(_clustered(np.eye(2).repeat(4, axis=0), 4)) == {0, 1, 2, 3}
