"""What MCL does to one column after expansion: prune as `mcl` does, inflate, and drop the tail."""

from typing import NamedTuple

from graphkit.communities.mcl.config import CONFIG
from graphkit.runtime.arrays import Indices, Ints, Singles
from graphkit.runtime.jit import index, reordering_step, signed, single, step, unsigned

# A positive float's leading bits order it: they make a histogram's bins, 32 to each factor of two.
_BIN_SHIFT = 18
BIN_COUNT = (0x40000000 >> _BIN_SHIFT) + 1
_OCTAVE_SHIFT = 23
_ONE_OCTAVE = 127  # This is the biased exponent of 1.0.


class Pruning(NamedTuple):
    """The thresholds of one product. `mcl` documents them, and approximation 3 in its file the drop tolerance."""

    inflation: float
    cutoff: float
    select: int
    recover: int
    least_mass: float
    tail: float
    drop_tolerance: float
    """Unless this is 0, the left factor's columns must be in the order of `write_falling`."""


class SparseColumn(NamedTuple):
    rows: Indices
    values: Singles
    bits: Indices
    """This is a view of `values` as integers."""


class Histogram(NamedTuple):
    counts: Ints
    masses: Singles


@reordering_step
def mass_below(values: Singles, count: int, limit: float) -> float:
    total = single(0)
    for place in range(count):
        total += values[place] if values[place] < limit else single(0)
    return total


@step
def _fill_bins(column: SparseColumn, bins: Histogram, count: int) -> tuple[int, int]:
    """Make a histogram of the values. Returns the lowest and the highest bin in use."""
    lowest, highest = BIN_COUNT, 0
    for place in range(count):
        bin_ = signed(column.bits[place] >> _BIN_SHIFT)
        bins.counts[bin_] += 1
        bins.masses[bin_] += column.values[place]
        lowest, highest = min(lowest, bin_), max(highest, bin_)
    return lowest, highest


@step
def _find_largest(bins: Histogram, wanted: int, highest: int) -> tuple[int, int, float]:
    """Return the bin in which the `wanted` largest values end, how many of them are in it, and their mass."""
    mass, bin_ = 0.0, highest
    while wanted > bins.counts[bin_]:
        wanted -= bins.counts[bin_]
        mass += bins.masses[bin_]
        bin_ -= 1
    return bin_, wanted, float(mass + bins.masses[bin_] * wanted / bins.counts[bin_])


@step
def _count_from(column: SparseColumn, count: int, least_bits: int) -> int:
    total = 0
    for place in range(count):
        total += column.bits[place] >= index(least_bits)
    return total


@step
def _keep_largest(column: SparseColumn, count: int, limit: int, last_bin: int, wanted: int) -> int:
    """Keep the `limit` largest values, of which `wanted` lie in the last bin. Among equals, the first to come stay."""
    low, high, reached = last_bin << _BIN_SHIFT, (last_bin + 1) << _BIN_SHIFT, count
    while high - low > 1 and reached != limit:
        middle = (low + high) // 2
        reached = _count_from(column, count, middle)
        if reached >= limit:
            low = middle
        else:
            high, wanted = middle, limit - reached
    kept = 0
    for place in range(count):
        bits = signed(column.bits[place])
        is_tied = (low <= bits) & (bits < high)
        column.rows[kept], column.values[kept] = column.rows[place], column.values[place]
        kept += (bits >= high) | (is_tied & (wanted > 0))
        wanted -= is_tied
    return kept


@step
def limit_entries(column: SparseColumn, bins: Histogram, count: int, passes_cutoff: bool, pruning: Pruning) -> int:
    """Selection and recovery: keep the `select` largest if they hold `least_mass`, else the `recover` largest."""
    if count <= (pruning.select if passes_cutoff else pruning.recover):
        return count
    lowest, highest = _fill_bins(column, bins, count)
    limit = min(pruning.select, count)
    last_bin, wanted, mass = _find_largest(bins, limit, highest)
    if mass < pruning.least_mass:
        limit = min(pruning.recover, count)
        last_bin, wanted, mass = _find_largest(bins, limit, highest)
    for bin_ in range(lowest, highest + 1):
        bins.counts[bin_], bins.masses[bin_] = 0, 0
    return count if limit == count else _keep_largest(column, count, limit, last_bin, wanted)


@step
def inflate(column: SparseColumn, count: int, peak: float, inflation: float) -> None:
    """Inflation, before it is normalised: x[i] ← (x[i] / max x)^r.

    The values are rounded first. Symmetric nodes get equal flow but for the order of a sum, and inflation would blow
    that noise up until it picked a winner.
    """
    for place in range(count):
        column.values[place] /= peak
    for place in range(count):
        column.bits[place] = (
            (column.bits[place] + (1 << CONFIG.noise_bits - 1)) >> CONFIG.noise_bits << CONFIG.noise_bits
        )
    if inflation == 2:
        for place in range(count):
            column.values[place] *= column.values[place]
    else:
        for place in range(count):
            column.values[place] **= single(inflation)


@step
def drop_tail(column: SparseColumn, count: int, total: float, tail: float) -> int:
    """Drop the smallest values, as long as together they hold at most `tail` of the mass."""
    allowed = single(tail * total * min(count / 100, 1))  # A short column is cheap to keep.
    least = min(allowed, single(0.5))
    dropped = mass_below(column.values, count, least)
    while dropped > allowed:
        least *= min(single(0.8), max(allowed / dropped, single(0.1)))
        dropped = mass_below(column.values, count, least)
    kept = 0
    for place in range(count):
        value = column.values[place]
        column.rows[kept], column.values[kept] = column.rows[place], value
        kept += value >= max(least, single(1e-15))
    return kept


@step
def write_falling(
    column: SparseColumn, bins: Histogram, count: int, total: float, rows: Indices, values: Singles
) -> None:
    """Normalise the column into `rows` and `values`, in falling order to within a factor of two."""
    lowest = _ONE_OCTAVE
    for entry in range(count):
        octave = signed(column.bits[entry] >> _OCTAVE_SHIFT)
        bins.counts[octave] += 1
        lowest = min(lowest, octave)
    ahead = 0
    for octave in range(_ONE_OCTAVE, lowest - 1, -1):
        bins.counts[octave], ahead = ahead, ahead + bins.counts[octave]
    for entry in range(count):
        octave = signed(column.bits[entry] >> _OCTAVE_SHIFT)
        place = unsigned(bins.counts[octave])
        rows[place], values[place] = column.rows[entry], column.values[entry] / total
        bins.counts[octave] += 1
    for octave in range(lowest, _ONE_OCTAVE + 1):
        bins.counts[octave] = 0
