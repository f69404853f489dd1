"""The buffers in which one thread expands a batch of columns."""

from typing import NamedTuple, Self

import numpy as np

from graphkit.runtime import checks, lanes
from graphkit.runtime.arrays import Indices, Longs, Singles
from graphkit.runtime.lanes import LANES

OCTAVES = 128  # So many exponents lie between zero's and that of 1.0.

COUNT, SCALE, CHAOS, PRUNED, DEPTH = range(5)
"""These name the rows of a workspace's `figures`. SCALE normalises a column, and DEPTH is its last octave."""


class SparseAccumulator(NamedTuple):
    """LANES sparse columns side by side, with a slot for each row that any of them has. Empty between uses."""

    slots: Indices
    """By row: its slot, or 0."""
    rows: Indices
    lanes: Singles

    @classmethod
    def empty(cls, node_count: int, slots: int) -> Self:
        return cls(np.zeros(node_count, np.uint32), np.empty(slots + 1, np.uint32), lanes.lane_rows(slots))

    def validate(self) -> None:
        checks.require(not self.slots.any() and not self.lanes.any(), "an accumulator is empty between uses")


class ExpansionWorkspace(NamedTuple):
    """One thread's buffers. `multipliers` holds a batch of columns of M, and `sums` the same columns of L M."""

    multipliers: SparseAccumulator
    sums: SparseAccumulator
    values: Singles
    bits: Indices
    """These two are flat views of the sums, as numbers and as their bits."""
    survivors: Indices
    """Each entry that pruning leaves has its place in `values` here."""
    figures: Singles
    cursors: Longs
    """By octave and lane: where the next entry is written."""

    @classmethod
    def empty(cls, node_count: int, slots: int) -> Self:
        """Make room for batches whose columns together have fewer than `slots` distinct rows."""
        sums = SparseAccumulator.empty(node_count, slots)
        return cls(
            multipliers=SparseAccumulator.empty(node_count, slots),
            sums=sums,
            values=sums.lanes.ravel(),
            bits=sums.lanes.ravel().view(np.uint32),
            survivors=np.empty(LANES * slots, np.uint32),
            figures=lanes.lane_rows(5),
            cursors=np.zeros(OCTAVES * LANES, np.int64),
        )


def workspace_bytes(node_count: int, slots: int) -> int:
    """Count the four-byte numbers of a workspace: two a node, two a cursor, and by slot two and three more a lane."""
    return 4 * (2 * node_count + 2 * OCTAVES * LANES + (2 + 3 * LANES) * (slots + 2))
