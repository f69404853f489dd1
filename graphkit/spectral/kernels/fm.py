"""Two-way local search (Fiduccia, Mattheyses 1982) that minimises a quotient of the cut, not the cut itself."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Ints
from graphkit.runtime.jit import index, kernel, signed, step
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT, Quotient, score, shortfall
from graphkit.spectral.kernels.two_way import BLOCK_BITS, CUT, TwoWayCut, gain, is_on_boundary


class _Search(NamedTuple):
    first: Heap
    second: Heap
    """Each side has a heap of the nodes that may leave it."""
    is_locked: Flags
    moved: Ints
    fruitless_moves: int


def refine_by_fm(graph: Csr, cut: TwoWayCut, quotient: Quotient) -> None:
    """Improve the cut by passes of FM, until two in a row fail.

    Conductance has a kink at equal volumes, where its slope misleads, so every other pass goes by the cut alone.
    """
    count = len(cut.sides)
    room = count + len(graph.indices) // 2 + 2
    first, second = (Heap(np.empty(room), np.empty(room, np.int32)) for _ in range(2))
    fruitless_moves = CONFIG.fruitless_moves + int(CONFIG.fruitless_share * count)
    search = _Search(first, second, np.zeros(count, np.bool_), np.empty(count, np.int32), fruitless_moves)
    failures = 0
    for number in range(CONFIG.fm_passes):
        progress.report("Refining the cut")
        slope = 0.0 if number % 2 else _slope(cut, quotient)
        failures = 0 if _fm_pass(graph, cut, quotient, slope, search) else failures + 1
        if failures == 2:
            break


def _slope(cut: TwoWayCut, quotient: Quotient) -> float:
    """Return how much more cut a unit of size is worth, to first order, if it goes to side 1."""
    weight = float(cut.figures[CUT])
    first, second = cut.totals[:, SIZE].tolist()
    if min(first, second) <= 0:
        return 0.0
    if quotient.is_conductance:
        return float(weight / second if second < first else -weight / first)
    return float(weight / second - weight / first)


@kernel
def _fm_pass(graph: Csr, cut: TwoWayCut, quotient: Quotient, slope: float, search: _Search) -> int:
    """Move nodes, roll back to the best cut on the way, and return how many moves were kept.

    A move is ranked by the fall in the cut, plus `slope` for each unit of size that it takes to side 1.
    """
    first, second, is_locked, moved, fruitless_moves = search
    first_size = second_size = moves = kept = 0
    for block in range(len(cut.is_near)):
        if not cut.is_near[block]:
            continue
        for node in range(block << BLOCK_BITS, min((block + 1) << BLOCK_BITS, len(cut.sides))):
            if not is_on_boundary(cut, node):
                continue
            if cut.sides[node] == 0:
                first_size = push(first, first_size, _key(cut, node, slope), node)
            else:
                second_size = push(second, second_size, _key(cut, node, slope), node)
    best_shortfall = shortfall(quotient.needed, cut.totals[0, WEIGHT], cut.totals[1, WEIGHT])
    best_score = _score(cut, quotient, 0, 0.0)

    while moves - kept < fruitless_moves:
        first_size = _drop_stale(first, first_size, cut, is_locked, slope)
        second_size = _drop_stale(second, second_size, cut, is_locked, slope)
        # A side may fall one node short of its share, or no node could move between exact halves.
        first_may_give = first_size > 0 and cut.totals[0, WEIGHT] >= quotient.needed
        second_may_give = second_size > 0 and cut.totals[1, WEIGHT] >= quotient.needed
        if not (first_may_give or second_may_give):
            break
        node = signed(first.nodes[0] if first_may_give else second.nodes[0])
        if first_may_give and second_may_give:
            rival = signed(second.nodes[0])
            if _score_after(cut, quotient, rival) < _score_after(cut, quotient, node):
                node = rival
        _move(graph, cut, node)
        is_locked[node] = True
        moved[moves] = node
        moves += 1
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = signed(graph.indices[edge])
            if is_locked[neighbour]:
                continue
            if cut.sides[neighbour] == 0:
                first_size = push(first, first_size, _key(cut, neighbour, slope), neighbour)
            else:
                second_size = push(second, second_size, _key(cut, neighbour, slope), neighbour)
        lacking = shortfall(quotient.needed, cut.totals[0, WEIGHT], cut.totals[1, WEIGHT])
        value = _score(cut, quotient, 0, 0.0)
        if lacking < best_shortfall or (lacking == best_shortfall and value < best_score * (1 - 1e-12)):
            best_shortfall = lacking
            best_score = value
            kept = moves

    for move in range(moves - 1, -1, -1):
        is_locked[moved[move]] = False
        if move >= kept:
            _move(graph, cut, signed(moved[move]))
    return kept


@step
def _shift(cut: TwoWayCut, node: int) -> float:
    """Return the size that side 1 gains if the node moves."""
    return float(cut.loads[index(node), SIZE] * (1 - 2 * cut.sides[index(node)]))


@step
def _key(cut: TwoWayCut, node: int, slope: float) -> float:
    return gain(cut, node) + slope * _shift(cut, node)


@step
def _drop_stale(heap: Heap, size: int, cut: TwoWayCut, is_locked: Flags, slope: float) -> int:
    while size > 0 and (is_locked[heap.nodes[0]] or heap.keys[0] != _key(cut, signed(heap.nodes[0]), slope)):
        size = drop_top(heap, size)
    return size


@step
def _score(cut: TwoWayCut, quotient: Quotient, gained: int, shift: float) -> float:
    weight = float(cut.figures[CUT] - gained)
    return score(quotient, weight, cut.totals[0, SIZE] - shift, cut.totals[1, SIZE] + shift)


@step
def _score_after(cut: TwoWayCut, quotient: Quotient, node: int) -> float:
    return _score(cut, quotient, gain(cut, node), _shift(cut, node))


@step
def _move(graph: Csr, cut: TwoWayCut, node: int) -> None:
    side = signed(cut.sides[node])
    cut.figures[CUT] -= gain(cut, node)
    cut.sides[node] = 1 - side
    for load in (WEIGHT, SIZE):
        cut.totals[side, load] -= signed(cut.loads[node, load])
        cut.totals[1 - side, load] += signed(cut.loads[node, load])
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        cut.pulls[graph.indices[edge]] += (2 - 4 * side) * signed(graph.weights[edge])
        cut.is_near[graph.indices[edge] >> BLOCK_BITS] = True
