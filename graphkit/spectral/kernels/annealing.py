"""Simulated annealing of two sides on the parallel loop, in which the sides take turns to give up nodes.

Nodes that leave a side together gain at least the sum of their own gains, so the moves of a turn never conflict. Each
boundary node bids its gain plus some noise, for each unit of its size. The highest bids are taken, as far as they would
lower the objective. A histogram of the bids stands in for sorting them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Indices, Longs
from graphkit.runtime.atomics import atomic_add
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, in_sub_rounds, parallel, row_chunks
from graphkit.runtime.primitives import zeros
from graphkit.runtime.rng import uniform
from graphkit.runtime.simd import prefetch
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.csr import Csr
from graphkit.spectral.config import CONFIG
from graphkit.spectral.kernels.quotient import SIZE, WEIGHT, Quotient, score, shortfall
from graphkit.spectral.kernels.two_way import BLOCK_BITS, BOUNDARY_ARCS, CUT, VOLUME, TwoWayCut, gain, is_on_boundary

_BINS = 256
_PARTS = 16  # A bin's nodes are spread over this many parts at random, so that some of them can move.
_BID = 2  # A bin has the summed WEIGHT, SIZE and bid of its nodes.
_BID_SCALE = 16  # Bids are counted in such fractions of a unit of weight.
_MOST_CHUNKS = 256
_STEPS_AN_ARC = 4  # A turn takes about this many steps for each arc of the boundary's nodes.
_ARCS_A_CALL = 400_000_000  # Ctrl-C is seen after turns on this many arcs in all.

# These are the entries of `_Bids.verdict`.
_TAKEN, _IS_BEST, _BEST_SHORTFALL, _BEST_SCORE, _BEST_CUT = range(5)


class _Turns(NamedTuple):
    """Some consecutive turns. Each is a sub-round with all the chunks."""

    first: int
    heat: Floats
    """By turn: a share that falls from 1 to 0. After the last turn, one more returns to the best cut."""
    noise: float
    """At full heat, the noise is up to this share of a node's degree."""
    hub_degree: float
    """No node gets more noise than one of this degree, since a hub that moved at random would upset all the rest."""
    usual_bid: float
    """This is the graph's volume for each unit of size."""
    seed: int


class _Bids(NamedTuple):
    nodes: Indices
    """Each chunk's bidders, from the chunk's first place on."""
    ranks: NDArray[np.uint16]
    """By place in `nodes`: the bid's bin and part, where the highest bids come first."""
    counts: Longs
    """By chunk: its number of bidders."""
    histograms: Longs
    """Each thread has its own."""
    has_moved: Flags
    """By node: whether its side differs from that in the best cut."""
    verdict: Floats
    """The rank below which this turn's bids are taken, whether the turn began with the best cut, and that cut."""


def anneal(graph: Csr, cut: TwoWayCut, quotient: Quotient, hot_turns: int, seed: int) -> None:
    """Leave the best cut met in so many turns of falling heat, and some cold ones.

    Where the sides must be nearly equal, one may end a little short of its share.
    """
    count = len(cut.sides)
    arcs = len(graph.indices)
    volume = float(cut.figures[VOLUME])
    pieces = row_chunks(graph.indptr, max(CONFIG.annealing_chunk_arcs, arcs // _MOST_CHUNKS))
    heat = np.maximum(1 - np.arange(hot_turns + CONFIG.cold_turns) / hot_turns, 0)
    usual_bid = volume / max(int(cut.totals[:, SIZE].sum()), 1)
    noise = CONFIG.noise / math.sqrt(arcs / count)
    turns = _Turns(0, heat, noise, CONFIG.hub_degree * volume / count, usual_bid, seed)
    turn_count = len(heat) + 1
    turn_chunks = len(pieces.spans)
    all_chunks = Chunks(np.tile(pieces.spans, (turn_count, 1)), 0)
    bids = _Bids(
        nodes=np.empty(count, np.uint32),
        ranks=np.empty(count, np.uint16),
        counts=np.zeros(turn_chunks, np.int64),
        histograms=np.zeros((all_chunks.threads, _BINS, 3), np.int64),
        has_moved=zeros(count, np.bool_),
        verdict=np.full(_BEST_CUT + 1, np.inf),
    )
    turn_work = _STEPS_AN_ARC * int(cut.figures[BOUNDARY_ARCS])
    turns_a_call = _ARCS_A_CALL // arcs + 1
    cut.figures[CUT] = 0
    for first in range(0, turn_count, turns_a_call):
        stop_if_abandoned()
        progress.report("Refining the cut")
        turns = turns._replace(first=first)
        length = min(turns_a_call, turn_count - first)
        in_sub_rounds(
            Chunks(all_chunks.spans[: length * turn_chunks], length * turn_work),
            np.arange(1, length + 1) * turn_chunks,
            _collect_bids.bind(cut, turns, bids),
            _take_bids.bind(cut, quotient, turns, bids),
            _move_bidders.bind(graph, cut, bids),
        )
    cut.figures[CUT] = bids.verdict[_BEST_CUT]


@parallel
def _collect_bids(chunk: Chunk, cut: TwoWayCut, turns: _Turns, bids: _Bids) -> None:
    """List the bids of the boundary nodes on the side whose turn it is, and add up the cut."""
    turn = turns.first + chunk.number // len(bids.counts)
    is_return = turn == len(turns.heat)
    end = chunk.first
    for block in range(chunk.first >> BLOCK_BITS, ((chunk.stop - 1) >> BLOCK_BITS) + 1):
        if not cut.is_near[block]:
            continue
        first = max(block << BLOCK_BITS, chunk.first)
        for node in range(index(first), index(min((block + 1) << BLOCK_BITS, chunk.stop))):
            bids.nodes[index(end)] = node
            is_bidder = (cut.sides[node] == turn & 1) & is_on_boundary(cut, node)
            end += signed(bids.has_moved[node] if is_return else is_bidder)
    bids.counts[chunk.number % len(bids.counts)] = end - chunk.first
    histogram = bids.histograms[chunk.thread]
    noise = 0.0 if is_return else turns.noise * turns.heat[turn]
    crossing = 0
    for place in range(index(chunk.first), index(end)):
        node = bids.nodes[place]
        crossing += (gain(cut, node) + cut.degrees[node]) >> 1
        chance = uniform(turns.seed + (turn << 32), signed(node))
        bid = gain(cut, node) + noise * min(cut.degrees[node], turns.hub_degree) * chance
        # This maps the bid for each unit of size to a number from -1 to 1, in the same order.
        squashed = bid / (abs(bid) + turns.usual_bid * cut.loads[node, SIZE]) if bid else 0.0
        own = min(int((1 - squashed) * (_BINS / 2)), _BINS - 1)
        bids.ranks[place] = own * _PARTS + (int(chance * 2**40) & (_PARTS - 1))
        histogram[index(own), WEIGHT] += signed(cut.loads[node, WEIGHT])
        histogram[index(own), SIZE] += signed(cut.loads[node, SIZE])
        histogram[index(own), _BID] += signed(bid * _BID_SCALE)
    if crossing:
        atomic_add(cut.figures, CUT, crossing)


@step
def _smoothed_score(quotient: Quotient, cut: float, first_size: float, second_size: float, width: float) -> float:
    """Return the objective, with conductance's kink rounded off. It would keep the sides from trading nodes."""
    gap = abs(first_size - second_size)
    if quotient.is_conductance and gap < width and min(first_size, second_size) > 0:
        rounding = (width - gap) * (width - gap) / (4 * width)
        return score(quotient, cut, first_size - rounding, second_size - rounding)
    return score(quotient, cut, first_size, second_size)


@parallel
def _take_bids(chunk: Chunk, cut: TwoWayCut, quotient: Quotient, turns: _Turns, bids: _Bids) -> None:
    """In a turn's first chunk, decide which bids are taken, and empty the histograms."""
    if chunk.number % len(bids.counts):
        return
    turn = turns.first + chunk.number // len(bids.counts)
    verdict = bids.verdict
    if turn == len(turns.heat):
        verdict[_TAKEN] = _BINS * _PARTS
        return
    giver = cut.totals[turn & 1]
    taker = cut.totals[1 - (turn & 1)]
    crossing = float(cut.figures[CUT])
    cut.figures[CUT] = 0
    half = (giver[WEIGHT] + taker[WEIGHT]) / 2
    lacking = shortfall(min(quotient.needed, half * (1 - CONFIG.least_slack)), giver[WEIGHT], taker[WEIGHT])
    value = score(quotient, crossing, float(giver[SIZE]), float(taker[SIZE]))
    verdict[_IS_BEST] = (lacking, value) < (verdict[_BEST_SHORTFALL], verdict[_BEST_SCORE])
    if verdict[_IS_BEST]:
        verdict[_BEST_SHORTFALL] = lacking
        verdict[_BEST_SCORE] = value
        verdict[_BEST_CUT] = crossing

    # The sides may swing by a share of the whole that follows the cut's share, and dies down in the cold turns.
    swing = CONFIG.swing * crossing / cut.figures[VOLUME] * max(1 - turn / (len(turns.heat) - CONFIG.cold_turns / 2), 0)
    needed = min(quotient.needed, half * (1 - max(swing / 2, CONFIG.least_slack)))
    width = swing * (giver[SIZE] + taker[SIZE])
    weight = size = 0.0
    verdict[_TAKEN] = 0
    best = (
        shortfall(needed, giver[WEIGHT], taker[WEIGHT]),
        _smoothed_score(quotient, crossing, float(giver[SIZE]), float(taker[SIZE]), width),
    )
    sums = bids.histograms[0]
    for thread in range(1, len(bids.histograms)):
        for own in range(_BINS):
            for column in range(3):
                sums[own, column] += bids.histograms[thread, own, column]
                bids.histograms[thread, own, column] = 0
    for own in range(_BINS):
        for part in range(_PARTS if sums[own, WEIGHT] or sums[own, SIZE] else 0):
            weight += sums[own, WEIGHT] / _PARTS
            size += sums[own, SIZE] / _PARTS
            crossing -= sums[own, _BID] / (_BID_SCALE * _PARTS)
            rank = (
                shortfall(needed, giver[WEIGHT] - weight, taker[WEIGHT] + weight),
                _smoothed_score(quotient, crossing, giver[SIZE] - size, taker[SIZE] + size, width),
            )
            if rank < best:
                best = rank
                verdict[_TAKEN] = own * _PARTS + part + 1
        for column in range(3):
            sums[own, column] = 0


@parallel
def _move_bidders(chunk: Chunk, graph: Csr, cut: TwoWayCut, bids: _Bids) -> None:
    """Move the nodes whose bids were taken."""
    if bids.verdict[_IS_BEST]:
        for node in range(index(chunk.first), index(chunk.stop)):
            bids.has_moved[node] = False
    weight = size = 0
    for place in range(index(chunk.first), index(chunk.first + bids.counts[chunk.number % len(bids.counts)])):
        if bids.ranks[place] >= bids.verdict[_TAKEN]:
            continue
        node = bids.nodes[place]
        direction = 1 - 2 * signed(cut.sides[node])
        cut.sides[node] += direction
        bids.has_moved[node] = not bids.has_moved[node]
        weight += direction * signed(cut.loads[node, WEIGHT])
        size += direction * signed(cut.loads[node, SIZE])
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            prefetch(cut.pulls, signed(graph.indices[edge]))
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            neighbour = graph.indices[edge]
            atomic_add(cut.pulls, neighbour, 2 * direction * signed(graph.weights[edge]))
            if not cut.is_near[neighbour >> BLOCK_BITS]:  # Threads that only read a flag can share its cache line.
                cut.is_near[neighbour >> BLOCK_BITS] = True
    if weight or size:
        for side in range(2):
            atomic_add(cut.totals[side], WEIGHT, (2 * side - 1) * weight)
            atomic_add(cut.totals[side], SIZE, (2 * side - 1) * size)
