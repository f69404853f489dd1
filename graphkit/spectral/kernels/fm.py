"""Two-way local search (Fiduccia, Mattheyses 1982) that minimises a quotient of the cut, not the cut itself."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

WEIGHT, SIZE = 0, 1


class Quotient(NamedTuple):
    is_conductance: bool
    """The cut is divided by the lesser size if so. Otherwise its quotients by both sizes are added."""
    needed: float
    """Each side must have this weight."""


class TwoWayCut(NamedTuple):
    sides: Ints
    loads: Floats
    """Each node has a WEIGHT, which counts towards the share, and a SIZE, which divides the cut."""
    totals: Floats
    """Each side has a row of summed loads."""
    degrees: Floats
    external: Floats
    """This is the weight of each node's edges to the other side."""
    is_locked: Flags
    moved: Ints

    @classmethod
    def of(cls, graph: Csr, loads: Floats, sides: Ints) -> "TwoWayCut":
        count = len(sides)
        cut = cls(
            sides.copy(),
            loads,
            np.zeros((2, 2)),
            np.empty(count),
            np.zeros(count),
            np.zeros(count, bool),
            np.empty(count, np.int32),
        )
        _add_up(graph, cut)
        return cut


def fm_pass(graph: Csr, cut: TwoWayCut, quotient: Quotient, slope: float, fruitless_moves: int) -> bool:
    """Move nodes, roll back to the best cut on the way, and return whether that is a new one.

    A move is ranked by the fall in the cut, plus `slope` for each unit of size that it takes to side 1.
    """
    room = len(cut.sides) + len(graph.indices) // 2 + 2
    first, second = (Heap(np.empty(room), np.empty(room, np.int32)) for _ in range(2))
    return _fm_pass(graph, cut, quotient, slope, fruitless_moves, first, second) > 0


@kernel
def _add_up(graph: Csr, cut: TwoWayCut) -> None:
    for node in range(len(cut.sides)):
        side, degree, external = cut.sides[node], 0.0, 0.0
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            external += graph.weights[edge] * (cut.sides[graph.indices[edge]] != side)
            degree += graph.weights[edge]
        cut.degrees[node], cut.external[node] = degree, external
        cut.totals[side, WEIGHT] += cut.loads[node, WEIGHT]
        cut.totals[side, SIZE] += cut.loads[node, SIZE]


@kernel
def _fm_pass(
    graph: Csr, cut: TwoWayCut, quotient: Quotient, slope: float, fruitless_moves: int, first: Heap, second: Heap
) -> int:
    first_size = second_size = moves = kept = 0
    weight = 0.0
    for node in range(len(cut.sides)):
        cut.is_locked[node] = False
        if cut.external[node] > 0 and cut.sides[node] == 0:
            weight += cut.external[node]
            first_size = push(first, first_size, _key(cut, node, slope), node)
        elif cut.external[node] > 0:
            second_size = push(second, second_size, _key(cut, node, slope), node)
    best_shortfall, best_score = _shortfall(cut, quotient), _score(cut, quotient, weight, 0.0)

    while moves - kept < fruitless_moves:
        first_size = _drop_stale(first, first_size, cut, slope)
        second_size = _drop_stale(second, second_size, cut, slope)
        # A side may fall one node short of its share, or no node could move between exact halves.
        first_may_give = first_size > 0 and cut.totals[0, WEIGHT] >= quotient.needed
        second_may_give = second_size > 0 and cut.totals[1, WEIGHT] >= quotient.needed
        if not (first_may_give or second_may_give):
            break
        node = signed(first.nodes[0] if first_may_give else second.nodes[0])
        if first_may_give and second_may_give:
            rival = signed(second.nodes[0])
            if _score_after(cut, quotient, weight, rival) < _score_after(cut, quotient, weight, node):
                node = rival
        weight -= _gain(cut, node)
        _move(graph, cut, node)
        cut.is_locked[node], cut.moved[moves] = True, node
        moves += 1
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            if cut.is_locked[neighbour]:
                continue
            if cut.sides[neighbour] == 0:
                first_size = push(first, first_size, _key(cut, neighbour, slope), neighbour)
            else:
                second_size = push(second, second_size, _key(cut, neighbour, slope), neighbour)
        shortfall, score = _shortfall(cut, quotient), _score(cut, quotient, weight, 0.0)
        if shortfall < best_shortfall or (shortfall == best_shortfall and score < best_score * (1 - 1e-12)):
            best_shortfall, best_score, kept = shortfall, score, moves

    for move in range(moves - 1, kept - 1, -1):
        _move(graph, cut, signed(cut.moved[move]))
    return kept


@step
def _gain(cut: TwoWayCut, node: int) -> float:
    gain: float = 2 * cut.external[node] - cut.degrees[node]
    return gain


@step
def _shift(cut: TwoWayCut, node: int) -> float:
    """Return the size that side 1 gains if the node moves."""
    shift: float = cut.loads[node, SIZE] * (1 - 2 * cut.sides[node])
    return shift


@step
def _key(cut: TwoWayCut, node: int, slope: float) -> float:
    return _gain(cut, node) + slope * _shift(cut, node)


@step
def _drop_stale(heap: Heap, size: int, cut: TwoWayCut, slope: float) -> int:
    while size > 0 and (cut.is_locked[heap.nodes[0]] or heap.keys[0] != _key(cut, signed(heap.nodes[0]), slope)):
        size = drop_top(heap, size)
    return size


@step
def _shortfall(cut: TwoWayCut, quotient: Quotient) -> float:
    shortfall: float = max(quotient.needed - min(cut.totals[0, WEIGHT], cut.totals[1, WEIGHT]), 0.0)
    return shortfall


@step
def _score(cut: TwoWayCut, quotient: Quotient, weight: float, shift: float) -> float:
    first: float = cut.totals[0, SIZE] - shift
    second: float = cut.totals[1, SIZE] + shift
    if min(first, second) <= 0:
        return np.inf
    return weight / min(first, second) if quotient.is_conductance else weight / first + weight / second


@step
def _score_after(cut: TwoWayCut, quotient: Quotient, weight: float, node: int) -> float:
    return _score(cut, quotient, weight - _gain(cut, node), _shift(cut, node))


@step
def _move(graph: Csr, cut: TwoWayCut, node: int) -> None:
    side = cut.sides[node]
    for load in range(2):
        cut.totals[side, load] -= cut.loads[node, load]
        cut.totals[1 - side, load] += cut.loads[node, load]
    cut.sides[node], cut.external[node] = 1 - side, cut.degrees[node] - cut.external[node]
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        neighbour = graph.indices[edge]
        cut.external[neighbour] += graph.weights[edge] if cut.sides[neighbour] == side else -graph.weights[edge]
