"""Small geometric steps of the pictures."""

import numpy as np

from graphkit.runtime.arrays import Floats

_SPREADING_STEPS = 150


def without_overlap(places: Floats, radii: Floats) -> Floats:
    """Push discs apart until none covers another."""
    wanted = 1.15 * (radii[:, None] + radii) * (1 - np.eye(len(radii)))
    places = places + 1e-3 * radii[:, None] * _on_a_circle(len(radii))
    for _ in range(_SPREADING_STEPS):
        offsets = places[:, None] - places
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        yielding = radii / (radii[:, None] + radii)
        places = places + (offsets * (0.6 * yielding * np.maximum(wanted / distances - 1, 0))[..., None]).sum(axis=1)
    return places


def principal_axes(points: Floats) -> Floats:
    """Return the points, centred and turned so that the first axis is their longest."""
    centred = points - points.mean(axis=0)
    return np.asarray(centred @ np.linalg.svd(centred, full_matrices=False)[2].T)


def _on_a_circle(count: int) -> Floats:
    angles = 2 * np.pi * np.arange(count) / max(count, 1)
    return np.column_stack([np.cos(angles), np.sin(angles)])
