"""A contiguous part lies within one component, so the parts are shared out among the components."""

import heapq

import numpy as np

from graphkit.partitioning.balance import BalanceConstraint, most_rounding
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import FREE, Level
from graphkit.sparse.groups import loads_by_group
from graphkit.sparse.pieces import pieces_of


def why_impossible(level: Level, balance: BalanceConstraint) -> str | None:
    """Return a proof from the input that no contiguous, balanced partition exists, if a simple one is at hand."""
    count = len(level.pins)
    largest = balance.limits.max(axis=0) + most_rounding(level.loads)  # A proof must hold for the true weights.
    components, component_count = pieces_of(level.graph, np.zeros(count, np.int32))
    needed = int(_parts_needed(loads_by_group(components, level.loads, component_count), largest).sum())
    if needed > balance.parts:
        return f"its {component_count:,} components need at least {needed:,} parts between them"
    pinned = np.flatnonzero(level.pins != FREE)
    parts, spread = np.unique(np.unique([level.pins[pinned], components[pinned]], axis=1)[0], return_counts=True)
    if (spread > 1).any():
        return f"the nodes pinned to part {parts[spread.argmax()]} lie in different components"
    hub = np.zeros(count, np.int32)
    hub[np.diff(level.graph.indptr).argmax()] = 1
    branches, branch_count = pieces_of(level.graph, hub)
    lightest_first = np.sort(loads_by_group(branches, level.loads, branch_count)[:, 0])
    if branch_count - np.count_nonzero(np.cumsum(lightest_first) <= largest[0]) >= balance.parts:
        return f"{branch_count - 1:,} branches hang on one node, and too few of them fit in that node's part"
    return None


def assign_parts(level: Level, balance: BalanceConstraint, components: Ints, count: int) -> Ints:
    """Return the component of each part. Every component gets one; the rest go where the load is greatest."""
    loads, sizes = loads_by_group(components, level.loads, count), np.bincount(components)
    owners, held, numbers = np.full(balance.parts, -1, np.int32), np.zeros(loads.shape), np.zeros(count, int)
    pinned = np.flatnonzero(level.pins != FREE)
    owners[level.pins[pinned]] = components[pinned]
    np.add.at(held, owners[owners >= 0], balance.limits[owners >= 0])
    np.add.at(numbers, owners[owners >= 0], 1)

    def urgency(component: int) -> tuple[bool, bool, float, int]:
        pressure = (loads[component] / np.maximum(held[component], 1)).max()
        return numbers[component] == sizes[component], numbers[component] > 0, -pressure, component

    queue = sorted(map(urgency, range(count)))
    for part in np.argsort(-balance.limits.sum(axis=1), kind="stable").tolist():
        if owners[part] < 0:
            owners[part] = component = queue[0][-1]
            held[component] += balance.limits[part]
            numbers[component] += 1
            heapq.heapreplace(queue, urgency(component))
    return owners


def _parts_needed(loads: Floats, limit: Floats) -> Floats:
    return np.asarray(np.maximum(np.ceil(loads / np.maximum(limit, 1)).max(axis=1), 1))
