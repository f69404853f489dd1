"""Move single nodes to the communities where they gain most."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.communities.leiden.config import CONFIG
from graphkit.communities.leiden.ratings import (
    Objective,
    Workspaces,
    add_up_by_group,
    best_groups,
    forget_volume_change,
    in_fixed_point,
    note_volume_change,
    prefetch_ahead,
    visible_label,
    volume_change,
    workspace,
)
from graphkit.communities.leiden.schedule import Schedule
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, Prepared, chunks, parallel
from graphkit.runtime.primitives import add_by_key, zeros
from graphkit.runtime.simd import prefetch
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import without_gaps


class _Partition(NamedTuple):
    """The communities of n nodes. The label n + v is where node v goes to be alone."""

    labels: Indices
    """Row 0 has each node's label as the sub-round began. Row 1 has the moves since, for the node's own chunk."""
    volumes: Longs
    """By community: its members' volumes as the sub-round began."""
    gain_bounds: Longs
    """By node: an estimate of what leaving its community would gain. A node is visited only if that is not negative."""
    raises: Longs
    """By node: what its neighbours' moves in this sweep add to that bound."""
    visited_in: NDArray[np.uint8]
    """By node: the sub-round of this sweep, counted from 1, in which it is visited, or 0."""
    moved: Indices
    """The nodes that a chunk has moved, from the chunk's first place on."""
    move_counts: Longs


@timed("local moving")
def move_nodes(
    graph: Csr, objective: Objective, schedule: Schedule, labels: Ints, gained_before: float
) -> tuple[Ints, float]:
    """Return better communities, numbered without gaps, and the gain as the chunks saw it."""
    count = len(labels)
    partition = _Partition(
        labels=np.empty((2, count), np.uint32),
        volumes=add_by_key(labels, objective.fixed_volumes, 2 * count),
        gain_bounds=zeros(count, np.int64),
        raises=zeros(count, np.int64),
        visited_in=np.empty(count, np.uint8),
        moved=np.empty(count, np.uint32),
        move_counts=np.empty(len(schedule.sub_rounds.numbers), np.int64),
    )
    if schedule.is_in_turn:
        partition.labels[:] = labels
        is_queued = np.ones(count, np.bool_)
        gain = _drain_queue(graph, objective, schedule.order.copy(), is_queued, partition, schedule.spaces)
    else:
        _copy_labels(chunks(count), labels, partition.labels)
        gain = _sweep_until_settled(graph, objective, schedule, partition, gained_before)
    return without_gaps(partition.labels[1].view(np.int32), 2 * count)[0], gain


def _sweep_until_settled(
    graph: Csr, objective: Objective, schedule: Schedule, partition: _Partition, gained_before: float
) -> float:
    """Sweep over the nodes until a sweep gains little. Return the gain."""
    dealt, sub_rounds, ends = schedule.sub_rounds
    # From singletons nearly every node moves, so the first sweep tracks no bounds, and the next visits all.
    tracks_bounds = np.array([gained_before > 0])
    plan = Prepared(Chunks(dealt.spans, 2 * graph.node_count), _plan_visits.bind(sub_rounds, partition))
    choose = _choose_moves.bind(graph, objective, schedule.order, sub_rounds, tracks_bounds, partition, schedule.spaces)
    sweep = Prepared(dealt, choose, _apply_moves.bind(objective, partition))
    total = 0.0
    for _ in range(CONFIG.max_sweeps):
        schedule.deal()
        plan.run()
        gain = sweep.run(ends).sum()
        tracks_bounds[0] = True
        total += gain
        if gain <= CONFIG.sweep_tolerance * (gained_before + total):
            break
    return float(total)


@parallel
def _copy_labels(chunk: Chunk, labels: Ints, copies: Indices) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        copies[0, node] = labels[node]
        copies[1, node] = labels[node]


@step
def _choose(
    graph: Csr, objective: Objective, partition: _Partition, space: Workspaces, node: int, first: int, stop: int
) -> float:
    """Set the node's label in row 1 to the community where it gains most. Return the gain, which is 0 if it stays.

    The loops over the edges are kept apart and free of branches, so that their cache misses overlap.
    """
    labels = partition.labels
    own = labels[1, node]
    start = graph.indptr[node]
    inside = 0.0
    total = 0.0
    for edge in range(index(graph.indptr[node + 1] - start)):
        neighbour = graph.indices[start + edge]
        label = visible_label(labels, neighbour, first, stop)
        space.adjacent[edge] = label
        inside += graph.weights[start + edge] * (label == own)
        total += graph.weights[start + edge]
    volume = objective.volumes[node]
    cost = objective.penalty * volume
    others = partition.volumes[own] + volume_change(space, own) - objective.fixed_volumes[node]
    staying = inside - cost * others
    if staying >= total - inside:  # No other community can offer more than all the other edges.
        partition.gain_bounds[node] = in_fixed_point(objective, total - inside - staying) - 1
        return 0.0
    degree = add_up_by_group(graph, node, space)
    least = staying + objective.least_gain * volume
    best, best_gain, second_gain = best_groups(space, degree, partition.volumes, cost, own, least)
    partition.gain_bounds[node] = in_fixed_point(objective, min(second_gain - best_gain, 0.0)) - 1
    alone = index(labels.shape[1] + node)
    if best_gain < 0 and best_gain < -cost * partition.volumes[alone]:
        best = alone
        best_gain = -cost * partition.volumes[alone]
    labels[1, node] = best
    return float(best_gain - staying) if best != own else 0.0


@parallel
def _choose_moves(
    chunk: Chunk,
    graph: Csr,
    objective: Objective,
    order: Indices,
    sub_rounds: Longs,
    tracks_bounds: Flags,
    partition: _Partition,
    spaces: Workspaces,
) -> float:
    """Choose a community for each of the chunk's nodes that may gain by a move. Return the gain."""
    space = workspace(spaces, chunk.thread)
    nodes = partition.moved[chunk.first : chunk.stop]
    count = 0
    for place in range(index(chunk.first), index(chunk.stop)):
        nodes[index(count)] = order[place]
        count += partition.visited_in[order[place]] > 0
    nodes = nodes[:count]
    total = 0.0
    moves = 0
    for place in range(count):
        node = signed(nodes[index(place)])
        prefetch_ahead(graph, nodes, place)
        total += _choose(graph, objective, partition, space, node, chunk.first, chunk.stop)
        left = partition.labels[0, node]
        joined = partition.labels[1, node]
        if not tracks_bounds[0]:
            partition.gain_bounds[node] = 0
        if joined != left:
            nodes[index(moves)] = node
            moves += 1
            volume = objective.fixed_volumes[node]
            note_volume_change(space, left, -volume)
            note_volume_change(space, joined, volume)
            if tracks_bounds[0]:
                _raise_neighbours(graph, objective, partition, space, node, sub_rounds[chunk.number])
    for node in nodes[:moves]:
        forget_volume_change(space, partition.labels[0, node])
        forget_volume_change(space, partition.labels[1, node])
    partition.move_counts[chunk.number] = moves
    return total


@step
def _raise_neighbours(
    graph: Csr, objective: Objective, partition: _Partition, space: Workspaces, node: int, sub_round: int
) -> None:
    """Tell the neighbours of a move. One in the community that was left has lost an edge, and any other may follow."""
    start = graph.indptr[node]
    degree = index(graph.indptr[node + 1] - start)
    # The edges that matter are listed first, without a branch. A neighbour that is yet to be visited will see the move.
    count = index(0)
    for edge in range(degree):
        neighbour = graph.indices[start + edge]
        prefetch(partition.raises, signed(neighbour))
        space.slots[count] = edge
        matters = (space.adjacent[edge] != partition.labels[1, node]) & (partition.visited_in[neighbour] <= sub_round)
        count = index(count + index(matters))
    for edge in space.slots[:count]:
        share = (space.adjacent[edge] == partition.labels[0, node]) + CONFIG.bound_share
        amount = in_fixed_point(objective, share * graph.weights[start + edge]) + 1
        atomic_add(partition.raises, graph.indices[start + edge], amount)


@parallel
def _apply_moves(chunk: Chunk, objective: Objective, partition: _Partition) -> None:
    """Make the chunk's moves known to all."""
    for node in partition.moved[chunk.first : chunk.first + partition.move_counts[chunk.number]]:
        volume = objective.fixed_volumes[node]
        atomic_add(partition.volumes, partition.labels[0, node], -volume)
        atomic_add(partition.volumes, partition.labels[1, node], volume)
        partition.labels[0, node] = partition.labels[1, node]


@parallel
def _plan_visits(chunk: Chunk, sub_rounds: Longs, partition: _Partition) -> None:
    """Raise the bounds by the last sweep's moves, and note when each node that may gain is visited."""
    for node in range(index(chunk.first), index(chunk.stop)):
        partition.gain_bounds[node] += partition.raises[node]
        partition.raises[node] = 0
        partition.visited_in[node] = sub_rounds[chunk.number] * (partition.gain_bounds[node] >= 0)


@kernel
def _drain_queue(
    graph: Csr, objective: Objective, queue: Indices, is_queued: Flags, partition: _Partition, spaces: Workspaces
) -> float:
    """Visit all nodes one by one, and then those whose neighbours moved, until none is left. Return the gain."""
    space = workspace(spaces, 0)
    labels = partition.labels[1]
    head = 0
    waiting = len(queue)
    total = 0.0
    for _ in range(CONFIG.max_sweeps * len(queue)):
        if not waiting:
            break
        node = signed(queue[head])
        head = (head + 1) % len(queue)
        waiting -= 1
        is_queued[node] = False
        left = labels[node]
        total += _choose(graph, objective, partition, space, node, 0, len(queue))
        if labels[node] == left:
            continue
        volume = objective.fixed_volumes[node]
        partition.volumes[left] -= volume
        partition.volumes[labels[node]] += volume
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            if not is_queued[neighbour] and labels[neighbour] != labels[node]:
                queue[(head + waiting) % len(queue)] = neighbour
                is_queued[neighbour] = True
                waiting += 1
    return total
