"""One round of Markov clustering: Γ_r(prune(L M)), where M is the flow, and so is the left factor L at expansion 2.

Neighbouring nodes send their flow through much the same nodes, so Gustavson's sparse product runs on LANES
columns at once: each entry of L is read once, and added to all in one instruction. The order of a column's sums, and so
its rounding, depends on the columns of its own component that share its batch, and on no others.
"""

from typing import NamedTuple, Self

import numpy as np

from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.kernels.pruning import Pruning
from graphkit.communities.mcl.kernels.survivors import prune_and_inflate, write_survivors
from graphkit.communities.mcl.kernels.workspace import (
    CHAOS,
    COUNT,
    PRUNED,
    SCALE,
    ExpansionWorkspace,
    SparseAccumulator,
)
from graphkit.runtime import checks
from graphkit.runtime.arrays import Flags, Indices, Longs, Singles
from graphkit.runtime.jit import index, kernel, signed, single, step, unsigned
from graphkit.runtime.lanes import LANES
from graphkit.runtime.simd import lowest_bit, prefetch
from graphkit.runtime.vectors import Vector, larger, largest_lane, load, spread, store
from graphkit.sparse.csr import Csr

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
        rows, values = np.empty(entries, np.uint32), np.empty(entries, np.float32)
        return cls(np.zeros(columns + 1, np.int64), rows, values, np.empty(columns, np.float32))

    def validate(self) -> None:
        checks.require(len(self.indptr) == len(self.peaks) + 1, "a flow has a peak for each column")
        checks.require((np.diff(self.indptr) >= 0).all(), "a flow's columns follow one another")
        checks.require(self.indptr[-1] <= len(self.rows) == len(self.values), "a flow's arrays hold all its entries")

    def require_stochastic(self) -> None:
        """This is apart from `validate`, because kernels also take blank flows and prefixes of columns."""
        columns = np.repeat(np.arange(len(self.peaks)), np.diff(self.indptr))
        sums = np.bincount(columns, self.values, len(self.peaks))
        checks.require((self.values >= 0).all() and np.allclose(sums, 1, atol=1e-3), "each column sums to 1")


class BatchSchedule(NamedTuple):
    """For each column: whether a batch of up to LANES columns begins at it, and whether its component has converged."""

    opens_batch: Flags
    is_converged: Flags


class ColumnMeasures(NamedTuple):
    """For each column: its chaos, which is zero once its values are all equal, and the mass that pruning took."""

    chaos: Singles
    pruned: Singles


def first_flow(rows: Csr, first: int, loops: str) -> Flow:
    """Return the first flow's columns for these rows of the graph, which begin at node `first`."""
    flow = Flow.empty(rows.node_count, len(rows.indices) + rows.node_count)
    _add_loops_and_normalise(rows, first, {"heaviest": -1.0, "one": 1.0, "none": 0.0}[loops], flow)
    flow = flow._replace(rows=flow.rows[: flow.indptr[-1]], values=flow.values[: flow.indptr[-1]])
    if checks.ENABLED:
        flow.require_stochastic()
    return flow


@kernel
def _add_loops_and_normalise(graph: Csr, first: int, loops: float, flow: Flow) -> None:
    """M[i, j] = A[i, j] / Σ_k A[k, j], where a loop of weight `loops` replaces A[j, j]; -1 means the heaviest edge."""
    used = 0
    for row in range(len(flow.peaks)):
        node, edges, heaviest = first + row, range(graph.indptr[row], graph.indptr[row + 1]), 0.0
        for edge in edges:
            heaviest = max(heaviest, graph.weights[edge] if graph.indices[edge] != node else 0.0)
        loop = 1.0 if heaviest == 0 else heaviest if loops < 0 else loops
        unit = max(heaviest, loop)
        total = loop / unit
        for edge in edges:
            total += graph.weights[edge] / unit if graph.indices[edge] != node else 0.0
        flow.rows[used], flow.values[used], flow.peaks[row] = node, loop / unit / total, 1 / total
        if loop > 0:
            used += 1
        for edge in edges:
            if graph.indices[edge] != node:
                flow.rows[used], flow.values[used] = graph.indices[edge], graph.weights[edge] / unit / total
                used += 1
        flow.indptr[row + 1] = used


@kernel
def mark_batches(component_bounds: Longs, opens_batch: Flags) -> None:
    """Cut each component at multiples of LANES from its own start. Small components share a batch, whole."""
    opened = -LANES
    for component in range(len(component_bounds) - 1):
        first, last = component_bounds[component], component_bounds[component + 1]
        if last - opened > LANES:
            for opened in range(first, last, LANES):
                opens_batch[opened] = True


@kernel
def count_products(left: Flow, flow: Flow, spacing: int, products: Longs) -> None:
    """Estimate, from a sample of its entries, the multiplications that each `spacing`-th column's expansion needs."""
    for place in range(len(products)):
        first, last, total = flow.indptr[place * spacing], flow.indptr[place * spacing + 1], 0
        stride = (last - first) // 8 + 1
        for entry in range(first, last, stride):
            total += left.indptr[flow.rows[entry] + 1] - left.indptr[flow.rows[entry]]
        products[place] = total * stride


@step
def _slot(accumulator: SparseAccumulator, row: int, size: int) -> tuple[int, int]:
    """Return the row's slot and the accumulator's new size. It does not branch, as new rows come unpredictably."""
    known = signed(accumulator.slots[row])
    slot = known if known else size
    accumulator.slots[row], accumulator.rows[unsigned(size)] = slot, row
    return slot, size + (known == 0)


@step
def _may_overflow(accumulator: SparseAccumulator, size: int) -> bool:
    return min(size, len(accumulator.slots) + 1) > len(accumulator.lanes)


@step
def _moving_lanes(left: Flow, flow: Flow, first: int, width: int, is_converged: Flags) -> int:
    """Return a bit for each column of a batch that may change.

    A column cannot where its component has converged, or where all its flow goes to a node that keeps all its own.
    """
    moving = 0
    for lane in range(width):
        column = unsigned(first + lane)
        start = flow.indptr[column]
        target = flow.rows[unsigned(start)]
        onward = left.indptr[target]
        is_settled = (flow.indptr[column + unsigned(1)] - start == 1) & (left.indptr[target + index(1)] - onward == 1)
        is_settled = is_settled and left.rows[unsigned(onward)] == target
        moving |= (not (is_settled | is_converged[column])) << lane
    return moving


@step
def _gather_multipliers(flow: Flow, first: int, moving: int, multipliers: SparseAccumulator) -> int:
    """Lay a batch's moving columns of M side by side. Returns the accumulator's size, or 0 where it overflows."""
    size = 1
    while moving:
        lane, moving = lowest_bit(moving), moving & moving - 1
        start, stop = flow.indptr[unsigned(first + lane)], flow.indptr[unsigned(first + lane + 1)]
        if _may_overflow(multipliers, size + stop - start):
            return 0
        for entry in range(unsigned(start), unsigned(stop)):
            slot, size = _slot(multipliers, index(flow.rows[entry]), size)
            multipliers.lanes[unsigned(slot), unsigned(lane)] = flow.values[entry]
    return size


@step
def least_value_read(drop_tolerance: float, max_multiplier: float) -> float:
    """Return where to stop reading a column. The bound is halved, as its order holds only within a factor of two."""
    return single(drop_tolerance / 2) / max_multiplier if drop_tolerance else single(0)


@step
def _add_entries(left: Flow, start: int, stop: int, factors: Vector, sums: SparseAccumulator, size: int) -> int:
    """Add entries of L, times a factor for each lane, to the sums. Returns the accumulator's new size."""
    for entry in range(unsigned(start), unsigned(stop)):
        slot, size = _slot(sums, index(left.rows[entry]), size)
        store(sums.lanes, slot, load(sums.lanes, slot) + factors * left.values[entry])
    return size


@step
def _add_prefix(
    left: Flow, start: int, stop: int, least: float, factors: Vector, sums: SparseAccumulator, size: int
) -> int:
    """Like `_add_entries`, but stop at the first stride that begins below `least`.

    The long columns of a batch share most of their rows, so a stride's rows mostly have their slots already.
    """
    rows, values, slots, batch = left.rows, left.values, sums.slots, sums.lanes
    while start + STRIDE <= stop and values[unsigned(start)] >= least:
        first, second, third, fourth = unsigned(start), unsigned(start + 1), unsigned(start + 2), unsigned(start + 3)
        a, b, c, d = slots[rows[first]], slots[rows[second]], slots[rows[third]], slots[rows[fourth]]
        if min(a, b, c, d):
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
def _expand(left: Flow, workspace: ExpansionWorkspace, multiplier_count: int, drop_tolerance: float) -> int:
    """Expansion: (L M)[i, j] = Σ_k L[i, k] M[k, j]. Returns the accumulator's size, or 0 where it overflows."""
    multipliers, sums, size, largest_terms = workspace.multipliers, workspace.sums, 1, spread(1e-38)
    for multiplier in range(1, multiplier_count):
        inner = multipliers.rows[multiplier]
        prefetch(left.indptr, inner)
        largest_terms = larger(largest_terms, load(multipliers.lanes, multiplier) * left.peaks[inner])
    for multiplier in range(1, multiplier_count):
        soon = left.indptr[multipliers.rows[unsigned(min(multiplier + _LOOKAHEAD, multiplier_count - 1))]]
        prefetch(left.rows, soon)
        prefetch(left.values, soon)
        inner, factors = multipliers.rows[multiplier], load(multipliers.lanes, multiplier)
        multipliers.slots[inner] = 0
        store(multipliers.lanes, multiplier, spread(0))
        start, stop = left.indptr[inner], left.indptr[inner + 1]
        if _may_overflow(sums, size + stop - start):
            return 0
        if stop - start <= CONFIG.short_column:
            size = _add_entries(left, start, stop, factors, sums, size)
        else:
            least = least_value_read(drop_tolerance, largest_lane(factors / largest_terms))
            size = _add_prefix(left, start, stop, least, factors, sums, size)
    return size


@step
def _copy_column(flow: Flow, source: int, out: Flow, place: int) -> None:
    used, entry, stop = out.indptr[place], flow.indptr[source], flow.indptr[source + unsigned(1)]
    while True:  # No column is empty, and most have one entry: a `for` loop's vectorised form would be slower.
        out.rows[unsigned(used)], out.values[unsigned(used)] = flow.rows[unsigned(entry)], flow.values[unsigned(entry)]
        used, entry = used + 1, entry + 1
        if entry >= stop:
            break
    out.indptr[place + unsigned(1)], out.peaks[place] = used, flow.peaks[source]


@kernel
def expand_and_inflate(
    left: Flow,
    flow: Flow,
    first: int,
    schedule: BatchSchedule,
    pruning: Pruning,
    workspace: ExpansionWorkspace,
    out: Flow,
    measures: ColumnMeasures,
) -> tuple[int, bool]:
    """Write the columns of left × flow from `first` on, pruned and inflated, into `out` while it has room.

    Returns how many it wrote, and whether it stopped because the workspace overflowed, which leaves that unusable.
    """
    done = 0
    figures = workspace.figures
    longest_column = max(pruning.select, pruning.recover)  # A kernel cannot read the property.
    batch_entries = LANES * min(longest_column, len(left.peaks))
    # After inflation, all entries below this share of the peak together hold at most a quarter of the tail.
    least_ratio = (pruning.tail / longest_column / 4) ** (1 / pruning.inflation)
    while done < len(out.peaks) and out.indptr[done] + batch_entries <= len(out.rows):
        batch, width = first + done, 1
        while done + width < len(out.peaks) and not schedule.opens_batch[batch + width]:
            width += 1
        moving, size, survivors = _moving_lanes(left, flow, batch, width, schedule.is_converged), 0, 0
        if moving:
            multiplier_count = _gather_multipliers(flow, batch, moving, workspace.multipliers)
            size = _expand(left, workspace, multiplier_count, pruning.drop_tolerance) if multiplier_count else 0
            if size == 0:
                return done, True
            size, survivors = prune_and_inflate(workspace, size, pruning, least_ratio)
        for lane in range(width):
            column, place = unsigned(batch + lane), unsigned(done + lane)
            if moving >> lane & 1:
                out.indptr[place + unsigned(1)] = out.indptr[place] + int(figures[COUNT, lane])
                out.peaks[place] = figures[SCALE, lane]
                measures.chaos[column], measures.pruned[column] = figures[CHAOS, lane], figures[PRUNED, lane]
            else:
                _copy_column(flow, column, out, place)
        if moving:
            write_survivors(workspace, survivors, out.indptr[done : done + width], out.rows, out.values)
        for slot in range(size):
            store(workspace.sums.lanes, slot, spread(0))
        done += width
    return done, False
