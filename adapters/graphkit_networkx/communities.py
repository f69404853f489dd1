"""Leiden communities under networkx's modularity, in which a loop adds twice its weight to its node's degree."""

from collections.abc import Hashable, Iterator
from random import Random

import numpy as np

from graphkit.communities.leiden.leiden import nested_levels
from graphkit.communities.leiden.multilevel import Optimiser
from graphkit.runtime.arrays import Ints
from graphkit.runtime.threads import Workers
from graphkit.sparse.groups import by_falling_size, totals
from graphkit_networkx.adjacency import Adjacency, NxGraph, read


def leiden_communities(
    graph: NxGraph, weight: Hashable, resolution: float, max_level: int | None, seed: Random, **_: object
) -> list[set[Hashable]]:
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    adjacency = read(graph, weight)
    return adjacency.groups(_levels(adjacency, resolution, seed, last_only=max_level is None)[:max_level][-1])


def leiden_partitions(
    graph: NxGraph, weight: Hashable, resolution: float, seed: Random, **_: object
) -> Iterator[list[set[Hashable]]]:
    # The search runs before the first partition is asked for, since networkx can only take over until this returns.
    adjacency = read(graph, weight)
    return (adjacency.groups(labels) for labels in _levels(adjacency, resolution, seed, last_only=False))


def _levels(adjacency: Adjacency, resolution: float, seed: Random, last_only: bool) -> tuple[Ints, ...]:
    if (adjacency.weights < 0).any():
        raise NotImplementedError("graphkit's Leiden takes no negative weights.")
    rows, is_loop = adjacency.simple_rows(), adjacency.sources == adjacency.targets
    if not len(rows.indices):
        return (np.arange(rows.node_count, dtype=np.int32),)
    loops = 2 * totals(adjacency.sources[is_loop], adjacency.weights[is_loop], rows.node_count)
    with Workers(None):
        run = Optimiser(rows, float(resolution), int(seed.random() * 2**53), loops).from_singletons()
    labels = by_falling_size(run.labels)
    return (labels,) if last_only else nested_levels(rows, labels, run.parents)
