"""One round of Markov clustering.

Neighbouring nodes send their flow through much the same nodes, so LANES columns are expanded together: each entry
that they need is read once, and added to all of them in one instruction. The order of a column's sums, and so
its rounding, depends on the columns of its own component that share its batch, and on no others.
"""

from typing import NamedTuple

from graphkit.communities.mcl.kernels.pruning import (
    Bins,
    Column,
    Pruning,
    drop_tail,
    inflate,
    limit_entries,
    mass_below,
    write_falling,
)
from graphkit.runtime.arrays import Flags, Indices, Ints, Longs, Singles
from graphkit.runtime.jit import index, kernel, signed, single, step, unsigned
from graphkit.runtime.simd import COUNT, FLOOR, LANES, MASS, PEAK, above_floor, add_scaled, clear, lowest_bit, tally
from graphkit.sparse.csr import Csr

_NEGLIGIBLE = 0.1  # of the tail's share, as the most that skipped terms may move an entry beside the largest
_SHORT_COLUMN = 32  # cheap to take whole
_ALL = 4.0  # above any value
_LEAST_FLOOR = 1e-18  # A lane holds zeros in the rows of other lanes, which must never pass.
_TIED = 1 - 1e-5  # Entries this near the largest differ from it only by rounding.


class Flow(NamedTuple):
    """A column-stochastic matrix: column j is where the flow from node j goes."""

    indptr: Longs
    rows: Indices
    values: Singles
    peaks: Singles
    """Each column's largest value."""


class Schedule(NamedTuple):
    """For each column: whether a batch of up to LANES columns begins at it, and whether its component has settled."""

    opens_batch: Flags
    is_settled: Flags


class Measures(NamedTuple):
    """For each column: its chaos, which is zero once its values are all equal, and the mass that pruning took."""

    chaos: Singles
    pruned: Singles


class Table(NamedTuple):
    """LANES sparse columns side by side, with a slot for each row that any of them has. Empty between uses."""

    slots: Indices
    """By row: its slot, or 0."""
    rows: Indices
    lanes: Singles


class Bench(NamedTuple):
    shares: Table
    sums: Table
    pulls: Singles
    """By slot of `shares`: the largest share, as a multiple of its lane's largest term."""
    tallies: Singles
    counts: Longs
    """By lane: how much of its row of `rows` and `values` is in use."""
    rows: Indices
    values: Singles
    bits: Indices
    bins: Bins


@kernel
def start(graph: Csr, first: int, loops: float, flow: Flow) -> None:
    """Give each node from `first` on its loop in place of any it has, and normalise. A loop of -1 is as heavy as the
    heaviest edge."""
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
        used += loop > 0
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
def count_products(onward: Flow, flow: Flow, products: Longs) -> None:
    """For each column, an estimate from a sample of its entries of the multiplications that it needs."""
    for source in range(len(products)):
        first, last, total = flow.indptr[source], flow.indptr[source + 1], 0
        stride = (last - first) // 8 + 1
        for entry in range(first, last, stride):
            total += onward.indptr[flow.rows[entry] + 1] - onward.indptr[flow.rows[entry]]
        products[source] = total * stride


@step
def _slot(table: Table, row: int, size: int) -> tuple[int, int]:
    slot = signed(table.slots[row])
    if slot == 0:
        table.slots[row], table.rows[size] = size, row
        return size, size + 1
    return slot, size


@step
def _may_overflow(table: Table, size: int) -> bool:
    return min(size, len(table.slots) + 1) > len(table.rows)


@step
def _gather_shares(onward: Flow, flow: Flow, first: int, is_settled: Flags, tail: float, bench: Bench) -> int:
    """Lay the columns side by side, less the entries whose onward flow is spread too thin to matter.

    Returns the size of the table, or 0 where it has too few slots.
    """
    shares, size = bench.shares, 1
    for lane in range(len(is_settled)):
        if is_settled[lane]:
            continue
        entries, largest = range(flow.indptr[first + lane], flow.indptr[first + lane + 1]), single(0)
        if _may_overflow(shares, size + len(entries)):
            return 0
        for entry in entries:
            largest = max(largest, flow.values[entry] * onward.peaks[flow.rows[entry]])
        allowance = largest * single(_NEGLIGIBLE * tail)
        for entry in entries:
            middle = index(flow.rows[entry])
            most = flow.values[entry] * onward.peaks[middle]
            if most <= allowance and onward.peaks[middle] < 1e-4:
                allowance -= most
            else:
                slot, size = _slot(shares, middle, size)
                shares.lanes[slot, lane] = flow.values[entry]
                bench.pulls[slot] = max(bench.pulls[slot], flow.values[entry] / largest)
    return size


@step
def _least_read(faint: float, pull: float) -> float:
    return single(faint / 2 / pull) if faint else single(0)


@step
def _expand(onward: Flow, bench: Bench, share_count: int, faint: float) -> int:
    """Sum the product's terms. Returns the size of their table, or 0 where it has too few slots."""
    shares, sums, size = bench.shares, bench.sums, 1
    for share in range(1, share_count):
        middle = shares.rows[share]
        length = onward.indptr[middle + 1] - onward.indptr[middle]
        if _may_overflow(sums, size + length):
            return 0
        least = _least_read(faint, bench.pulls[share]) if length > _SHORT_COLUMN else single(0)
        for entry in range(unsigned(onward.indptr[middle]), unsigned(onward.indptr[middle + 1])):
            if onward.values[entry] < least:
                break
            slot, size = _slot(sums, index(onward.rows[entry]), size)
            add_scaled(sums.lanes, slot, shares.lanes, share, onward.values[entry])
        shares.slots[middle], bench.pulls[share] = 0, 0
        clear(shares.lanes, share)
    return size


@step
def _tally_all(bench: Bench, size: int) -> None:
    for row in (PEAK, MASS, COUNT):
        clear(bench.tallies, row)
    for slot in range(1, size):
        tally(bench.sums.lanes, slot, bench.tallies)


@step
def _set_floors(bench: Bench, size: int, rules: Pruning) -> int:
    """Find for each lane a floor below which nothing survives pruning. Returns a bit for each lane whose floor is
    simply the cutoff; the others lost too much mass to it, and reach lower to recover some."""
    tallies, passing, has_recovery = bench.tallies, 0, False
    for lane in range(LANES):
        tallies[FLOOR, lane] = max(rules.cutoff, _LEAST_FLOOR)
    _tally_all(bench, size)
    dim = (rules.tail / rules.recover / 4) ** (1 / rules.inflation)  # all such entries together are a small tail
    for lane in range(LANES):
        if tallies[MASS, lane] >= rules.least_mass or tallies[COUNT, lane] >= rules.recover or tallies[PEAK, lane] == 0:
            passing |= 1 << lane
        else:
            tallies[FLOOR, lane], has_recovery = max(rules.cutoff / 4, _LEAST_FLOOR), True
    if has_recovery:
        _tally_all(bench, size)
    for lane in range(LANES):
        is_enough = passing >> lane & 1 or tallies[COUNT, lane] >= rules.recover
        # A cutoff above the whole column leaves its largest entries, as the flow has to go somewhere.
        floor = min(tallies[FLOOR, lane], _TIED * tallies[PEAK, lane]) if is_enough else 0.0
        tallies[FLOOR, lane] = max(floor, dim * tallies[PEAK, lane], _LEAST_FLOOR)
    return passing


@step
def _deal_out(bench: Bench, size: int) -> None:
    """Empty the table into a list for each lane."""
    sums = bench.sums
    for lane in range(LANES):
        bench.counts[lane] = 0
    for slot in range(1, size):
        lanes = above_floor(sums.lanes, slot, bench.tallies)
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            place = unsigned(bench.counts[lane])
            bench.rows[lane, place], bench.values[lane, place] = sums.rows[slot], sums.lanes[slot, lane]
            bench.counts[lane] += 1
        sums.slots[sums.rows[slot]] = 0
        clear(sums.lanes, slot)


@step
def _finish(bench: Bench, lane: int, passes_cutoff: bool, rules: Pruning, out: Flow, place: int) -> tuple[float, float]:
    """Prune and inflate one lane into column `place` of `out`. Returns its chaos, and the mass pruned."""
    column = Column(bench.rows[lane], bench.values[lane], bench.bits[lane])
    count = limit_entries(column, bench.bins, bench.counts[lane], passes_cutoff, rules)
    kept = mass_below(column.values, count, single(_ALL))
    inflate(column, count, bench.tallies[PEAK, lane], rules.inflation)
    inflated = mass_below(column.values, count, single(_ALL))
    count = drop_tail(column, count, inflated, rules.tail)
    total, squares, used = mass_below(column.values, count, single(_ALL)), 0.0, out.indptr[place]
    for entry in range(count):
        squares += column.values[entry] * column.values[entry]
    write_falling(column, bench.bins, count, total, out.rows[used:], out.values[used:])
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
def advance(
    onward: Flow,
    flow: Flow,
    first: int,
    schedule: Schedule,
    rules: Pruning,
    bench: Bench,
    out: Flow,
    measures: Measures,
) -> tuple[int, bool]:
    """Write the columns of onward × flow from `first` on, pruned and inflated, into `out` while it has room.

    Returns how many it wrote, and whether it stopped because the bench is too small, which leaves that unusable.
    """
    done, batch_entries = 0, LANES * min(rules.recover, len(onward.peaks))
    while done < len(out.peaks) and out.indptr[done] + batch_entries <= len(out.rows):
        batch, width = first + done, 1
        while done + width < len(out.peaks) and not schedule.opens_batch[batch + width]:
            width += 1
        share_count = _gather_shares(onward, flow, batch, schedule.is_settled[batch : batch + width], rules.tail, bench)
        size = _expand(onward, bench, share_count, rules.faint) if share_count else 0
        if size == 0:
            return done, True
        passing = _set_floors(bench, size, rules)
        _deal_out(bench, size)
        for lane in range(width):
            if schedule.is_settled[batch + lane]:
                _copy_column(flow, batch + lane, out, done + lane)
            else:
                chaos, pruned = _finish(bench, lane, passing >> lane & 1 == 1, rules, out, done + lane)
                measures.chaos[batch + lane], measures.pruned[batch + lane] = chaos, pruned
        done += width
    return done, False


@kernel
def add_pulls(onward_peaks: Singles, flow: Flow, pulls: Singles) -> None:
    """For each onward column, the strongest pull on it that `advance` can find among these columns."""
    for source in range(len(flow.peaks)):
        entries, largest = range(flow.indptr[source], flow.indptr[source + 1]), single(0)
        for entry in entries:
            largest = max(largest, flow.values[entry] * onward_peaks[flow.rows[entry]])
        for entry in entries:
            pulls[flow.rows[entry]] = max(pulls[flow.rows[entry]], flow.values[entry] / largest, single(1e-30))


@kernel
def measure_heads(onward: Flow, columns: Ints, pulls: Singles, faint: float, lengths: Ints) -> None:
    """How much of each column `advance` reads at that pull; but enough that a long column stays long."""
    for place in range(len(columns)):
        first, last = onward.indptr[columns[place]], onward.indptr[columns[place] + 1]
        least = _least_read(faint, pulls[place])
        end = min(first + _SHORT_COLUMN + 1, last) if faint else last
        while end < last and onward.values[end] >= least:
            end += 1
        lengths[place] = end - first


@kernel
def copy_heads(onward: Flow, columns: Ints, lengths: Ints, out: Flow) -> None:
    used = unsigned(0)
    for place in range(len(columns)):
        first = unsigned(onward.indptr[columns[place]])
        for offset in range(unsigned(lengths[place])):
            out.rows[used + offset], out.values[used + offset] = (
                onward.rows[first + offset],
                onward.values[first + offset],
            )
        used += unsigned(lengths[place])
