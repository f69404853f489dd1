"""One round of Markov clustering, a column at a time: expand, prune, inflate, prune again."""

from typing import NamedTuple

from graphkit.kernels.arrays import Csr, Indices, Ints, Longs, Singles
from graphkit.kernels.jit import kernel, signed, single, step, unsigned

# A positive float's leading bits order it: they make a histogram's bins, 16 to each factor of two.
_BIN_SHIFT = 19
BIN_COUNT = (0x40000000 >> _BIN_SHIFT) + 1

# mcl's default pruning, -P 10000 -S 1100 -R 1400 -pct 90.
_CUTOFF = 1e-4
_SELECT = 1100
MAX_ENTRIES = 1400
_RECOVER_BELOW = 0.9

_NEGLIGIBLE = 1e-5  # of a column's largest entry


class Flow(NamedTuple):
    """A column-stochastic matrix: column j is where the flow from node j goes."""

    indptr: Longs
    rows: Indices
    values: Singles
    peaks: Singles
    """Each column's largest value."""


class Column(NamedTuple):
    """Room to work on one column."""

    sums: Singles
    """By row; all zero between columns."""
    rows: Indices
    values: Singles
    bits: Indices
    """`values` seen as integers."""
    bin_counts: Ints
    bin_masses: Singles


@kernel
def start(graph: Csr, flow: Flow) -> None:
    """Give each node a loop as heavy as its heaviest edge, in place of any it has, and normalise."""
    used = 0
    for node in range(len(flow.peaks)):
        first, last = graph.indptr[node], graph.indptr[node + 1]
        heaviest, total = 0.0, 1.0
        for edge in range(first, last):
            if graph.indices[edge] != node:
                heaviest = max(heaviest, graph.weights[edge])
        for edge in range(first, last):
            if graph.indices[edge] != node:
                total += graph.weights[edge] / heaviest
        flow.rows[used], flow.values[used], flow.peaks[node] = node, 1 / total, 1 / total
        used += 1
        for edge in range(first, last):
            if graph.indices[edge] != node:
                flow.rows[used], flow.values[used] = (graph.indices[edge], graph.weights[edge] / heaviest / total)
                used += 1
        flow.indptr[node + 1] = used


@step
def _skip_below(flow: Flow, source: int) -> float:
    """Terms of the product that stay below this cannot, all together, move an entry that matters."""
    largest = single(0)
    for entry in range(flow.indptr[source], flow.indptr[source + 1]):
        largest = max(largest, flow.values[entry] * flow.peaks[flow.rows[entry]])
    return largest * single(_NEGLIGIBLE)


@kernel
def count_products(flow: Flow, products: Longs) -> None:
    for source in range(len(products)):
        total = 0
        for entry in range(flow.indptr[source], flow.indptr[source + 1]):
            total += flow.indptr[flow.rows[entry] + 1] - flow.indptr[flow.rows[entry]]
        products[source] = total


@step
def _expand(flow: Flow, source: int, column: Column) -> int:
    """Two steps of flow from `source`. Returns how many rows they reach."""
    count = unsigned(0)
    allowance = _skip_below(flow, source) * single(10)
    for entry in range(flow.indptr[source], flow.indptr[source + 1]):
        middle, share = flow.rows[entry], flow.values[entry]
        if share * flow.peaks[middle] <= allowance:
            allowance -= share * flow.peaks[middle]
            continue
        for onward in range(unsigned(flow.indptr[middle]), unsigned(flow.indptr[middle + 1])):
            row = flow.rows[onward]
            before = column.sums[row]
            column.rows[count] = row
            count += unsigned(before == 0)
            column.sums[row] = max(before + share * flow.values[onward], single(1e-30))
    for place in range(count):
        column.values[place] = column.sums[column.rows[place]]
        column.sums[column.rows[place]] = 0
    return signed(count)


@step
def _fill_bins(column: Column, count: int) -> tuple[int, int]:
    """Make a histogram of the values. Returns the lowest and the highest bin in use."""
    lowest, highest = BIN_COUNT, 0
    for place in range(count):
        bin_ = signed(column.bits[place] >> _BIN_SHIFT)
        column.bin_counts[bin_] += 1
        column.bin_masses[bin_] += column.values[place]
        lowest, highest = min(lowest, bin_), max(highest, bin_)
    return lowest, highest


@step
def _keep_largest(column: Column, count: int, wanted: int, highest: int) -> int:
    """Move the `wanted` largest values to the front; within the last bin, the first to come."""
    last_bin = highest
    while wanted > column.bin_counts[last_bin]:
        wanted -= column.bin_counts[last_bin]
        last_bin -= 1
    kept = 0
    for place in range(count):
        bin_ = signed(column.bits[place] >> _BIN_SHIFT)
        keep = (bin_ > last_bin) | ((bin_ == last_bin) & (wanted > 0))
        wanted -= bin_ == last_bin
        column.rows[kept], column.values[kept] = column.rows[place], column.values[place]
        kept += keep
    return kept


@step
def _mass_of_largest(column: Column, wanted: int, highest: int) -> float:
    mass, bin_ = 0.0, highest
    while wanted > column.bin_counts[bin_]:
        wanted -= column.bin_counts[bin_]
        mass += column.bin_masses[bin_]
        bin_ -= 1
    return float(mass + column.bin_masses[bin_] * wanted / column.bin_counts[bin_])


@step
def _keep_from(column: Column, count: int, least: float) -> int:
    kept = 0
    for place in range(count):
        value = column.values[place]
        column.rows[kept], column.values[kept] = column.rows[place], value
        kept += value >= least
    return kept


@step
def _prune_as_mcl(column: Column, count: int) -> int:
    above, mass = 0, single(0)
    for place in range(count):
        is_above = column.values[place] >= single(_CUTOFF)
        above += is_above
        mass += column.values[place] if is_above else single(0)
    if above <= _SELECT and mass >= _RECOVER_BELOW:
        return _keep_from(column, count, single(_CUTOFF))
    lowest, highest = _fill_bins(column, count)
    selects = above > _SELECT and _mass_of_largest(column, _SELECT, highest) >= _RECOVER_BELOW
    kept = _keep_largest(column, count, _SELECT if selects else min(count, MAX_ENTRIES), highest)
    for bin_ in range(lowest, highest + 1):
        column.bin_counts[bin_], column.bin_masses[bin_] = 0, 0
    return kept


@step
def _inflate(column: Column, count: int, inflation: float) -> float:
    """Raise the values to the inflation, scaled so that the largest is 1. Returns their sum."""
    peak, total = single(0), 0.0
    for place in range(count):
        peak = max(peak, column.values[place])
    for place in range(count):
        ratio = column.values[place] / peak
        column.values[place] = ratio * ratio if inflation == 2 else ratio ** single(inflation)
        total += column.values[place]
    return total


@step
def _prune_tail(column: Column, count: int, total: float, tail_share: float) -> int:
    """Drop the smallest values, as long as together they hold at most `tail_share` of the mass."""
    allowed = single(tail_share * total * min(count / 100, 1))  # a short column is cheap to keep
    least = min(allowed, single(1))
    while True:
        dropped = single(0)
        for place in range(count):
            dropped += column.values[place] if column.values[place] < least else single(0)
        if dropped <= allowed:
            return _keep_from(column, count, least)
        least *= min(single(0.7), allowed / dropped)


@kernel
def advance(flow: Flow, first: int, last: int, inflation: float, tail_share: float, column: Column, out: Flow) -> float:
    """Write the next round's columns `first` to `last` into `out`, from its start.

    Returns their chaos, which is zero once each column's values are all equal.
    """
    used, chaos = 0, 0.0
    for source in range(first, last):
        count = _prune_as_mcl(column, _expand(flow, source, column))
        count = _prune_tail(column, count, _inflate(column, count, inflation), tail_share)
        total, squares = 0.0, 0.0
        for place in range(count):
            total += column.values[place]
            squares += column.values[place] * column.values[place]
        for place in range(count):
            out.rows[used + place], out.values[used + place] = (column.rows[place], column.values[place] / total)
        used += count
        out.indptr[source - first + 1], out.peaks[source - first] = used, 1 / total
        chaos = max(chaos, count * (1 - squares / total) / total)
    return chaos
