"""The columns that are expanded together. No sum's order depends on where the columns are cut between batches."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Flags, Longs
from graphkit.runtime.jit import kernel
from graphkit.runtime.lanes import LANES


class BatchSchedule(NamedTuple):
    """For each column: whether a batch of up to LANES columns begins at it, and whether its component has converged."""

    opens_batch: Flags
    is_converged: Flags


def first_schedule(component_bounds: Longs) -> BatchSchedule:
    """Return the batches of components that start at those bounds, with none converged."""
    schedule = BatchSchedule(*np.zeros((2, component_bounds[-1]), bool))
    _mark_batches(component_bounds, schedule.opens_batch)
    return schedule


@kernel
def _mark_batches(component_bounds: Longs, opens_batch: Flags) -> None:
    """Cut each component at multiples of LANES from its own start. Small components share a batch, whole."""
    opened = -LANES
    for component in range(len(component_bounds) - 1):
        first, last = component_bounds[component], component_bounds[component + 1]
        if last - opened > LANES:
            for opened in range(first, last, LANES):
                opens_batch[opened] = True


def batch_bounds(bounds: Longs, schedule: BatchSchedule) -> Longs:
    """Move each bound back to the start of its batch, and drop the repeated ones."""
    count = len(schedule.opens_batch)
    candidates = np.maximum(bounds[:, None] - np.arange(LANES), 0)
    opens = schedule.opens_batch.take(candidates, mode="clip") | (candidates == count)
    return np.unique(bounds - opens.argmax(axis=1))
