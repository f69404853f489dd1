"""What a node gains by joining a group C: w(v, C) - γ·vol(v)·vol(C)/2m, in units of m·ΔQ.

The groups' volumes are kept in fixed point, so that threads can add to them in any order.
"""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats, Indices, Ints, Longs
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.parallel import Chunk, chunks, is_one_chunk, parallel
from graphkit.runtime.primitives import add_by_key
from graphkit.runtime.simd import prefetch, select
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.hashing import MOST_DIRECT_LABELS, first_slot, next_slot, slot_count, slot_mask, tables
from graphkit.sparse.kernels.visiting import prefetch_row

TOTAL_VOLUME = 2.0**61  # This is the whole graph's volume in fixed point.

_CHANGE_SLOTS = 1_024
_LABEL_MASK = 2**32 // _CHANGE_SLOTS - 1
_LOOKAHEAD = 6


class Objective(NamedTuple):
    volumes: Floats
    """By node: the summed degrees of the original nodes that it stands for."""
    fixed_volumes: Longs
    """The same in fixed point."""
    scale: float
    """This turns a weight into fixed point."""
    penalty: float
    """This is γ over the whole volume in fixed point."""
    least_gain: float
    """A move must gain more than this share of the node's volume."""

    @classmethod
    def of(cls, volumes: Floats, total: float, resolution: float, least_gain: float) -> "Objective":
        """Return the objective for nodes of these volumes, which add up to `total`."""
        scale = TOTAL_VOLUME / total
        if is_one_chunk(len(volumes)):
            fixed_volumes = (volumes * scale).astype(np.int64)
        else:
            fixed_volumes = np.empty(len(volumes), np.int64)
            _fix_volumes(chunks(len(volumes)), volumes, scale, fixed_volumes)
        return cls(volumes, fixed_volumes, scale, resolution / TOTAL_VOLUME, least_gain)

    def of_groups(self, labels: Ints, count: int) -> "Objective":
        """Return the objective for a graph with a node for each of the groups."""
        fixed_volumes = add_by_key(labels, self.fixed_volumes, count)
        return self._replace(volumes=fixed_volumes / self.scale, fixed_volumes=fixed_volumes)


@parallel
def _fix_volumes(chunk: Chunk, volumes: Floats, scale: float, fixed_volumes: Longs) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        fixed_volumes[node] = signed(volumes[node] * scale)


class Workspaces(NamedTuple):
    """A row for each thread, of which `workspace` picks one."""

    adjacent: Indices
    """The group at the end of each of the visited node's edges."""
    keys: Indices
    """A hash table of those groups, each plus one. It is empty where the labels are the slots."""
    weights: Floats
    """By slot: the weight of the visited node's edges to that group."""
    slots: Indices
    """The slot of each of the visited node's edges."""
    volume_changes: Longs
    """A cache of what the running chunk's own moves add to the groups' volumes.

    A label's last bits pick an entry, whose own last bits hold the rest of the label.
    """

    @classmethod
    def of(cls, node_count: int, max_degree: int, threads: int, earlier: "Workspaces | None") -> "Workspaces":
        """Return workspaces for a level. Its visits leave the weights at zero, so an `earlier` level's serve again."""
        # The padding keeps the threads' rows on separate cache lines.
        adjacent, slots = np.empty((2, threads, max_degree + 64), np.uint32)
        is_direct = node_count <= MOST_DIRECT_LABELS
        keys = tables(threads, 0 if is_direct else slot_count(max_degree), np.uint32)
        size = 2 * node_count + 8 if is_direct else slot_count(max_degree)
        fits = earlier is not None and len(earlier.weights) >= threads and earlier.weights.shape[1] >= size
        weights = earlier.weights if earlier and fits else tables(threads, size, np.float64)
        return cls(adjacent, keys, weights, slots, np.zeros((threads, _CHANGE_SLOTS), np.int64))


@step
def workspace(spaces: Workspaces, thread: int) -> Workspaces:
    return Workspaces(
        spaces.adjacent[thread],
        spaces.keys[thread],
        spaces.weights[thread],
        spaces.slots[thread],
        spaces.volume_changes[thread],
    )


@step
def in_fixed_point(objective: Objective, weight: float) -> int:
    return signed(weight * objective.scale)


@step
def volume_change(space: Workspaces, label: int) -> int:
    """Return what the chunk's moves have added to a group's volume, or 0 if the cache has lost that."""
    entry = space.volume_changes[index(label & (_CHANGE_SLOTS - 1))] ^ (signed(label) // _CHANGE_SLOTS)
    return select(entry & _LABEL_MASK == 0, entry, 0)


@step
def note_volume_change(space: Workspaces, label: int, amount: int) -> None:
    change = (volume_change(space, label) + amount) & ~_LABEL_MASK
    space.volume_changes[index(label & (_CHANGE_SLOTS - 1))] = change | (signed(label) // _CHANGE_SLOTS)


@step
def forget_volume_change(space: Workspaces, label: int) -> None:
    space.volume_changes[index(label & (_CHANGE_SLOTS - 1))] = 0


@step
def visible_label(labels: Indices, node: int, first: int, stop: int) -> int:
    """Return the node's label from row 1 if it lies in the chunk from `first` up to `stop`, and else from row 0."""
    # Both differences are negative only within the chunk. A comparison would become an unpredictable branch.
    row = unsigned((first - 1 - signed(node)) & (signed(node) - stop)) >> unsigned(63)
    return index(labels[row, node])


@step
def prefetch_ahead(graph: Csr, nodes: Indices, place: int) -> None:
    """Fetch the start and the end of a row that comes soon."""
    later = nodes[index(min(place + _LOOKAHEAD, len(nodes) - 1))]
    prefetch_row(graph, signed(later))
    prefetch(graph.indices, signed(graph.indptr[later + 1]))
    prefetch(graph.weights, signed(graph.indptr[later + 1]))


@step
def add_up_by_group(graph: Csr, node: int, space: Workspaces) -> int:
    """Add up the node's edges by their `adjacent` groups, and return its degree."""
    start = graph.indptr[node]
    degree = index(graph.indptr[node + 1] - start)
    if not len(space.keys):
        for edge in range(degree):
            space.weights[space.adjacent[edge]] += graph.weights[start + edge]
        return degree
    mask = slot_mask(signed(degree))
    for edge in range(degree):
        key = index(space.adjacent[edge] + index(1))
        slot = first_slot(key, mask)
        while min(space.keys[slot], index(space.keys[slot] ^ key)):  # The slot is neither free nor this group's.
            slot = next_slot(slot, mask)
        space.slots[edge] = slot
        space.keys[slot] = key
        space.weights[slot] += graph.weights[start + edge]
    return degree


@step
def best_groups(
    space: Workspaces, degree: int, volumes: Longs, cost: float, own: int, least: float
) -> tuple[int, float, float]:
    """Empty the table. Return the group that gains most, its gain, and the second best gain or 0 if that is more.

    The group is `own` unless another gains more than `least`. `cost` is what each unit of a group's volume takes off.
    """
    slots = space.slots if len(space.keys) else space.adjacent
    best = index(own)
    best_gain = least
    second_gain = 0.0
    # Nodes come sorted by degree, so the processor predicts a loop over the edges, and not one over distinct groups.
    for edge in range(degree):
        slot = slots[edge]
        label = space.adjacent[edge]
        gain = space.weights[slot] - cost * (volumes[label] + volume_change(space, label))
        gain = gain if label != own else -np.inf
        space.weights[slot] = 0.0
        if len(space.keys):
            space.keys[slot] = 0
        second_gain = max(second_gain, min(gain, best_gain))
        best = index(select(gain > best_gain, label, best))
        best_gain = max(gain, best_gain)
    return best, best_gain, second_gain
