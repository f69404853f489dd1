"""Take a batch from its sums, through pruning and inflation, back to sparse columns."""

import numpy as np

from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.kernels.pruning import Pruning, find_floors, find_tails, inflate, limit_entries
from graphkit.communities.mcl.kernels.workspace import (
    CHAOS,
    COUNT,
    DEPTH,
    OCTAVES,
    PRUNED,
    SCALE,
    SparseAccumulator,
    Workspace,
    forget_row,
)
from graphkit.runtime.arrays import Indices, Longs, Singles
from graphkit.runtime.jit import index, signed, step, unsigned
from graphkit.runtime.lanes import LANES
from graphkit.runtime.simd import lowest_bit
from graphkit.runtime.vectors import Vector, bits_of, exponent_of, larger, load, spread, store, where

_OCTAVE_SHIFT = 23


@step
def _apply_floors(sums: SparseAccumulator, size: int, floors: Vector) -> tuple[int, Vector]:
    """Drop the entries below their floors, and move the slots that keep any to the front, from slot 0 on.

    Returns how many slots those are, and each lane's count. The rows forget their slots.
    """
    kept, counts = 0, spread(0)
    for slot in range(1, size):
        values = load(sums.lanes, slot)
        forget_row(sums, slot)
        sums.rows[unsigned(kept)] = sums.rows[slot]
        store(sums.lanes, slot, spread(0))
        store(sums.lanes, kept, where(values >= floors, values, 0))
        counts = where(values >= floors, counts + 1, counts)
        kept += bits_of(values >= floors) != 0
    return kept, counts


@step
def prune_and_inflate(workspace: Workspace, size: int, pruning: Pruning, least_ratio: float) -> tuple[int, int]:
    """Turn the sums into Γ_r(prune(x)), short of its division by Σ x^r. Returns the slots in use and the survivors.

    A column's chaos is (max x − Σ x²) times the number of its entries.
    """
    batch, figures = workspace.sums.lanes, workspace.figures
    peaks, floors, passes = find_floors(batch, size, pruning, least_ratio)
    size, counts = _apply_floors(workspace.sums, size, floors)
    if bits_of(counts > where(passes, pruning.select, pruning.recover)):
        limit_entries(batch, size, counts, floors, peaks, passes, pruning)
    counts, kept, inflated = inflate(batch, size, peaks, pruning.inflation)
    least = find_tails(batch, size, counts, inflated, pruning.tail)
    survivors, counts, totals, squares = 0, spread(0), spread(0), spread(0)
    for slot in range(size):
        values = load(batch, slot)
        survives = values >= least
        values = where(survives, values, 0)
        counts, totals, squares = where(survives, counts + 1, counts), totals + values, squares + values * values
        lanes = bits_of(survives)
        while lanes:
            workspace.survivors[unsigned(survivors)] = slot * LANES + lowest_bit(lanes)
            survivors += 1
            lanes &= lanes - 1
    store(figures, COUNT, counts)
    store(figures, SCALE, 1 / totals)
    store(figures, CHAOS, counts * (1 - squares / totals) / totals)
    store(figures, PRUNED, larger(1 - kept * totals / inflated, 0))
    store(figures, DEPTH, where(counts > CONFIG.short_column, 0 - exponent_of(least), 0))
    return size, survivors


@step
def write_survivors(workspace: Workspace, survivors: int, starts: Longs, rows: Indices, values: Singles) -> None:
    """Normalise the batch into the columns that begin at `starts`. A counting sort orders the long ones."""
    cursors, figures = workspace.cursors, workspace.figures
    is_long = bits_of(load(figures, DEPTH) > 0)
    if is_long:
        for lane in range(len(starts)):
            for octave in range(int(figures[DEPTH, lane]) + 1):
                cursors[unsigned(octave * LANES + lane)] = 0
        for survivor in range(survivors):
            cursors[_key(workspace.sums.lanes, workspace.survivors[survivor], is_long)] += 1
        for lane in range(len(starts)):
            ahead = starts[lane]
            for octave in range(int(figures[DEPTH, lane]) + 1):
                key = unsigned(octave * LANES + lane)
                cursors[key], ahead = ahead, ahead + cursors[key]
    else:
        for lane in range(len(starts)):
            cursors[lane] = starts[lane]
    for survivor in range(survivors):
        place = workspace.survivors[survivor]
        key = _key(workspace.sums.lanes, place, is_long)
        entry = unsigned(cursors[key])
        cursors[key] += 1
        slot, own_lane = place // index(LANES), place % index(LANES)
        rows[entry] = workspace.sums.rows[slot]
        values[entry] = workspace.sums.lanes[slot, own_lane] * figures[SCALE, own_lane]


@step
def _key(batch: Singles, place: int, is_long: int) -> int:
    """Combine an entry's lane with its octave, the factors of two from it up to 1. A short column has one octave."""
    lane = signed(place) % LANES
    bits = np.float32(batch[place // index(LANES), unsigned(lane)]).view(np.uint32)
    octave = OCTAVES - 1 - signed(bits >> _OCTAVE_SHIFT)
    return unsigned((octave & -(is_long >> lane & 1)) * LANES + lane)
