"""Open addressing, with which a thread adds up a row by label in a workspace that grows with the row.

A row uses only the first slots of its thread's table, several for each of its entries. Collisions are then so rare that
the processor predicts the search's branch. The system backs only those pages of a table that are used.
"""

import math
import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphkit.runtime.jit import index, step, unsigned

MOST_DIRECT_LABELS = 2**18  # Up to this many labels each get a slot of their own, which needs no search.

_LEAST_SLOTS = 1_024  # A short row gets this many, which fit in the nearest cache.
_SLOTS_AN_ENTRY = 4
_LEAST_MAPPED_BYTES = 2**20  # Larger tables come straight from the system, since NumPy would clear them whole.


def slot_count(most_entries: int) -> int:
    """Return the slots that a table needs for a row of so many distinct labels."""
    return max(_LEAST_SLOTS, 2 * _SLOTS_AN_ENTRY * most_entries)


def tables(threads: int, slots: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return a table of zeros for each thread."""
    shape = threads, slots
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _LEAST_MAPPED_BYTES:
        return np.zeros(shape, dtype)
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if hasattr(mmap, "MADV_HUGEPAGE"):  # Huge pages are far quicker to free.
        with suppress(OSError):  # The kernel may be built without them.
            memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype).reshape(shape)


@step
def slot_mask(entries: int) -> int:
    """Return one less than the number of slots for a row of so many distinct labels, which is a power of two."""
    slots = _LEAST_SLOTS
    while slots < _SLOTS_AN_ENTRY * entries:
        slots *= 2
    return index(slots - 1)


@step
def first_slot(label: int, mask: int) -> int:
    """Return where the search for a label starts, by Fibonacci hashing."""
    scrambled = unsigned(label) * unsigned(0x9E3779B9) & unsigned(0xFFFFFFFF)
    return index(scrambled * (unsigned(mask) + unsigned(1)) >> unsigned(32))


@step
def next_slot(slot: int, mask: int) -> int:
    return index(index(slot + index(1)) & mask)
