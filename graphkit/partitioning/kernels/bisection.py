"""Bisect many small blocks side by side, each by greedy graph growing and two-way Fiduccia-Mattheyses (FM) passes.

Karypis and Kumar (1998), A fast and high quality multilevel scheme for partitioning irregular graphs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

Sides = NDArray[np.int8]

_MOST_PASSES = 4
_FRUITLESS_MOVES = 12  # A pass makes this many moves past its best cut,
_FRUITLESS_SHARE = 16  # and one more for so many nodes.


class Blocks(NamedTuple):
    """The blocks to bisect. Their nodes are listed block by block."""

    starts: Longs
    rows: Csr
    """A row for each node, with its neighbours in the block, which are numbered from the block's start."""
    loads: Floats
    pins: Sides
    """The side that each node must be on, or FREE."""
    bounds: Floats
    """By block: the least, the ideal and the greatest load of side 1."""
    attempts: Ints
    """By block: how many bisections compete."""


class Workspace(NamedTuple):
    """Each block uses its own stretch of these arrays."""

    sides: Sides
    gains: Floats
    degrees: Floats
    is_locked: Flags
    moved: Ints
    keys: Floats
    """This and `queued` hold a heap for each side."""
    queued: Ints

    @classmethod
    def of(cls, rows: Csr) -> "Workspace":
        count = rows.node_count
        heaps = 2, count + len(rows.indices)
        return cls(
            sides=np.empty(count, np.int8),
            gains=np.empty(count),
            degrees=np.empty(count),
            is_locked=np.empty(count, bool),
            moved=np.empty(count, np.int32),
            keys=np.empty(heaps),
            queued=np.empty(heaps, np.int32),
        )


class _Block(NamedTuple):
    rows: Csr
    loads: Floats
    pins: Sides
    bounds: Floats


@parallel
def bisect_blocks(chunk: Chunk, blocks: Blocks, shared: Workspace, seed: int, best_sides: Sides) -> None:
    """Give each node its side in the best of its block's bisections."""
    for number in range(chunk.first, chunk.stop):
        first = blocks.starts[number]
        stop = blocks.starts[number + 1]
        rows = Csr(blocks.rows.indptr[first : stop + 1], blocks.rows.indices, blocks.rows.weights)
        block = _Block(rows, blocks.loads[first:stop], blocks.pins[first:stop], blocks.bounds[number])
        own = Workspace(
            shared.sides[first:stop],
            shared.gains[first:stop],
            shared.degrees[first:stop],
            shared.is_locked[first:stop],
            shared.moved[first:stop],
            shared.keys,
            shared.queued,
        )
        entries = slice(first + signed(rows.indptr[0]), stop + signed(rows.indptr[-1]))
        heaps = Heap(own.keys[0][entries], own.queued[0][entries]), Heap(own.keys[1][entries], own.queued[1][entries])
        best = np.inf, np.inf
        for attempt in range(blocks.attempts[number]):
            cut, load = _grow(block, own, heaps[0], int(uniform(seed + attempt, number) * (stop - first)))
            for _ in range(_MOST_PASSES):
                before = _violation(block, load), cut
                cut, load = _fm_pass(block, own, heaps, cut, load)
                if (_violation(block, load), cut) >= before:
                    break
            if (_violation(block, load), cut) < best:
                best = _violation(block, load), cut
                for node in range(stop - first):
                    best_sides[first + node] = own.sides[node]


@step
def _violation(block: _Block, load: float) -> float:
    """Return how far a load of side 1 lies outside its bounds."""
    return float(max(block.bounds[0] - load, load - block.bounds[2], 0.0))


@step
def _flip(rows: Csr, own: Workspace, node: int) -> None:
    """Move the node to the other side, and update the gains."""
    side = 1 - own.sides[node]
    own.sides[node] = side
    own.gains[node] = -own.gains[node]
    for edge in range(rows.indptr[node], rows.indptr[node + 1]):
        neighbour = rows.indices[edge]
        own.gains[neighbour] += rows.weights[edge] * (2 - 4 * signed(own.sides[neighbour] == side))


@step
def _offer_neighbours(rows: Csr, own: Workspace, heap: Heap, size: int, node: int) -> int:
    """Queue the neighbours that the node has just left, whose gains rose. Return the heap's new size."""
    for edge in range(rows.indptr[node], rows.indptr[node + 1]):
        neighbour = rows.indices[edge]
        if own.sides[neighbour] != own.sides[node] and not own.is_locked[neighbour]:
            size = push(heap, size, own.gains[neighbour], signed(neighbour))
    return size


@step
def _clean_top(own: Workspace, heap: Heap, size: int) -> int:
    """Drop or requeue entries until the top one is up to date. Return the heap's new size."""
    while size:
        node = index(heap.nodes[0])
        if not own.is_locked[node] and heap.keys[0] <= own.gains[node]:
            break
        size = drop_top(heap, size)
        if not own.is_locked[node]:
            size = push(heap, size, own.gains[node], signed(node))
    return size


@step
def _grow(block: _Block, own: Workspace, heap: Heap, start: int) -> tuple[float, float]:
    """Grow side 1 from its pinned nodes, or else from `start`, by the best gain. Return the cut and its load."""
    rows = block.rows
    count = len(block.loads)
    size = 0
    for node in range(count):
        degree = 0.0
        for edge in range(rows.indptr[node], rows.indptr[node + 1]):
            degree += rows.weights[edge]
        own.degrees[node] = degree
        own.gains[node] = -degree
        own.sides[node] = 0
        own.is_locked[node] = block.pins[node] != FREE
    cut = load = 0.0
    scanned = -count  # The first scan finds the pinned nodes, and the second finds new starts.
    while scanned < count:
        if scanned < 0:
            node = count + scanned
            scanned += 1
            if block.pins[node] != 1:
                continue
        else:
            size = _clean_top(own, heap, size)
            node = signed(heap.nodes[0]) if size else (start + scanned) % count
            scanned += size == 0
            if own.is_locked[node]:
                continue
            own.is_locked[node] = True
            if load + block.loads[node] / 2 > block.bounds[1]:
                if load >= block.bounds[0]:
                    break
                continue
        cut -= own.gains[node]
        load += block.loads[node]
        _flip(rows, own, index(node))
        size = _offer_neighbours(rows, own, heap, size, index(node))
    return cut, load


@step
def _fm_pass(block: _Block, own: Workspace, heaps: tuple[Heap, Heap], cut: float, load: float) -> tuple[float, float]:
    """Move each node at most once, and roll back to the best state. Return its cut and the load of side 1.

    A move may break the bounds, and the next ones then come from the heavy side.
    """
    count = len(block.loads)
    left = right = 0
    for node in range(count):
        own.is_locked[node] = block.pins[node] != FREE
        if own.gains[node] > -own.degrees[node] or not own.degrees[node]:
            side = index(own.sides[node])
            size = push(heaps[side], right if side else left, own.gains[node], node)
            left, right = (left, size) if side else (size, right)
    best = _violation(block, load), cut, abs(load - block.bounds[1])
    best_load = load
    made = kept = 0
    while made - kept <= _FRUITLESS_MOVES + count // _FRUITLESS_SHARE:
        left = _clean_top(own, heaps[0], left)
        right = _clean_top(own, heaps[1], right)
        side = index(load > block.bounds[1])
        if left and right and not _violation(block, load) and heaps[0].keys[0] != heaps[1].keys[0]:
            side = index(heaps[1].keys[0] > heaps[0].keys[0])
        if not (right if side else left):
            break
        node = index(heaps[side].nodes[0])
        own.is_locked[node] = True
        cut -= own.gains[node]
        load += -block.loads[node] if side else block.loads[node]
        _flip(block.rows, own, node)
        size = _offer_neighbours(block.rows, own, heaps[side], right if side else left, node)
        left, right = (left, size) if side else (size, right)
        own.moved[made] = node
        made += 1
        if (_violation(block, load), cut, abs(load - block.bounds[1])) < best:
            best = _violation(block, load), cut, abs(load - block.bounds[1])
            best_load = load
            kept = made
    for place in range(kept, made):
        _flip(block.rows, own, index(own.moved[place]))
    return best[1], best_load
