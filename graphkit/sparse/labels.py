"""The groups of a result's labels, which may have gaps and may leave nodes out, and each group's leading members."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Floats, Ints, Longs, read_only
from graphkit.runtime.jit import signed
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.runtime.primitives import Buckets, bucket_sort, gather
from graphkit.sparse.groups import group_sizes


class DistinctLabels(NamedTuple):
    labels: NDArray[np.integer[Any]]
    """The labels that occur and are not negative, in rising order."""
    sizes: Longs
    """How many nodes have each."""
    groups: Ints
    """For each node, the place of its label in `labels`, or -1 if it is negative."""


def distinct_labels(labels: NDArray[np.integer[Any]]) -> DistinctLabels:
    """Return what `np.unique` finds among the labels that are not negative, by counting where that is possible."""
    bound = int(labels.max(initial=-1)) + 1
    if bound > 2 * len(labels):
        is_member = labels >= 0
        groups = np.full(len(labels), -1, np.int32)
        distinct, groups[is_member], sizes = np.unique(labels[is_member], return_inverse=True, return_counts=True)
        return DistinctLabels(distinct, sizes, groups)
    keys = labels.astype(np.int32, copy=False)
    if labels.min(initial=0) < 0:
        keys = np.where(labels < 0, np.int32(bound), keys)
    sizes = group_sizes(keys, bound + 1)[:bound]
    distinct = np.flatnonzero(sizes)
    places = np.full(bound + 1, -1, np.int32)
    places[distinct] = np.arange(len(distinct))
    return DistinctLabels(distinct.astype(labels.dtype), sizes[distinct], gather(places, keys))


def leading_members(groups: Ints, count: int, scores: Floats, most: int) -> Longs:
    """Return a row for each group, with its `most` members of highest score, filled up with -1.

    Among equals the first node leads. A node whose group is -1 is in none.
    """
    if groups.min(initial=0) < 0:
        groups = np.where(groups < 0, np.int32(count), groups)
    members = bucket_sort(groups, count + 1)
    leaders = np.full((count, most), -1, np.int64)
    _find_leaders(row_chunks(members.starts[:-1]), members, read_only(scores), leaders)
    return leaders


@parallel
def _find_leaders(chunk: Chunk, members: Buckets, scores: Floats, leaders: Longs) -> None:
    """Insert each member into its group's row, which stays sorted."""
    for group in range(chunk.first, chunk.stop):
        row = leaders[group]
        for node in members.items[members.starts[group] : members.starts[group + 1]]:
            place = len(row)
            while place and (row[place - 1] < 0 or scores[row[place - 1]] < scores[node]):
                if place < len(row):
                    row[place] = row[place - 1]
                place -= 1
            if place < len(row):
                row[place] = signed(node)


def with_own_groups(groups: Ints, count: int) -> Ints:
    """Give each node whose group is -1 a group of its own, numbered from `count` on."""
    if groups.min(initial=0) >= 0:
        return groups
    is_alone = groups < 0
    groups = groups.copy()
    groups[is_alone] = count + np.arange(np.count_nonzero(is_alone))
    return groups
