import numpy as np

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver import preparation
from graphkit.eigensolver.stopping import Estimate, Stall, are_orthonormal
from graphkit.runtime import progress
from tests.graphs import barbell


def steps_until_a_stall(residuals):
    stall = Stall()
    reached = [stall.is_reached([Estimate(1.0, each, each)], [False]) for each in residuals]
    return reached.index(True) if any(reached) else None


def test_noise_is_a_stall_and_slow_progress_is_not():
    assert steps_until_a_stall(np.random.default_rng(0).uniform(1, 1.5, 1000)) < 40
    assert steps_until_a_stall(0.98 ** np.arange(1000)) is None


def test_a_pair_that_is_found_twice_is_noticed():
    vectors = np.array([[0.5, 0], [0, 1]])
    assert are_orthonormal(vectors, np.array([4, 1]))
    assert not are_orthonormal(vectors[[0, 0]], np.array([4, 1]))


def test_lobpcg_gives_up_at_once_on_a_value_below_its_rounding():
    rows = rows_of(gk.read(barbell(1e-60, 40)))
    stages = []
    with progress.listening(lambda stage, _: stages.append(stage)):
        assert not preparation.lowest_pairs(rows, np.ones(80), 1, 0).converged
    assert stages.count("Finding eigenvectors") < 5
