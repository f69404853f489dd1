"""The method of Kapić, Crnkić and Mauša (arXiv 2603.05067): every point is pulled towards the mean of all."""

import math
from typing import NamedTuple

import numpy as np

from graphkit.embedding.config import SYNC
from graphkit.embedding.space import unit_rows
from graphkit.model.errors import InvalidOption
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.timers import timed


class Synchronised(NamedTuple):
    points: Floats
    order: float
    time: float
    settled: bool


@timed("synchronisation")
def synchronise(points: Floats, strength: float, step: float, tolerance: float) -> Synchronised:
    """Integrate dQ/dt = K(R − ⟨Q, R⟩Q) by Runge-Kutta until |R| stops changing."""
    if strength * step > SYNC.max_step:
        raise InvalidOption(
            f"With strength times step above {SYNC.max_step}, all points meet within the first step. Lower either."
        )
    substeps = max(math.ceil(strength * step / SYNC.accurate_step), 1)
    length = strength * step / substeps

    def velocity(now: Floats) -> Floats:
        mean = now.mean(axis=0)
        return np.asarray(mean - (now @ mean)[:, None] * now)

    order, change = float(np.linalg.norm(points.mean(axis=0))), 0.0
    for number in range(1, SYNC.max_steps + 1):
        progress.report("Synchronising", order)
        for _ in range(substeps):
            first = velocity(points)
            second = velocity(points + length / 2 * first)
            third = velocity(points + length / 2 * second)
            points = unit_rows(
                points + length / 6 * (first + 2 * second + 2 * third + velocity(points + length * third))
            )
        earlier, order = order, float(np.linalg.norm(points.mean(axis=0)))
        last_change, change = change, abs(order - earlier)
        if change < tolerance and change <= last_change:  # From near 0, |R| starts slowly but speeds up.
            return Synchronised(points, order, number * step, True)
    return Synchronised(points, order, SYNC.max_steps * step, False)


@timed("joining close points")
def close_groups(points: Floats, epsilon: float) -> Ints:
    """Label the components of "within cosine distance ε". Points in one ball of half that radius are joined."""
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.spatial import KDTree

    radius, tree = math.sqrt(2 * epsilon), KDTree(points)
    balls, centres, members = np.full(len(points), -1), list[int](), []
    for point in range(len(points)):
        if balls[point] < 0:
            progress.report("Joining close points", point / len(points))
            around = np.array(tree.query_ball_point(points[point], radius / 2))
            members.append(around[balls[around] < 0])
            balls[members[-1]] = len(centres)
            centres.append(point)
    joined, centre_tree = DisjointSet(range(len(centres))), KDTree(points[centres])
    for ball, centre in enumerate(centres):
        own = KDTree(points[members[ball]])
        for other in centre_tree.query_ball_point(points[centre], 2 * radius):
            if (
                other > ball
                and not joined.connected(ball, other)
                and np.min(own.query(points[members[other]])[0]) <= radius
            ):
                joined.merge(ball, other)
    return np.array([joined[ball] for ball in range(len(centres))], np.int32).take(balls)
