"""Lower the cut by localised Fiduccia-Mattheyses (FM) searches, each grown from one boundary node.

A search takes the best move on offer even at a loss, and is rolled back to its best point when it stops.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.config import FmConfig
from graphkit.partitioning.kernels.moves import (
    NONE,
    GainCache,
    Parts,
    cache_gains,
    can_spare,
    fits,
    heap_for,
    move,
    part_of,
    room,
)
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

_MOVED = 1 << 20
_MOVES_PER_CALL = 20_000
_HUB_DEGREE = 64  # A hub has more than this many times the mean degree.


class FmWorkspace(NamedTuple):
    heap: Heap
    moved: Indices
    origins: Indices
    failures: Ints
    """By node: how often it was moved in vain since its surroundings changed; plus _MOVED during a search."""
    pending: Indices
    """A ring buffer of the seed nodes to search from."""

    @classmethod
    def of(cls, level: Level, starts: Longs) -> "FmWorkspace":
        count, pending = len(level.pins), np.empty(2 * len(starts) + 64, np.uint32)
        pending[: len(starts)] = starts
        moved, origins = np.empty(count, np.uint32), np.empty(count, np.uint32)
        return cls(heap_for(level), moved, origins, np.zeros(count, np.int32), pending)


@kernel
def measure(level: Level, parts: Parts, maybe_boundary: Flags) -> float:
    """Add up the parts' loads and sizes, narrow `maybe_boundary` to the true boundary, and return the cut."""
    graph, cut = level.graph, 0.0
    for node in range(len(parts.labels)):
        part, leaving = part_of(parts, node), 0.0
        parts.spare_nodes[part] += 1
        parts.loads[part, 0] += level.loads[node, 0]
        for constraint in range(1, level.loads.shape[1]):
            parts.loads[part, constraint] += level.loads[node, constraint]
        if maybe_boundary[node]:
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                leaving += graph.weights[edge] if parts.labels[graph.indices[edge]] != part else 0.0
            maybe_boundary[node] = leaving > 0
            cut += leaving
    return cut / 2


@kernel
def borders_other_group(graph: Csr, parts: Parts, nodes: Longs, answers: Flags) -> None:
    for place in range(len(nodes)):
        group, answers[place] = parts.groups[parts.labels[nodes[place]]], False
        for edge in range(graph.indptr[nodes[place]], graph.indptr[nodes[place] + 1]):
            answers[place] |= parts.groups[parts.labels[graph.indices[edge]]] != group


@step
def _best_move(level: Level, parts: Parts, cache: GainCache, node: int) -> tuple[float, int, float]:
    """Return the gain and target of the node's best move that fits, and its weighted degree."""
    cache_gains(level.graph, parts, cache, node)
    own, target = part_of(parts, node), NONE
    inside, outside, degree = 0.0, 0.0, 0.0
    for entry in range(signed(cache.start[node]), signed(cache.start[node]) + signed(cache.length[node])):
        part, weight = signed(cache.parts[entry]), cache.weights[entry]
        degree += weight
        if part == own:
            inside = weight
        elif weight >= outside and fits(level, parts, node, part):
            is_better = weight > outside or room(parts, part) > room(parts, target)
            target, outside = part if is_better else target, weight
    return outside - inside, target, degree


@step
def _may_move(level: Level, parts: Parts, search: FmWorkspace, config: FmConfig, group: int, node: int) -> bool:
    is_ours = parts.groups[part_of(parts, node)] == group
    return is_ours and search.failures[node] <= config.retries and level.pins[node] == FREE  # type: ignore[no-any-return]


@step
def _search_from(
    level: Level, parts: Parts, cache: GainCache, search: FmWorkspace, config: FmConfig, seed_node: int
) -> tuple[float, int, int]:
    """Return the best gain, the number of moves that reach it, and the number made."""
    graph, heap, group = level.graph, search.heap, signed(parts.groups[parts.labels[seed_node]])
    size, made, kept = push(heap, 0, np.inf, seed_node), 0, 0
    gain, best_gain, evenness, best_evenness, floor = 0.0, 0.0, 0.0, 0.0, 0.0
    while size > 0 and made - kept <= config.fruitless_moves and made < len(search.moved):
        key, node = heap.keys[0], signed(index(heap.nodes[0]))
        size = drop_top(heap, size)
        source = part_of(parts, node)
        if search.failures[node] >= _MOVED or not can_spare(level, parts, node):
            continue
        step_gain, target, degree = _best_move(level, parts, cache, node)
        if target == NONE:
            continue
        if made == 0:
            floor = -config.largest_loss * degree
            if step_gain < -config.largest_first_loss * degree:
                break
        elif step_gain < key:
            size = push(heap, size, step_gain, node)
            continue
        if gain + step_gain < best_gain + floor:
            break
        load = level.loads[node, 0]
        # This is half the fall in Σ room(p)², which breaks ties between equal cuts.
        evenness += load * (room(parts, target) - room(parts, source) - load)
        gain += step_gain
        move(level, parts, cache, node, target)
        search.failures[node] += _MOVED
        search.moved[made], search.origins[made] = node, source
        made += 1
        if gain > best_gain or (gain == best_gain and evenness > best_evenness):
            best_gain, best_evenness, kept = gain, evenness, made
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            if parts.labels[neighbour] != target and _may_move(level, parts, search, config, group, neighbour):
                offer, offer_target, _ = _best_move(level, parts, cache, neighbour)
                if offer_target != NONE:
                    size = push(heap, size, offer, neighbour)
    return best_gain, kept, made


@kernel
def improve(
    level: Level,
    parts: Parts,
    cache: GainCache,
    search: FmWorkspace,
    config: FmConfig,
    done: int,
    count: int,
    maybe_boundary: Flags,
    seed: int,
) -> tuple[float, int, int]:
    """Search from entries `done` to `count` of `search.pending`, and again wherever that helped.

    It returns the gain, and the `done` and `count` to go on from: it pauses now and then, so that Ctrl-C is seen.
    """
    graph, pending, capacity = level.graph, search.pending, len(search.pending)
    if done == 0:  # The seed nodes are shuffled only locally, which keeps memory access local too.
        for place in range(1, count):
            other = place - int(uniform(seed, place) * min(place + 1, 256))
            pending[place], pending[other] = pending[other], pending[place]
    # Moving a hub visits all its edges, and its surroundings change all the time. So it gets no fresh tries.
    total, moves, hub_degree = 0.0, 0, _HUB_DEGREE * (len(graph.indices) // len(parts.labels) + 1)
    while done < count and moves < _MOVES_PER_CALL:
        start = signed(pending[done % capacity])
        done += 1
        if search.failures[start] or level.pins[start] != FREE:
            continue
        gain, kept, made = _search_from(level, parts, cache, search, config, start)
        total, moves = total + gain, moves + made
        for place in range(made - 1, kept - 1, -1):
            move(level, parts, cache, signed(search.moved[place]), signed(search.origins[place]))
            search.failures[search.moved[place]] += 1 - _MOVED
        for place in range(kept):
            node = search.moved[place]
            is_hub = graph.indptr[node + 1] - graph.indptr[node] > hub_degree
            search.failures[node], maybe_boundary[node] = search.failures[node] + 1 - _MOVED if is_hub else 0, True
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                neighbour = graph.indices[edge]
                maybe_boundary[neighbour] = True
                is_ours = parts.groups[parts.labels[neighbour]] == parts.groups[parts.labels[node]]
                may_retry = gain > 0 and graph.indptr[neighbour + 1] - graph.indptr[neighbour] <= hub_degree
                if may_retry and is_ours and count - done < capacity:
                    search.failures[neighbour], pending[count % capacity] = 0, neighbour
                    count += 1
    return total, done, count
