"""The method of Kapić, Crnkić and Mauša (arXiv 2603.05067): every point is pulled towards the mean of all."""

import math
from typing import NamedTuple

import numpy as np

from graphkit.embedding.space import unit_rows
from graphkit.model.errors import InvalidOption
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints

MAX_STEPS = 100_000

_ACCURATE_STEP = 0.05  # of Kδ; Runge-Kutta's error is then below 1e-6
_LONGEST_STEP = 50


class Synchronised(NamedTuple):
    points: Floats
    order: float
    time: float
    settled: bool


def synchronise(points: Floats, strength: float, step: float, tolerance: float) -> Synchronised:
    """Integrate dQ/dt = K(R − ⟨Q, R⟩Q) by Runge-Kutta until |R| stops changing."""
    if strength * step > _LONGEST_STEP:
        raise InvalidOption(
            f"With strength times step above {_LONGEST_STEP}, all points meet within the first step. Lower either."
        )
    substeps = max(math.ceil(strength * step / _ACCURATE_STEP), 1)
    length = strength * step / substeps

    def pull(now: Floats) -> Floats:
        mean = now.mean(axis=0)
        return np.asarray(mean - (now @ mean)[:, None] * now)

    order, change = float(np.linalg.norm(points.mean(axis=0))), 0.0
    for number in range(1, MAX_STEPS + 1):
        progress.report("Synchronising", order)
        for _ in range(substeps):
            first = pull(points)
            second = pull(points + length / 2 * first)
            third = pull(points + length / 2 * second)
            points = unit_rows(points + length / 6 * (first + 2 * second + 2 * third + pull(points + length * third)))
        earlier, order = order, float(np.linalg.norm(points.mean(axis=0)))
        was, change = change, abs(order - earlier)
        if change < tolerance and change <= was:  # from near 0, |R| starts slowly but is speeding up
            return Synchronised(points, order, number * step, True)
    return Synchronised(points, order, MAX_STEPS * step, False)


def close_groups(points: Floats, epsilon: float) -> Ints:
    """The components of "within cosine distance ε". Points in one ball of half that reach are joined already."""
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.spatial import KDTree

    reach, tree = math.sqrt(2 * epsilon), KDTree(points)
    balls, centres, members = np.full(len(points), -1), list[int](), []
    for point in range(len(points)):
        if balls[point] < 0:
            progress.report("Joining close points", point / len(points))
            around = np.array(tree.query_ball_point(points[point], reach / 2))
            members.append(around[balls[around] < 0])
            balls[members[-1]] = len(centres)
            centres.append(point)
    joined, centre_tree = DisjointSet(range(len(centres))), KDTree(points[centres])
    for ball, centre in enumerate(centres):
        own = KDTree(points[members[ball]])
        for other in centre_tree.query_ball_point(points[centre], 2 * reach):
            if (
                other > ball
                and not joined.connected(ball, other)
                and np.min(own.query(points[members[other]])[0]) <= reach
            ):
                joined.merge(ball, other)
    return np.array([joined[ball] for ball in range(len(centres))], np.int32).take(balls)
