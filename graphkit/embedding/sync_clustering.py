"""Clustering of directions by synchronisation: points on the unit sphere attract each other, as in Kuramoto's model.

Global coupling follows Kapić, Crnkić and Mauša (arXiv 2603.05067). Local coupling is a blurring mean shift (Cheng 1995)
with a growing bandwidth, of which the longest-lived grouping is kept.
"""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.embedding.global_coupling import close_groups, synchronise
from graphkit.embedding.local_coupling import LEAST_CLUSTER, local_clusters
from graphkit.embedding.similarity_graph import Count, Length, directions
from graphkit.io.stores import read_points
from graphkit.model.errors import NotConverged
from graphkit.model.options import Features, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.runtime.threads import Workers, single_threaded
from graphkit.sparse.groups import by_falling_size, group_count


@result_class
class SyncClustering(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"community": Column("labels", int)}
    GROUPS: ClassVar = Groups("labels")

    count: int
    outliers: int
    order_parameter: float | None
    """With global coupling: |R|, the length of the points' mean, when they stopped."""
    stop_time: float | None
    labels: Ints
    """-1 for an outlier."""


@checked
def sync_clustering(
    points: object,
    coupling: Literal["local", "global"] = "local",
    *,
    features: Features | None = None,
    min_size: Count = LEAST_CLUSTER,
    strength: Length = 1.0,
    step: Length = 0.01,
    tolerance: Length = 1e-5,
    epsilon: Length = 1.7e-4,
    seed: Seed = 0,
    threads: Threads = None,
) -> SyncClustering:
    """Cluster points by their direction, letting them pull each other together on the unit sphere.

    Args:
        coupling: Each point feels those near it (local), or the mean of all, as in Kapić, Crnkić and Mauša (global).
        features: The columns or properties that hold the points.
        min_size: Smaller groups are outliers, unless they are all there is.
        strength: Global coupling: K, in dQ/dt = K(R − ⟨Q, R⟩Q).
        step: Global coupling: δ, the step; Runge-Kutta divides a long one.
        tolerance: Global coupling: ν; stop when a step changes |R| by less.
        epsilon: Global coupling: ε; then join points within this cosine distance. The result hangs on it.

    >>> noise = np.random.default_rng(0).normal(0, 0.05, (60, 3))
    >>> sync_clustering(np.repeat(np.eye(3), 20, axis=0) + noise)
    SyncClustering(60 nodes, count=3, outliers=0)
    """
    points = read_points(points, features=features)
    on_sphere, flow = directions(points, points.features), None
    with Workers(threads) as workers, single_threaded("blas"):
        if coupling == "local":
            groups = local_clusters(on_sphere, seed, workers)
        else:
            flow = synchronise(on_sphere, strength, step, tolerance)
            groups = close_groups(flow.points, epsilon)
    sizes = np.bincount(groups + 1)
    is_member = (groups >= 0) & (sizes[groups + 1] >= min(min_size, len(groups)))
    labels = np.full(len(groups), -1, np.int32)
    labels[is_member] = by_falling_size(groups[is_member])
    result = SyncClustering(
        source=points,
        count=group_count(labels),
        outliers=int(np.count_nonzero(~is_member)),
        order_parameter=flow.order if flow else None,
        stop_time=flow.time if flow else None,
        labels=labels,
    )
    if flow and not flow.settled:
        raise NotConverged(f"|R| was still changing at time {flow.time:g}. Raise the step or the tolerance.", result)
    return result
