"""Expansion: the product L M of two flows, for a batch of M's columns.

Neighbouring nodes send their flow through much the same nodes, so Gustavson's sparse product runs on LANES
columns at once: each entry of L is read once, and added to all in one instruction. The order of a column's sums, and so
its rounding, depends on the columns of its own component that share its batch, and on no others.
"""

from typing import NamedTuple, Self

import numpy as np

from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.kernels.workspace import (
    NO_ROW,
    SparseAccumulator,
    Workspace,
    bucket_of,
    forget_row,
    slot_for,
)
from graphkit.runtime import checks
from graphkit.runtime.arrays import Indices, Longs, Singles
from graphkit.runtime.jit import index, signed, single, step, unsigned
from graphkit.runtime.primitives import zeros
from graphkit.runtime.simd import lowest_bit, prefetch
from graphkit.runtime.vectors import Vector, larger, largest_lane, load, spread, store

UNITS = 2.0**31  # Mass is counted in so many whole units a column, whose sums do not depend on their order.
STRIDE = 4  # Expansion reads a long column so many entries at a time.
_LOOKAHEAD = 6  # Memory is asked for this many columns in advance.


class Flow(NamedTuple):
    """A column-stochastic matrix: column j is where the flow from node j goes."""

    indptr: Longs
    rows: Indices
    values: Singles
    peaks: Singles
    """Each column's largest value."""

    @classmethod
    def empty(cls, columns: int, entries: int) -> Self:
        rows = np.empty(entries, np.uint32)
        values = np.empty(entries, np.float32)
        return cls(zeros(columns + 1, np.int64), rows, values, np.empty(columns, np.float32))

    def validate(self) -> None:
        checks.require(len(self.indptr) == len(self.peaks) + 1, "a flow has a peak for each column")
        checks.require((np.diff(self.indptr) >= 0).all(), "a flow's columns follow one another")
        checks.require(self.indptr[-1] <= len(self.rows) == len(self.values), "a flow's arrays hold all its entries")

    def require_stochastic(self) -> None:
        """This is apart from `validate`, because kernels also take blank flows and prefixes of columns."""
        columns = np.repeat(np.arange(len(self.peaks)), np.diff(self.indptr))
        sums = np.bincount(columns, self.values, len(self.peaks))
        checks.require((self.values >= 0).all() and np.allclose(sums, 1, atol=1e-3), "each column sums to 1")


@step
def gather_multipliers(flow: Flow, first: int, moving: int, node_count: int, multipliers: SparseAccumulator) -> int:
    """Lay a batch's moving columns of M side by side. Return the accumulator's size, or 0 where it may overflow."""
    size = signed(1)
    while moving:
        lane = lowest_bit(moving)
        moving &= moving - 1
        start, stop = flow.indptr[unsigned(first + lane)], flow.indptr[unsigned(first + lane + 1)]
        if _may_overflow(multipliers, size + stop - start, node_count):
            return 0
        for entry in range(unsigned(start), unsigned(stop)):
            slot, size = slot_for(multipliers, index(flow.rows[entry]), size)
            multipliers.lanes[unsigned(slot), unsigned(lane)] = flow.values[entry]
    return size


@step
def _may_overflow(accumulator: SparseAccumulator, size: int, node_count: int) -> bool:
    return min(size, node_count + 1) > len(accumulator.lanes)


@step
def least_value_read(drop_tolerance: float, max_multiplier: float) -> float:
    """Return where to stop reading a column. The bound is halved, as its order holds only within a factor of two."""
    return single(drop_tolerance / 2) / max_multiplier if drop_tolerance else single(0)


@step
def _add_entries(left: Flow, start: int, stop: int, factors: Vector, sums: SparseAccumulator, size: int) -> int:
    """Add entries of L, times a factor for each lane, to the sums. Returns the accumulator's new size."""
    for entry in range(unsigned(start), unsigned(stop)):
        slot, size = slot_for(sums, index(left.rows[entry]), size)
        store(sums.lanes, slot, load(sums.lanes, slot) + factors * left.values[entry])
    return size


@step
def _first_slot(sums: SparseAccumulator, row: int) -> tuple[int, int]:
    """Return the first slot of the row's bucket, and a number that is 0 only if that is the row's own."""
    slot = sums.buckets[bucket_of(sums, row)]
    return slot, index(sums.rows[slot] ^ row)


@step
def _add_prefix(
    left: Flow, start: int, stop: int, least: float, factors: Vector, sums: SparseAccumulator, size: int
) -> int:
    """Like `_add_entries`, but stop at the first stride that begins below `least`.

    The long columns of a batch share most of their rows, so a stride's rows mostly have their slots already.
    """
    rows, values = left.rows, left.values
    batch = sums.lanes
    while start + STRIDE <= stop and values[unsigned(start)] >= least:
        first, second, third, fourth = unsigned(start), unsigned(start + 1), unsigned(start + 2), unsigned(start + 3)
        a, misses_a = _first_slot(sums, rows[first])
        b, misses_b = _first_slot(sums, rows[second])
        c, misses_c = _first_slot(sums, rows[third])
        d, misses_d = _first_slot(sums, rows[fourth])
        if not misses_a | misses_b | misses_c | misses_d:
            store(batch, a, load(batch, a) + factors * values[first])
            store(batch, b, load(batch, b) + factors * values[second])
            store(batch, c, load(batch, c) + factors * values[third])
            store(batch, d, load(batch, d) + factors * values[fourth])
        else:
            size = _add_entries(left, start, start + STRIDE, factors, sums, size)
        start += STRIDE
    if start < stop and values[unsigned(start)] >= least:
        size = _add_entries(left, start, stop, factors, sums, size)
    return size


@step
def expand(left: Flow, workspace: Workspace, multiplier_count: int, drop_tolerance: float) -> tuple[int, int]:
    """Add up (L M)[i, j] = Σ_k L[i, k] M[k, j], and empty the multipliers.

    Return the size of the sums' accumulator, or 0 where it may overflow, and a bound on the entries that were read.
    """
    multipliers = workspace.multipliers
    sums = workspace.sums
    sums.rows[0] = NO_ROW
    size = signed(1)
    products = 0
    largest_terms = spread(1e-38)
    for multiplier in range(1, multiplier_count):
        inner = multipliers.rows[multiplier]
        prefetch(left.indptr, inner)
        largest_terms = larger(largest_terms, load(multipliers.lanes, multiplier) * left.peaks[inner])
    for multiplier in range(1, multiplier_count):
        soon = left.indptr[multipliers.rows[unsigned(min(multiplier + _LOOKAHEAD, multiplier_count - 1))]]
        prefetch(left.rows, soon)
        prefetch(left.values, soon)
        inner = multipliers.rows[multiplier]
        factors = load(multipliers.lanes, multiplier)
        forget_row(multipliers, multiplier)
        store(multipliers.lanes, multiplier, spread(0))
        start, stop = left.indptr[inner], left.indptr[inner + 1]
        if _may_overflow(sums, size + stop - start, len(left.peaks)):
            return 0, products
        products += stop - start
        if stop - start <= CONFIG.short_column:
            size = _add_entries(left, start, stop, factors, sums, size)
        else:
            least = least_value_read(drop_tolerance, largest_lane(factors / largest_terms))
            size = _add_prefix(left, start, stop, least, factors, sums, size)
    return size, products
