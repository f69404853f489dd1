"""These kernels move nodes along a balancing flow, and split no part.

Each piece is ranked in breadth-first order from a root. While every other node has a neighbour of lower rank in its
part, the piece is connected. So the test whether a node may leave looks only at its neighbours, even next to a hub.
"""

from typing import NamedTuple

from graphkit.partitioning.kernels.gain_cache import GainCache, cache_gains, move
from graphkit.partitioning.kernels.moves import NONE, Parts
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import FREE, Csr, Level
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

_AGEING = 1e-9  # Of equal gains the oldest goes first, so a border advances evenly.


class Flow(NamedTuple):
    """The load that is still to pass between parts. A part's arcs run from its entry in `starts` to the next."""

    starts: Longs
    targets: Longs
    amounts: Floats


class Ranking(NamedTuple):
    ranks: Longs
    supports: Ints
    """By node: how many neighbours in its part have a lower rank. A root has none."""


@kernel
def rank_from(graph: Csr, labels: Ints, queue: Longs, size: int, ranking: Ranking) -> None:
    """Search breadth first within parts, from the first `size` nodes of `queue`. Ranks start as NONE."""
    for place in range(size):
        ranking.ranks[queue[place]] = place
    done = 0
    while done < size:
        node = queue[done]
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = signed(graph.indices[edge])
            if labels[other] == labels[node]:
                if ranking.ranks[other] == NONE:
                    ranking.ranks[other], queue[size] = size, other
                    size += 1
                ranking.supports[other] += ranking.ranks[other] > done
        done += 1


@step
def _best_arc(level: Level, parts: Parts, cache: GainCache, flow: Flow, node: int) -> tuple[float, int]:
    """Return the gain, as a share of the degree, and the arc of the flow that suits the node best."""
    own, best = signed(parts.labels[node]), NONE
    if level.pins[node] != FREE or flow.starts[own] == flow.starts[own + 1]:
        return 0.0, NONE
    cache_gains(level.graph, parts, cache, node)
    inside, outside, degree, load = 0.0, 0.0, 0.0, _load(level, node)
    for entry in range(cache.start[node], cache.start[node] + cache.length[node]):
        part, weight = signed(cache.parts[entry]), cache.weights[entry]
        degree += weight
        if part == own:
            inside = weight
        elif weight > outside:
            for arc in range(flow.starts[own], flow.starts[own + 1]):
                if signed(flow.targets[arc]) == part and flow.amounts[arc] > load / 2:
                    outside, best = weight, signed(arc)
    return (outside - inside) / max(degree, 1.0), best


@step
def _load(level: Level, node: int) -> float:
    total = 0.0
    for constraint in range(level.loads.shape[1]):
        total += level.loads[node, constraint]
    return total


@step
def _is_needed(graph: Csr, labels: Ints, ranking: Ranking, node: int) -> bool:
    """Return whether the node is a root, or some neighbour's only support."""
    is_needed, edge = ranking.supports[node] == 0, signed(graph.indptr[node])
    while not is_needed and edge < signed(graph.indptr[node + 1]):
        other = graph.indices[edge]
        is_above = labels[other] == labels[node] and ranking.ranks[other] > ranking.ranks[node]
        is_needed = is_above and ranking.supports[other] == 1
        edge += 1
    return bool(is_needed)


@kernel
def follow_flow(
    level: Level, parts: Parts, cache: GainCache, heap: Heap, ranking: Ranking, flow: Flow, starts: Longs
) -> int:
    """Move nodes, each at most once and the best gain first, until `flow` is used up. Return how many moved."""
    graph, labels, count, size, moved = level.graph, parts.labels, len(parts.labels), 0, 0
    for start in starts:
        size = push(heap, size, 2.0, start)
    while size > 0:
        key, node = heap.keys[0], signed(heap.nodes[0])
        size = drop_top(heap, size)
        gain, arc = _best_arc(level, parts, cache, flow, node)
        if arc == NONE or ranking.ranks[node] >= count:
            continue
        if gain < key:
            size = push(heap, size, gain - _AGEING * moved, node)
            continue
        if _is_needed(graph, labels, ranking, node):
            continue
        source, target, rank = signed(labels[node]), signed(flow.targets[arc]), ranking.ranks[node]
        move(level, parts, cache, node, target)
        flow.amounts[arc] -= _load(level, node)
        ranking.ranks[node], ranking.supports[node] = count + moved, 0
        moved += 1
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            other = signed(graph.indices[edge])
            if labels[other] == target:
                ranking.supports[node] += 1
                continue
            ranking.supports[other] -= labels[other] == source and ranking.ranks[other] > rank
            offer, offer_arc = _best_arc(level, parts, cache, flow, other)
            if offer_arc != NONE:
                size = push(heap, size, offer - _AGEING * moved, other)
    return moved
