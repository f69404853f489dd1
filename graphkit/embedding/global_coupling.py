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

_ROUNDING = 1e-15  # A change of |R| this small is no change.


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
        # From near 0, |R| starts slowly but speeds up.
        if change < max(tolerance, _ROUNDING) and change <= last_change:
            return Synchronised(points, order, number * step, True)
        if not _may_settle(order, change, strength * step, SYNC.max_steps - number, tolerance):
            break
    return Synchronised(points, order, number * step, False)


def _may_settle(order: float, change: float, length: float, steps_left: int, tolerance: float) -> bool:
    """Return False if |R|, which the last step of this length in Kt changed, is sure not to settle in the steps left.

    It grows at the rate g|R|, where g ≤ 1 is the mean squared sine between the points and R. In turn g shrinks at a
    rate of at most 2|R|g, so the changes fall only slowly, and not at all while 2|R| < g.
    """
    if change < 100 * _ROUNDING:
        return True
    decay = math.exp(-length * (steps_left + 1))
    may_slow_down = 2 * order**2 * length >= change * decay**3
    return may_slow_down and change * decay**2 < tolerance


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
