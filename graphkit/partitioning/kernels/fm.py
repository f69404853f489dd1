"""Lower the cut by many small Fiduccia-Mattheyses searches, each grown from one boundary node.

A search takes the best move on offer even at a loss, and is wound back to its best point when it stops.
"""

from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.moves import NONE, Links, Parts, fits, list_links, move, room
from graphkit.runtime.arrays import Flags, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.runtime.rng import uniform
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

_MOVED = 1 << 20
_MOVES_A_CALL = 20_000


class Patience(NamedTuple):
    steps: int
    """The most moves past the best point."""
    depth: float
    """The deepest loss past the best point, in weighted degrees of the search's first node."""
    retries: int
    """How often a node may be moved in vain."""
    appetite: float
    """The most that a search's first move may lose, as a share of that node's weighted degree."""


class Search(NamedTuple):
    heap: Heap
    moved: Ints
    origins: Ints
    failures: Ints
    """By node: how often it was moved in vain since its surroundings changed; plus _MOVED during a search."""
    pending: Ints
    """A ring of the nodes to search from."""


@kernel
def tally(level: Level, parts: Parts, may_border: Flags) -> float:
    """Add up the parts' loads and sizes, narrow `may_border` to the true boundary, and return the cut."""
    graph, cut = level.graph, 0.0
    for node in range(len(parts.labels)):
        part, leaving = parts.labels[node], 0.0
        parts.spare_nodes[part] += 1
        for constraint in range(level.loads.shape[1]):
            parts.loads[part, constraint] += level.loads[node, constraint]
        if may_border[node]:
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                leaving += graph.weights[edge] if parts.labels[graph.indices[edge]] != part else 0.0
            may_border[node] = leaving > 0
            cut += leaving
    return cut / 2


@kernel
def borders_other_team(graph: Csr, parts: Parts, nodes: Longs, answers: Flags) -> None:
    for place in range(len(nodes)):
        team, answers[place] = parts.teams[parts.labels[nodes[place]]], False
        for edge in range(graph.indptr[nodes[place]], graph.indptr[nodes[place] + 1]):
            answers[place] |= parts.teams[parts.labels[graph.indices[edge]]] != team


@step
def _best_move(level: Level, parts: Parts, links: Links, node: int) -> tuple[float, int, float]:
    """The gain and target of the node's best move that fits, and its weighted degree."""
    list_links(level.graph, parts, links, node)
    own, target = parts.labels[node], NONE
    inside, outside, degree = 0.0, 0.0, 0.0
    for link in range(links.start[node], links.start[node] + links.length[node]):
        part, weight = signed(links.parts[link]), links.weights[link]
        degree += weight
        if part == own:
            inside = weight
        elif weight >= outside and fits(level, parts, node, part):
            is_better = weight > outside or room(parts, part) > room(parts, target)
            target, outside = part if is_better else target, weight
    return outside - inside, target, degree


@step
def _may_move(level: Level, parts: Parts, search: Search, patience: Patience, team: int, node: int) -> bool:
    is_ours = parts.teams[parts.labels[node]] == team
    return is_ours and search.failures[node] <= patience.retries and level.pins[node] == FREE  # type: ignore[no-any-return]


@step
def _search_from(
    level: Level, parts: Parts, links: Links, search: Search, patience: Patience, seed_node: int
) -> tuple[float, int, int]:
    """Return the best gain, the number of moves that reach it, and the number made."""
    graph, heap, team = level.graph, search.heap, signed(parts.teams[parts.labels[seed_node]])
    size, made, kept = push(heap, 0, np.inf, seed_node), 0, 0
    gain, best_gain, evenness, best_evenness, floor = 0.0, 0.0, 0.0, 0.0, 0.0
    while size > 0 and made - kept <= patience.steps and made < len(search.moved):
        key, node = heap.keys[0], signed(heap.nodes[0])
        size = drop_top(heap, size)
        source = signed(parts.labels[node])
        if search.failures[node] >= _MOVED or parts.spare_nodes[source] <= 0:
            continue
        step_gain, target, degree = _best_move(level, parts, links, node)
        if target == NONE:
            continue
        if made == 0:
            floor = -patience.depth * degree
            if step_gain < -patience.appetite * degree:
                break
        elif step_gain < key:
            size = push(heap, size, step_gain, node)
            continue
        if gain + step_gain < best_gain + floor:
            break
        load = level.loads[node, 0]
        evenness += load * (room(parts, target) - room(parts, source) - load)
        gain += step_gain
        move(level, parts, links, node, target)
        search.failures[node] += _MOVED
        search.moved[made], search.origins[made] = node, source
        made += 1
        if gain > best_gain or (gain == best_gain and evenness > best_evenness):
            best_gain, best_evenness, kept = gain, evenness, made
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            if parts.labels[neighbour] != target and _may_move(level, parts, search, patience, team, neighbour):
                offer, offer_target, _ = _best_move(level, parts, links, neighbour)
                if offer_target != NONE:
                    size = push(heap, size, offer, neighbour)
    return best_gain, kept, made


@kernel
def improve(
    level: Level,
    parts: Parts,
    links: Links,
    search: Search,
    patience: Patience,
    done: int,
    count: int,
    may_border: Flags,
    seed: int,
) -> tuple[float, int, int]:
    """Search from entries `done` to `count` of `search.pending`, and again wherever that helped.

    It returns the gain, and the `done` and `count` to go on from: it pauses now and then, so that Ctrl-C is seen.
    """
    graph, pending, ring = level.graph, search.pending, len(search.pending)
    for place in range(1, count if done == 0 else 0):
        other = place - int(uniform(seed, place) * min(place + 1, 256))  # shuffled, but only nearby
        pending[place], pending[other] = pending[other], pending[place]
    total, moves = 0.0, 0
    while done < count and moves < _MOVES_A_CALL:
        start = signed(pending[done % ring])
        done += 1
        if search.failures[start] or level.pins[start] != FREE:
            continue
        gain, kept, made = _search_from(level, parts, links, search, patience, start)
        total, moves = total + gain, moves + made
        for place in range(made - 1, kept - 1, -1):
            move(level, parts, links, signed(search.moved[place]), signed(search.origins[place]))
            search.failures[search.moved[place]] += 1 - _MOVED
        for place in range(kept):
            node = search.moved[place]
            search.failures[node], may_border[node] = 0, True
            for edge in range(graph.indptr[node], graph.indptr[node + 1]):
                neighbour = graph.indices[edge]
                may_border[neighbour] = True
                is_ours = parts.teams[parts.labels[neighbour]] == parts.teams[parts.labels[node]]
                if gain > 0 and is_ours and count - done < ring:
                    search.failures[neighbour], pending[count % ring] = 0, neighbour
                    count += 1
    return total, done, count
