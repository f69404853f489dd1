"""Refine each community into connected subcommunities, by merging nodes that are still alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.communities.leiden.ratings import (
    Objective,
    Workspaces,
    add_up_by_group,
    best_groups,
    forget_volume_change,
    note_volume_change,
    prefetch_ahead,
    visible_label,
    workspace,
)
from graphkit.communities.leiden.schedule import Schedule
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed
from graphkit.runtime.parallel import Chunk, chunks, in_sub_rounds, parallel
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import without_gaps


class _Subcommunities(NamedTuple):
    """A subcommunity is named after its founder, the node that it began as."""

    labels: Indices
    """Row 0 has each node's label as the sub-round began. Row 1 has the merges since, for the node's own chunk."""
    volumes: Longs
    may_leave: Flags
    """By node: whether it is still alone."""
    left_in: NDArray[np.uint8]
    """By node: the sub-round, counted from 1, in which it chose to join another."""


@timed("refinement")
def refine(
    graph: Csr, objective: Objective, schedule: Schedule, communities: Ints, may_leave: Flags | None = None
) -> tuple[Ints, int]:
    """Return each node's connected subcommunity, and how many there are. Only the nodes that `may_leave` move."""
    count = len(communities)
    groups = _Subcommunities(
        labels=np.empty((2, count), np.uint32),
        volumes=np.empty(count, np.int64),
        may_leave=np.ones(count, np.bool_) if may_leave is None else may_leave.copy(),
        left_in=np.empty(count, np.uint8),
    )
    _start_alone(chunks(count), objective, groups)
    schedule.deal()
    dealt, sub_rounds, ends = schedule.sub_rounds
    choose = _choose_merges.bind(graph, objective, schedule.order, communities, sub_rounds, groups, schedule.spaces)
    in_sub_rounds(dealt, ends, choose, _apply_merges.bind(objective, sub_rounds, groups))
    return without_gaps(groups.labels[0].view(np.int32), count)


@parallel
def _start_alone(chunk: Chunk, objective: Objective, groups: _Subcommunities) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        groups.labels[0, node] = node
        groups.labels[1, node] = node
        groups.left_in[node] = 0
        groups.volumes[node] = objective.fixed_volumes[node]


@parallel
def _choose_merges(
    chunk: Chunk,
    graph: Csr,
    objective: Objective,
    order: Indices,
    communities: Ints,
    sub_rounds: Longs,
    groups: _Subcommunities,
    spaces: Workspaces,
) -> None:
    """Let each node that is alone choose the adjacent subcommunity of its community where it gains most."""
    space = workspace(spaces, chunk.thread)
    nodes = order[chunk.first : chunk.stop]
    for place in range(len(nodes)):
        node = nodes[index(place)]
        prefetch_ahead(graph, nodes, place)
        if not groups.may_leave[node]:
            continue
        own = communities[node]
        start = graph.indptr[node]
        for edge in range(index(graph.indptr[node + 1] - start)):
            # An edge that leaves the community is booked to the node itself, which is no candidate.
            neighbour = graph.indices[start + edge]
            neighbour = neighbour if communities[neighbour] == own else node
            space.adjacent[edge] = visible_label(groups.labels, neighbour, chunk.first, chunk.stop)
        degree = add_up_by_group(graph, signed(node), space)
        cost = objective.penalty * objective.volumes[node]
        best, _, _ = best_groups(space, degree, groups.volumes, cost, node, 0.0)
        if best != node:
            groups.labels[1, node] = best
            groups.left_in[node] = sub_rounds[chunk.number]
            if len(sub_rounds) == 1:  # No other chunk reads the volumes, so they can be kept exact.
                groups.volumes[best] += objective.fixed_volumes[node]
            else:
                note_volume_change(space, best, objective.fixed_volumes[node])
            if chunk.first <= best < chunk.stop:
                groups.may_leave[best] = False
    for node in nodes:
        forget_volume_change(space, groups.labels[1, node])


@parallel
def _apply_merges(chunk: Chunk, objective: Objective, sub_rounds: Longs, groups: _Subcommunities) -> None:
    """Make the chunk's merges known to all. A node stays alone if the founder that it chose has left meanwhile."""
    for node in range(index(chunk.first), index(chunk.stop)):
        founder = groups.labels[1, node]
        if founder != node and groups.left_in[founder] != sub_rounds[chunk.number]:
            groups.labels[0, node] = founder
            groups.may_leave[founder] = False
            atomic_add(groups.volumes, founder, objective.fixed_volumes[node])
