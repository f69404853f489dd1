"""Clustering of directions by synchronisation: points on the unit sphere attract each other, as in Kuramoto's model.

Global coupling follows Kapić, Crnkić and Mauša (arXiv 2603.05067). Local coupling is a blurring mean shift (Cheng 1995)
with a growing bandwidth, of which the longest-lived grouping is kept.
"""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.embedding.config import SYNC
from graphkit.embedding.global_coupling import close_groups, synchronise
from graphkit.embedding.local_coupling import LEAST_CLUSTER, local_clusters
from graphkit.embedding.similarity_graph import Count, Length, directions
from graphkit.embedding.space import dense
from graphkit.io.stores import read_points
from graphkit.model.errors import InvalidInput, NotConverged
from graphkit.model.options import Features, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.runtime.arrays import Ints
from graphkit.sparse.groups import by_falling_size, group_count


@result_class
class SyncClustering(Result):
    """The result of `sync_clustering`.

    Attributes:
        labels: Each point's cluster, or -1 for an outlier.
        count: The number of clusters.
        outliers: The number of points that are in no cluster.
        order_parameter: With global coupling, the length |R| of the points' mean when the simulation stopped.
        stop_time: With global coupling, the simulated time at which it stopped.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"community": Column("labels", int)}
    GROUPS: ClassVar = Groups("labels")

    count: int
    outliers: int
    order_parameter: float | None
    stop_time: float | None
    labels: Ints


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
    """Cluster points by their direction, by simulating synchronisation on the unit sphere.

    Args:
        coupling: Whether each point is attracted by nearby points (local), or by the mean of all points as in Kapić,
            Crnkić and Mauša (global).
        features: The columns or properties that hold the points.
        min_size: The points of smaller clusters are outliers, unless no cluster is this large.
        strength: For global coupling: the coupling strength K in dQ/dt = K(R − ⟨Q, R⟩Q).
        step: For global coupling: the time step δ. The Runge-Kutta solver subdivides a long step.
        tolerance: For global coupling: stop when a step changes the length of the mean R by less than this (ν).
        epsilon: For global coupling: points that end within this cosine distance (ε) share a cluster. The result is
            sensitive to it.

    >>> noise = np.random.default_rng(0).normal(0, 0.05, (60, 3))
    >>> sync_clustering(np.repeat(np.eye(3), 20, axis=0) + noise)
    SyncClustering(60 nodes, count=3, outliers=0)
    """
    points = read_points(points, features=features)
    count, width = points.features.shape
    if not isinstance(points.features, np.ndarray) and count * width > SYNC.max_dense_cells:
        raise InvalidInput(
            f"Synchronising fills in every zero, and these {count:,} sparse points have {width:,} features. "
            "Reduce them first, as scikit-learn's TruncatedSVD does, or use spectral_clustering."
        )
    on_sphere, flow = dense(directions(points, points.features)), None
    if coupling == "local":
        groups = local_clusters(on_sphere, seed)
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
        raise NotConverged(
            f"|R| does not settle within {SYNC.max_steps:,} steps. Raise the step or the tolerance.", result
        )
    return result
