"""The multilevel k-way method, and the guarantees on top of it."""

import numpy as np

from graphkit import progress
from graphkit.kernels.arrays import FREE, Csr, Floats, Ints, Level, as_csr
from graphkit.numerics.groups import Blocks
from graphkit.numerics.multilevel.balance import on_grid, weight_limit
from graphkit.numerics.multilevel.effort import Effort
from graphkit.numerics.multilevel.hierarchy import coarsen
from graphkit.numerics.multilevel.initial import recursive_bisection
from graphkit.numerics.multilevel.packing import repackings
from graphkit.numerics.multilevel.refinement import Draft, Goal
from graphkit.numerics.threads import Workers

_SMALL_PART = 16
_ARCS_OF_FREE_RUNS = 40_000  # times parts; below this another run takes no time that anyone notices


def balanced_parts(graph: Csr, node_weights: Floats, parts: int, imbalance: float, seed: int, workers: Workers) -> Ints:
    """No part is empty. Each is within the weight limit, if a way to that is found."""
    if parts == 1:
        return np.zeros(graph.node_count, np.int32)
    limit = weight_limit(node_weights, parts, imbalance)
    if (too_heavy := node_weights > limit).any():
        labels = np.empty(graph.node_count, np.int32)
        others, others_parts = (
            Blocks.of(graph, too_heavy.astype(np.int32), 2).subgraph(0),
            parts - int(too_heavy.sum()),
        )
        labels[~too_heavy] = balanced_parts(others, node_weights[~too_heavy], others_parts, imbalance, seed, workers)
        labels[too_heavy] = np.arange(others_parts, parts)
        return labels
    loads, unit = on_grid(node_weights if node_weights.any() else np.ones(len(node_weights)))
    level = Level(
        as_csr(graph.indptr, graph.indices, on_grid(graph.weights)[0]),
        loads[:, None],
        np.full(len(loads), FREE, np.int32),
    )
    limit = min(max(np.floor(limit / unit), loads.max()), loads.sum())
    goal = Goal(np.full((parts, 1), loads.sum() / parts), np.full((parts, 1), limit), np.ones(parts, np.int32))
    effort, random = Effort(), np.random.default_rng(seed)
    runs = min(max(_ARCS_OF_FREE_RUNS // (len(graph.indices) * parts + 1), 1), 8)
    draft = min((_multilevel(level, goal, effort, random, workers) for _ in range(runs)), key=Draft.rank)
    if draft.excess:
        draft = _repacked(draft, goal, effort, workers)
    if len(loads) <= _SMALL_PART * parts:
        draft.turn_rings()
    return draft.labels


def _multilevel(level: Level, goal: Goal, effort: Effort, random: np.random.Generator, workers: Workers) -> Draft:
    size = max(effort.nodes_a_part * len(goal.shares), len(level.pins) // 60)
    steps, coarsest, _ = coarsen(level, level.pins, size, random, workers)
    progress.report("Splitting the coarsest level")
    labels = recursive_bisection(coarsest, goal, effort, random, workers)
    draft = Draft(
        coarsest,
        _without_empty_parts(coarsest, labels, len(goal.shares)),
        goal.limits_on(coarsest) if steps else goal.limits,
        goal.least_nodes,
    )
    draft.refine(effort, int(random.integers(2**62)), workers)
    for step in reversed(steps):
        progress.report("Refining", len(draft.labels) / len(level.pins))
        draft = draft.projected(
            step, goal.limits if step.fine is level else goal.limits_on(step.fine), goal.least_nodes
        )
        draft.refine(effort, int(random.integers(2**62)), workers)
    return draft


def _repacked(draft: Draft, goal: Goal, effort: Effort, workers: Workers) -> Draft:
    for labels in repackings(draft.level, draft.labels, goal.shares, goal.limits):
        packed = Draft(
            draft.level, _without_empty_parts(draft.level, labels, len(goal.shares)), goal.limits, goal.least_nodes
        )
        packed.refine(effort, 0, workers)
        draft = min(draft, packed, key=Draft.rank)
        if not draft.excess:
            break
    return draft


def _without_empty_parts(level: Level, labels: Ints, parts: int) -> Ints:
    sizes = np.bincount(labels, minlength=parts)
    empty = np.flatnonzero(sizes == 0).tolist()
    for node in np.argsort(level.loads.sum(axis=1), kind="stable").tolist() if empty else []:
        if empty and sizes[labels[node]] > 1 and level.pins[node] == FREE:
            sizes[labels[node]] -= 1
            labels[node] = empty.pop()
    return labels
