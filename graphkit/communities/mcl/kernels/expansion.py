"""One round of Markov clustering: Γ_r(prune(L M)), where M is the flow, and so is the left factor L at expansion 2.

Neighbouring nodes send their flow through much the same nodes, so Gustavson's sparse product runs on LANES
columns at once: each entry of L is read once, and added to all in one instruction. The order of a column's sums, and so
its rounding, depends on the columns of its own component that share its batch, and on no others.
"""

from typing import NamedTuple, Self

import numpy as np

from graphkit.communities.mcl.config import CONFIG
from graphkit.communities.mcl.kernels.pruning import (
    BIN_COUNT,
    Histogram,
    Pruning,
    SparseColumn,
    drop_tail,
    inflate,
    limit_entries,
    mass_below,
    write_falling,
)
from graphkit.runtime import checks, lanes
from graphkit.runtime.arrays import Flags, Indices, Longs, Singles
from graphkit.runtime.jit import index, kernel, signed, single, step, unsigned
from graphkit.runtime.lanes import COUNT, FLOOR, LANES, MASS, PEAK
from graphkit.runtime.simd import above_floor, add_scaled, clear, lowest_bit, tally
from graphkit.sparse.csr import Csr

_ALL = 4.0  # This limit is above any value.
_LEAST_FLOOR = 1e-18  # A lane holds zeros in the rows of other lanes, which must never pass.
_TIED = 1 - 1e-5  # Entries this near the largest differ from it only by rounding.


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


class SparseAccumulator(NamedTuple):
    """LANES sparse columns side by side, with a slot for each row that any of them has. Empty between uses."""

    slots: Indices
    """By row: its slot, or 0."""
    rows: Indices
    lanes: Singles

    @classmethod
    def empty(cls, node_count: int, slots: int) -> Self:
        return cls(np.zeros(node_count, np.uint32), np.empty(slots, np.uint32), lanes.lane_rows(slots))

    def validate(self) -> None:
        checks.require(not self.slots.any() and not self.lanes.any(), "an accumulator is empty between uses")


class ExpansionWorkspace(NamedTuple):
    """One thread's buffers. `multipliers` holds a batch of columns of M, and `sums` the same columns of L M."""

    multipliers: SparseAccumulator
    sums: SparseAccumulator
    max_multipliers: Singles
    """By slot of `multipliers`: the largest multiplier, relative to its lane's largest term."""
    tallies: Singles
    counts: Longs
    """By lane: how much of its row of `rows` and `values` is in use."""
    rows: Indices
    values: Singles
    bits: Indices
    bins: Histogram

    @classmethod
    def empty(cls, node_count: int, slots: int) -> Self:
        """Make room for batches whose columns together have fewer than `slots` distinct rows."""
        values = np.empty((LANES, slots), np.float32)
        return cls(
            multipliers=SparseAccumulator.empty(node_count, slots),
            sums=SparseAccumulator.empty(node_count, slots),
            max_multipliers=np.zeros(slots, np.float32),
            tallies=lanes.lane_rows(4),
            counts=np.zeros(LANES, np.int64),
            rows=np.empty(values.shape, np.uint32),
            values=values,
            bits=values.view(np.uint32),
            bins=Histogram(np.zeros(BIN_COUNT, np.int32), np.zeros(BIN_COUNT, np.float32)),
        )


def workspace_bytes(node_count: int, slots: int) -> int:
    """Count the four-byte numbers of a workspace: two a node, two a bin, and by slot three and four more a lane."""
    return 4 * (2 * node_count + 2 * BIN_COUNT + (3 + 4 * LANES) * slots)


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
def count_products(left: Flow, flow: Flow, products: Longs) -> None:
    """Estimate, from a sample of each column's entries, the multiplications that its expansion needs."""
    for source in range(len(products)):
        first, last, total = flow.indptr[source], flow.indptr[source + 1], 0
        stride = (last - first) // 8 + 1
        for entry in range(first, last, stride):
            total += left.indptr[flow.rows[entry] + 1] - left.indptr[flow.rows[entry]]
        products[source] = total * stride


@step
def _slot(accumulator: SparseAccumulator, row: int, size: int) -> tuple[int, int]:
    slot = signed(accumulator.slots[row])
    if slot == 0:
        accumulator.slots[row], accumulator.rows[size] = size, row
        return size, size + 1
    return slot, size


@step
def _may_overflow(accumulator: SparseAccumulator, size: int) -> bool:
    return min(size, len(accumulator.slots) + 1) > len(accumulator.rows)


@step
def largest_term(left_peaks: Singles, flow: Flow, column: int) -> float:
    """Return max over i and k of L[i, k] M[k, column]."""
    largest = single(0)
    for entry in range(flow.indptr[column], flow.indptr[column + 1]):
        largest = max(largest, flow.values[entry] * left_peaks[flow.rows[entry]])
    return largest


@step
def _gather_multipliers(
    left: Flow, flow: Flow, first: int, is_converged: Flags, tail: float, workspace: ExpansionWorkspace
) -> int:
    """Lay a batch of columns of M side by side, less those M[k, j] whose column k of L is too flat to matter.

    Returns the size of the accumulator, or 0 where it has too few slots.
    """
    multipliers, size = workspace.multipliers, 1
    for lane in range(len(is_converged)):
        if is_converged[lane]:
            continue
        entries = range(flow.indptr[first + lane], flow.indptr[first + lane + 1])
        if _may_overflow(multipliers, size + len(entries)):
            return 0
        largest = largest_term(left.peaks, flow, first + lane)
        allowance = largest * single(CONFIG.skipped_terms * tail)
        for entry in entries:
            inner = index(flow.rows[entry])
            term_bound = flow.values[entry] * left.peaks[inner]
            if term_bound <= allowance and left.peaks[inner] < CONFIG.flat_peak:
                allowance -= term_bound
            else:
                slot, size = _slot(multipliers, inner, size)
                multipliers.lanes[slot, lane] = flow.values[entry]
                workspace.max_multipliers[slot] = max(workspace.max_multipliers[slot], flow.values[entry] / largest)
    return size


@step
def least_value_read(drop_tolerance: float, max_multiplier: float) -> float:
    """Return where to stop reading a column. The bound is halved, as its order holds only within a factor of two."""
    return single(drop_tolerance / 2 / max_multiplier) if drop_tolerance else single(0)


@step
def _expand(left: Flow, workspace: ExpansionWorkspace, multiplier_count: int, drop_tolerance: float) -> int:
    """Expansion: (L M)[i, j] = Σ_k L[i, k] M[k, j]. Returns the accumulator's size, or 0 where it overflows."""
    multipliers, sums, size = workspace.multipliers, workspace.sums, 1
    for multiplier in range(1, multiplier_count):
        inner = multipliers.rows[multiplier]
        length = left.indptr[inner + 1] - left.indptr[inner]
        if _may_overflow(sums, size + length):
            return 0
        is_long = length > CONFIG.short_column
        least = least_value_read(drop_tolerance, workspace.max_multipliers[multiplier]) if is_long else single(0)
        for entry in range(unsigned(left.indptr[inner]), unsigned(left.indptr[inner + 1])):
            if left.values[entry] < least:
                break
            slot, size = _slot(sums, index(left.rows[entry]), size)
            add_scaled(sums.lanes, slot, multipliers.lanes, multiplier, left.values[entry])
        multipliers.slots[inner], workspace.max_multipliers[multiplier] = 0, 0
        clear(multipliers.lanes, multiplier)
    return size


@step
def _tally_all(workspace: ExpansionWorkspace, size: int) -> None:
    for row in (PEAK, MASS, COUNT):
        clear(workspace.tallies, row)
    for slot in range(1, size):
        tally(workspace.sums.lanes, slot, workspace.tallies)


@step
def _set_floors(workspace: ExpansionWorkspace, size: int, pruning: Pruning) -> int:
    """Find for each lane a floor below which nothing survives pruning. Returns a bit for each lane whose floor is
    simply the cutoff; the others lost too much mass to it, and reach lower to recover some."""
    tallies, passing, has_recovery = workspace.tallies, 0, False
    for lane in range(LANES):
        tallies[FLOOR, lane] = max(pruning.cutoff, _LEAST_FLOOR)
    _tally_all(workspace, size)
    # After inflation, all entries below this share of the peak together hold at most a quarter of the tail.
    least_ratio = (pruning.tail / pruning.recover / 4) ** (1 / pruning.inflation)
    for lane in range(LANES):
        if (
            tallies[MASS, lane] >= pruning.least_mass
            or tallies[COUNT, lane] >= pruning.recover
            or tallies[PEAK, lane] == 0
        ):
            passing |= 1 << lane
        else:
            tallies[FLOOR, lane], has_recovery = max(pruning.cutoff / 4, _LEAST_FLOOR), True
    if has_recovery:
        _tally_all(workspace, size)
    for lane in range(LANES):
        is_enough = passing >> lane & 1 or tallies[COUNT, lane] >= pruning.recover
        # A cutoff above the whole column leaves its largest entries, as the flow has to go somewhere.
        floor = min(tallies[FLOOR, lane], _TIED * tallies[PEAK, lane]) if is_enough else 0.0
        tallies[FLOOR, lane] = max(floor, least_ratio * tallies[PEAK, lane], _LEAST_FLOOR)
    return passing


@step
def _extract_columns(workspace: ExpansionWorkspace, size: int) -> None:
    """Empty the accumulator into a list for each lane, keeping the entries that reach the lane's floor."""
    sums = workspace.sums
    for lane in range(LANES):
        workspace.counts[lane] = 0
    for slot in range(1, size):
        lanes = above_floor(sums.lanes, slot, workspace.tallies)
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            place = unsigned(workspace.counts[lane])
            workspace.rows[lane, place], workspace.values[lane, place] = sums.rows[slot], sums.lanes[slot, lane]
            workspace.counts[lane] += 1
        sums.slots[sums.rows[slot]] = 0
        clear(sums.lanes, slot)


@step
def _prune_and_inflate(
    workspace: ExpansionWorkspace, lane: int, passes_cutoff: bool, pruning: Pruning, out: Flow, place: int
) -> tuple[float, float]:
    """Prune one lane and write Γ_r(x) = x^r / Σ x^r into column `place` of `out`.

    Returns its chaos, (max x − Σ x²) times the number of entries, and the mass pruned.
    """
    column = SparseColumn(workspace.rows[lane], workspace.values[lane], workspace.bits[lane])
    count = limit_entries(column, workspace.bins, workspace.counts[lane], passes_cutoff, pruning)
    kept = mass_below(column.values, count, single(_ALL))
    inflate(column, count, workspace.tallies[PEAK, lane], pruning.inflation)
    inflated = mass_below(column.values, count, single(_ALL))
    count = drop_tail(column, count, inflated, pruning.tail)
    total, squares, used = mass_below(column.values, count, single(_ALL)), 0.0, out.indptr[place]
    for entry in range(count):
        squares += column.values[entry] * column.values[entry]
    write_falling(column, workspace.bins, count, total, out.rows[used:], out.values[used:])
    out.indptr[place + 1], out.peaks[place] = used + count, 1 / total
    return count * (1 - squares / total) / total, max(1 - kept * total / inflated, 0.0)


@step
def _copy_column(flow: Flow, source: int, out: Flow, place: int) -> None:
    used = out.indptr[place]
    for entry in range(flow.indptr[source], flow.indptr[source + 1]):
        out.rows[used], out.values[used] = flow.rows[entry], flow.values[entry]
        used += 1
    out.indptr[place + 1], out.peaks[place] = used, flow.peaks[source]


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
    done, batch_entries = 0, LANES * min(pruning.recover, len(left.peaks))
    while done < len(out.peaks) and out.indptr[done] + batch_entries <= len(out.rows):
        batch, width = first + done, 1
        while done + width < len(out.peaks) and not schedule.opens_batch[batch + width]:
            width += 1
        multiplier_count = _gather_multipliers(
            left, flow, batch, schedule.is_converged[batch : batch + width], pruning.tail, workspace
        )
        size = _expand(left, workspace, multiplier_count, pruning.drop_tolerance) if multiplier_count else 0
        if size == 0:
            return done, True
        passing = _set_floors(workspace, size, pruning)
        _extract_columns(workspace, size)
        for lane in range(width):
            if schedule.is_converged[batch + lane]:
                _copy_column(flow, batch + lane, out, done + lane)
            else:
                chaos, pruned = _prune_and_inflate(workspace, lane, passing >> lane & 1 == 1, pruning, out, done + lane)
                measures.chaos[batch + lane], measures.pruned[batch + lane] = chaos, pruned
        done += width
    return done, False
