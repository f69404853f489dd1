"""From a request to parts: choose the method, then see to the guarantees."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.balance import Goal, on_grid
from graphkit.partitioning.components import deal_parts, why_impossible
from graphkit.partitioning.config import Effort
from graphkit.partitioning.contiguity import made_contiguous
from graphkit.partitioning.evolution import best_draft
from graphkit.partitioning.interfaces import Interfaces, interfaces
from graphkit.partitioning.migration import migrated
from graphkit.partitioning.multilevel import Problem, without_empty_parts
from graphkit.partitioning.neighbours import with_fewer_neighbours
from graphkit.partitioning.packing import repackings
from graphkit.partitioning.refinement import Draft
from graphkit.partitioning.spectral import spectral_draft
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import FREE, Csr, Level, as_csr
from graphkit.sparse.groups import Blocks, pieces_of
from graphkit.sparse.orderings import localised

_SMALL_PART = 16
_CONTIGUOUS_ATTEMPTS = 4


@dataclass(frozen=True)
class Demands:
    node_weights: Floats
    """A column for each balance constraint."""
    fractions: Floats
    imbalance: float
    pins: Ints
    initial: Ints | None
    contiguous: bool
    few_neighbours: bool
    spectral: bool


class Found(NamedTuple):
    labels: Ints
    interfaces: Interfaces
    obstacle: str | None
    """Why the input rules out contiguous parts."""


def find_parts(graph: Csr, demands: Demands, effort: Effort, seed: int, workers: Workers) -> Found:
    """No part is empty and pins hold. Balance and contiguity are as good as was found: the caller checks them."""
    graph, order = localised(graph)
    if order is not None:
        initial = None if demands.initial is None else demands.initial[order]
        demands = replace(demands, node_weights=demands.node_weights[order], pins=demands.pins[order], initial=initial)
    problem = Problem(*_on_grid(graph, demands), effort, workers)
    obstacle = why_impossible(problem.finest, problem.goal) if demands.contiguous else None
    if demands.contiguous and not obstacle:
        draft = _contiguous(problem, demands, seed)
    else:
        draft = _balanced(problem, demands, seed)
    if demands.few_neighbours and not draft.excess:
        draft = with_fewer_neighbours(draft, lambda labels: _mended(problem, labels, demands.contiguous))
    labels = draft.labels
    if order is not None:
        labels = np.empty_like(labels)
        labels[order] = draft.labels
    return Found(labels, interfaces(graph, draft.labels, draft.may_border, problem.goal.parts, workers), obstacle)


def _on_grid(graph: Csr, demands: Demands) -> tuple[Level, Goal]:
    weights, pins = demands.node_weights, demands.pins
    limits = Goal.of(weights, demands.fractions, demands.imbalance).limits
    fractions, heavy = demands.fractions, np.flatnonzero((weights > limits.max(axis=0)).any(axis=1))
    if 0 < len(heavy) < len(fractions) and (pins == FREE).all():
        # The bound is out of reach. The best result gives each such node a part, and balances the others.
        weights, pins, fractions = weights.copy(), pins.copy(), fractions.copy()
        pins[heavy] = own_parts = np.argsort(-fractions, kind="stable")[: len(heavy)]
        weights[heavy], fractions[own_parts] = 0, 1e-18
        fractions /= fractions.sum()
        limits = Goal.of(weights, fractions, demands.imbalance).limits
        limits[own_parts] = 0
    columns, units = zip(*(on_grid(column, rescale=weights.shape[1] > 1) for column in weights.T), strict=True)
    loads = np.column_stack(columns)
    total = loads.sum(axis=0)
    goal = Goal(fractions[:, None] * total, np.minimum(np.floor(limits / units), total))
    return Level(as_csr(graph.indptr, graph.indices, on_grid(graph.weights)[0]), loads, pins), goal


def _balanced(problem: Problem, demands: Demands, seed: int) -> Draft:
    level, goal = problem.finest, problem.goal
    if goal.parts == 1:
        return Draft(level, np.zeros(len(level.pins), np.int32), goal.limits)
    if demands.initial is not None:
        draft = migrated(problem, demands.initial, seed)
    else:
        draft = (spectral_draft if demands.spectral else best_draft)(problem, seed)
    for labels in repackings(level, draft.labels, *goal) if draft.excess else []:
        packed = Draft(level, without_empty_parts(level, labels, goal.parts), goal.limits)
        packed.refine(problem.effort, seed, problem.workers)
        if not (draft := min(draft, packed, key=Draft.rank)).excess:
            break
    if len(level.pins) <= _SMALL_PART * goal.parts and demands.initial is None and not demands.spectral:
        draft.turn_rings()
    return draft


def _contiguous(problem: Problem, demands: Demands, seed: int) -> Draft:
    level, goal = problem.finest, problem.goal
    components, count = pieces_of(level.graph, np.zeros(len(level.pins), np.int32))
    if count == 1:
        return _contiguous_in_one_component(problem, demands, seed)
    if demands.initial is not None and (draft := _mended(problem, _balanced(problem, demands, seed).labels, True)):
        return draft
    owners, blocks = deal_parts(level, goal, components, count), Blocks.of(level.graph, components, count)
    labels = np.maximum(level.pins, 0)
    for component in np.unique(owners).tolist():
        nodes, parts = blocks.nodes(component), np.flatnonzero(owners == component)
        pins = np.where(level.pins[nodes] == FREE, FREE, np.searchsorted(parts, level.pins[nodes])).astype(np.int32)
        own = Level(blocks.subgraph(component), level.loads[nodes], pins)
        shares = goal.shares[parts] * own.loads.sum(axis=0) / np.maximum(goal.shares[parts].sum(axis=0), 1e-300)
        own_problem = replace(problem, finest=own, goal=Goal(shares, goal.limits[parts]))
        labels[nodes] = parts[_contiguous_in_one_component(own_problem, replace(demands, initial=None), seed).labels]
    return Draft(level, labels, goal.limits)


def _contiguous_in_one_component(problem: Problem, demands: Demands, seed: int) -> Draft:
    def attempt(number: int) -> Draft:
        draft = _balanced(problem, demands, seed + number)
        return draft if _is_contiguous(draft) and not draft.excess else made_contiguous(draft, seed + number)

    best = attempt(0)
    for number in range(1, _CONTIGUOUS_ATTEMPTS):
        if not best.excess and _is_contiguous(best):
            break
        best = min(best, attempt(number), key=lambda draft: (not _is_contiguous(draft), *draft.rank()))
    return best


def _mended(problem: Problem, labels: Ints, contiguous: bool) -> Draft | None:
    draft = Draft(problem.finest, labels, problem.goal.limits)
    draft.rebalance()
    if contiguous and not _is_contiguous(draft):
        draft = made_contiguous(draft, 0)
    is_sound = not draft.excess and draft.parts.spare_nodes.min() >= 0 and (not contiguous or _is_contiguous(draft))
    return draft if is_sound else None


def _is_contiguous(draft: Draft) -> bool:
    return pieces_of(draft.level.graph, draft.labels)[1] == len(draft.parts.teams)
