"""What MCL does to a batch of columns after expansion: prune as `mcl` does, inflate, and drop the tails.

A batch has a column in each lane, and a slot for each row that any of them has. Every step works on all lanes at once,
and what it does to one lane never depends on the others.
"""

from typing import NamedTuple

from graphkit.communities.mcl.config import CONFIG
from graphkit.runtime.arrays import Singles
from graphkit.runtime.jit import step
from graphkit.runtime.vectors import (
    Mask,
    Vector,
    bits_of,
    larger,
    load,
    power,
    smaller,
    spread,
    square_root,
    store,
    where,
    without_last_bits,
)

_LEAST_VALUE = 1e-18  # A lane holds zeros in the rows of other lanes, which must never pass.
_LEAST_INFLATED = 1e-15
_TIED = 1 - 1e-5  # Entries this near the largest differ from it only by rounding.
_ABOVE_ALL = 4.0


class Pruning(NamedTuple):
    """The thresholds of one product. `mcl` documents them, and approximation 3 in its file the drop tolerance."""

    inflation: float
    cutoff: float
    select: int
    recover: int
    least_mass: float
    tail: float
    drop_tolerance: float
    """Unless this is 0, the left factor's long columns must be in falling order, to within a factor of two."""

    @property
    def longest_column(self) -> int:
        return max(self.select, self.recover)


@step
def find_floors(batch: Singles, size: int, pruning: Pruning, least_ratio: float) -> tuple[Vector, Vector, Mask]:
    """Return each lane's peak, a floor below which nothing survives, and whether the lane passes the cutoff.

    A lane that does not pass would lose too much mass to the cutoff, and reaches lower to recover some.
    """
    peaks, masses, counts, cutoff = (
        spread(_LEAST_VALUE),
        spread(0),
        spread(0),
        spread(max(pruning.cutoff, _LEAST_VALUE)),
    )
    for slot in range(1, size):
        values = load(batch, slot)
        peaks = larger(peaks, values)
        masses, counts = where(values >= cutoff, masses + values, masses), where(values >= cutoff, counts + 1, counts)
    passes = (masses >= pruning.least_mass) | (counts >= pruning.recover)
    # A cutoff above the whole column leaves its largest entries, as the flow has to go somewhere.
    floors = where(passes, smaller(cutoff, peaks * _TIED), 0)
    return peaks, larger(larger(floors, peaks * least_ratio), _LEAST_VALUE), passes


@step
def _find_boundary(
    batch: Singles, size: int, lows: Vector, highs: Vector, limit: int, least_mass: float
) -> tuple[Vector, Vector, Mask]:
    """Bisect between `lows` and `highs` for the value at which each lane's `limit` largest end.

    Returns it, how many entries equal to it are among those, and whether their mass falls short of `least_mass`. A lane
    stops as soon as that is certain.
    """
    counts_above, masses_above, is_short = spread(0), spread(0), lows < 0
    while bits_of((lows < highs) & ~is_short):
        is_open = (lows < highs) & ~is_short
        middles = square_root(lows * highs)
        middles = where(middles > lows, smaller(middles, highs), highs)
        counts, masses, next_above, next_below = spread(0), spread(0), spread(_ABOVE_ALL), spread(0)
        for slot in range(size):
            values = load(batch, slot)
            is_above = values >= middles
            counts, masses = where(is_above, counts + 1, counts), where(is_above, masses + values, masses)
            next_above = where(is_above, smaller(next_above, values), next_above)
            next_below = where(is_above, next_below, larger(next_below, values))
        rises, falls = is_open & (counts >= limit), is_open & (counts < limit)
        is_short = is_short | (rises & (masses < least_mass))
        # Both ends move to values that occur, so ties end the search at once.
        lows, highs = where(rises, next_above, lows), where(falls, next_below, highs)
        counts_above, masses_above = where(falls, counts, counts_above), where(falls, masses, masses_above)
    ties = limit - counts_above
    return lows, ties, is_short | (masses_above + ties * lows < least_mass)


@step
def limit_entries(
    batch: Singles, size: int, counts: Vector, floors: Vector, peaks: Vector, passes: Mask, pruning: Pruning
) -> None:
    """Apply selection and recovery. Among equal entries, the first to come stay.

    A lane that passes the cutoff keeps its `select` largest entries. It keeps its `recover` largest if it does not
    pass, or if those are more and the selected ones hold less than `least_mass`.
    """
    boundaries, ties = spread(0), spread(0)
    is_long = passes & (counts > pruning.select)
    least_selected_mass = pruning.least_mass if pruning.recover > pruning.select else 0.0
    for limit, least_mass in ((pruning.select, least_selected_mass), (pruning.recover, 0.0)):
        found, wanted, is_short = _find_boundary(batch, size, floors, where(is_long, peaks, 0), limit, least_mass)
        boundaries, ties = where(is_long & ~is_short, found, boundaries), where(is_long & ~is_short, wanted, ties)
        is_long = ((is_long & is_short) | ~passes) & (counts > pruning.recover)
    if bits_of(boundaries > 0):
        for slot in range(size):
            values = load(batch, slot)
            is_tied = values == boundaries
            store(batch, slot, where((values > boundaries) | (is_tied & (ties > 0)), values, 0))
            ties = where(is_tied, ties - 1, ties)


@step
def inflate(batch: Singles, size: int, peaks: Vector, inflation: float) -> tuple[Vector, Vector, Vector]:
    """Inflation, before it is normalised: x[i] ← (x[i] / max x)^r. Returns the counts, and the mass before and after.

    The values are rounded first. Symmetric nodes get equal flow but for the order of a sum, and inflation would blow
    that noise up until it picked a winner.
    """
    scales, counts, before, after = 1 / peaks, spread(0), spread(0), spread(0)
    for slot in range(size):
        values = load(batch, slot)
        shares = without_last_bits(values * scales, CONFIG.noise_bits)
        inflated = where(values > 0, shares * shares if inflation == 2 else power(shares, inflation), 0)
        store(batch, slot, inflated)
        counts, before, after = where(values > 0, counts + 1, counts), before + values, after + inflated
    return counts, before, after


@step
def find_tails(batch: Singles, size: int, counts: Vector, totals: Vector, tail: float) -> Vector:
    """Return for each lane a value such that the entries below it together hold at most `tail` of the mass."""
    allowed = totals * tail * smaller(counts * (1 / CONFIG.full_tail_entries), 1)
    least = smaller(allowed, 0.5)
    while True:
        dropped = spread(0)
        for slot in range(size):
            values = load(batch, slot)
            dropped = where(values < least, dropped + values, dropped)
        if not bits_of(dropped > allowed):
            return larger(least, _LEAST_INFLATED)
        least = where(dropped > allowed, least * smaller(larger(allowed / dropped, 0.1), 0.8), least)
