"""Seeded von Mises-Fisher mixtures."""

import numpy as np
from scipy.stats import vonmises_fisher

DIMENSIONS = 3, 8, 32, 64, 256


def mixture(dimensions, seed, count=None, outliers=0):
    """Two to eight groups of uneven size and spread, at least 45° apart. Outliers are uniform, with the label -1."""
    random = np.random.default_rng([dimensions, seed])
    groups = int(random.integers(2, 9))
    while True:
        centres = _uniform(random, groups, dimensions)
        if (centres @ centres.T - np.eye(groups)).max() < 0.707:
            break
    sizes = random.integers(40, 200, groups)
    sizes = sizes * count // sizes.sum() if count else sizes
    concentrations = random.uniform(1, 3, groups) * max(60, dimensions)
    pieces = [
        vonmises_fisher(*law).rvs(size, random) for *law, size in zip(centres, concentrations, sizes, strict=True)
    ]
    return np.vstack([*pieces, _uniform(random, outliers, dimensions)]), np.repeat(
        [*range(groups), -1], [*sizes, outliers]
    )


def _uniform(random, count, dimensions):
    points = random.normal(size=(count, dimensions))
    return points / np.linalg.norm(points, axis=1, keepdims=True)
