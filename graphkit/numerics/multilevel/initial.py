"""A first partition, by multilevel bisections of the coarsest level."""

import math

import numpy as np

from graphkit import kernels
from graphkit.kernels.arrays import Ints, Level
from graphkit.numerics.groups import Blocks
from graphkit.numerics.multilevel.effort import Effort
from graphkit.numerics.multilevel.hierarchy import coarsen
from graphkit.numerics.multilevel.refinement import Draft, Goal
from graphkit.numerics.threads import Workers

_BISECTION_NODES = 50


def recursive_bisection(
    level: Level, goal: Goal, effort: Effort, random: np.random.Generator, workers: Workers
) -> Ints:
    parts, count = len(goal.shares), len(level.pins)
    if parts == 1 or count <= parts:
        return np.arange(count, dtype=np.int32) % parts
    middle = parts // 2
    halves = _two_halves(level, goal, middle)
    sides = _bisection(level, halves, effort, random, workers).labels
    if parts == 2:
        return sides
    blocks, labels = Blocks.of(level.graph, sides, 2), np.empty(count, np.int32)
    for side, span in enumerate((slice(0, middle), slice(middle, parts))):
        nodes = blocks.nodes(side)
        half = Level(blocks.subgraph(side), level.loads[nodes], level.pins[nodes])
        own = Goal(goal.shares[span], goal.limits[span], goal.least_nodes[span])
        labels[nodes] = span.start + recursive_bisection(half, own, effort, random, workers)
    return labels


def _two_halves(level: Level, goal: Goal, middle: int) -> Goal:
    parts, total = len(goal.shares), level.loads.sum(axis=0)
    shares, limits = (np.add.reduceat(rows, [0, middle]) for rows in (goal.shares, goal.limits))
    shares *= total / shares.sum(axis=0)
    depth = math.ceil(math.log2(parts))
    limits = shares + np.maximum(limits - shares, 0) / depth
    return Goal(shares, np.ceil(limits), np.array([middle, parts - middle], np.int32))


def _bisection(level: Level, goal: Goal, effort: Effort, random: np.random.Generator, workers: Workers) -> Draft:
    steps, coarsest, _ = coarsen(level, level.pins, _BISECTION_NODES, random, workers)
    count, limits = len(coarsest.pins), goal.limits_on(coarsest)
    least = goal.least_nodes if not steps else np.ones(2, np.int32)
    drafts = []
    grown = np.array([np.ceil(goal.shares[0]), limits[1]])
    for first in random.integers(count, size=effort.growths).tolist():
        drafts.append(Draft(coarsest, np.zeros(count, np.int32), limits, least))
        drafts[-1].rebalance(first, grown)
    if 2 < count <= 2 * _BISECTION_NODES:
        drafts.append(Draft(coarsest, _spectral_sides(coarsest, goal), limits, least))
    for seed, draft in enumerate(drafts):
        draft.refine(effort, seed, workers)
    best = min(drafts, key=Draft.rank)
    for step in reversed(steps):
        best = best.projected(step, goal.limits_on(step.fine), goal.least_nodes)
        best.refine(effort, 0, workers)
    return best


def _spectral_sides(level: Level, goal: Goal) -> Ints:
    count = len(level.pins)
    laplacian = np.zeros((1, count, count))
    kernels.laplacian.fill_dense(level.graph, np.zeros(1, np.int64), laplacian)
    bulk = level.loads.sum(axis=1)
    roots = np.sqrt(bulk + bulk.mean() * 1e-3 + 1e-9)
    vector = np.linalg.eigh(laplacian[0] / roots / roots[:, None])[1][:, 1] / roots
    order = np.argsort(vector)
    sides = np.empty(count, np.int32)
    sides[order] = np.cumsum(bulk[order]) - bulk[order] / 2 > goal.shares[0].sum()
    return sides
