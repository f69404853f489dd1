"""Lower the cut by localised Fiduccia-Mattheyses (FM) searches, each grown from one boundary node.

A search takes the best move on offer even at a loss, and is rolled back to its best point when it stops.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.connectivity import MOST_VISITED, Bfs, stays_connected
from graphkit.partitioning.kernels.gain_cache import GainCache, cache_gains, move
from graphkit.partitioning.kernels.moves import NONE, Parts, can_spare, fits, part_of, room
from graphkit.partitioning.kernels.regions import region_of
from graphkit.runtime.arrays import CACHE_LINE, Flags, Floats, Indices, Ints, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, parallel
from graphkit.runtime.primitives import zeros
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

_MOVED = 1 << 20
_SPARE_PLACES = 64  # A ring buffer holds twice the first seeds of its region, and this many more.
_LONGEST_SEARCH = 2**12  # A search ends after so many moves, and the next one goes on.
_HEAP_SIZE = 2**15
_HUB_FACTOR = 64  # A hub has more than this many times the mean degree.
_SHUFFLED = 256  # Seed nodes are shuffled only within so many places, which keeps memory access local.


class StoppingRule(NamedTuple):
    """When a search ends. Losses count in weighted degrees of its seed node."""

    fruitless_moves: int = 50
    """It makes this many moves past its best cut."""
    largest_loss: float = 0.75
    """It stops before it falls this far behind its best cut."""
    largest_first_loss: float = 0.4
    """It does not start with a move that loses more."""
    retries: int = 1
    """A node whose move was rolled back may move again this often."""


class Workspaces(NamedTuple):
    """But for the first two and the last, these have a row for each thread."""

    failures: Ints
    """By node: how often it was moved in vain since its surroundings changed; plus _MOVED during a search."""
    marks: Ints
    keys: Floats
    queued: Ints
    moved: Indices
    origins: Indices
    bfs_queues: Ints
    pending: Indices
    """A ring buffer of the nodes to search from."""
    loads: Floats
    """This and `spare_nodes` count the moves of the running region alone."""
    spare_nodes: Ints
    changes: Longs
    """By part: how many nodes all regions together have brought, and how much of each load."""

    @classmethod
    def of(cls, level: Level, parts: int, spans: Chunks, keeps_connected: bool) -> "Workspaces":
        count = len(level.pins)
        threads = spans.threads
        longest = int((spans.spans[:, 1] - spans.spans[:, 0]).max())
        return cls(
            failures=zeros(count, np.int32),
            marks=zeros(count * keeps_connected, np.int32),
            keys=np.empty((threads, _HEAP_SIZE)),
            queued=np.empty((threads, _HEAP_SIZE), np.int32),
            moved=np.empty((threads, _LONGEST_SEARCH), np.uint32),
            origins=np.empty((threads, _LONGEST_SEARCH), np.uint32),
            bfs_queues=np.empty((threads, MOST_VISITED * keeps_connected), np.int32),
            pending=np.empty((threads, 2 * longest + _SPARE_PLACES), np.uint32),
            loads=np.empty((threads, parts + CACHE_LINE, level.loads.shape[1])),
            spare_nodes=np.empty((threads, parts + CACHE_LINE), np.int32),
            changes=np.zeros((parts, 1 + level.loads.shape[1]), np.int64),
        )


class _Search(NamedTuple):
    rule: StoppingRule
    heap: Heap
    moved: Indices
    origins: Indices
    failures: Ints
    bfs: Bfs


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
def _search_from(
    level: Level, parts: Parts, cache: GainCache, search: _Search, seed_node: int
) -> tuple[float, int, int]:
    """Return the best gain, the number of moves that reach it, and the number made."""
    graph = level.graph
    heap = search.heap
    region = region_of(cache.regions, seed_node)
    size = push(heap, 0, np.inf, seed_node)
    made = kept = 0
    gain = best_gain = evenness = best_evenness = largest_loss = 0.0
    while size > 0 and made - kept <= search.rule.fruitless_moves and made < len(search.moved):
        key = heap.keys[0]
        node = signed(index(heap.nodes[0]))
        size = drop_top(heap, size)
        source = part_of(parts, node)
        if search.failures[node] >= _MOVED or not can_spare(level, parts, node):
            continue
        step_gain, target, degree = _best_move(level, parts, cache, node)
        if target == NONE:
            continue
        if made == 0:
            largest_loss = search.rule.largest_loss * degree
            if step_gain < -search.rule.largest_first_loss * degree:
                break
        elif step_gain < key:
            size = push(heap, size, step_gain, node)
            continue
        if gain + step_gain < best_gain - largest_loss:
            break
        if len(search.bfs.queue) and not stays_connected(graph, parts.labels, search.bfs, node):
            continue
        load = level.loads[node, 0]
        # This is half the fall in Σ room(p)², which breaks ties between equal cuts.
        evenness += load * (room(parts, target) - room(parts, source) - load)
        gain += step_gain
        move(level, parts, cache, node, target)
        search.failures[node] += _MOVED
        search.moved[made] = node
        search.origins[made] = source
        made += 1
        if gain > best_gain or (gain == best_gain and evenness > best_evenness):
            best_gain = gain
            best_evenness = evenness
            kept = made
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            if region_of(cache.regions, neighbour) != region or parts.labels[neighbour] == target:
                continue
            if search.failures[neighbour] <= search.rule.retries and level.pins[neighbour] == FREE:
                offer, offer_target, _ = _best_move(level, parts, cache, neighbour)
                if offer_target != NONE:
                    size = push(heap, size, offer, neighbour)
    return best_gain, kept, made


@parallel
def search_region(
    chunk: Chunk,
    level: Level,
    start: Parts,
    cache: GainCache,
    workspaces: Workspaces,
    rule: StoppingRule,
    maybe_boundary: Flags,
    deferred: Flags,
    seed: int,
) -> float:
    """Search from the seeds of one region, and again wherever that helped. Return the gain, as this region sees it.

    Gains at a seam mark the nodes on both sides as `deferred`. A region writes only its own nodes' entries, but for
    those marks and `maybe_boundary`, where all write True.
    """
    graph = level.graph
    thread = chunk.thread
    parts = Parts(start.labels, workspaces.loads[thread], start.limits, start.floors, workspaces.spare_nodes[thread])
    heap = Heap(workspaces.keys[thread], workspaces.queued[thread])
    bfs = Bfs(workspaces.bfs_queues[thread], workspaces.marks)
    search = _Search(rule, heap, workspaces.moved[thread], workspaces.origins[thread], workspaces.failures, bfs)
    seeds = cache.regions.seeds[chunk.first : chunk.stop]
    for part in range(len(parts.limits)):
        parts.spare_nodes[part] = start.spare_nodes[part]
        for constraint in range(start.loads.shape[1]):
            parts.loads[part, constraint] = start.loads[part, constraint]
    pending = workspaces.pending[thread]
    for place in range(len(seeds)):
        other = place - int(uniform(seed, place) * min(place + 1, _SHUFFLED))
        pending[place] = pending[other]
        pending[other] = seeds[place]
    total = 0.0
    done = 0
    queued = len(seeds)
    while done < queued:
        first = signed(pending[done % len(pending)])
        done += 1
        if search.failures[first] or level.pins[first] != FREE:
            continue
        gain, kept, made = _search_from(level, parts, cache, search, first)
        total += gain
        for place in range(made - 1, kept - 1, -1):
            move(level, parts, cache, signed(search.moved[place]), signed(search.origins[place]))
            search.failures[search.moved[place]] += 1 - _MOVED
        for node in search.moved[:kept]:
            search.failures[node] = search.failures[node] + 1 - _MOVED if _is_hub(graph, node) else 0
            maybe_boundary[node] = True
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                neighbour = graph.indices[edge]
                maybe_boundary[neighbour] = True
                if not gain:
                    continue
                if region_of(cache.regions, neighbour) != chunk.number:
                    deferred[node] = deferred[neighbour] = True
                elif queued - done < len(pending) and not _is_hub(graph, neighbour):
                    search.failures[neighbour] = 0
                    pending[queued % len(pending)] = neighbour
                    queued += 1
    _add_changes(start, parts, workspaces.changes)
    return total


@step
def _add_changes(before: Parts, after: Parts, changes: Longs) -> None:
    for part in range(len(before.limits)):
        if after.spare_nodes[part] != before.spare_nodes[part]:
            atomic_add(changes[part], 0, signed(after.spare_nodes[part] - before.spare_nodes[part]))
        for constraint in range(before.loads.shape[1]):
            change = signed(after.loads[part, constraint] - before.loads[part, constraint])
            if change != 0:
                atomic_add(changes[part], 1 + constraint, change)


@step
def _is_hub(graph: Csr, node: int) -> bool:
    """Moving a hub visits all its edges, and its surroundings change all the time. So it gets no fresh tries."""
    degree = signed(graph.indptr[node + 1]) - signed(graph.indptr[node])
    return degree * (len(graph.indptr) - 1) > _HUB_FACTOR * (len(graph.indices) + len(graph.indptr))
